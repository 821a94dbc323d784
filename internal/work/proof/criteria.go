package proof

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/work/dispatch/graph"
)

const maxCriteria, maxChecks = 100, 20

type criteriaArgs struct {
	Criteria []proposal `json:"criteria,omitempty"`
	Drop     []string   `json:"drop,omitempty"`
	Reason   string     `json:"reason,omitempty"`
	Intent   *intent    `json:"intent,omitempty"`
}

type intent struct {
	Wanted   prose `json:"wanted,omitempty"`
	Implied  prose `json:"implied,omitempty"`
	Unwanted prose `json:"unwanted,omitempty"`
	Pitfalls prose `json:"pitfalls,omitempty"`
}

type proposal struct {
	ID        string        `json:"id"`
	State     string        `json:"state"`
	Checks    []check.Check `json:"checks,omitempty"`
	BlockedBy []string      `json:"blocked_by,omitempty" schema:"-"`
}

// amends reports whether the proposal differs from a criterion. Checks that it leaves out stay.
func (p proposal) amends(c *receipt.Criterion) bool {
	return p.State != c.State || p.Checks != nil && !slices.Equal(p.Checks, c.Checks) || c.Status == receipt.Dropped
}

// declare is the criteria tool. It changes all that the call asks for, or nothing.
func (j *Case) declare(ctx context.Context, call *tool.Call, a criteriaArgs) (tool.Result, error) {
	if err := j.validate(a); err != nil {
		return tool.Result{}, err
	}
	if err := j.approve(ctx, call, a); err != nil {
		return tool.Result{}, err
	}
	if err := j.track(ctx); err != nil {
		return tool.Result{}, err
	}
	if err := j.startAfresh(ctx, a); err != nil {
		return tool.Result{}, err
	}
	fresh, err := j.apply(ctx, a)
	if err == nil {
		err = j.look(ctx)
	}
	if err != nil {
		return tool.Result{}, err
	}
	if i := a.Intent; i != nil {
		j.account.Intent = &receipt.Intent{Wanted: j.own(i.Wanted), Implied: j.own(i.Implied), Unwanted: j.own(i.Unwanted), Pitfalls: j.own(i.Pitfalls)}
	}
	if err := j.session.Record(append(j.unlock(), receipt.ChecklistEvent.New(j.checklist()))...); err != nil {
		return tool.Result{}, err
	}
	result, report := tool.Result{Title: fmt.Sprint(len(j.live()), " declared"), Text: inBackground}, ""
	ended, err := j.attend(ctx, func(ctx context.Context) error {
		if err := j.examiner.Baseline(ctx, fresh); err != nil {
			return err
		}
		report = j.report(nil)
		for _, c := range fresh {
			if !c.Forfeited() && len(c.Checks) > 0 {
				c.Status = receipt.Pending // its evidence stays, to show how it began
			}
		}
		return j.session.Record(receipt.ChecklistEvent.New(j.checklist()))
	})
	if err != nil {
		return tool.Result{}, err
	}
	if ended {
		result.Text = "Recorded. A check is expected to fail before the work; all run again when you finish.\n" + report
	}
	result.Text += hints(a.Criteria)
	return result, nil
}

func (j *Case) validate(a criteriaArgs) error {
	if len(a.Criteria)+len(a.Drop) == 0 && a.Intent == nil {
		return errors.New("give at least one criterion")
	}
	if len(j.criteria)+len(a.Criteria) > 2*maxCriteria || len(a.Criteria) > maxCriteria {
		return fmt.Errorf("that is too many criteria; keep to the %d that matter most", maxCriteria)
	}
	ids := slices.Clone(a.Drop)
	for _, p := range a.Criteria {
		switch c := j.find(p.ID); {
		case strings.TrimSpace(p.ID) == "" || len(p.ID) > 64 || strings.TrimSpace(p.State) == "":
			return errors.New("each criterion needs a short id and a state")
		case slices.Contains(ids, p.ID):
			return fmt.Errorf("%s is named twice; name it once", p.ID)
		case len(p.Checks) > maxChecks:
			return fmt.Errorf("%s has over %d checks; put them in one command", p.ID, maxChecks)
		case c != nil && c.Owner == receipt.Model && p.amends(c) && strings.TrimSpace(a.Reason) == "":
			return fmt.Errorf("%s exists, and amending it needs a reason", p.ID)
		}
		ids = append(ids, p.ID)
	}
	for i, id := range ids {
		switch c := j.find(id); {
		case c != nil && c.Owner == receipt.User:
			return fmt.Errorf("%s is the user's, and no agent can change or drop it; make it pass", id)
		case i < len(a.Drop) && !slices.Contains(j.live(), c):
			return fmt.Errorf("there is no criterion %s to drop", id)
		case i < len(a.Drop) && strings.TrimSpace(a.Reason) == "":
			return errors.New("dropping a criterion needs a reason")
		}
	}
	return j.validateOrder(a.Criteria)
}

// validateOrder refuses a blocked_by that names nothing, or goes round in a circle.
func (j *Case) validateOrder(proposals []proposal) error {
	var steps []graph.Step
	for _, p := range proposals {
		steps = append(steps, graph.Step{ID: p.ID, BlockedBy: p.BlockedBy})
	}
	for _, c := range j.criteria {
		if !slices.ContainsFunc(proposals, func(p proposal) bool { return p.ID == c.ID }) {
			// One that an earlier prompt left open may have outlived its blockers.
			known := slices.DeleteFunc(slices.Clone(c.BlockedBy), func(id string) bool { return j.find(id) == nil })
			steps = append(steps, graph.Step{ID: c.ID, BlockedBy: known})
		}
	}
	_, err := graph.New(steps)
	return err
}

