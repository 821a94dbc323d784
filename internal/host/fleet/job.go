// Package fleet runs plans on Temporal: one workflow drives package graph, as a
// local run does, and workers do the steps with their own keys, rules and sandbox.
//
// Temporal sees only step names, counts and hashes. The plan, the trees and what
// the agents said travel as parcels through a git remote. Every activity may run
// more than once: the first to store its parcel decides, so a step that passed is
// not lost and none is merged twice. The submitter mirrors the workflow's log into
// its own session, lands the result, and writes the receipt as a local run would.
package fleet

import (
	"fmt"

	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/work/dispatch/graph"
)

// The names that Temporal knows. Running workflows and recorded histories depend on them.
const (
	workflowName  = "reeve.plan"
	workActivity  = "reeve.work"
	mergeActivity = "reeve.merge"
	progressQuery = "progress"
	answerSignal  = "answer"
	spentSignal   = "spent"

	// Merges have a queue of their own, so that they never wait for a slot behind a step.
	mergeQueueSuffix = ".merge"
)

// Site says where a job's parcels are.
type Site struct {
	ID     string `json:"id"` // the workflow's
	Remote string `json:"remote"`
	Spec   string `json:"spec"` // the parcel with the plan and its first tree
}

// Workflow is a workflow's whole state: its input, and what it carries over when it continues as new.
type Workflow struct {
	Site
	State graph.State  `json:"state"`
	Start *graph.Event `json:"start,omitempty"` // until it has been handled
	// Due are the graph's commands that have not been launched.
	Due []graph.Command `json:"due,omitempty"`

	Head    string            `json:"head"`    // the parcel with the newest merged tree
	Results map[string]string `json:"results"` // the parcel of each step's latest outcome

	// Gated steps need an answer; Awaiting are those that lack only that.
	Gated    map[string]bool `json:"gated,omitempty"`
	Awaiting map[string]int  `json:"awaiting"` // their attempts

	Budget Spend `json:"budget"`

	// Rollover is the length of history at which to continue as new.
	Rollover int `json:"rollover"`

	Progress
}

// Progress is what a submitter or `status` is told.
type Progress struct {
	Log   []Entry `json:"log"`
	Spent Spend   `json:"spent"`
	// Halted is the limit that stopped the job, and Cancelled says that a person did.
	Halted    string `json:"halted,omitempty"`
	Cancelled bool   `json:"cancelled,omitempty"`
	// Lost says that the workflow is gone without a result, so that only the remote knows what it did.
	Lost bool `json:"-"`
}

// Entry is one thing that happened to a step.
type Entry struct {
	What    What   `json:"what"`
	Step    string `json:"step"`
	Attempt int    `json:"attempt"`
	Parcel  string `json:"parcel,omitempty"`
	Note    string `json:"note,omitempty"` // never from a file or a model
}

// What is a kind of [Entry].
type What string

// The kinds. Where there is a parcel, it holds the step's outcome, or for Merged the new tree.
const (
	Started    What = "started"
	Awaiting   What = "awaiting approval"
	Checked    What = "checked"
	Failed     What = "failed"
	Rejected   What = "rejected"
	Unanswered What = "unanswered" // the leg stopped while it awaited approval; never in a workflow's own log
	Broken     What = "broken"     // no worker could do it
	Merged     What = "merged"
	Conflict   What = "in conflict"
	GivenUp    What = "given up"
	Blocked    What = "blocked"
)

// Spend is an amount of model requests and of dollars. In a budget, zero is no limit.
type Spend struct {
	Turns int     `json:"turns,omitempty"`
	Cost  float64 `json:"cost,omitempty"`
}

func (s Spend) plus(more Spend) Spend { return Spend{s.Turns + more.Turns, s.Cost + more.Cost} }

// left returns what remains of a budget, or the reason to halt if nothing does.
func (s Spend) left(spent Spend) (rest Spend, halt string) {
	rest = Spend{max(s.Turns-spent.Turns, 0), max(s.Cost-spent.Cost, 0)}
	return rest, session.Limits{Turns: s.Turns, Cost: s.Cost}.Reached(spent.Turns, spent.Cost)
}

// order is an activity's input.
type order struct {
	Site
	Index   int    `json:"index"` // of the step; ids may hold what a ref's name cannot
	Attempt int    `json:"attempt"`
	Head    string `json:"head"`
	// For work, the parcels of its blockers, and the most that it may spend.
	Blockers []string `json:"blockers,omitempty"`
	Budget   Spend    `json:"budget,omitzero"`
	// For a merge, the parcel of its outcome.
	Result string `json:"result,omitempty"`
}

// ref names the order's parcel below the job's own refs.
func (o order) ref(kind string) string { return fmt.Sprintf("%s/%d-%d", kind, o.Index, o.Attempt) }

// done is an activity's result. Without a parcel, work ran out of budget and a merge met a conflict.
type done struct {
	Parcel string `json:"parcel,omitempty"`
	Passed bool   `json:"passed,omitempty"`
	Worker string `json:"worker,omitempty"`
	Spent  Spend  `json:"spent,omitzero"` // beyond what it has signalled
}

// answer is a person's word on a step that waits for it. With no step, it
// approves all of them, now and later.
type answer struct {
	Step string `json:"step"`
	Yes  bool   `json:"yes"`
}
