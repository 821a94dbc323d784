package host

import (
	"context"
	"errors"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/tree"
)

func (h *Host) live(context.Context, *conn, api.None) ([]api.Activity, error) {
	return h.activities(h.liveSessions())
}

// liveSessions returns the sessions that have a job, the oldest job first.
func (h *Host) liveSessions() (ids []string) {
	turns := h.turns(func(t *turn) bool { return t.job != "" })
	slices.SortStableFunc(turns, func(a, b *turn) int { return a.asked.Compare(b.asked) })
	for _, t := range turns {
		if !slices.Contains(ids, t.session) {
			ids = append(ids, t.session)
		}
	}
	return ids
}

func (p *project) board(limit int) ([]api.Activity, error) {
	sessions, err := p.WithWorktrees(limit, false)
	if err != nil {
		return nil, err
	}
	// Every card can be joined, which that of a finished worktree could not.
	sessions = slices.DeleteFunc(sessions, func(s chat.Session) bool { return !filesys.IsDir(s.Project) })
	ids := lists.Map(sessions, func(s chat.Session) string { return s.ID })
	cards, err := p.host.activities(append(ids, p.host.liveSessions()...))
	return api.Arrange(cards), err
}

// activities describes sessions, and passes over any that has just been deleted.
func (h *Host) activities(ids []string) ([]api.Activity, error) {
	all, asks, branches := []api.Activity{}, h.asks.list(""), map[string]string{}
	for _, id := range ids {
		family, err := h.store.Family(id)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		a := api.Activity{Session: family[0], Cost: costOf(family)}
		for _, member := range family {
			for _, ask := range asks {
				if ask.Session == member.ID {
					a.Asks++
				}
			}
		}
		if jobs := h.turns(func(t *turn) bool { return t.session == id && t.job != "" }); len(jobs) > 0 {
			a.Since, a.Queued = jobs[0].asked.UnixMilli(), len(jobs)-1
		} else if err := h.noteEnding(&a); err != nil {
			return nil, err
		}
		root := a.Session.Project
		if _, known := branches[root]; !known {
			branches[root] = tree.FindGit(root).Branch()
		}
		a.Branch = branches[root]
		all = append(all, a)
	}
	return all, nil
}

// noteEnding adds how a session's last prompt ended, unless that has been taken back.
func (h *Host) noteEnding(a *api.Activity) error {
	if len(a.Session.Undone) > 0 {
		return nil
	}
	var promptAt int64
	promptErr := h.store.Each(a.Session.ID, string(chat.PromptEvent), func(e chat.Event) { promptAt = e.Seq })
	receiptErr := h.store.Each(a.Session.ID, string(receipt.Event), func(e chat.Event) {
		if e.Seq < promptAt {
			return
		}
		if r, ok := receipt.Event.Of(e); ok {
			a.Verdict = r.Verdict
		}
	})
	failureErr := h.store.Each(a.Session.ID, string(chat.ErrorEvent), func(e chat.Event) {
		if failure, ok := chat.ErrorEvent.Of(e); ok && e.Seq > promptAt {
			a.Error = failure.Data.Message
		}
	})
	return errors.Join(promptErr, receiptErr, failureErr)
}
