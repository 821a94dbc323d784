package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/sys/text"
)

// The events of a plan, in the session that hosts it.
const (
	// RunEvent is logged when a plan starts. Its Steps are still empty.
	RunEvent chat.Kind[Run] = "plan"
	// StepEvent is logged whenever a step's status changes.
	StepEvent chat.Kind[Progress] = "plan.step"
	// EndEvent is logged once the result has been judged.
	EndEvent chat.Kind[End] = "plan.end"
	// LegEvent is logged before a plan goes to other machines, and again once their
	// result has landed. The runner that logs it adds fields of its own.
	LegEvent chat.Kind[Leg] = "plan.leg"
	// NoteEvent is live only.
	NoteEvent chat.Kind[Note] = "plan.note"
)

// Status is where a step stands.
type Status string

// The statuses. A step that is stopped, or whose merge conflicts or is taken back, goes back to Waiting.
const (
	Waiting Status = "waiting"
	Working Status = "working"
	Checked Status = "checked" // its checks passed, and it waits to be merged
	Merging Status = "merging"
	Passed  Status = "passed"
	Failed  Status = "failed"
	Blocked Status = "blocked"
)

// Progress is a step's newest state.
type Progress struct {
	Run     string `json:"run"`
	Step    string `json:"step"`
	Status  Status `json:"status"`
	Attempt int    `json:"attempt,omitempty"`
	Detail  string `json:"detail,omitempty"` // one line for people
	Time    int64  `json:"time,omitempty"`   // epoch milliseconds

	// An event has these only if they are new.
	Outcome *Outcome `json:"outcome,omitempty"`
	Landing *Landing `json:"landing,omitempty"`
}

// Merged returns the progress of a checked step once its merge has been made.
func (p Progress) Merged(l Landing) Progress {
	return Progress{Step: p.Step, Attempt: p.Attempt, Status: Passed, Detail: p.Outcome.Summary(), Landing: &l}
}

// Note says what a step, or with no Step the plan, is doing.
type Note struct {
	Run   string `json:"run"`
	Step  string `json:"step,omitempty"`
	Label string `json:"label,omitempty"` // of a candidate
	Text  string `json:"text"`
}

// End is how a plan ended.
type End struct {
	Run     string          `json:"run"`
	Verdict receipt.Verdict `json:"verdict"`
	Patch   string          `json:"patch,omitempty"` // the result, if it was not to be merged
}

// Leg is a stretch of a run that is done on other machines.
type Leg struct {
	Run   string   `json:"run"`
	From  ObjectID `json:"from"` // the tree that its merges start from
	Ended bool     `json:"ended,omitempty"`
}

// Run is a plan with how far it has come.
type Run struct {
	ID      string   `json:"id"`
	Session string   `json:"sessionID"`
	Plan    *Plan    `json:"plan"`
	Base    ObjectID `json:"base"` // the working tree at the start

	// Head is the tree that the latest merge gave, or Base.
	Head  ObjectID   `json:"head,omitempty"`
	Steps []Progress `json:"steps,omitempty"` // in the order of Plan.Steps
	End   *End       `json:"end,omitempty"`   // nil while it runs, and if it was stopped
	// Away says that a leg has not ended, so steps that passed may not be in the working tree.
	Away bool `json:"away,omitempty"`

	Account // of the steps that have come to an outcome

	index  map[string]int
	merged []string // the steps that have passed, in that order
	landed int      // how many of them had when the latest leg began
}

// NewRun returns a run in which nothing has happened.
func NewRun(id, session string, p *Plan, base ObjectID) *Run {
	r := &Run{ID: id, Session: session, Plan: p, Base: base, Head: base, index: map[string]int{}}
	for i, s := range p.Steps {
		r.Steps, r.index[s.ID] = append(r.Steps, Progress{Run: id, Step: s.ID, Status: Waiting}), i
	}
	return r
}

// Step returns the state of one of the plan's steps.
func (r *Run) Step(id string) *Progress { return &r.Steps[r.index[id]] }

