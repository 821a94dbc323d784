package history

import (
	"time"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/opencode"
	"github.com/reeve/reeve/internal/store"
)

// Stats is what sessions have used. Its JSON is public.
type Stats struct {
	Sessions int `json:"sessions"` // top-level ones
	Prompts  int `json:"prompts"`
	Spending
	Models map[string]Spending `json:"models"`
	Tools  map[string]int      `json:"tools"` // calls
}

// Spending is what some model requests cost.
type Spending struct {
	Requests int             `json:"requests"`
	Tokens   opencode.Tokens `json:"tokens"`
	Cost     float64         `json:"cost"`
}

func (s Spending) plus(m *chat.Message) Spending {
	return Spending{Requests: s.Requests + 1, Tokens: opencode.TokensOf(s.Tokens.Add(m.Usage)), Cost: s.Cost + m.Cost}
}

// Stats adds up the messages since a time, of one project or, with "", of all.
// Subagents and undone prompts count; what a fork copied counts once.
func (r *Records) Stats(project string, since time.Time) (Stats, error) {
	stats := Stats{Models: map[string]Spending{}, Tools: map[string]int{}}
	tops, err := r.store.List(store.Query{Project: project, Archived: true})
	seen := map[string]bool{}
	for i := 0; err == nil && i < len(tops) && tops[i].Updated >= since.UnixMilli(); i++ {
		stats.Sessions++
		var family []chat.Session
		family, err = r.store.Family(tops[i].ID)
		for j := 0; err == nil && j < len(family); j++ {
			err = r.store.Each(family[j].ID, string(chat.MessageEvent), func(event chat.Event) {
				if m, ok := chat.MessageEvent.Of(event); ok && !seen[m.ID] && event.Time >= since.UnixMilli() {
					seen[m.ID] = true
					stats.count(m, j == 0)
				}
			})
		}
	}
	return stats, err
}

func (s *Stats) count(m *chat.Message, top bool) {
	switch {
	case m.Role == chat.Assistant:
		s.Spending, s.Models[m.Model.String()] = s.plus(m), s.Models[m.Model.String()].plus(m)
	case m.Result != nil:
		s.Tools[m.Result.Tool]++
	case top && m.FromUser():
		s.Prompts++
	}
}
