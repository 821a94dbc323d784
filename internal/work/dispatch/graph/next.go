package graph

import (
	"slices"
	"strings"
)

// MaxReruns is how often a step runs again after a conflict.
const MaxReruns = 2

// EventKind says what happened.
type EventKind string

// The events.
const (
	Start    EventKind = "start"    // the plan begins, or begins again after a stop
	Worked   EventKind = "worked"   // a [Work] command's checks passed
	Merged   EventKind = "merged"   // a [Merge] command succeeded
	Conflict EventKind = "conflict" // a [Merge] command met a conflict, and changed nothing
	Fail     EventKind = "fail"     // either command failed for good
)

// Event is something that happened. One that answers no open command is
// ignored, so an event may be delivered twice.
type Event struct {
	Kind    EventKind `json:"kind"`
	Step    string    `json:"step,omitempty"`
	Attempt int       `json:"attempt,omitempty"` // the command's

	// For [Start]: the steps that were merged before the stop, those that only lack
	// their merge, and those that are not to be tried again. All others begin afresh.
	Passed  []string `json:"passed,omitempty"`
	Checked []string `json:"checked,omitempty"`
	Failed  []string `json:"failed,omitempty"`
}

// CommandKind says what to do.
type CommandKind string

// The commands.
const (
	Work   CommandKind = "work"    // do the step on the newest tree; answer Worked or Fail
	Merge  CommandKind = "merge"   // merge its result; answer Merged, Conflict or Fail. One at a time
	GiveUp CommandKind = "give-up" // record that it failed by too many conflicts; no answer
	Block  CommandKind = "block"   // record that it will not run; no answer
)

// Command is something for the runner to do.
type Command struct {
	Kind    CommandKind `json:"kind"`
	Step    string      `json:"step"`
	Attempt int         `json:"attempt"`         // 1, and one more after each conflict
	Cause   string      `json:"cause,omitempty"` // for [Block], the step that failed
}

// Answer returns the event that says how the command ended.
func (c Command) Answer(kind EventKind) Event {
	return Event{Kind: kind, Step: c.Step, Attempt: c.Attempt}
}

// Next returns the state after an event, and what to do now, sorted by step id.
// Where slots are short, steps that were given first start first.
func Next(state State, event Event) (State, []Command) {
	t := transition{State: state}
	if event.Kind == Start {
		t.start(event)
	} else if i, known := t.Graph.Index[event.Step]; known && event.Attempt == int(t.node(i).Conflicts)+1 {
		t.answer(i, event.Kind)
	}
	t.dispatch()
	slices.SortFunc(t.commands, func(a, b Command) int { return strings.Compare(a.Step, b.Step) })
	return t.State, t.commands
}

// transition is a state being changed.
type transition struct {
	State
	copied   uint32 // the pages that are its own
	commands []Command
}

func (t *transition) edit(i int) *Node {
	at := i / pageSize
	if t.copied&(1<<at) == 0 {
		page := new([pageSize]Node)
		if shared := t.Pages[at]; shared != nil {
			*page = *shared
		}
		t.Pages[at], t.copied = page, t.copied|1<<at
	}
	return &t.Pages[at][i%pageSize]
}

func (t *transition) order(kind CommandKind, i int, cause string) {
	t.commands = append(t.commands, Command{Kind: kind, Step: t.Graph.IDs[i], Attempt: int(t.node(i).Conflicts) + 1, Cause: cause})
}

func (t *transition) move(i int, to Status) {
	switch t.edit(i).Status = to; to {
	case Ready:
		t.Ready.add(i)
	case Checked:
		if t.node(i).Waits == 0 {
			t.Checked.add(i)
		}
	case Passed, Failed, Blocked:
		t.Open--
	}
}

func (t *transition) start(event Event) {
	t.State = NewState(t.Graph, t.Concurrency)
	restore := func(ids []string, to Status) {
		for _, id := range ids {
			if i, known := t.Graph.Index[id]; known && t.node(i).Status == Waiting {
				t.move(i, to)
			}
		}
	}
	restore(event.Passed, Passed)
	restore(event.Failed, Failed)
	for i, blockers := range t.Graph.Blockers {
		n := t.edit(i)
		for _, b := range blockers {
			if t.node(b).Status != Passed {
				n.Waits++
			}
		}
	}
	restore(event.Checked, Checked)
	for i, id := range t.Graph.IDs {
		if n := t.node(i); n.Status == Failed {
			t.block(i, id)
		} else if n.Waits == 0 && n.Status == Waiting {
			t.move(i, Ready)
		}
	}
}

func (t *transition) answer(i int, kind EventKind) {
	n := t.node(i)
	switch {
	case n.Status == Working && (kind == Worked || kind == Fail):
		t.Working--
	case n.Status == Merging && (kind == Merged || kind == Conflict || kind == Fail):
		t.Merging = false
	default:
		return
	}
	switch {
	case kind == Worked:
		t.move(i, Checked)
	case kind == Merged:
		t.pass(i)
	case kind == Conflict && n.Conflicts < MaxReruns:
		t.edit(i).Conflicts++
		t.move(i, Ready)
	case kind == Conflict:
		t.order(GiveUp, i, "")
		fallthrough
	default:
		t.move(i, Failed)
		t.block(i, t.Graph.IDs[i])
	}
}

func (t *transition) pass(i int) {
	t.move(i, Passed)
	for _, d := range t.Graph.Dependants[i] {
		n := t.edit(d)
		if n.Waits--; n.Waits == 0 && n.Status == Waiting {
			t.move(d, Ready)
		} else if n.Status == Checked {
			t.move(d, Checked)
		}
	}
}

func (t *transition) block(i int, cause string) {
	for _, d := range t.Graph.Dependants[i] {
		if n := t.node(d); n.Status == Waiting || n.Status == Checked && n.Waits > 0 {
			t.move(d, Blocked)
			t.order(Block, d, cause)
			t.block(d, cause)
		}
	}
}

func (t *transition) dispatch() {
	for t.Working < t.Concurrency {
		i, found := t.Ready.pop()
		if !found {
			break
		}
		t.Working++
		t.move(i, Working)
		t.order(Work, i, "")
	}
	if t.Merging {
		return
	}
	if i, found := t.Checked.pop(); found {
		t.Merging = true
		t.move(i, Merging)
		t.order(Merge, i, "")
	}
}
