package history

import (
	"cmp"
	"maps"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/session/compact"
)

// Window says what the model sees of a session.
func (r *Records) Window(id string) (w api.ContextWindow, err error) {
	var log chat.Log
	err = r.store.Walk(id, func(event chat.Event) {
		log.Apply(event)
		if m, ok := chat.MessageEvent.Of(event); ok && m.Usage.Total() > 0 {
			w.Used = m.Usage.Total()
		} else if c, ok := chat.CompactionEvent.Of(event); ok {
			w.Used = c.TokensAfter
		}
	})
	tokens, rest := map[string]int{}, w.Used
	add := func(name string, n int) { tokens[name], rest = tokens[name]+n, rest-n }
	epoch, _ := chat.EpochEvent.Last(&log)
	for _, section := range epoch.System {
		add("system prompt: "+section.Name, len(section.Text)/compact.BytesPerToken)
	}
	for _, m := range log.Messages() {
		n := compact.Size(m) / compact.BytesPerToken
		if add(shareOf(m), n); m.Result != nil {
			w.Largest = append(w.Largest, api.Share{Name: m.Result.Tool + " " + m.Result.Title, Tokens: n})
		}
	}
	add("tool definitions, and the rest", max(rest, 0))
	for _, name := range slices.Sorted(maps.Keys(tokens)) {
		w.Parts = append(w.Parts, api.Share{Name: name, Tokens: tokens[name]})
	}
	w.Parts, w.Largest = largest(w.Parts, len(w.Parts)), largest(w.Largest, 5)
	return w, err
}

func shareOf(m *chat.Message) string {
	switch {
	case m.Result != nil:
		return "results of " + m.Result.Tool
	case m.Role == chat.Assistant:
		return "the model's replies"
	case m.FromUser():
		return "your messages and files"
	}
	return "summaries and reminders"
}

func largest(shares []api.Share, n int) []api.Share {
	shares = slices.DeleteFunc(shares, func(s api.Share) bool { return s.Tokens == 0 })
	slices.SortStableFunc(shares, func(a, b api.Share) int { return cmp.Compare(b.Tokens, a.Tokens) })
	return shares[:min(n, len(shares))]
}
