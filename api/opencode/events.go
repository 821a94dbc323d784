package opencode

import "github.com/reeve/reeve/api/chat"

// Event is one frame of OpenCode's event stream.
type Event struct {
	ID         string     `json:"id"`
	Type       string     `json:"type"`
	Properties Properties `json:"properties"`
}

// Announced is a live event by which a front end adds a frame of its own to the stream.
const Announced chat.Kind[Event] = "opencode"

// Properties is the payload of an event of any type; its type says which fields are in use.
type Properties struct {
	SessionID string `json:"sessionID,omitempty"`
	MessageID string `json:"messageID,omitempty"`
	PartID    string `json:"partID,omitempty"`
	RequestID string `json:"requestID,omitempty"`

	Info    any           `json:"info,omitempty"` // a Session or an Info
	Part    *Part         `json:"part,omitempty"`
	Time    int64         `json:"time,omitempty"`
	Field   string        `json:"field,omitempty"`
	Delta   string        `json:"delta,omitempty"`
	Status  *Status       `json:"status,omitempty"`
	Error   *chat.Failure `json:"error,omitempty"`
	Diff    []FileDiff    `json:"diff,omitzero"`
	Todos   []chat.Todo   `json:"todos,omitzero"`
	Reply   chat.Reply    `json:"reply,omitempty"`
	Answers [][]string    `json:"answers,omitzero"`

	File      string  `json:"file,omitempty"`
	Directory string  `json:"directory,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments *string `json:"arguments,omitempty"`

	Asked
}

// Status says whether a session is at work.
type Status struct {
	Type    string `json:"type" enum:"idle,busy,retry"`
	Attempt int    `json:"attempt,omitempty"`
	Message string `json:"message,omitempty"`
	Next    int64  `json:"next,omitempty"`
}

// Request is an approval or a set of questions that waits for the user.
type Request struct {
	SessionID string `json:"sessionID"`
	Asked
}

// Asked is the content of a [Request].
type Asked struct {
	ID         string            `json:"id,omitempty"`
	Permission string            `json:"permission,omitempty"`
	Patterns   []string          `json:"patterns,omitzero"`
	Always     []string          `json:"always,omitzero"`
	Metadata   map[string]string `json:"metadata,omitzero"`
	Questions  []Question        `json:"questions,omitzero"`
	Tool       *ToolRef          `json:"tool,omitempty"`
}

// Question is a [chat.Question] with every field that clients expect.
type Question struct {
	Question string   `json:"question"`
	Header   string   `json:"header"`
	Options  []Option `json:"options"`
	Multiple bool     `json:"multiple,omitempty"`
}

// Option is one suggested answer.
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description"`
}

// ToolRef names the call that asks.
type ToolRef struct {
	MessageID string `json:"messageID"`
	CallID    string `json:"callID"`
}

// RequestOf converts an ask. The message is the one that holds its call.
func RequestOf(ask chat.Ask, message string) Request {
	r := Request{SessionID: ask.Session, Asked: Asked{ID: ask.ID}}
	if ask.CallID != "" && message != "" {
		r.Tool = &ToolRef{MessageID: message, CallID: ask.CallID}
	}
	if a := ask.Approval; a != nil {
		r.Permission, r.Patterns, r.Always = a.Key, append([]string{}, a.Targets...), append([]string{}, a.Always...)
		r.Metadata = map[string]string{"agent": ask.Agent, "tool": a.Tool, "rule": a.Rule}
		if a.Preview != "" {
			r.Metadata["diff"] = a.Preview
		}
		if len(a.Targets) > 0 && a.Key == "bash" {
			r.Metadata["command"] = a.Targets[0]
		} else if len(a.Targets) > 0 && a.Key == "edit" {
			r.Metadata["filepath"] = a.Targets[0]
		}
	}
	for _, q := range ask.Questions {
		converted := Question{Question: q.Question, Header: q.Header, Options: []Option{}, Multiple: q.Multiple}
		for _, o := range q.Options {
			converted.Options = append(converted.Options, Option(o))
		}
		r.Questions = append(r.Questions, converted)
	}
	return r
}
