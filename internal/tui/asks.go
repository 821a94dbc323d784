package tui

import (
	"slices"
	"time"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/tui/link"
	"github.com/reeve/reeve/internal/tui/pane"
	"github.com/reeve/reeve/internal/tui/term"
)

// An ask takes the keyboard only after a pause, so that a key meant for the
// draft, or for the ask before it, can never approve anything.
const (
	settleTime = 250 * time.Millisecond
	typingTime = time.Second
)

// asks is the queue of agents that wait for the user. The oldest is shown.
type asks struct {
	waiting []*pane.Asking
	shown   pane.Pane
	readyAt time.Time
	engaged bool // the user has turned to the one that is shown
}

func (a *app) addAsk(ask chat.Ask) {
	q := &a.asks
	if slices.ContainsFunc(q.waiting, func(w *pane.Asking) bool { return w.Ask.ID == ask.ID }) {
		return
	}
	q.waiting = append(q.waiting, &pane.Asking{Ask: ask, Dir: a.Config.Paths.Dir, Home: a.Config.Paths.Home, Open: a.show, Answer: func(answer chat.Answer) {
		q.remove(answer.ID)
		send(a, link.Answer, answer, nil)
	}})
	if q.shown == nil {
		q.advance()
	}
}

func (q *asks) remove(id string) {
	if i := slices.IndexFunc(q.waiting, func(w *pane.Asking) bool { return w.Ask.ID == id }); i >= 0 {
		if q.waiting = slices.Delete(q.waiting, i, i+1); i == 0 {
			q.advance()
		}
	}
}

func (q *asks) advance() {
	if q.shown, q.engaged = nil, false; len(q.waiting) > 0 {
		q.shown = pane.NewAsk(q.waiting[0])
		q.hold(time.Now(), settleTime)
	}
}

func (q *asks) hold(now time.Time, pause time.Duration) {
	if until := now.Add(pause); until.After(q.readyAt) {
		q.readyAt = until
	}
}

// press gives a key to the ask if it is ready, and otherwise takes it as a sign that the user is typing.
// A pause may be for thought, so a draft keeps the keys that edit it until the user turns to the ask.
func (q *asks) press(in term.Input, now time.Time, drafting bool) bool {
	edits := drafting && !q.engaged && !slices.Contains([]string{"up", "down", "enter", "esc", "ctrl+o"}, in.Key)
	switch {
	case q.shown != nil && !now.Before(q.readyAt) && !edits:
		q.engaged = true
		q.shown.Press(in)
		return true
	case in.Key == "enter":
		q.readyAt = now.Add(settleTime)
	default:
		q.hold(now, typingTime)
	}
	return false
}

// view draws the oldest ask, and reports whether it has the keyboard.
func (q *asks) view(now time.Time, width, height int, drafting bool) (f term.Frame, ready bool) {
	first := q.waiting[0]
	first.Ready, first.Waiting = !now.Before(q.readyAt), len(q.waiting)-1
	first.Drafting = drafting && !q.engaged
	return q.shown.View(width, height), first.Ready
}
