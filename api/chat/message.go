// Package chat holds the vocabulary that every layer shares: messages, usage,
// sessions and events. It does no I/O.
//
// A [Message] or an [Event] is never changed once it has been logged or
// published, so pointers to them can be shared between goroutines and used as
// cache keys.
package chat

import (
	"encoding/base64"
	"encoding/json"
	"strings"
)

// Role says who a message is from.
type Role string

// The roles. A tool message answers exactly one call.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Message is one finished message of a conversation. Times are epoch milliseconds.
type Message struct {
	ID    string `json:"id"`
	Role  Role   `json:"role"`
	Parts []Part `json:"parts,omitempty"`
	Start int64  `json:"start"`
	End   int64  `json:"end,omitempty"`

	// Source is empty for the user's own words. Otherwise it names the hook or
	// the part of reeve that wrote this user message, which is then sent to the
	// model but never shown as chat.
	Source string `json:"source,omitempty"`

	Agent  string   `json:"agent,omitempty"`
	Model  ModelRef `json:"model,omitzero"`
	Usage  Usage    `json:"usage,omitzero"`
	Cost   float64  `json:"cost,omitempty"` // USD
	Finish Finish   `json:"finish,omitempty"`

	// Result is set on a tool message, whose Parts are the text and the
	// attachments that the model sees.
	Result *Result `json:"result,omitempty"`

	// Attached lists the files that a user message shows.
	Attached []Touch `json:"attached,omitempty"`
}

// PartType says which fields of a [Part] are in use.
type PartType string

// The types of part.
const (
	TextPart      PartType = "text"
	ReasoningPart PartType = "reasoning"
	FilePart      PartType = "file"
	CallPart      PartType = "call"
)

// Part is one block of a message.
type Part struct {
	ID   string   `json:"id,omitempty"`
	Type PartType `json:"type"`
	Text string   `json:"text,omitempty"`

	// Synthetic marks text that reeve added to the user's message, such as an attached file.
	Synthetic bool `json:"synthetic,omitempty"`

	File *File `json:"file,omitempty"`
	Call *Call `json:"call,omitempty"`

	// Opaque is a provider's signature or encrypted state for this part. It is
	// only ever sent back to the model that made it.
	Opaque json.RawMessage `json:"opaque,omitempty"`
}

// File is an image or a PDF.
type File struct {
	Name string `json:"name,omitempty"`
	MIME string `json:"mime"`
	Data []byte `json:"data"`
}

// PDF is the type of the one kind of document that models read.
const PDF = "application/pdf"

// IsImage reports whether a type is that of a picture which models see. SVG is text to them.
func IsImage(mime string) bool { return strings.HasPrefix(mime, "image/") && mime != "image/svg+xml" }

// IsMedia reports whether a file of some type goes to a model as a [File], and not as text.
func IsMedia(mime string) bool { return IsImage(mime) || mime == PDF }

// URL returns the file as a data: URL.
func (f *File) URL() string {
	return "data:" + f.MIME + ";base64," + base64.StdEncoding.EncodeToString(f.Data)
}

// Call is a model's request to run a tool.
type Call struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
	Args string `json:"args"` // as the model wrote them: not always valid JSON
}

// Result describes how a call ended.
type Result struct {
	CallID  string          `json:"callID"`
	Tool    string          `json:"tool"`
	Failed  bool            `json:"failed,omitempty"`
	Pinned  bool            `json:"pinned,omitempty"` // never stubbed
	Title   string          `json:"title,omitempty"`
	Detail  json.RawMessage `json:"detail,omitempty"` // a [Detail]; read it with [DetailOf]
	Touched []Touch         `json:"touched,omitempty"`
}

// Touch records that a call read or changed a file.
type Touch struct {
	Path    string `json:"path"`           // absolute, symlinks resolved
	Hash    string `json:"hash,omitempty"` // of the content afterwards; empty if the file is gone or too large
	Base    string `json:"base,omitempty"` // the hash of the content that an edit built on, which the model may not have seen
	Changed bool   `json:"changed,omitempty"`
}

// Finish is why a reply ended, in OpenCode's spelling.
type Finish string

// The reasons for a reply to end.
const (
	FinishStop   Finish = "stop"
	FinishCalls  Finish = "tool-calls"
	FinishLength Finish = "length"
	FinishFilter Finish = "content-filter"
	FinishOther  Finish = "other"
)

// Object returns a call's arguments if they are a JSON object, and an empty object if not.
// A model can garble them, and providers and clients refuse a history that holds such a call.
func Object(args string) json.RawMessage {
	object := json.RawMessage(strings.TrimSpace(strings.ToValidUTF8(args, "\uFFFD")))
	if len(object) == 0 || object[0] != '{' || !json.Valid(object) {
		return json.RawMessage("{}")
	}
	return object
}

// ToolSpec is a tool as a model is told of it.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// Size returns about how many bytes the tool takes in a request.
func (s ToolSpec) Size() int { return len(s.Name) + len(s.Description) + len(s.Schema) }

// Text returns a text part.
func Text(text string) Part { return Part{Type: TextPart, Text: text} }

// Note returns a text part that reeve adds to a user's message.
func Note(text string) Part { return Part{Type: TextPart, Text: text, Synthetic: true} }

// Text returns the message's text parts, joined by newlines.
func (m *Message) Text() string {
	var texts []string
	for _, p := range m.Parts {
		if p.Type == TextPart {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Calls returns the message's calls, in order.
func (m *Message) Calls() []*Call {
	var calls []*Call
	for _, p := range m.Parts {
		if p.Call != nil {
			calls = append(calls, p.Call)
		}
	}
	return calls
}

// Touched returns the files that the message shows, or that its call read or changed.
func (m *Message) Touched() []Touch {
	if m.Result != nil {
		return m.Result.Touched
	}
	return m.Attached
}

// FromUser reports whether the message is the user's own words.
func (m *Message) FromUser() bool { return m.Role == User && m.Source == "" }

// Words returns what the user wrote in a message, without what was attached to it.
func (m *Message) Words() string {
	for _, p := range m.Parts {
		if p.Type == TextPart && !p.Synthetic {
			return p.Text
		}
	}
	return ""
}
