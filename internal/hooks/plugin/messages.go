package plugin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/tools/files"
)

const emptied = "(A plugin left this message empty.)"

// part is what is read back of a part that a plugin has had.
type part struct {
	ID, Type, Text, URL, MIME, Filename string
	Ignored                             bool
}

func encode(s *tool.Scope, m *chat.Message) opencode.Message {
	encoder := opencode.Encoder{Session: chat.Session{ID: s.SessionID}}
	return encoder.Message(m)
}

// editPrompt lets the plugins change a user's message, which is not logged yet.
func (h *Host) editPrompt(ctx context.Context, in *hook.Prompted) {
	for _, u := range h.with(onMessage) {
		m, shown := *in.Message, encode(&in.Scope, in.Message)
		input := object{"sessionID": in.SessionID, "agent": m.Agent, "model": m.Model, "messageID": m.ID, "variant": m.Model.Variant}
		var changes struct{ Parts []part }
		if h.change(ctx, u, onMessage, input, object{"message": shown.Info, "parts": shown.Parts}, &changes) && changes.Parts != nil {
			h.setParts(u, &m, changes.Parts)
			in.Message = &m
		}
	}
}

// EditCommand lets the plugins change, or by throwing stop, the message that a slash command comes to.
func (h *Host) EditCommand(ctx context.Context, s *tool.Scope, m *chat.Message, command, arguments string) error {
	for _, u := range h.with(onCommand) {
		input := object{"command": command, "sessionID": s.SessionID, "arguments": arguments}
		var changes struct{ Parts []part }
		if err := h.guard(ctx, u, onCommand, input, object{"parts": encode(s, m).Parts}, &changes); err != nil {
			return err
		}
		if changes.Parts != nil {
			h.setParts(u, m, changes.Parts)
		}
	}
	return nil
}

// setParts gives m a plugin's parts. Only words that the user wrote stay the user's.
func (h *Host) setParts(u *unit, m *chat.Message, parts []part) {
	old := m.Parts
	m.Parts = nil
	for _, p := range parts {
		var was chat.Part
		if i := slices.IndexFunc(old, func(o chat.Part) bool { return o.ID == p.ID }); i >= 0 {
			was = old[i]
		}
		if p.Type == "text" && !p.Ignored {
			m.Add(textParts(was, p.Text)...)
		} else if file, err := h.fileOf(p); err == nil {
			m.Add(chat.Part{Type: chat.FilePart, File: &file})
		} else if !p.Ignored {
			h.report("plugin %s: a part of type %q was left out: %v", u.Name, p.Type, err)
		}
	}
	if len(m.Parts) == 0 {
		m.Add(chat.Note(emptied))
	}
}

// textParts splits text into the part that it was and what has been put around that.
func textParts(was chat.Part, text string) []chat.Part {
	parts := []chat.Part{chat.Note(text)}
	if before, after, kept := strings.Cut(text, was.Text); kept && was.Text != "" {
		parts = []chat.Part{chat.Note(before), was, chat.Note(after)}
	}
	return slices.DeleteFunc(parts, func(p chat.Part) bool { return strings.TrimSpace(p.Text) == "" })
}

// fileOf returns the image or PDF in a data: URL. A file: URL is not followed, since that would go around the gate.
func (h *Host) fileOf(p part) (chat.File, error) {
	file := (&opencode.Part{URL: p.URL, MIME: p.MIME, Filename: p.Filename}).File()
	if !chat.IsMedia(p.MIME) || file == nil || len(file.Data) == 0 {
		return chat.File{}, errors.New("it is not an image or a PDF in a data: URL")
	}
	return files.FitAttachment(*file, h.Workspace.Config().Attachment)
}

// editReply lets the plugins change a reply's text before it is logged. Text that a provider has signed stays.
func (h *Host) editReply(ctx context.Context, in *hook.Replied) {
	for _, u := range h.with(onReply) {
		m := *in.Message
		m.Parts = slices.Clone(m.Parts)
		for i, p := range m.Parts {
			changes := struct{ Text string }{p.Text}
			input := object{"sessionID": in.SessionID, "messageID": m.ID, "partID": p.ID}
			if p.Type == chat.TextPart && p.Opaque == nil && h.change(ctx, u, onReply, input, object{"text": p.Text}, &changes) {
				m.Parts[i].Text = changes.Text
			}
		}
		in.Message = &m
	}
}

func (h *Host) editCompaction(ctx context.Context, in *hook.Compacting) {
	for _, u := range h.with(onCompacting) {
		var changes struct {
			Context []string
			Prompt  string
		}
		h.change(ctx, u, onCompacting, object{"sessionID": in.SessionID}, object{"context": []string{}}, &changes)
		if len(changes.Context) > 0 {
			in.Anchors = append(in.Anchors, chat.Section{Name: "plugin " + u.Name, Text: strings.Join(changes.Context, "\n")})
		}
		in.Instructions = cmp.Or(changes.Prompt, in.Instructions)
	}
}

// system lets each plugin change the agent's prompt and add to it. The session freezes the result for an epoch.
func (h *Host) system(ctx context.Context, s *tool.Scope) (sections []chat.Section, _ error) {
	role := s.Agent.Prompt
	for _, u := range h.with(onSystem) {
		var changes struct{ System []string }
		input := object{"sessionID": s.SessionID, "model": modelOf(s)}
		if !h.change(ctx, u, onSystem, input, object{"system": []string{role}}, &changes) || changes.System == nil {
			continue
		}
		// What is only added stays apart, so that a later change to it does not repeat the whole prompt.
		if before, after, kept := strings.Cut(strings.Join(changes.System, "\n\n"), role); kept {
			sections = append(sections, chat.Section{Name: "plugin " + u.Name, Text: joinText([]string{before, after})})
		} else {
			role = joinText(changes.System)
			sections = append(sections, chat.Section{Name: "role", Text: role})
		}
	}
	return sections, nil
}

func joinText(texts []string) string {
	for i := range texts {
		texts[i] = strings.TrimSpace(texts[i])
	}
	return strings.Join(lists.NonZero(texts), "\n\n")
}
