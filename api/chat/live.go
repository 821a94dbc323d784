package chat

import (
	"encoding/json"
	"time"
)

// The kinds of event that are published but never logged.
const (
	// SessionEvent says that a session was created or that its details changed.
	SessionEvent Kind[Session] = "session"
	// DeletedEvent says that a session is gone.
	DeletedEvent Kind[Session] = "deleted"
	// StepEvent starts a model request. Its message has no parts yet.
	StepEvent Kind[*Message] = "step"
	// DeltaEvent is the next piece of the reply being streamed.
	DeltaEvent Kind[Delta] = "delta"
	// RetryEvent voids the deltas of the current step.
	RetryEvent Kind[Retry] = "retry"
	// CallEvent says that a call has begun; its tool message ends it.
	CallEvent Kind[Call] = "call"
	// OutputEvent is more output of a running call.
	OutputEvent Kind[Output] = "output"
	// AttentionEvent asks a terminal to call the user back to it.
	AttentionEvent Kind[Attention] = "attention"
	// NoticeEvent is a warning or a note for the user.
	NoticeEvent Kind[string] = "notice"
)

// Delta is a piece of a reply's text or reasoning.
type Delta struct {
	MessageID string   `json:"messageID"`
	Type      PartType `json:"type"`
	Text      string   `json:"text"`
}

// Retry says that a request failed and will be sent again.
type Retry struct {
	Attempt int           `json:"attempt"`
	Wait    time.Duration `json:"wait"`
	Reason  string        `json:"reason"`
}

// Output is a piece of what a running call has printed.
type Output struct {
	CallID string `json:"callID"`
	Text   string `json:"text"`
}

// Attention is the text of a notification.
type Attention struct {
	Text  string `json:"text"`
	Sound bool   `json:"sound,omitempty"`
}

// Subject returns the argument that best says what the call is about, for a
// screen to show before there is a result.
func (c Call) Subject() string {
	var args map[string]any
	if json.Unmarshal([]byte(c.Args), &args) != nil {
		return ""
	}
	for _, name := range []string{"filePath", "command", "pattern", "description", "url", "query", "name", "task_id"} {
		if s, ok := args[name].(string); ok && s != "" {
			return s
		}
	}
	return ""
}
