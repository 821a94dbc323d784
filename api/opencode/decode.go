package opencode

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/reeve/reeve/api/chat"
)

// Logged returns a message as reeve logs it: the message itself, then one more
// for the result of each call that has ended.
func (m *Message) Logged() []*chat.Message {
	info := m.Info
	first := &chat.Message{ID: info.ID, Role: info.Role, Agent: info.Agent, Start: info.Time.Created, End: info.Time.Completed, Finish: info.Finish}
	first.Model = chat.ModelRef{Provider: info.ProviderID, Model: info.ModelID, Variant: info.Variant}
	if info.Model != nil {
		first.Model = *info.Model
	}
	first.Cost, first.Usage = valueOf(info.Cost), valueOf(info.Tokens).Usage
	logged := []*chat.Message{first}
	for _, p := range m.Parts {
		part, ok := p.logged(info.Role)
		if !ok {
			continue
		}
		first.Parts, first.Source = append(first.Parts, part), p.Metadata.Source
		if part.Call != nil && (p.State.Status == "completed" || p.State.Status == "error") {
			logged = append(logged, p.result(part.Call))
		}
	}
	return logged
}

func (p *Part) logged(role chat.Role) (chat.Part, bool) {
	part := chat.Part{ID: p.ID, Type: chat.PartType(p.Type), Text: valueOf(p.Text), Opaque: p.Metadata.Opaque}
	switch {
	case p.Type == "text" && !p.Ignored:
		part.Synthetic = p.Synthetic && p.Metadata.Source == ""
	case p.Type == "reasoning" && role == chat.Assistant:
	case p.Type == "tool" && role == chat.Assistant && p.State != nil:
		part.Type = chat.CallPart
		part.Call = &chat.Call{ID: cmp.Or(p.CallID, p.ID, chat.NewID("call")), Tool: p.Tool, Args: string(chat.Object(string(p.State.Input)))}
	case p.Type == "file":
		if part.File = p.File(); part.File == nil {
			part.Type, part.Synthetic, part.Text = chat.TextPart, true, fmt.Sprintf("(attached: %s)", cmp.Or(p.Filename, p.MIME))
		}
	default:
		return part, false
	}
	return part, true
}

// File returns the content of a file part whose URL holds it, or nil.
func (p *Part) File() *chat.File {
	head, encoded, ok := strings.Cut(p.URL, ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if !ok || err != nil || !strings.HasPrefix(head, "data:") {
		return nil
	}
	return &chat.File{Name: p.Filename, MIME: cmp.Or(p.MIME, strings.TrimPrefix(head, "data:")), Data: data}
}

func (p *Part) result(call *chat.Call) *chat.Message {
	state, span := p.State, valueOf(p.State.Time)
	m := &chat.Message{ID: cmp.Or(p.Metadata.ResultID, chat.NewID("msg")), Role: chat.Tool, Start: span.Start, End: span.End}
	m.Result = &chat.Result{CallID: call.ID, Tool: call.Tool, Failed: state.Status == "error", Title: valueOf(state.Title), Detail: state.Metadata}
	m.Parts = []chat.Part{chat.Text(cmp.Or(state.Error, valueOf(state.Output)))}
	for _, attached := range state.Attachments {
		if file := attached.File(); file != nil {
			m.Parts = append(m.Parts, chat.Part{Type: chat.FilePart, File: file})
		}
	}
	return m
}

func valueOf[T any](pointer *T) (v T) {
	if pointer != nil {
		v = *pointer
	}
	return v
}
