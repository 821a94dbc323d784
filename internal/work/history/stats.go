package history

import (
	"cmp"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/compat/opencode"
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
// Subagents, summaries and undone prompts count; what a fork copied counts once.
func (r *Records) Stats(project string, since time.Time) (Stats, error) {
	stats, seen := Stats{Models: map[string]Spending{}, Tools: map[string]int{}}, map[string]bool{}
	tops, err := r.store.List(store.Query{Project: project, Archived: true})
	for i := 0; err == nil && i < len(tops) && tops[i].Updated >= since.UnixMilli(); i++ {
		stats.Sessions++
		err = r.eachMessage(tops[i].ID, func(m *chat.Message, at int64, top bool) {
			if !seen[m.ID] && at >= since.UnixMilli() {
				seen[m.ID] = true
				stats.count(m, top)
			}
		})
	}
	return stats, err
}

// eachMessage visits the messages and the summaries of a session and its descendants.
func (r *Records) eachMessage(id string, visit func(m *chat.Message, at int64, top bool)) error {
	family, err := r.store.Family(id)
	for _, s := range family {
		one := func(event chat.Event) {
			m, _ := chat.MessageEvent.Of(event)
			c, _ := chat.CompactionEvent.Of(event)
			if m = cmp.Or(m, c.Summary); m != nil {
				visit(m, event.Time, s.ID == id)
			}
		}
		err = cmp.Or(err, r.store.Each(s.ID, string(chat.MessageEvent), one), r.store.Each(s.ID, string(chat.CompactionEvent), one))
	}
	return err
}

func (s *Stats) count(m *chat.Message, top bool) {
	switch {
	case m.Role == chat.Assistant, m.Usage.Total() > 0:
		s.Spending, s.Models[m.Model.String()] = s.plus(m), s.Models[m.Model.String()].plus(m)
	case m.Result != nil:
		s.Tools[m.Result.Tool]++
	case top && m.FromUser():
		s.Prompts++
	}
}
