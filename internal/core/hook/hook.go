// Package hook says what a hook is, and runs the four chains.
//
// A hook reads the session's log and returns events and one action; only the
// session's loop acts on them. Hooks are shared between sessions and between
// the parallel calls of one. What a hook must remember of a session goes in events,
// so that it survives a restart and is rewound by undo; fields hold only caches
// and the state of work that is still running. A hook can rewrite or refuse a call
// but never grant one: the gate runs after the chain.
//
// inputs.go has the moments at which a hook can run, and order.go says which runs first.
package hook

import (
	"context"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
)

// Chain is a point in the turn at which hooks run.
type Chain string

// The four chains.
const (
	PreLLM    Chain = "pre-llm"
	PreTool   Chain = "pre-tool"
	PostTool  Chain = "post-tool"
	Lifecycle Chain = "session-lifecycle"
)

// Action is what a hook wants the loop to do.
type Action int

// The actions. In a chain, the first that is not Proceed wins.
const (
	Proceed  Action = iota
	Refuse          // do not run this call, or send this prompt
	Compact         // compact the history, then go on
	Wait            // sleep until the session's inbox wakes it
	Continue        // ask the model again
	Halt            // end the run with a checkpoint
	Finish          // after a reply's only call: the answer before it stands, so go on to stopping
)

// Compaction says how far a [Compact] is to go.
type Compaction int

// The kinds of compaction.
const (
	AsNeeded   Compaction = iota // stubs, and a summary if those are not enough
	Overflowed                   // the same, but the request was refused, so it must shrink
	StubsOnly                    // stubs, and the anchors said again
	Summarise                    // a summary, however short the history
)

// Handler is what a hook does at the moment that T stands for.
type Handler[T any] func(context.Context, *T) (Outcome, error)

func (f Handler[T]) run(ctx context.Context, in *T) (Outcome, error) {
	if f == nil {
		return Outcome{}, nil
	}
	return f(ctx, in)
}

// Hook takes part in each chain that it has a handler for.
type Hook struct {
	Name string

	// External hooks are the user's own, and run before the built-in ones.
	External bool
	// Required hooks cannot be switched off, and an error in one fails the run.
	// Any other hook that fails or panics is logged and skipped.
	Required bool

	// Options, if set, points to a struct that takes the hook's settings before it first runs.
	Options any

	Request Handler[Request] // the pre-llm chain
	Calling Handler[Calling] // the pre-tool chain
	Called  Handler[Called]  // the post-tool chain

	// The lifecycle chain.
	Created    Handler[Created]
	Resumed    Handler[Resumed]
	Steered    Handler[Steered]
	Prompted   Handler[Prompted]
	Replied    Handler[Replied]
	Compacting Handler[Compacting]
	Compacted  Handler[Compacted]
	Stopping   Handler[Stopping]
	Stopped    Handler[Stopped]
	Failed     Handler[Failed]
	Waiting    Handler[Waiting]
	Closed     Handler[Closed]

	// System adds sections to the system prompt, in the order of the pre-llm chain, or
	// replaces those of the same name; the agent's prompt is "role". They are frozen for
	// an epoch: when a later prompt finds one changed, the model gets it as a reminder.
	System func(context.Context, *tool.Scope) ([]chat.Section, error)
	// Open lists the unfinished work that the hook knows of, a line for each, for [tool.Scope.OpenWork].
	Open func(*tool.Scope) []string
	// Observe is told of each of the run's events, live or logged. It must be quick.
	Observe func(chat.Event)
}

func (h *Hook) joins(chain Chain) bool {
	switch chain {
	case PreLLM:
		return h.Request != nil || h.System != nil
	case PreTool:
		return h.Calling != nil
	case PostTool:
		return h.Called != nil
	}
	return h.Created != nil || h.Resumed != nil || h.Steered != nil || h.Prompted != nil ||
		h.Replied != nil || h.Compacting != nil || h.Compacted != nil || h.Stopping != nil ||
		h.Stopped != nil || h.Failed != nil || h.Waiting != nil || h.Closed != nil
}

// Section returns a hook that adds one section to the end of the system prompt.
func Section(name, text string) Hook {
	return Hook{Name: name, Required: true, System: func(context.Context, *tool.Scope) ([]chat.Section, error) {
		return []chat.Section{{Name: name, Text: text}}, nil
	}}
}

// Outcome is a hook's answer. The zero value proceeds.
type Outcome struct {
	Action Action
	Reason string       // for Refuse and Halt
	How    Compaction   // for Compact
	Events []chat.Event // logged when the chain ends
}

// Emit proceeds, and logs events.
func Emit(events ...chat.Event) Outcome { return Outcome{Events: events} }

// Once returns the events that remind the model of text, or none if key has been
// marked since the history was last summarised.
func Once(log *chat.Log, source, key, text string) []chat.Event {
	if log.Marked(key) {
		return nil
	}
	return []chat.Event{chat.MarkEvent.New(key), chat.Reminder(source, text)}
}

// Share reads a threshold option, which may be a percentage or a share of up to 1.
func Share(threshold float64) float64 {
	if threshold > 1 {
		return threshold / 100
	}
	return threshold
}
