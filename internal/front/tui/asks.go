package tui

import (
	"slices"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/pane"
	"github.com/reeve/reeve/internal/front/tui/term"
)

// A key meant for the draft, or for the ask before, must not approve anything. So an ask takes
// the keyboard only after a pause, and a letter approves only if it does not begin a word.
const (
	settleTime = 250 * time.Millisecond
	typingTime = time.Second
	letterTime = 400 * time.Millisecond
)

// asks is the queue of agents that wait for the user. The oldest is shown.
type asks struct {
	waiting []*pane.Asking
	shown   pane.Pane
	readyAt time.Time
	engaged bool // the user has turned to the one that is shown

	letter   term.Input // that will approve at letterAt, unless a key follows
	letterAt time.Time
}

func (a *app) addAsk(ask chat.Ask) {
	q := &a.asks
	if slices.ContainsFunc(q.waiting, func(w *pane.Asking) bool { return w.Ask.ID == ask.ID }) {
		return
	}
	q.waiting = append(q.waiting, &pane.Asking{Ask: ask, Session: a.view.family[a.view.id].Title, Dir: a.Config.Paths.Dir, Home: a.Config.Paths.Home, Open: a.show, Stop: a.interrupt, Edit: a.editPlan, Answer: func(answer chat.Answer) {
		q.remove(answer.ID)
		send(a, api.Answer, answer, func(api.None) {
			if answer.Reply == chat.Always {
				a.view.transcript.Say("Allowed from now on: " + pane.Covered(ask.Approval) + ". /permissions revokes it.")
			}
		})
	}})
	if ask.Plan != "" {
		a.view.transcript.Plan(ask.Plan)
	}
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
	if q.shown, q.engaged, q.letter = nil, false, (term.Input{}); len(q.waiting) > 0 {
		q.shown = pane.NewAsk(q.waiting[0])
		q.hold(time.Now(), settleTime)
	}
}

func (q *asks) hold(now time.Time, pause time.Duration) {
	if until := now.Add(pause); until.After(q.readyAt) {
		q.readyAt = until
	}
}

// press gives a key to the ask, or else returns the keys that turn out to be the draft's.
func (q *asks) press(in term.Input, now time.Time, drafting bool) (typed []term.Input) {
	letter := q.letter
	q.letter = term.Input{}
	switch {
	case letter.Key != "" && in.Key == "enter":
		q.shown.Press(letter)
		return nil
	case letter.Key != "" && in.Text != "":
		typed = append(typed, letter)
	case q.shown != nil && !now.Before(q.readyAt) && q.take(in, now, drafting):
		return nil
	}
	if q.hold(now, typingTime); in.Key == "enter" {
		q.readyAt = now.Add(settleTime)
	}
	return append(typed, in)
}

// take reports whether a key is meant for an ask that is ready. A pause may be for thought,
// so a draft keeps its keys, Enter too, until the user turns to the ask with an arrow.
func (q *asks) take(in term.Input, now time.Time, drafting bool) bool {
	ask := q.waiting[0].Ask
	switch {
	case q.engaged, in.Key == "esc", in.Key == "ctrl+o", in.Key == "ctrl+g" && ask.Plan != "" && !drafting:
	case drafting:
		q.engaged = in.Key == "up" || in.Key == "down"
		return q.engaged
	case ask.Approval == nil, slices.Contains([]string{"up", "down", "enter", "n"}, in.Key):
		q.engaged = true
	case in.Text == "":
	case in.Key == "y", (in.Key == "a" || in.Key == "s") && len(ask.Approval.Always) > 0:
		q.letter, q.letterAt = in, now.Add(letterTime)
		return true
	default:
		return false
	}
	q.shown.Press(in)
	return true
}

// tick lets a letter that nothing has followed answer the ask.
func (q *asks) tick(now time.Time) {
	if q.letter.Key != "" && !now.Before(q.letterAt) {
		q.shown.Press(q.letter)
	}
}

// nextChange returns how soon the ask changes by itself, or 0 if it does not.
func (q *asks) nextChange(now time.Time) time.Duration {
	if q.letter.Key != "" {
		return max(q.letterAt.Sub(now), time.Millisecond)
	}
	return max(q.readyAt.Sub(now), 0)
}

// view draws the oldest ask, and reports whether it has the keyboard.
func (q *asks) view(now time.Time, width, height int, drafting bool) (f term.Frame, ready bool) {
	first := q.waiting[0]
	first.Waiting, first.Pressed, first.Away = len(q.waiting)-1, q.letter.Key, ""
	if now.Before(q.readyAt) {
		first.Away = "takes the keyboard once you pause"
	} else if drafting && !q.engaged {
		first.Away = "your draft has the keyboard · ↑ or ↓ turns to this · esc declines"
		if first.Ask.Approval != nil {
			first.Away = "your draft has the keyboard · ↑ or ↓ turns to this · esc stops the agent"
		}
	}
	return q.shown.View(width, height), first.Away == ""
}
