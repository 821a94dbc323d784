// Package opencode converts between reeve's log and the shapes in which
// OpenCode's clients and exports hold sessions, messages and parts.
//
// The chief difference is that a call and its result are one part of the
// assistant's message there, and two messages here.
package opencode

import (
	"encoding/json"

	"github.com/reeve/reeve/api/chat"
)

// Session is OpenCode's session.
type Session struct {
	ID        string      `json:"id" required:"true"`
	Slug      string      `json:"slug"`
	ProjectID string      `json:"projectID"`
	Directory string      `json:"directory"`
	ParentID  string      `json:"parentID,omitempty"`
	Title     string      `json:"title"`
	Version   string      `json:"version"`
	Agent     string      `json:"agent,omitempty"`
	Model     *ModelID    `json:"model,omitempty"`
	Cost      float64     `json:"cost"`
	Tokens    Tokens      `json:"tokens"`
	Time      SessionTime `json:"time"`

	Metadata   json.RawMessage `json:"metadata,omitempty"`
	Permission json.RawMessage `json:"permission,omitempty"`
	Revert     *Revert         `json:"revert,omitempty"`

	// StateHistory is reeve's own, and only in exports.
	StateHistory []Transition `json:"stateHistory,omitempty"`
}

// The names under which [chat.Session.Extra] holds what a client set.
const (
	MetadataKey   = "metadata"
	PermissionKey = "permission"
)

// Revert names the earliest prompt, or the part, that is undone.
type Revert struct {
	MessageID string `json:"messageID"`
	PartID    string `json:"partID,omitempty"`
}

// FileDiff is what happened to one file.
type FileDiff struct {
	File      string `json:"file"`
	Patch     string `json:"patch"` // unified; empty for a file that is not text
	Additions int    `json:"additions"`
	Deletions int    `json:"deletions"`
	Status    string `json:"status" enum:"added,deleted,modified"`

	// These are reeve's own.
	RenamedFrom string `json:"renamedFrom,omitempty"` // a deleted file that had the same content as this added one
	Mode        string `json:"mode,omitempty"`        // such as "644 → 755", if it changed
	SameContent bool   `json:"sameContent,omitempty"` // only its name or its mode changed
}

// ModelID is how a session names its model.
type ModelID struct {
	ID       string `json:"id"`
	Provider string `json:"providerID"`
	Variant  string `json:"variant,omitempty"`
}

// SessionTime holds a session's times, in epoch milliseconds like all others.
type SessionTime struct {
	Created  int64 `json:"created"`
	Updated  int64 `json:"updated"`
	Archived int64 `json:"archived,omitempty"`
}

// Transition is a session's entry into a state.
type Transition struct {
	State chat.State `json:"state"`
	At    int64      `json:"at"`
}

// Tokens is usage with its sum.
type Tokens struct {
	Total int `json:"total"`
	chat.Usage
}

// TokensOf adds up usage.
func TokensOf(u chat.Usage) Tokens { return Tokens{Total: u.Total(), Usage: u} }

// Message is a message with its parts.
type Message struct {
	Info  Info   `json:"info" required:"true"`
	Parts []Part `json:"parts" required:"true"`
}

// Info is a message without its parts.
type Info struct {
	ID        string      `json:"id" required:"true"`
	SessionID string      `json:"sessionID"`
	Role      chat.Role   `json:"role" enum:"user,assistant" required:"true"`
	Time      MessageTime `json:"time"`
	Agent     string      `json:"agent"`

	// A user's message has this.
	Model *chat.ModelRef `json:"model,omitempty"`

	// An assistant's has these.
	ParentID   string          `json:"parentID,omitempty"`
	ProviderID string          `json:"providerID,omitempty"`
	ModelID    string          `json:"modelID,omitempty"`
	Variant    string          `json:"variant,omitempty"`
	Mode       string          `json:"mode,omitempty"`
	Path       *Path           `json:"path,omitempty"`
	Cost       *float64        `json:"cost,omitempty"`
	Tokens     *Tokens         `json:"tokens,omitempty"`
	Finish     chat.Finish     `json:"finish,omitempty"`
	Error      *chat.Failure   `json:"error,omitempty"`
	Structured json.RawMessage `json:"structured,omitempty"`
}

// MessageTime holds a message's times.
type MessageTime struct {
	Created   int64 `json:"created"`
	Completed int64 `json:"completed,omitempty"`
}

// Path says where an assistant worked.
type Path struct {
	Cwd  string `json:"cwd"`
	Root string `json:"root"`
}

// Part is a part of any type; its type says which fields are in use.
type Part struct {
	ID        string `json:"id"`
	SessionID string `json:"sessionID"`
	MessageID string `json:"messageID"`
	Type      string `json:"type" required:"true"`

	Text      *string `json:"text,omitempty"`
	Synthetic bool    `json:"synthetic,omitempty"`
	Ignored   bool    `json:"ignored,omitempty"`
	Time      *Span   `json:"time,omitempty"`

	CallID string     `json:"callID,omitempty"`
	Tool   string     `json:"tool,omitempty"`
	State  *ToolState `json:"state,omitempty"`

	MIME     string `json:"mime,omitempty"`
	URL      string `json:"url,omitempty"`
	Filename string `json:"filename,omitempty"`

	Reason chat.Finish `json:"reason,omitempty"`
	Cost   *float64    `json:"cost,omitempty"`
	Tokens *Tokens     `json:"tokens,omitempty"`

	Metadata PartMetadata `json:"metadata,omitzero"`
}

// PartMetadata keeps what OpenCode's shapes have no place for, so that an export loses nothing.
type PartMetadata struct {
	Source   string          `json:"reeveSource,omitempty"`
	Opaque   json.RawMessage `json:"reeveOpaque,omitempty"`
	ResultID string          `json:"reeveResultID,omitempty"`
}

// Span is when a part started and ended.
type Span struct {
	Start int64 `json:"start"`
	End   int64 `json:"end,omitempty"`
}

// ToolState is how far a call has come.
type ToolState struct {
	Status      string          `json:"status" enum:"pending,running,completed,error"`
	Input       json.RawMessage `json:"input"`
	Raw         *string         `json:"raw,omitempty"`
	Output      *string         `json:"output,omitempty"`
	Error       string          `json:"error,omitempty"`
	Title       *string         `json:"title,omitempty"`
	Metadata    json.RawMessage `json:"metadata,omitempty"`
	Time        *Span           `json:"time,omitempty"`
	Attachments []Part          `json:"attachments,omitempty"`
}
