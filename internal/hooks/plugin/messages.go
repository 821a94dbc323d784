package plugin

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/hook"
	"github.com/reeve/reeve/internal/opencode"
	"github.com/reeve/reeve/internal/tool"
)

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
func (h *Host) editPrompt(ctx context.Context, in *hook.Input) {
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
		} else if file, ok := p.file(); ok {
			m.Add(chat.Part{Type: chat.FilePart, File: &file})
		} else if !p.Ignored {
			h.report("plugin %s: a part of type %q was left out; reeve takes text, and images and PDFs as data: URLs", u.Name, p.Type)
		}
	}
	if len(m.Parts) == 0 {
		m.Add(synthetic("(A plugin left this message empty.)"))
	}
}

// textParts splits text into the part that it was and what has been put around that.
func textParts(was chat.Part, text string) []chat.Part {
	parts := []chat.Part{synthetic(text)}
	if before, after, kept := strings.Cut(text, was.Text); kept && was.Text != "" {
		parts = []chat.Part{synthetic(before), was, synthetic(after)}
	}
	return slices.DeleteFunc(parts, func(p chat.Part) bool { return strings.TrimSpace(p.Text) == "" })
}

func synthetic(text string) chat.Part {
	return chat.Part{Type: chat.TextPart, Text: text, Synthetic: true}
}

// file returns the image or PDF in a data: URL. A file: URL is not followed, since that would go around the gate.
func (p part) file() (chat.File, bool) {
	head, encoded, _ := strings.Cut(p.URL, ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	readable := strings.HasPrefix(p.MIME, "image/") || p.MIME == "application/pdf"
	return chat.File{Name: p.Filename, MIME: p.MIME, Data: data}, readable && strings.HasPrefix(head, "data:") && err == nil && len(data) > 0
}

// editReply lets the plugins change a reply's text before it is logged. Text that a provider has signed stays.
func (h *Host) editReply(ctx context.Context, in *hook.Input) {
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

func (h *Host) addAnchors(ctx context.Context, in *hook.Input) {
	for _, u := range h.with(onCompacting) {
		var changes struct {
			Context []string
			Prompt  string
		}
		h.change(ctx, u, onCompacting, object{"sessionID": in.SessionID}, object{"context": []string{}}, &changes)
		if len(changes.Context) > 0 {
			in.Anchors = append(in.Anchors, chat.Section{Name: "plugin " + u.Name, Text: strings.Join(changes.Context, "\n")})
		}
		if changes.Prompt != "" {
			h.report("plugin %s: its prompt for compaction is not used", u.Name)
		}
	}
}

// system returns what each plugin adds to the system prompt. The session freezes it for an epoch.
func (h *Host) system(ctx context.Context, s *tool.Scope) (sections []chat.Section, _ error) {
	for _, u := range h.with(onSystem) {
		var changes struct{ System []string }
		input := object{"sessionID": s.SessionID, "model": modelOf(s)}
		if !h.change(ctx, u, onSystem, input, object{"system": []string{s.Agent.Prompt}}, &changes) || changes.System == nil {
			continue
		}
		var added []string
		kept := false
		for _, text := range changes.System {
			before, after, found := strings.Cut(text, s.Agent.Prompt)
			added, kept = append(added, before, after), kept || found
		}
		if kept {
			sections = append(sections, chat.Section{Name: "plugin " + u.Name, Text: joinText(added)})
		} else {
			h.report("plugin %s: %s can only add to the system prompt, so its rewrite is not used", u.Name, onSystem)
		}
	}
	return sections, nil
}

func joinText(texts []string) string {
	for i := range texts {
		texts[i] = strings.TrimSpace(texts[i])
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// addToHistory returns, as reminders, the text that plugins add to a copy of the
// conversation. Whatever else they do to the copy is lost, because requests only grow.
func (h *Host) addToHistory(ctx context.Context, in *hook.Input) (events []chat.Event) {
	for _, u := range h.with(onHistory) {
		var logged []chat.Event
		for _, m := range in.Log.Messages() {
			logged = append(logged, chat.MessageEvent.New(m))
		}
		shown := opencode.Messages(chat.Session{ID: in.SessionID}, logged)
		var changes struct {
			Messages []struct{ Parts []historyPart }
		}
		if !h.change(ctx, u, onHistory, object{}, object{"messages": shown}, &changes) || changes.Messages == nil {
			continue
		}
		var parts []historyPart
		for _, m := range changes.Messages {
			parts = append(parts, m.Parts...)
		}
		added, rewritten := additions(shown, parts)
		if rewritten {
			h.report("plugin %s: %s can only add text; the model still sees what it changed or removed", u.Name, onHistory)
		}
		for _, text := range added {
			events = append(events, in.Once("plugin "+u.Name, fmt.Sprintf("plugin %x", sha256.Sum256([]byte(text))), text)...)
		}
	}
	return events
}

type historyPart struct {
	ID, Type, Text string
	State          struct{ Output string }
}

// additions returns the different texts that parts have and messages do not, and whether anything of messages is gone.
func additions(messages []opencode.Message, parts []historyPart) (added []string, rewritten bool) {
	was := map[string]string{}
	for _, m := range messages {
		for _, p := range m.Parts {
			if p.Text != nil {
				was[p.ID] = *p.Text
			} else if p.State != nil && p.State.Output != nil {
				was[p.ID] = *p.State.Output
			}
		}
	}
	for _, p := range parts {
		old, known := was[p.ID]
		before, after, kept := strings.Cut(p.Text+p.State.Output, old)
		if text := joinText([]string{before, after}); kept && text != "" && (known || p.Type == "text") && !slices.Contains(added, text) {
			added = append(added, text)
		}
		delete(was, p.ID)
		rewritten = rewritten || !kept
	}
	return added, rewritten || len(was) > 0
}
