package proof

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/check"
	"github.com/reeve/reeve/internal/hook"
	"github.com/reeve/reeve/internal/proof/receipt"
	"github.com/reeve/reeve/internal/proof/tamper"
	"github.com/reeve/reeve/internal/text"
)

const (
	source = "proof"
	// feedbackBytes bounds the checks' output in one message.
	feedbackBytes = 40 << 10
)

func (j *Job) moment(ctx context.Context, in *hook.Input) (hook.Outcome, error) {
	switch {
	case in.Level > 1 && in.Moment == hook.Stopped:
		j.countChild(in.Log)
	case in.Level > 1:
	case in.Moment == hook.Prompted:
		j.account.Blocked = "" // the user has spoken
	case in.Moment == hook.Stopping:
		j.use(&in.Scope)
		return j.gate(ctx)
	}
	return hook.Outcome{}, nil
}

// start tells the model what it will be held to, and what earlier jobs learned.
func (j *Job) start(_ context.Context, in *hook.Input) (hook.Outcome, error) {
	if j.scope.Log != nil {
		return hook.Outcome{}, nil
	}
	var events []chat.Event
	j.use(&in.Scope)
	if len(j.criteria)+len(j.Protect) > 0 {
		events = append(events, ChecklistEvent.New(j.checklist()))
	}
	if terms := j.terms(); terms != "" {
		events = append(events, in.Once(source, terms, in.Workspace.Rights().Mask(terms))...)
	}
	if j.Mode != Off {
		events = append(events, j.recall(in)...)
	}
	if j.locked {
		return hook.Emit(append(events, j.enter(Observe)...)...), nil
	}
	return hook.Emit(append(events, j.enter(Build)...)...), nil
}

func (j *Job) terms() string {
	var b strings.Builder
	for _, c := range j.work().Checks {
		b.WriteString("\n- " + c.String())
	}
	terms := ""
	if b.Len() > 0 && j.due {
		terms = "When you finish, reeve runs the user's checks, which must pass without any change to existing tests:" + b.String()
	} else if b.Len() > 0 {
		terms = "If you change files, reeve runs the user's checks when you finish:" + b.String()
	}
	if protect := slices.Concat(j.prover.Runtime.Config.Algorithm.Protect, j.Protect); len(protect) > 0 {
		terms += "\nFiles that match these cannot be changed, deleted or created: " + strings.Join(protect, ", ")
	}
	return strings.TrimSpace(terms)
}

// gate decides whether an agent that wants to finish may.
func (j *Job) gate(ctx context.Context) (hook.Outcome, error) {
	if err := j.takeAdopted(ctx); err != nil {
		return hook.Outcome{}, err
	}
	if err := j.settleDue(ctx); err != nil || !j.due {
		return hook.Outcome{}, err
	}
	if j.account.Ownership == nil && j.nudge(Verify) {
		return sendBack(append(j.enter(Verify), chat.Say(source, ownershipNudge))), nil
	}
	if err := j.session.Record(j.enter(Verify)...); err != nil {
		return hook.Outcome{}, err
	}
	if err := j.examine(ctx, false); err != nil {
		return hook.Outcome{}, err
	}
	j.attempts = len(j.failures) + 1
	faults, err := j.faults(ctx)
	switch {
	case err != nil:
		return hook.Outcome{}, err
	case faults == "" && !j.learned && j.stage.Depth != Iteration && j.nudge(Learn):
		return sendBack(append(j.enter(Learn), chat.Say(source, learnNudge))), nil
	case faults == "" || j.account.Blocked != "" || len(j.failures) >= j.prover.Runtime.Config.Algorithm.Retries:
		return hook.Outcome{}, nil
	}
	return sendBack(j.retry(faults)), nil
}

func sendBack(events []chat.Event) hook.Outcome {
	return hook.Outcome{Action: hook.Continue, Events: events}
}

// nudge reports whether strict mode is to ask for a phase that was skipped. It asks once.
func (j *Job) nudge(phase Phase) bool {
	if j.Mode != Strict || j.account.Blocked != "" || slices.Contains(j.nudged, phase) {
		return false
	}
	j.nudged = append(j.nudged, phase)
	return true
}

// faults describes what is wrong and could still be mended.
func (j *Job) faults(ctx context.Context) (string, error) {
	faults := Failures(j.live())
	if len(j.Protect)+len(j.prover.Runtime.Config.Algorithm.Protect) == 0 {
		return faults, nil
	}
	changes, err := j.changes(ctx, j.earlier)
	protected := j.work().Protected
	for _, c := range changes {
		if protected(c.Path) && !tamper.Cached(c.Path) && len(faults) < 2*feedbackBytes {
			faults += "\nThe protected file " + c.Path + " is no longer as it was."
		}
	}
	return strings.TrimSpace(faults), err
}

// Failures describes each failed check of the criteria with its output, for a model.
func Failures(criteria []*receipt.Criterion) string {
	var ids []string
	var failed []check.Evidence
	for _, c := range criteria {
		for _, e := range c.Evidence {
			repeated := slices.ContainsFunc(failed, func(other check.Evidence) bool { return other.Source == e.Source })
			if !e.Passed && !repeated {
				ids, failed = append(ids, c.ID), append(failed, e)
			}
		}
	}
	var parts []string
	for i, e := range failed {
		part := fmt.Sprintf("%s fails: %s (%s)", ids[i], e.Source, e.Reason)
		if e.Content != e.Reason {
			part += "\n<output>\n" + text.Tail(e.Content, feedbackBytes/len(failed)) + "\n</output>"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "\n\n")
}

// retry uses up an attempt, and returns the events that send the agent back.
func (j *Job) retry(faults string) []chat.Event {
	x := &j.examiner
	base, late := j.baseline()
	fingerprint := x.Fingerprint(x.Left)
	r := Retry{Number: len(j.failures) + 1, Of: j.prover.Runtime.Config.Algorithm.Retries}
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
	fmt.Fprintf(&b, "This is retry %d of %d. State the cause and what you will do differently, then do it. Do not weaken a test.", r.Number, r.Of)
	if j.Mode != Off && j.offers(&j.scope) {
		b.WriteString(" Record those two as `diagnosis` in verify; if the obstacle is outside your reach, give verify `blocked` instead.")
	}
	return append(j.enter(Build), RetryEvent.New(r), chat.Say(source, j.rights.Mask(b.String())))
}
