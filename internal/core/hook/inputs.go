package hook

import (
	"context"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/provider"
)

// Input is a pointer to one of the types in this file. Each stands for a moment
// in a run, and goes to the field of [Hook] that has its name. A hook may change
// only the fields that say so.
type Input interface {
	// Where returns the scope that each input starts with.
	Where() *tool.Scope
	// offer runs the hook's handler for this moment, if it has one.
	offer(context.Context, *Hook) (Outcome, error)
}

// Request comes before each request to the model. Compact and Halt are heeded.
type Request struct {
	tool.Scope
	// Params are those of the coming request. A hook may change them.
	Params *provider.Params
	// Overhead is the size in bytes of the system prompt and the tool schemas.
	Overhead int
	// Compactions counts those tried since the model last replied.
	Compactions int
}

// Calling comes before a tool runs, and before the gate judges it. Refuse and Halt are heeded.
// A hook may put a narrower Workspace in the scope.
type Calling struct {
	tool.Scope
	// Call is the call at hand. A hook may change its Args.
	Call *chat.Call
	// Effect is that of the call's tool.
	Effect chat.Effect
	// Ask, if a hook sets it, is the reason to have the user approve the call.
	Ask string
	// Insist says that only a person may give that approval, never --yes.
	Insist bool
}

// Called comes after each call, even one that was refused. Halt and Finish are heeded.
// Workspace.Touched lists the call's files.
type Called struct {
	tool.Scope
	Call   *chat.Call
	Effect chat.Effect
	// Result is not logged yet. A hook may change it.
	Result *tool.Result
}

// Created comes before a session's first prompt.
type Created struct{ tool.Scope }

// Resumed comes before the first prompt since a session was opened again.
type Resumed struct {
	tool.Scope
	// Previous is the session as it was when it was opened.
	Previous chat.Session
}

// Steered comes when a user's message arrives during a run, just before [Prompted].
type Steered struct {
	tool.Scope
	// Message is not logged yet. A hook may add to it.
	Message *chat.Message
}

// Prompted comes before a user's message is logged. Refuse drops the message.
type Prompted struct {
	tool.Scope
	// Message is the user's. A hook may put a changed copy in its place.
	Message *chat.Message
}

// Replied comes before the model's reply is logged.
type Replied struct {
	tool.Scope
	// Message is the model's. A hook may put a changed copy in its place.
	Message *chat.Message
}

// Compacting comes before the history is shortened.
type Compacting struct {
	tool.Scope
	// Anchors must survive word for word. Hooks append to them.
	Anchors []chat.Section
	// Room is the number of bytes that the anchors should fit in.
	Room int
	// Kept are the messages that stay whole.
	Kept []*chat.Message
	// Instructions is the system prompt of the summary's writer. A hook may change it.
	Instructions string
	// Manual says that the user asked for the compaction.
	Manual bool
}

// Compacted comes after the history has been shortened.
type Compacted struct {
	tool.Scope
	// Compactions counts those tried since the model last replied, this one included.
	Compactions int
}

// Stopping comes when the model has no more calls. Continue, Wait and Halt are
// heeded, and Refuse ends the run at once.
type Stopping struct {
	tool.Scope
	// Spent says that the agent has used all its steps, and can call no more tools.
	Spent bool
}

// Stopped comes when the run is over, however it ended.
type Stopped struct {
	tool.Scope
	// Err is what ended the run, or nil.
	Err error
}

// Failed comes when a request has failed for good. Compact or Continue tries again.
type Failed struct {
	tool.Scope
	Err error
	// Compactions counts those tried since the model last replied.
	Compactions int
}

// Waiting comes when the user is being asked something. Hooks have no say.
type Waiting struct {
	tool.Scope
	// Notice says what is asked, in words for the user.
	Notice string
}

// Closed comes when a top session that has run is let go. Hooks have no say.
type Closed struct{ tool.Scope }

func (in *Request) offer(c context.Context, h *Hook) (Outcome, error)  { return h.Request.run(c, in) }
func (in *Calling) offer(c context.Context, h *Hook) (Outcome, error)  { return h.Calling.run(c, in) }
func (in *Called) offer(c context.Context, h *Hook) (Outcome, error)   { return h.Called.run(c, in) }
func (in *Created) offer(c context.Context, h *Hook) (Outcome, error)  { return h.Created.run(c, in) }
func (in *Resumed) offer(c context.Context, h *Hook) (Outcome, error)  { return h.Resumed.run(c, in) }
func (in *Steered) offer(c context.Context, h *Hook) (Outcome, error)  { return h.Steered.run(c, in) }
func (in *Prompted) offer(c context.Context, h *Hook) (Outcome, error) { return h.Prompted.run(c, in) }
func (in *Replied) offer(c context.Context, h *Hook) (Outcome, error)  { return h.Replied.run(c, in) }
func (in *Compacting) offer(c context.Context, h *Hook) (Outcome, error) {
	return h.Compacting.run(c, in)
}
func (in *Compacted) offer(c context.Context, h *Hook) (Outcome, error) {
	return h.Compacted.run(c, in)
}
func (in *Stopping) offer(c context.Context, h *Hook) (Outcome, error) { return h.Stopping.run(c, in) }
func (in *Stopped) offer(c context.Context, h *Hook) (Outcome, error)  { return h.Stopped.run(c, in) }
func (in *Failed) offer(c context.Context, h *Hook) (Outcome, error)   { return h.Failed.run(c, in) }
func (in *Waiting) offer(c context.Context, h *Hook) (Outcome, error)  { return h.Waiting.run(c, in) }
func (in *Closed) offer(c context.Context, h *Hook) (Outcome, error)   { return h.Closed.run(c, in) }
