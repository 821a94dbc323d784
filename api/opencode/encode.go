package opencode

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/version"
)

// lastPart numbers the part that ends a step, after any that a reply can have.
const lastPart = 0xffff

// ProjectID returns the id of the project at root.
func ProjectID(root string) string {
	sum := sha256.Sum256([]byte(root))
	return hex.EncodeToString(sum[:20])
}

// SessionOf converts a session's details.
func SessionOf(s chat.Session) Session {
	converted := Session{
		ID: s.ID, Slug: strings.ToLower(s.ID[max(len(s.ID)-8, 0):]), ProjectID: ProjectID(s.Project), Directory: s.Directory,
		ParentID: s.ParentID, Title: s.Title, Version: version.String(), Agent: s.Agent, Cost: s.Cost, Tokens: TokensOf(s.Usage),
		Time:     SessionTime{Created: s.Created, Updated: s.Updated, Archived: s.Archived},
		Metadata: s.Extra[MetadataKey], Permission: s.Extra[PermissionKey],
	}
	if n := len(s.Undone); n > 0 && s.Undone[n-1].Part != "" {
		converted.Revert = &Revert{s.Undone[n-1].Message, s.Undone[n-1].Part}
	} else if n > 0 && s.Undone[n-1].Leaf != 0 {
		converted.Revert = &Revert{MessageID: cmp.Or(s.Undone[n-1].Steer, s.Undone[n-1].Prompts[0])}
	}
	if s.Model.Model != "" {
		converted.Model = &ModelID{ID: s.Model.Model, Provider: s.Model.Provider, Variant: s.Model.Variant}
	}
	return converted
}

// Encoder converts one session's messages, in the order logged.
type Encoder struct {
	Session chat.Session
	prompt  string // id of the latest user message
}

// Message converts a user's or an assistant's message. Its calls are pending
// until [Message.Answer] is given their results.
func (e *Encoder) Message(m *chat.Message) Message {
	converted := Message{Info: e.info(m), Parts: []Part{}}
	if m.Role == chat.Assistant {
		converted.Parts = append(converted.Parts, e.StepStart(m))
	}
	for i, p := range m.Parts {
		part := e.part(m, i+1, string(p.Type))
		if p.ID != "" {
			part.ID = p.ID
		}
		part.Metadata = PartMetadata{Source: m.Source, Opaque: p.Opaque}
		switch {
		case p.Call != nil:
			part.Type, part.CallID, part.Tool = "tool", p.Call.ID, p.Call.Tool
			part.State = &ToolState{Status: "pending", Input: chat.Object(p.Call.Args), Raw: &p.Call.Args}
		case p.File != nil:
			part.setFile(p.File)
		default:
			part.Text, part.Synthetic, part.Time = &p.Text, p.Synthetic || m.Source != "", &Span{Start: m.Start, End: max(m.Start, m.End)}
		}
		converted.Parts = append(converted.Parts, part)
	}
	if m.Role == chat.Assistant {
		finish := e.part(m, lastPart, "step-finish")
		finish.Reason, finish.Cost, finish.Tokens = m.Finish, converted.Info.Cost, converted.Info.Tokens
		converted.Parts = append(converted.Parts, finish)
	}
	return converted
}

// StepStart returns the first part of an assistant's message.
func (e *Encoder) StepStart(m *chat.Message) Part { return e.part(m, 0, "step-start") }

func (e *Encoder) part(m *chat.Message, n int, kind string) Part {
	return Part{ID: chat.PartID(m.ID, n), SessionID: e.Session.ID, MessageID: m.ID, Type: kind}
}

func (e *Encoder) info(m *chat.Message) Info {
	info := Info{ID: m.ID, SessionID: e.Session.ID, Role: m.Role, Agent: m.Agent, Time: MessageTime{Created: m.Start}}
	if m.Role == chat.User {
		info.Model = &m.Model
		if m.FromUser() || e.prompt == "" {
			e.prompt = m.ID
		}
		return info
	}
	info.ParentID, info.Mode, info.Finish, info.Time.Completed = e.prompt, m.Agent, m.Finish, m.End
	info.ProviderID, info.ModelID, info.Variant = m.Model.Provider, m.Model.Model, m.Model.Variant
	info.Path = &Path{Cwd: e.Session.Directory, Root: e.Session.Project}
	info.Cost, info.Tokens = &m.Cost, new(TokensOf(m.Usage))
	return info
}

func (p *Part) setFile(f *chat.File) {
	p.MIME, p.Filename, p.URL = f.MIME, f.Name, f.URL()
}

// Call returns the part that holds a call, or nil.
func (m *Message) Call(id string) *Part {
	for i := range m.Parts {
		if p := &m.Parts[i]; p.State != nil && p.CallID == id {
			return p
		}
	}
	return nil
}

// Answer completes the part whose call a tool message answers. It returns that
// part, or nil if the call is not in this message.
func (m *Message) Answer(result *chat.Message) *Part {
	p := m.Call(result.Result.CallID)
	if p == nil {
		return nil
	}
	state := &ToolState{Status: "completed", Input: p.State.Input, Metadata: result.Result.Detail, Time: &Span{Start: result.Start, End: result.End}}
	if state.Metadata == nil {
		state.Metadata = json.RawMessage("{}")
	}
	if result.Result.Failed {
		state.Status, state.Error = "error", result.Text()
	} else {
		state.Output, state.Title = new(result.Text()), &result.Result.Title
	}
	for i, attached := range result.Parts {
		if attached.File != nil {
			file := Part{ID: chat.PartID(result.ID, i), SessionID: p.SessionID, MessageID: p.MessageID, Type: "file"}
			file.setFile(attached.File)
			state.Attachments = append(state.Attachments, file)
		}
	}
	p.State, p.Metadata.ResultID = state, result.ID
	return p
}

// Messages converts the messages among a session's events. An error goes on the
// assistant's message that it follows.
func Messages(session chat.Session, events []chat.Event) []Message {
	messages, encoder, reply := []Message{}, Encoder{Session: session}, -1
	for _, e := range events {
		if failure, ok := chat.ErrorEvent.Of(e); ok && reply >= 0 && reply == len(messages)-1 {
			messages[reply].Info.Error = &failure
		}
		switch m, ok := chat.MessageEvent.Of(e); {
		case !ok:
		case m.Role != chat.Tool:
			if messages = append(messages, encoder.Message(m)); m.Role == chat.Assistant {
				reply = len(messages) - 1
			}
		case reply >= 0:
			messages[reply].Answer(m)
		}
	}
	return messages
}
