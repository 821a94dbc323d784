package receipt

import (
	"fmt"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
)

// The events from which a front end draws the proof, beside [Event].
const (
	// ChecklistEvent is logged whenever a criterion or its status changes.
	ChecklistEvent chat.Kind[Checklist] = "criteria"
	// PhaseEvent is logged in strict mode when the work enters a phase.
	PhaseEvent chat.Kind[Stage] = "phase"
	// ProgressEvent is published when a check starts and when it ends.
	ProgressEvent chat.Kind[Progress] = "check"
	// RetryEvent is logged when the agent is sent back to work.
	RetryEvent chat.Kind[Retry] = "sent-back"
	// StandingEvent adds a check of the user's to the session's later prompts. An empty one removes them all.
	StandingEvent chat.Kind[string] = "standing-check"
)

// Checklist is a job's criteria, with what a later prompt needs to carry it on.
type Checklist struct {
	Criteria []Criterion `json:"criteria"`
	// Open says that the job has not reached a verdict on them.
	Open bool `json:"open,omitempty"`

	Given   []check.Check `json:"given,omitempty"` // checks that were given for this job alone
	Protect []string      `json:"protect,omitempty"`
	Dir     string        `json:"dir,omitempty"` // where those two were given, from the root
	Blocked bool          `json:"blocked,omitempty"`
	Planned bool          `json:"planned,omitempty"`
	// The rest of the job's [Options], which hold for a prompt that carries it on.
	CheckTimeout   time.Duration `json:"checkTimeout,omitempty"`
	Require        Verdict       `json:"require,omitempty"`
	MayChangeTests []string      `json:"mayChangeTests,omitempty"`
	Challenge      bool          `json:"challenge,omitempty"`
	// Prompts are those whose changes have not passed, and so are still to be answered for.
	Prompts []string `json:"prompts,omitempty"`
}

// Retry says that checks failed and the agent has another attempt.
type Retry struct {
	Number int  `json:"number"`
	Of     int  `json:"of"`
	Same   bool `json:"same,omitempty"` // the attempt left the tree as an earlier one had it
	// Why says in one line what is wrong, if the checks themselves passed.
	Why string `json:"why,omitempty"`
}

// Phase is one of strict mode's seven steps, counted from 1.
type Phase int

// The phases, in order.
const (
	Observe Phase = iota + 1
	Think
	Plan
	Build
	Execute
	Verify
	Learn
)

func (p Phase) String() string {
	names := []string{"", "OBSERVE", "THINK", "PLAN", "BUILD", "EXECUTE", "VERIFY", "LEARN"}
	return names[min(max(p, 0), Learn)]
}

// The depths of a job.
const (
	Minimal   = "MINIMAL"   // nothing was asked or changed
	Iteration = "ITERATION" // a follow-up under the criteria of an earlier prompt
	Full      = "FULL"
)

// Stage is how far a job in strict mode has come.
type Stage struct {
	Depth string `json:"depth"`
	Phase Phase  `json:"phase"`
}

// String returns the stage as a header, such as "FULL · 4/7 BUILD".
func (s Stage) String() string {
	if s.Depth == Minimal {
		return Minimal
	}
	return fmt.Sprintf("%s · %d/%d %v", s.Depth, s.Phase, Learn, s.Phase)
}

// Progress is a check that has started or, with Evidence, ended.
type Progress struct {
	Check string `json:"check"`
	// Tree is set for an experiment, whose failure may be just what is wanted.
	Tree     Tree            `json:"tree,omitempty"`
	Evidence *check.Evidence `json:"evidence,omitempty"`
}
