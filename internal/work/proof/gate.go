package proof

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/work/proof/suite"
)

const (
	source = "proof"
	// feedbackBytes bounds the checks' output in one message.
	feedbackBytes = 40 << 10
)

func (j *Case) prompted(_ context.Context, in *hook.Prompted) (hook.Outcome, error) {
	if j.owns(in.SessionID) {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.account.Blocked = "" // the user has spoken
	}
	return hook.Outcome{}, nil
}

func (j *Case) stopping(ctx context.Context, in *hook.Stopping) (hook.Outcome, error) {
	if !j.owns(in.SessionID) {
		return hook.Outcome{}, nil
	}
	return j.gate(ctx, in)
}

func (j *Case) stopped(_ context.Context, in *hook.Stopped) (hook.Outcome, error) {
	switch {
	case !j.owns(in.SessionID):
		j.countChild(in.Log)
		return hook.Outcome{}, nil
	case j.top != nil:
		return hook.Outcome{}, j.handOver(in.Err)
	}
	return hook.Outcome{}, j.recall()
}

// start tells the model what it will be held to, and what earlier jobs learned. It repeats the terms after a summary.
func (j *Case) start(_ context.Context, in *hook.Request) (hook.Outcome, error) {
	if j.scope.Log != nil {
		return hook.Emit(j.stateTerms(in.Log)...), nil
	}
	var events []chat.Event
	j.use(&in.Scope)
	if len(j.criteria)+len(j.Protect) > 0 {
		events = append(events, receipt.ChecklistEvent.New(j.checklist()))
	}
	j.statedTerms = in.Workspace.Rights().Mask(j.terms())
	events = append(events, j.stateTerms(in.Log)...)
	if j.Mode != receipt.Off {
		events = append(events, j.remind(in)...)
	}
	if j.locked {
		return hook.Emit(append(events, j.enter(receipt.Observe)...)...), nil
	}
	return hook.Emit(append(events, j.enter(receipt.Build)...)...), nil
}

// stateTerms says nothing if the model still has them.
func (j *Case) stateTerms(log *chat.Log) []chat.Event {
	if j.statedTerms == "" {
		return nil
	}
	return hook.Once(log, source, j.statedTerms, j.statedTerms)
}

func (j *Case) terms() string {
	var list, terms string
	for _, c := range j.userChecks() {
		list += "\n- " + c.String()
	}
	if list != "" && j.due {
		terms = "When you finish, reeve runs the user's checks, and they must pass:" + list
	} else if list != "" {
		terms = "If you change files, reeve runs the user's checks when you finish, and they must pass:" + list
	}
	if j.hasCommand() {
		terms += "\nIt also runs the old tests on your code, and your tests on the old code. " +
			"A change in behaviour is proven by a test that fails without it; a refactor needs no new test. " +
			"You may update a test where the task changes what it checks; weakening, skipping or removing a failing test fails the job."
		if allowed := slices.Concat(j.prover.Runtime.Config.Algorithm.MayChangeTests, j.MayChangeTests); len(allowed) > 0 {
			terms += " The user allows any change to these: " + strings.Join(allowed, ", ")
		}
	}
	if protect := slices.Concat(j.prover.Runtime.Config.Algorithm.Protect, j.Protect); len(protect) > 0 {
		terms += "\nFiles that match these cannot be changed, deleted or created: " + strings.Join(protect, ", ")
	}
	return strings.TrimSpace(terms)
}

// gate decides whether an agent that wants to finish may.
func (j *Case) gate(ctx context.Context, in *hook.Stopping) (hook.Outcome, error) {
	if j.busy() {
		return hook.Outcome{Action: hook.Wait}, nil
	}
	if err := j.recall(); err != nil {
		return hook.Outcome{}, err
	}
	resume := j.prover.Pause(j.session.ID)
	defer resume()
	j.use(&in.Scope)
	if err := j.takeAdopted(ctx); err != nil {
		return hook.Outcome{}, err
	}
	if err := j.survey(ctx); err != nil {
		return hook.Outcome{}, err
	}
	retries := j.prover.Runtime.Config.Algorithm.Retries
	// An agent that is blocked or has no step left is judged, but never sent back.
	able := j.account.Blocked == "" && !in.Spent
	mayRetry := able && len(j.failures) < retries
	if !j.due {
		if !mayRetry {
			return hook.Outcome{}, nil
		}
		return j.sendBackIfShort(ctx)
	}
	j.unowned = j.Mode == receipt.Strict && !j.locked && j.account.Ownership == nil && j.account.Blocked == ""
	if able && j.unowned && j.nudged[receipt.Verify] < max(retries, 1) {
		return j.nudge(receipt.Verify, ownershipNudge), nil
	}
	if err := j.session.Record(j.enter(receipt.Verify)...); err != nil {
		return hook.Outcome{}, err
	}
	var faults string
	ended, err := j.attend(ctx, func(ctx context.Context) (err error) {
		faults, err = j.faults(ctx, mayRetry)
		return err
	})
	if err != nil {
		return hook.Outcome{}, err
	} else if !ended {
		return hook.Outcome{Action: hook.Wait}, nil
	}
	j.attempts = len(j.failures) + 1
	switch {
	case faults != "" && mayRetry:
		return hook.Outcome{Action: hook.Continue, Events: j.retry(faults)}, nil
	case faults != "" || !able:
		return hook.Outcome{}, nil
	case j.account.Ownership != nil && j.Mode == receipt.Strict && !j.learned && j.stage.Depth != receipt.Iteration && j.nudged[receipt.Learn] == 0:
		return j.nudge(receipt.Learn, learnNudge), nil
	case mayRetry:
		return j.sendBackIfShort(ctx)
	}
	return hook.Outcome{}, nil
}