// Advance notes a step's progress.
func (r *Run) Advance(p Progress) {
	now := r.Step(p.Step)
	if now.Step != p.Step || now.Status == Passed && p.Status == Passed {
		return
	}
	if p.Outcome != nil && now.Status == Working {
		for _, a := range append([]Attempt{p.Outcome.Attempt}, p.Outcome.Losers...) {
			r.Add(a.Account)
		}
	}
	if p.Status != Working && p.Outcome == nil {
		p.Outcome = now.Outcome
	}
	if p.Status != Merging && p.Landing != nil {
		r.Head = p.Landing.After
	}
	if p.Status == Passed {
		r.merged = append(r.merged, p.Step)
	} else if now.Status == Passed {
		r.merged = slices.DeleteFunc(r.merged, func(id string) bool { return id == p.Step })
	}
	*now, r.End = p, nil
}

// Travel notes the start or the end of a leg.
func (r *Run) Travel(l Leg) {
	if r.Away = !l.Ended; r.Away {
		r.Head, r.landed = l.From, len(r.merged)
	}
}

// Runs follows a session's events. The zero value has seen none.
type Runs []*Run

// Apply takes the session's next logged event, of any kind.
func (all *Runs) Apply(e chat.Event) {
	if r, ok := RunEvent.Of(e); ok && r.Plan != nil {
		*all = append(*all, NewRun(r.ID, r.Session, r.Plan, r.Base))
	}
	if p, ok := StepEvent.Of(e); ok && all.Find(p.Run) != nil {
		all.Find(p.Run).Advance(p)
	}
	if l, ok := LegEvent.Of(e); ok && all.Find(l.Run) != nil {
		all.Find(l.Run).Travel(l)
	}
	if end, ok := EndEvent.Of(e); ok && all.Find(end.Run) != nil {
		all.Find(end.Run).End = &end
	}
}

// Find returns the run with this id, or nil.
func (all Runs) Find(id string) *Run {
	if i := slices.IndexFunc(all, func(r *Run) bool { return r.ID == id }); i >= 0 {
		return all[i]
	}
	return nil
}

// Summary says how each step came out and, with reports, what its agent said.
func (r *Run) Summary(reports bool) string {
	var b strings.Builder
	passed := 0
	for _, p := range r.Steps {
		fmt.Fprintf(&b, "\n- %s", strings.TrimSuffix(fmt.Sprintf("%s %s: %s", p.Step, p.Status, p.Detail), ": "))
		if p.Status == Passed {
			passed++
		}
		if reports && p.Outcome != nil {
			fmt.Fprintf(&b, "\n%s", strings.TrimSpace(p.Outcome.Report+"\n"+ListEvidence(p.Outcome.Evidence)))
		}
	}
	if r.Plan.ByModel && slices.ContainsFunc(r.Steps, func(p Progress) bool {
		return p.Status == Failed && p.Outcome != nil && p.Outcome.Patch != ""
	}) {
		b.WriteString("\n\nTo merge a failed step's work as it is, call dispatch with merge_patch and the patch's id.")
	}
	if r.End != nil && r.End.Patch != "" {
		fmt.Fprintf(&b, "\n\nThe working tree is as it was. To merge the result: reeve patch apply %s", r.End.Patch)
	} else if r.End != nil && r.End.Verdict == receipt.Failed && r.Head != r.Base && !r.Plan.ByModel {
		b.WriteString("\n\nThe steps that passed are merged. To take back this run's merges: reeve undo")
	}
	return fmt.Sprintf("%d of %s passed.\n%s", passed, text.Count(len(r.Steps), "step"), b.String())
}

// Broken returns the error of the first step that failed by one, and not on its merits.
func (r *Run) Broken() error {
	for _, p := range r.Steps {
		if p.Status == Failed && p.Outcome != nil && p.Outcome.Broken {
			return fmt.Errorf("step %s could not be done: %s", p.Step, p.Outcome.Reason)
		}
	}
	return nil
}

// Definition returns one of the plan's steps as it was written.
func (r *Run) Definition(id string) Step { return r.Plan.Steps[r.index[id]] }

// Merged returns the ids of the steps that have passed, in that order.
func (r *Run) Merged() []string { return slices.Clone(r.merged) }

// MergedAway is like [Run.Merged] for those that have passed since the latest leg began.
func (r *Run) MergedAway() []string { return slices.Clone(r.merged[r.landed:]) }
