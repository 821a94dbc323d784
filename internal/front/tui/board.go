package tui

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/front/tui/pane"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/front/tui/transcript"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	// boardSessions is how many of the project's sessions the board has, beside all that are at work.
	boardSessions = 50
	// boardPace is how often an open board is read again. Other hosts send this terminal no events.
	boardPace = time.Second
	// wideBoard is the width from which a session's age leaves room for its state.
	wideBoard = 70
)

// board is the list of sessions, while it is open.
type board struct {
	picker *pane.Picker
	cards  []api.Activity
}

func (a *app) showBoard(string) {
	b := &board{picker: pane.NewPicker("Board", nil)}
	b.picker.Footer = "enter joins · ctrl+n new · ctrl+t new in a worktree · ctrl+k stops · esc"
	if a.width() < wideBoard {
		b.picker.Footer = "enter joins · ^n new · ^t worktree · ^k stops"
	}
	b.picker.Keys = map[string]func(*pane.Item) bool{
		"ctrl+n": func(*pane.Item) bool {
			a.newSession("")
			return true
		},
		"ctrl+t": func(*pane.Item) bool {
			a.pickWorktree("")
			return true
		},
		"ctrl+k": func(item *pane.Item) bool {
			if i := slices.IndexFunc(b.cards, func(c api.Activity) bool { return item != nil && c.Session.ID == item.ID }); i >= 0 {
				a.stopSession(b.cards[i].Session)
			}
			return false
		},
	}
	a.readBoard(b, func() { a.show(b.picker) })
}

// readBoard fills the board, calls then, and keeps it up to date for as long as it is shown.
func (a *app) readBoard(b *board, then func()) {
	home, read := a.home, api.Board.Do
	if a.Hosts != nil {
		read = a.Hosts.Board
	}
	go func() {
		cards, err := read(a.ctx, home, boardSessions)
		a.post(func() {
			if err != nil {
				a.view.transcript.Fail(err.Error())
				return
			}
			b.cards = cards
			b.picker.Replace(a.boardItems(b.cards))
			then()
			time.AfterFunc(boardPace, func() {
				a.post(func() {
					if slices.Contains(a.panes, pane.Pane(b.picker)) {
						a.readBoard(b, func() {})
					}
				})
			})
		})
	}()
}

func (a *app) boardItems(cards []api.Activity) (items []pane.Item) {
	for _, card := range cards {
		s := card.Session
		item := pane.Item{ID: s.ID, Mark: cardMark(card), Label: text.Line(cmp.Or(s.Title, "Untitled"), max(a.width()/3, 16))}
		folder, here, cost := "", "", ""
		if name := filepath.Base(s.Project); s.Project != a.Config.Paths.Root && name != path.Base(card.Branch) {
			folder = name
		}
		if card.Cost > 0 {
			cost = transcript.Dollars(card.Cost)
		}
		item.Pick = func() { a.turnTo(s, nil) }
		if s.ID == a.view.id {
			here, item.Pick = "open", func() {}
		}
		state := card.State()
		if state == "idle" && card.Verdict != "" { // a narrow window has room for one word
			state = ""
		}
		item.Detail = style.Dotted(state, string(card.Verdict), card.Branch, folder, here)
		if item.Note = cost; a.width() >= wideBoard {
			item.Note = style.Dotted(cost, ago(s.Updated))
		}
		items = append(items, item)
	}
	return items
}

func cardMark(card api.Activity) style.Line {
	switch {
	case card.Asks > 0:
		return (style.Warn | style.Bold).Text("? ")
	case card.Since != 0 || card.Session.State == chat.Executing:
		return style.Accent.Text("▸ ")
	case card.Verdict == receipt.Failed || card.Error != "":
		return style.Bad.Text("✗ ")
	case card.Session.State == chat.Interrupted:
		return style.Warn.Text("■ ")
	case card.Verdict == receipt.Proven || card.Verdict == receipt.Pass:
		return style.Good.Text("✓ ")
	}
	return style.Muted.Text("· ")
}

// stopSession interrupts a session in whichever host is at work on it.
func (a *app) stopSession(s chat.Session) {
	if s.ID == a.view.id {
		a.interrupt()
		return
	}
	conn, hosts := a.home, a.Hosts
	go func() {
		if hosts != nil {
			client := hosts.Join(a.ctx, s)
			defer client.Close()
			conn = client
		}
		if _, err := api.Interrupt.Do(a.ctx, conn, s.ID); err != nil {
			a.post(func() { a.view.transcript.Fail(err.Error()) })
		}
	}()
}

// countAsks learns afresh of the asks that wait in the host's other sessions, those in worktrees too.
func (a *app) countAsks() {
	clear(a.elsewhere)
	call(a, nil, api.Asks, a.Hosts != nil, func(asks []chat.Ask, _ error) { // the feed reports a host that fails
		for _, ask := range asks {
			if a.view.family[ask.Session] == nil {
				a.elsewhere[ask.ID] = true
			}
		}
	})
}

// noteOthers keeps count of the asks that wait in the host's other sessions, and passes on their calls for attention.
func (a *app) noteOthers(e chat.Event) {
	if answer, ok := chat.AnswerEvent.Of(e); ok {
		delete(a.elsewhere, answer.ID)
	}
	if a.view.family[e.Session] != nil {
		return
	}
	if ask, ok := chat.AskEvent.Of(e); ok {
		a.elsewhere[ask.ID] = true
	}
	if call, ok := chat.AttentionEvent.Of(e); ok && e.Session != "" && !a.focused {
		a.screen.Notify(call.Text, call.Sound)
	}
}
