package chat

import (
	"strings"
	"time"
)

// The kinds of event that the core logs.
const (
	MessageEvent    Kind[*Message]   = "message"
	EpochEvent      Kind[Epoch]      = "epoch"
	CompactionEvent Kind[Compaction] = "compaction"
	TodosEvent      Kind[[]Todo]     = "todos"
	StateEvent      Kind[State]      = "state"
	HaltEvent       Kind[Halt]       = "halt"
	ErrorEvent      Kind[Failure]    = "error"
	RefusalEvent    Kind[Refusal]    = "refusal"

	// SwitchEvent changes the session's agent from the next request on.
	SwitchEvent Kind[string] = "switch"
	// DecisionEvent is something settled, such as the user's answer to a question. Compaction carries it over.
	DecisionEvent Kind[string] = "decision"
	// EditEvent holds, by message id, the text that the model sees in place of a user or tool message.
	EditEvent Kind[map[string]string] = "edit"
	// MarkEvent records that something was said to the model. See [Log.Marked].
	MarkEvent Kind[string] = "mark"
)

// Epoch fixes the start of every request until the next epoch.
type Epoch struct {
	Agent  string    `json:"agent"`
	Model  ModelRef  `json:"model"`
	System []Section `json:"system"`
	Tools  string    `json:"tools"` // a hash of the tools offered
}

// Section is one named part of the system prompt.
type Section struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Compaction shortens what the model sees. The log itself keeps everything.
type Compaction struct {
	TokensBefore int      `json:"tokensBefore"`
	TokensAfter  int      `json:"tokensAfter"`
	Anchors      []string `json:"anchors"` // the names of those carried over

	// Summary, if set, stands for every message before the one whose id is Keep,
	// or for all of them if Keep is empty.
	Summary *Message `json:"summary,omitempty"`
	Keep    string   `json:"keep,omitempty"`

	// Stubs holds, by message id, the text that replaces a message's parts.
	Stubs map[string]string `json:"stubs,omitempty"`
}

// Todo is one item of an agent's own list of work.
type Todo struct {
	Content  string `json:"content"`
	Status   string `json:"status" enum:"pending,in_progress,completed,cancelled"`
	Priority string `json:"priority,omitempty" enum:"high,medium,low" schema:"-"`
}

// Open reports whether the item is still to be done.
func (t Todo) Open() bool { return t.Status != "completed" && t.Status != "cancelled" }

// Halt is the checkpoint of a session that a limit stopped.
type Halt struct {
	Reason string   `json:"reason"`
	Chain  []string `json:"chain"` // agents, from the top session down
	Open   []string `json:"open"`  // unfinished work
}

// Failure is the error that ended a run, in OpenCode's shape.
type Failure struct {
	Name string      `json:"name"`
	Data FailureData `json:"data"`
}

// FailureData is the detail of a [Failure].
type FailureData struct {
	Message     string `json:"message"`
	ProviderID  string `json:"providerID,omitempty"`
	StatusCode  int    `json:"statusCode,omitempty"`
	IsRetryable bool   `json:"isRetryable"`

	ResponseHeaders map[string]string `json:"responseHeaders,omitempty"`
	ResponseBody    string            `json:"responseBody,omitempty"`
}

// Refusal records an action that the gate did not let through.
type Refusal struct {
	Agent  string `json:"agent"`
	Tool   string `json:"tool"`
	Target string `json:"target"`
	Rule   string `json:"rule"`
	Asked  bool   `json:"asked,omitempty"` // the rule said ask, and the answer was no
}

// NewMessage returns a message with fresh ids, started now.
func NewMessage(role Role, parts ...Part) *Message {
	m := &Message{ID: NewID("msg"), Role: role, Start: time.Now().UnixMilli()}
	m.Add(parts...)
	return m
}

// Add appends parts to a message that has not been logged yet, and gives them ids.
func (m *Message) Add(parts ...Part) {
	for _, p := range parts {
		p.ID = PartID(m.ID, len(m.Parts)+1)
		m.Parts = append(m.Parts, p)
	}
}

// Reminder returns the event by which source, a hook or a part of reeve, speaks to the model.
// Nothing in the text can close the reminder, and so pass for the user's words.
func Reminder(source, text string) Event {
	text = strings.ReplaceAll(text, "</system-reminder", "&lt;/system-reminder")
	return Say(source, reminderStart+text+"\n</system-reminder>")
}

// OpeningSource is the source of the reminder that describes the project before a session's first prompt.
const OpeningSource = "opening-context"

const reminderStart = "<system-reminder>\n"

// IsReminder reports whether [Reminder] made the message.
func (m *Message) IsReminder() bool {
	return m.Source != "" && strings.HasPrefix(m.Text(), reminderStart)
}

// Say is like [Reminder] for text that is to read as a plain user message.
func Say(source, text string) Event {
	m := NewMessage(User, Text(text))
	m.Source = source
	return MessageEvent.New(m)
}

// Unknown is the result of a call that was cut off.
const Unknown = "interrupted, outcome unknown. The call may have run in part or not at all; look before you repeat it"

// Lost returns the result that stands in for one that a call never got.
func Lost(call *Call) *Message {
	m := NewMessage(Tool, Text(Unknown))
	m.End, m.Result = m.Start, &Result{CallID: call.ID, Tool: call.Tool, Failed: true}
	return m
}

// PromptEvent is the first event of a run that the user started. Undo rewinds to just before it.
const PromptEvent Kind[Prompt] = "prompt"

// Prompt names a run's undo journal.
type Prompt struct {
	ID      string `json:"id"`        // the user's message, if there was one
	Session string `json:"sessionID"` // where it ran: a fork shares its original's
}
