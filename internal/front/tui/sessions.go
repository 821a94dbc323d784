package tui

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/editor"
	"github.com/reeve/reeve/internal/front/tui/pane"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/sys/text"
)

// maxSessions is how many sessions a picker offers.
const maxSessions = 500

// letGo frees the open session for other processes. Its work goes on, and what was queued behind that goes to the host.
func (a *app) letGo() {
	for _, o := range a.handOver() {
		send(a, api.Start, a.address(o.Job), nil)
	}
	if a.view.stored {
		send(a, api.Leave, a.view.id, nil)
	}
	for _, w := range a.asks.waiting {
		a.elsewhere[w.Ask.ID] = true
	}
	a.work, a.asks = work{}, asks{}
}

// handOver returns the queued prompts that may run unwatched. Those behind work that did not finish go back to the editor.
func (a *app) handOver() []order {
	if !a.work.cutOff && !a.work.stopping {
		return a.work.queued
	}
	for _, o := range slices.Backward(a.work.queued) {
		a.giveBack(o.draft)
	}
	return nil
}

func (a *app) newSession(string) { a.startOn(a.home, "New session") }

// startOn turns to a new session of the project that conn leads to.
func (a *app) startOn(conn api.Conn, heading string) {
	if a.busy() {
		a.view.transcript.Stop()
		a.view.transcript.Say("This session carries on meanwhile. /board shows how it is doing.")
		a.screen.Print(a.view.transcript.Take()...)
	}
	a.letGo()
	a.Choice.Agent = a.chosen.Agent
	a.view = a.newView(chat.NewID("ses"))
	a.view.transcript.Heading(heading)
	if a.Backend != conn {
		a.connectTo(conn)
	}
	a.resolve(nil)
}

// turnTo continues a stored session, with its own agent and model, in whichever host is at work on it.
func (a *app) turnTo(s chat.Session, then func()) {
	a.view.transcript.Stop()
	a.screen.Print(a.view.transcript.Take()...)
	a.letGo()
	a.Choice = api.Choice{}
	a.open(s, then)
	a.resolve(nil)
}

// pickSession offers the project's other sessions or, given words, those whose conversations have them all.
func (a *app) pickSession(words string) {
	if words != "" {
		a.listSessions(words, nil)
		return
	}
	send(a, api.Importable, api.None{}, func(offers []api.Offer) { a.listSessions("", offers) })
}

// listSessions offers the project's other sessions, and after them those that other programs have.
func (a *app) listSessions(words string, offers []api.Offer) {
	send(a, api.Sessions, api.Listing{Limit: maxSessions, Search: words, Worktrees: a.Hosts != nil}, func(sessions []chat.Session) {
		var items []pane.Item
		for _, s := range sessions {
			if s.ID != a.view.id {
				note := style.Dotted(s.Agent, ago(s.Updated))
				if a.Hosts != nil && s.Project != a.Config.Paths.Root {
					note = style.Dotted(filepath.Base(s.Project), note)
				}
				if s.State == chat.Interrupted {
					note = style.Dotted("interrupted", note)
				}
				items = append(items, pane.Item{Label: cmp.Or(s.Title, "Untitled"), Note: note, Pick: func() { a.turnTo(s, nil) }})
			}
		}
		for _, offer := range offers {
			label := fmt.Sprintf("Import %s from %s", text.Count(offer.Sessions, "session"), offer.Program)
			items = append(items, pane.Item{Label: label, Note: "changes nothing there", Pick: func() { a.importFrom(offer.From) }})
		}
		if items == nil {
			a.flash = "this project has no other session"
			if words != "" {
				a.flash += " with those words"
			}
			return
		}
		picker := pane.NewPicker(style.Dotted("Sessions", text.Line(words, 30)), items)
		picker.Footer = "enter picks · ctrl+f searches whole conversations · esc closes"
		picker.Keys = map[string]func(*pane.Item) bool{"ctrl+f": func(*pane.Item) bool {
			if typed := picker.Query(); typed != "" {
				a.pickSession(typed)
				return true
			}
			return false
		}}
		a.show(picker)
	})
}

func (a *app) importFrom(program string) {
	fetch(a, api.ImportFrom, program, func(done api.Imported) {
		for _, warning := range slices.Concat(done.Warnings, done.Failures) {
			a.view.transcript.Warn(warning)
		}
		a.view.transcript.Say(done.String())
		a.listSessions("", nil)
	})
}

func ago(then int64) string {
	if d := time.Since(time.UnixMilli(then)); d >= time.Minute {
		return text.Age(d) + " ago"
	}
	return "just now"
}

func (a *app) rename(title string) {
	title = text.Line(title, 200)
	send(a, api.Edit, api.Details{Session: a.view.id, Title: &title}, func(api.None) { a.view.transcript.Heading(title) })
}

// pickPrompt offers the session's prompts, the latest first, after the items given.
func (a *app) pickPrompt(title string, items []pane.Item, pick func(*chat.Message)) {
	send(a, api.Load, api.Tail{Session: a.view.id}, func(h api.History) {
		for _, e := range slices.Backward(h.Events) {
			if m, ok := chat.MessageEvent.Of(e); ok && m.FromUser() {
				items = append(items, pane.Item{Label: text.Line(m.Words(), 200), Note: ago(m.Start), Pick: func() { pick(m) }})
			}
		}
		a.show(pane.NewPicker(title, items))
	})
}

func (a *app) fork(string) {
	fork := func(before, draft string) {
		send(a, api.Fork, api.Words{ID: a.view.id, Text: before}, func(s chat.Session) {
			a.turnTo(s, func() { a.editor.Prepend(editor.NewDraft(draft)) })
		})
	}
	whole := pane.Item{Label: "Here, with the whole conversation", Pick: func() { fork("", "") }}
	a.pickPrompt("Fork at", []pane.Item{whole}, func(m *chat.Message) { fork(m.ID, m.Words()) })
}

func (a *app) compact(string) { a.order(api.CompactJob) }
