package plugin

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/sys/lists"
)

// historyPart is what is read back of a part of the conversation.
type historyPart struct {
	ID, Type, Text string
	State          struct{ Output string }
}

// passage is a text that a plugin is shown, and the logged message that holds it.
type passage struct {
	part, text string
	in         *chat.Message
}

// editHistory shows each plugin a copy of the conversation, and returns the events
// that make its changes last, since a request is derived from the log alone.
func (h *Host) editHistory(ctx context.Context, in *hook.Request) (events []chat.Event) {
	messages := in.Log.Messages()
	for _, u := range h.with(onHistory) {
		logged := lists.Map(messages, chat.MessageEvent.New)
		var changes struct {
			Messages []struct{ Parts []historyPart }
		}
		shown := opencode.Messages(chat.Session{ID: in.SessionID}, logged)
		if !h.change(ctx, u, onHistory, object{}, object{"messages": shown}, &changes) || changes.Messages == nil {
			continue
		}
		var parts []historyPart
		for _, m := range changes.Messages {
			parts = append(parts, m.Parts...)
		}
		added, edits, lost := compare(passagesOf(messages, shown), parts)
		if lost {
			h.report("plugin %s: %s cannot remove messages or calls, or change the model's own words; the model still sees those", u.Name, onHistory)
		}
		// Each message is edited once, or a plugin that never settles would start an epoch at every request.
		for id := range edits {
			if mark := "plugin " + u.Name + " edited " + id; in.Log.Marked(mark) {
				delete(edits, id)
			} else {
				events = append(events, chat.MarkEvent.New(mark))
			}
		}
		if len(edits) > 0 {
			events, messages = append(events, chat.EditEvent.New(edits)), chat.Compaction{Stubs: edits}.Apply(messages)
		}
		for _, text := range added {
			events = append(events, hook.Once(in.Log, "plugin "+u.Name, fmt.Sprintf("plugin %x", sha256.Sum256([]byte(text))), text)...)
		}
	}
	return events
}

// passagesOf lists the texts in shown, which is messages in OpenCode's shape.
func passagesOf(messages []*chat.Message, shown []opencode.Message) (all []passage) {
	holders, calls := map[string]*chat.Message{}, map[string]string{} // by part id; a part id by its call's
	for _, m := range messages {
		for _, p := range m.Parts {
			if holders[p.ID] = m; p.Call != nil {
				calls[p.Call.ID] = p.ID
			}
		}
		if m.Result != nil { // OpenCode shows a result in its call's part
			holders[calls[m.Result.CallID]] = m
		}
	}
	for _, m := range shown {
		for _, p := range m.Parts {
			if p.Text != nil {
				all = append(all, passage{p.ID, *p.Text, holders[p.ID]})
			} else if p.State != nil && p.State.Output != nil {
				all = append(all, passage{p.ID, *p.State.Output, holders[p.ID]})
			}
		}
	}
	return all
}

// compare sorts a plugin's changes into the different texts that it added, the new
// text of each message that it edited, and whether it did what cannot be kept.
func compare(passages []passage, parts []historyPart) (added []string, edits map[string]string, lost bool) {
	add := func(texts ...string) {
		if text := joinText(texts); text != "" && !slices.Contains(added, text) {
			added = append(added, text)
		}
	}
	now, known := map[string]string{}, map[string]bool{}
	for _, p := range passages {
		known[p.part] = true
	}
	for _, p := range parts {
		if known[p.ID] {
			now[p.ID] = p.Text + p.State.Output
		} else if p.Type == "text" {
			add(p.Text)
		}
	}
	texts, edits := map[string][]string{}, map[string]string{}
	for _, p := range passages {
		text, present := now[p.part]
		before, after, kept := strings.Cut(text, p.text)
		switch {
		case present && kept:
			add(before, after)
			text = p.text
		case !present || p.in == nil || p.in.Role == chat.Assistant:
			lost, text = true, p.text
		default:
			edits[p.in.ID] = ""
		}
		if p.in != nil {
			texts[p.in.ID] = append(texts[p.in.ID], text)
		}
	}
	for id := range edits {
		if edits[id] = joinText(texts[id]); edits[id] == "" {
			edits[id] = emptied
		}
	}
	return added, edits, lost
}