// sendBackIfShort uses up an attempt if the verdict is below what the user requires.
func (j *Case) sendBackIfShort(ctx context.Context) (hook.Outcome, error) {
	missing, err := j.shortfall(ctx)
	if missing == "" {
		return hook.Outcome{}, err
	}
	j.failures = append(j.failures, "")
	retry := receipt.Retry{Number: len(j.failures), Of: j.prover.Runtime.Config.Algorithm.Retries, Why: "the verdict is less than " + string(j.Require)}
	return hook.Outcome{Action: hook.Continue, Events: append(j.enter(receipt.Build), receipt.RetryEvent.New(retry), chat.Say(source, j.rights.Mask(missing)))}, nil
}

// nudge sends the agent back for a phase of strict mode that it skipped.
func (j *Case) nudge(phase receipt.Phase, words string) hook.Outcome {
	j.nudged[phase]++
	return hook.Outcome{Action: hook.Continue, Events: append(j.enter(phase), chat.Say(source, words))}
}

// faults judges the work, and describes what is wrong with it. If the model is
// to be told, it also finds out how the failing checks came out at the start.
func (j *Case) faults(ctx context.Context, toTell bool) (string, error) {
	if err := j.judge(ctx, false); err != nil {
		return "", err
	}
	var atStart func(check.Check, check.Evidence) string
	var err error
	if toTell {
		if atStart, err = j.atStart(ctx); err != nil {
			return "", err
		}
	}
	faults := failures(j.live(), atStart)
	if len(j.Protect)+len(j.prover.Runtime.Config.Algorithm.Protect) > 0 {
		changes, err := j.changes(ctx, j.now, j.earlier)
		if err != nil {
			return "", err
		}
		for _, c := range changes {
			protected := j.rights.Protects(filepath.Join(j.scope.Workspace.Root(), c.Path))
			if protected && !suite.Cached(c.Path) && len(faults) < 2*feedbackBytes {
				faults += "\nThe protected file " + c.Path + " is no longer as it was."
			}
		}
	}
	if faults != "" {
		return strings.TrimSpace(faults), nil
	}
	// The user is troubled only if the agent has been told and insists, or cannot be told.
	if j.objected || !toTell {
		if err := j.askLeave(ctx); err != nil {
			return "", err
		}
	}
	if err := j.challenge(ctx); err != nil {
		return "", err
	}
	return cmp.Or(j.objections(), j.openChallenge()), nil
}

// failures describes each failed check of the criteria with its output, for a
// model. Remark, if set, may add a sentence about a check.
func failures(criteria []*receipt.Criterion, remark func(check.Check, check.Evidence) string) string {
	var heads []string
	var failed []check.Evidence
	for _, c := range criteria {
		for i, e := range c.Evidence {
			repeated := slices.ContainsFunc(failed, func(other check.Evidence) bool { return other.Source == e.Source })
			if e.Passed || repeated {
				continue
			}
			head := fmt.Sprintf("%s fails: %s (%s).", c.ID, e.Source, e.Reason)
			if remark != nil && i < len(c.Checks) {
				head = strings.TrimSpace(head + " " + remark(c.Checks[i], e))
			}
			heads, failed = append(heads, head), append(failed, e)
		}
	}
	var parts []string
	for i, e := range failed {
		part := heads[i]
		if e.Content != e.Reason {
			part += "\n<output>\n" + text.Tail(e.Content, feedbackBytes/len(failed)) + "\n</output>"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "\n\n")
}

// retry uses up an attempt, and returns the events that send the agent back.
func (j *Case) retry(faults string) []chat.Event {
	x := &j.examiner
	base, late := j.baseline()
	fingerprint := x.Fingerprint(x.Left)
	r := receipt.Retry{Number: len(j.failures) + 1, Of: j.prover.Runtime.Config.Algorithm.Retries}
	if undermined := j.undermined(); len(undermined) > 0 {
		r.Why, j.objected = j.rights.Mask(undermined[0].Reason), true
	} else if j.openChallenge() != "" {
		r.Why = "the code fails a challenger's test"
	}
	if j.refusal != "" {
		faults, j.refusal = faults+"\nThe user refused the change to the tests, and said: "+j.refusal, ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "reeve ran the checks, and the work is not done.\n\n%s\n\n", faults)
	if same := slices.Index(j.failures, fingerprint); same >= 0 {
		r.Same = true
		fmt.Fprintf(&b, "The files are the same as in failed attempt %d, so that retry was used up with nothing changed. ", same+1)
	} else if !late && x.Fingerprint(base) == fingerprint {
		r.Same = true
		b.WriteString("The files are as they were at the start: nothing changed. ")
	}
	j.failures = append(j.failures, fingerprint)
	fmt.Fprintf(&b, "This is retry %d of %d. State the cause and what you will do differently, then do it.", r.Number, r.Of)
	if j.Mode != receipt.Off && offered(j.Mode == receipt.Strict, &j.scope) {
		b.WriteString(" Record those two as `diagnosis` in verify; if the obstacle is outside your reach, give verify `blocked` instead.")
	}
	return append(j.enter(receipt.Build), receipt.RetryEvent.New(r), chat.Say(source, j.rights.Mask(b.String())))
}
