package chat

import (
	"encoding/json"
	"time"
)

// Session describes one conversation. Times are epoch milliseconds.
type Session struct {
	ID        string   `json:"id"`
	ParentID  string   `json:"parentID,omitempty"`
	Project   string   `json:"project"` // the project's root folder
	Directory string   `json:"directory"`
	Title     string   `json:"title"`
	Agent     string   `json:"agent,omitempty"`
	Model     ModelRef `json:"model,omitzero"`
	State     State    `json:"state"`
	Created   int64    `json:"created"`
	Updated   int64    `json:"updated"`
	Resumed   int64    `json:"resumed,omitempty"`
	Archived  int64    `json:"archived,omitempty"`

	// Died says that the session is interrupted because its process was killed. It is never stored.
	Died bool `json:"-"`

	// Usage and Cost are the session's own, without its children's.
	Usage Usage   `json:"usage"`
	Cost  float64 `json:"cost"`

	// Undone lists the prompts that redo can bring back, the latest undo last.
	Undone []Undone `json:"undone,omitempty"`

	// Extra holds what a client stored with the session, by name.
	Extra map[string]json.RawMessage `json:"extra,omitempty"`
}

// Undone remembers one undo.
type Undone struct {
	Prompts []string `json:"prompts"`         // ids of the user's messages, oldest first
	Leaf    int64    `json:"leaf,omitempty"`  // where the conversation stood; 0 if it was left alone
	Files   bool     `json:"files,omitempty"` // whether files were taken back

	// Steer names the message from which on the first prompt was taken back, if not from its start.
	Steer string `json:"steer,omitempty"`
	// Left lists the files that were not taken back, as for holding somebody else's work. Forced says that such files were taken back too.
	Left   []string `json:"left,omitempty"`
	Forced bool     `json:"forced,omitempty"`

	// Message and Part say where a prompt was cut, if it was not taken back whole.
	Message string `json:"message,omitempty"`
	Part    string `json:"part,omitempty"`
}

// State is where a session stands in its life.
type State string

// The states. Idle and Stale are never stored: they follow from the clock.
const (
	Beginning   State = "beginning"
	Executing   State = "executing"
	BetweenTurn State = "between_turn"
	Compacted   State = "compacted"
	Interrupted State = "interrupted"
	Custom      State = "custom"
	Idle        State = "idle"
	Stale       State = "stale"
)

// How long a session is left alone before it counts as idle, and as stale.
const (
	IdleAfter  = 30 * time.Minute
	StaleAfter = 48 * time.Hour
)

// Words returns the state as people say it. Its own value is for JSON.
func (s State) Words() string {
	switch s {
	case Beginning:
		return "new"
	case Executing:
		return "working"
	case BetweenTurn:
		return "done"
	case Custom:
		return "ready"
	}
	return string(s)
}

// After returns what a state has become when nothing has happened for a while.
// An interrupted session does not turn idle, since that would hide its open work.
func (s State) After(quiet time.Duration) State {
	switch {
	case s == Executing:
		return s
	case quiet >= StaleAfter:
		return Stale
	case quiet >= IdleAfter && s != Interrupted:
		return Idle
	}
	return s
}