// approve shows a guided user the criteria first.
func (j *Case) approve(ctx context.Context, call *tool.Call, a criteriaArgs) error {
	if j.prover.Ask == nil || j.prover.Runtime.Config.User.Experience != "guided" {
		return nil
	}
	const yes = "Approve"
	lines := []string{"Is the job done when these hold?"}
	for _, p := range a.Criteria {
		lines = append(lines, fmt.Sprintf("- %s %v", p.State, p.Checks))
	}
	for _, id := range a.Drop {
		lines = append(lines, "- no longer: "+j.find(id).State)
	}
	question := chat.Question{Header: "Criteria", Question: strings.Join(lines, "\n"), Options: []chat.Option{{Label: yes}, {Label: "Reject"}}}
	answer := j.prover.Ask(ctx, chat.Ask{Session: call.SessionID, Agent: call.Agent.Name, CallID: call.ID, Questions: []chat.Question{question}})
	words := slices.Concat(answer.Answers...)
	if answer.Unattended || answer.Reply != chat.Reject && slices.Equal(words, []string{yes}) {
		return nil
	}
	return fmt.Errorf("the user did not approve these criteria (%s); revise them, or ask what is wanted", strings.Join(append(words, answer.Message), " "))
}

// apply makes a valid call's changes, and returns the criteria whose checks are new.
func (j *Case) apply(ctx context.Context, a criteriaArgs) (fresh []*receipt.Criterion, err error) {
	for _, id := range a.Drop {
		if err := j.amend(ctx, j.find(id), receipt.Amendment{Reason: a.Reason, Dropped: true}, nil); err != nil {
			return nil, err
		}
	}
	for _, p := range a.Criteria {
		c := j.find(p.ID)
		if p.Checks == nil && c != nil {
			p.Checks = c.Checks
		}
		switch {
		case c == nil:
			c = &receipt.Criterion{ID: p.ID, Owner: receipt.Model, Status: receipt.Unchecked}
			j.criteria = append(j.criteria, c)
		case !p.amends(c):
			continue
		default:
			if err := j.amend(ctx, c, receipt.Amendment{Reason: a.Reason}, p.Checks); err != nil {
				return nil, err
			}
		}
		changed := !slices.Equal(c.Checks, p.Checks)
		if c.State, c.Checks, c.BlockedBy = text.Line(p.State, 300), p.Checks, p.BlockedBy; changed {
			c.Baseline, fresh = "", append(fresh, c)
		}
		reset(c)
	}
	return fresh, nil
}

// amend keeps a criterion's present version. Giving up a check that fails now
// forfeits it, unless that check was never allowed to run, or one that replaces it fails without the change.
func (j *Case) amend(ctx context.Context, c *receipt.Criterion, a receipt.Amendment, kept []check.Check) error {
	lost := &receipt.Criterion{Owner: receipt.Model}
	lost.Checks = slices.DeleteFunc(slices.Clone(c.Checks), func(k check.Check) bool { return slices.Contains(kept, k) })
	if len(lost.Checks) > 0 && c.Status != receipt.Dropped {
		if err := j.examiner.Baseline(ctx, []*receipt.Criterion{lost}); err != nil {
			return err
		}
	}
	a.State, a.Checks = c.State, c.Checks
	a.Failing = slices.ContainsFunc(lost.Evidence, func(e check.Evidence) bool {
		return !e.Passed && (e.Type != check.TestOutput || e.Exit != nil)
	})
	if fresh := slices.DeleteFunc(slices.Clone(kept), func(k check.Check) bool { return slices.Contains(c.Checks, k) }); a.Failing {
		var err error
		if a.Repaired, err = j.repairs(ctx, fresh); err != nil {
			return err
		}
		a.Failing = !a.Repaired
	}
	switch c.Amendments = append(c.Amendments, a); {
	case c.Forfeited():
		c.Status, c.Evidence = receipt.Fails, lost.Evidence
	case a.Dropped:
		c.Status = receipt.Dropped
	}
	return nil
}

// report is the checklist for the model, with the output of what fails.
func (j *Case) report(remark func(check.Check, check.Evidence) string) string {
	var lines []string
	for _, c := range j.criteria {
		line := c.Line()
		if c.Forfeited() {
			line += " It lost a failing check, and no new one fails without your change, so it counts as failed; tell the user."
		}
		lines = append(lines, line)
	}
	return strings.TrimSpace(strings.Join(lines, "\n") + "\n\n" + failures(j.live(), remark))
}

// hints remarks on wording that does not describe a state.
func hints(proposals []proposal) (s string) {
	verbs := strings.Fields("add build change check create delete ensure fix implement make refactor remove run update verify write")
	for _, p := range proposals {
		if words := strings.Fields(strings.ToLower(p.State)); len(words) < 3 || len(words) > 14 || slices.Contains(verbs, words[0]) {
			s += fmt.Sprintf("\nHint for %s: a state is about eight words that are true or false, not an action.", p.ID)
		}
	}
	return s
}
