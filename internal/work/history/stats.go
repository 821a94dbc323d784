package history

import (
	"cmp"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/store"
)

func plus(s api.Spending, m *chat.Message) api.Spending {
	return api.Spending{Requests: s.Requests + 1, Tokens: opencode.TokensOf(s.Tokens.Add(m.Usage)), Cost: s.Cost + m.Cost}
}

// Stats adds up the messages since a time, of one project or, with "", of all.
// Subagents, summaries and undone prompts count; what a fork copied counts once.
func (r *Records) Stats(project string, since time.Time) (api.Statistics, error) {
	stats, seen := api.Statistics{Models: map[string]api.Spending{}, Tools: map[string]int{}}, map[string]bool{}
	tops, err := r.store.List(store.Query{Project: project, Archived: true})
	for i := 0; err == nil && i < len(tops) && tops[i].Updated >= since.UnixMilli(); i++ {
		stats.Sessions++
		err = r.eachMessage(tops[i].ID, func(m *chat.Message, at int64, top bool) {
			if !seen[m.ID] && at >= since.UnixMilli() {
				seen[m.ID] = true
				count(&stats, m, top)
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

func count(s *api.Statistics, m *chat.Message, top bool) {
	switch {
	case m.Role == chat.Assistant, m.Usage.Total() > 0:
		s.Spending, s.Models[m.Model.String()] = plus(s.Spending, m), plus(s.Models[m.Model.String()], m)
	case m.Result != nil:
		s.Tools[m.Result.Tool]++
	case top && m.FromUser():
		s.Prompts++
	}
}
