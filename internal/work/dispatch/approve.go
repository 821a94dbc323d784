package dispatch

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/gate"
)

// ErrUnanswered is the refusal of a step that nobody said yes or no to.
var ErrUnanswered = errors.New("it needs approval, and nobody could be asked; give it with: reeve plan resume --yes")

// RecordAnswer records the user's word on an attempt that waited for it. No refusal is a yes.
func RecordAnswer(a *plan.Attempt, refusal error) {
	a.Passed, a.Unanswered, a.Reason = refusal == nil, errors.Is(refusal, ErrUnanswered), ""
	if refusal != nil {
		a.Reason = refusal.Error()
		a.Vouch("approval", false, a.Reason, "")
		return
	}
	a.Vouch("approval", true, "", "approved")
}

// approve asks the user about a step's best attempt, which has passed its checks.
// Meanwhile the work is a patch, for the user to read and a crash to spare.
func (h *Host) approve(ctx context.Context, s plan.Step, base plan.ObjectID, a *plan.Attempt) (err error) {
	a.Reason = "it waits for approval"
	if a.Patch, err = h.Keep(s.ID, base, a); err != nil {
		return err
	}
	evidence := plan.ListEvidence(a.Evidence)
	if a.Patch != "" {
		evidence += "To see the change: reeve patch show " + a.Patch + "\n"
	}
	if change, err := h.patches(base, a.Tree); err == nil { // otherwise `reeve patch show` still shows it
		evidence += change
	}
	refusal := h.runner.approveStep(ctx, h.scope, s.ID+": "+s.State, evidence)
	if ctx.Err() != nil {
		refusal = ErrUnanswered
	}
	if RecordAnswer(a, refusal); a.Passed && a.Patch != "" {
		_ = h.Repo.Drop(plan.Patch{ID: a.Patch}) // it harms nothing if it stays
		a.Patch = ""
	}
	return context.Cause(ctx)
}

// Reconsider asks again about the work that a stopped run holds only for want of
// an answer. So what is merged is what the user could read, and it is not done twice.
func (h *Host) Reconsider(ctx context.Context, r *plan.Run) error {
	for i, p := range r.Steps {
		if p.Outcome == nil || !p.Outcome.Unanswered || p.Outcome.Tree == p.Outcome.Base {
			continue
		}
		o := *p.Outcome
		o.Evidence = slices.DeleteFunc(slices.Clone(o.Evidence), failed)
		if err := h.approve(ctx, r.Plan.Steps[i], o.Base, &o.Attempt); err != nil {
			return err
		}
		if !o.Passed { // after a no, the step is done afresh like any that failed
			continue
		}
		if err := h.Record(r, plan.Progress{Step: p.Step, Attempt: p.Attempt, Status: plan.Checked, Outcome: &o}); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) approveStep(ctx context.Context, s *tool.Scope, question, evidence string) error {
	approval := &chat.Approval{Tool: "plan", Key: "plan", Targets: []string{question}, Preview: evidence, Rule: "the step has approve: true"}
	if gate.Yes(ctx) {
		s.Workspace.Rights().AuditAnswer(approval, true, "--yes")
		return nil
	}
	if r.Runtime.Gate.Ask == nil {
		return ErrUnanswered
	}
	answer := r.Runtime.Gate.Ask(ctx, chat.Ask{Session: s.SessionID, Agent: s.Agent.Name, Approval: approval})
	if answer.Unattended {
		return ErrUnanswered
	}
	if ctx.Err() == nil {
		s.Workspace.Rights().AuditAnswer(approval, answer.Reply != chat.Reject, string(answer.Reply))
	}
	if answer.Reply == chat.Reject {
		return errors.New(strings.TrimSuffix("it was not approved: "+answer.Message, ": "))
	}
	return nil
}
