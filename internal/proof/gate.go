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
	case !j.owns(in):
		if in.Moment == hook.Stopped {
			j.countChild(in.Log)
		}
	case in.Moment == hook.Prompted:
		j.mu.Lock()
		defer j.mu.Unlock()
		j.account.Blocked = "" // the user has spoken
	case in.Moment == hook.Stopping:
		return j.gate(ctx, in)
	case j.top != nil:
		return hook.Outcome{}, j.handOver(in.Err)
	default:
		return hook.Outcome{}, j.recall()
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
		events = append(events, j.remind(in)...)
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
		terms = "When you finish, reeve runs the user's checks, so you need not. They must pass with no change to existing tests:" + b.String()
	} else if b.Len() > 0 {
		terms = "If you change files, reeve runs the user's checks when you finish, so you need not:" + b.String()
	}
	if protect := slices.Concat(j.prover.Runtime.Config.Algorithm.Protect, j.Protect); len(protect) > 0 {
		terms += "\nFiles that match these cannot be changed, deleted or created: " + strings.Join(protect, ", ")
	}
	return strings.TrimSpace(terms)
}

// gate decides whether an agent that wants to finish may.
func (j *Job) gate(ctx context.Context, in *hook.Input) (hook.Outcome, error) {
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
	if err := j.settleDue(ctx); err != nil || !j.due {
		return hook.Outcome{}, err
	}
	retries := j.prover.Runtime.Config.Algorithm.Retries
	// An agent that is blocked or has no step left is judged, but never sent back.
	able := j.account.Blocked == "" && !in.Spent
	j.unowned = j.Mode == Strict && !j.locked && j.account.Ownership == nil && j.account.Blocked == ""
	if able && j.unowned && j.nudged[Verify] < max(retries, 1) {
		return j.nudge(Verify, ownershipNudge), nil
	}
	if err := j.session.Record(j.enter(Verify)...); err != nil {
		return hook.Outcome{}, err
	}
	if ended, err := j.attend(ctx, func(ctx context.Context) error { return j.examine(ctx, false) }); err != nil {
		return hook.Outcome{}, err
	} else if !ended {
		return hook.Outcome{Action: hook.Wait}, nil
	}
	j.attempts = len(j.failures) + 1
	faults, err := j.faults(ctx)
	switch {
	case err != nil || !able:
	case faults != "" && len(j.failures) < retries:
		return hook.Outcome{Action: hook.Continue, Events: j.retry(faults)}, nil
	case faults == "" && j.account.Ownership != nil && j.Mode == Strict && !j.learned && j.stage.Depth != Iteration && j.nudged[Learn] == 0:
		return j.nudge(Learn, learnNudge), nil
	}
	return hook.Outcome{}, err
}

// nudge sends the agent back for a phase of strict mode that it skipped.
func (j *Job) nudge(phase Phase, words string) hook.Outcome {
	j.nudged[phase]++
	return hook.Outcome{Action: hook.Continue, Events: append(j.enter(phase), chat.Say(source, words))}
}

// faults describes what is wrong and could still be mended.
func (j *Job) faults(ctx context.Context) (string, error) {
	faults := failures(j.live())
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

// failures describes each failed check of the criteria with its output, for a model.
func failures(criteria []*receipt.Criterion) string {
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
	fmt.Fprintf(&b, "This is retry %d of %d. Do not weaken a test. State the cause and what you will do differently, then do it.", r.Number, r.Of)
	if j.Mode != Off && offered(j.Mode == Strict, &j.scope) {
		b.WriteString(" Record those two as `diagnosis` in verify; if the obstacle is outside your reach, give verify `blocked` instead.")
	}
	return append(j.enter(Build), RetryEvent.New(r), chat.Say(source, j.rights.Mask(b.String())))
}
