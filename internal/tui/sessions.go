package tui

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/engine"
	"github.com/reeve/reeve/internal/text"
	"github.com/reeve/reeve/internal/tui/editor"
	"github.com/reeve/reeve/internal/tui/link"
	"github.com/reeve/reeve/internal/tui/pane"
	"github.com/reeve/reeve/internal/tui/style"
	"github.com/reeve/reeve/internal/tui/transcript"
)

// letGo frees the open session for other processes.
func (a *app) letGo() {
	if a.view.stored {
		send(a, link.Leave, a.view.id, nil)
	}
}

func (a *app) newSession(string) {
	a.letGo()
	a.Choice.Agent = a.chosen.Agent
	a.view, a.work = a.newView(chat.NewID("ses")), work{}
	a.view.transcript.Heading("New session")
	a.resolve(nil)
}

// turnTo continues a stored session, with its own agent and model.
func (a *app) turnTo(id string, then func()) {
	a.letGo()
	a.Choice = link.Choice{}
	a.open(id, then)
	a.resolve(nil)
}

func (a *app) pickSession(string) {
	send(a, link.Sessions, link.None{}, func(sessions []chat.Session) {
		var items []pane.Item
		for _, s := range sessions {
			if s.ID != a.view.id {
				note := style.Dotted(s.Agent, ago(s.Updated))
				if s.State == chat.Interrupted {
					note = style.Dotted("interrupted", note)
				}
				items = append(items, pane.Item{Label: cmp.Or(s.Title, "Untitled"), Note: note, Pick: func() { a.turnTo(s.ID, nil) }})
			}
		}
		if items == nil {
			a.flash = "this project has no other session"
			return
		}
		a.show(pane.NewPicker("Sessions", items))
	})
}

func ago(then int64) string {
	switch d := time.Since(time.UnixMilli(then)); {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprint(int(d.Minutes()), " min ago")
	case d < 24*time.Hour:
		return fmt.Sprint(int(d.Hours()), " h ago")
	default:
		return text.Count(int(d.Hours()/24), "day") + " ago"
	}
}

func (a *app) rename(title string) {
	title = text.Line(title, 200)
	send(a, link.Rename, link.Words{ID: a.view.id, Text: title}, func(link.None) { a.view.transcript.Heading(title) })
}

// pickPrompt offers the session's prompts, the latest first, after the items given.
func (a *app) pickPrompt(title string, items []pane.Item, pick func(*chat.Message)) {
	send(a, link.Load, a.view.id, func(h link.History) {
		for _, e := range slices.Backward(h.Events) {
			if m, ok := chat.MessageEvent.Of(e); ok && m.FromUser() {
				items = append(items, pane.Item{Label: text.Line(transcript.Words(m), 200), Note: ago(m.Start), Pick: func() { pick(m) }})
			}
		}
		a.show(pane.NewPicker(title, items))
	})
}

func (a *app) fork(string) {
	fork := func(before, draft string) {
		send(a, link.Fork, link.Words{ID: a.view.id, Text: before}, func(s chat.Session) {
			a.turnTo(s.ID, func() { a.editor.Prepend(editor.NewDraft(draft)) })
		})
	}
	whole := pane.Item{Label: "Here, with the whole conversation", Pick: func() { fork("", "") }}
	a.pickPrompt("Fork at", []pane.Item{whole}, func(m *chat.Message) { fork(m.ID, transcript.Words(m)) })
}

func (a *app) undo(what string) { a.undoFrom("", what) }

func (a *app) rewind(string) {
	a.pickPrompt("Take back all since", nil, func(m *chat.Message) { a.undoFrom(m.ID, "") })
}

func (a *app) undoFrom(message, what string) {
	take := func(files, conversation bool) func() {
		return func() {
			request := link.Rewind{Session: a.view.id, Rewind: engine.Rewind{Files: files, Conversation: conversation, From: message}}
			send(a, link.Undo, request, func(done engine.Rewound) {
				said := "Took back the changes of: "
				if conversation {
					said = "Took back: "
					a.editor.Prepend(editor.NewDraft(done.Prompt))
					a.refilled = done.Prompt
				}
				a.rewound(said+cmp.Or(text.Line(done.Prompt, 60), "the last step"), done)
			})
		}
	}
	a.pickOrTake("Take back", []pane.Item{
		{Label: "both", Detail: "the files and the conversation", Pick: take(true, true)},
		{Label: "files", Detail: "the changes only; the conversation stays", Pick: take(true, false)},
		{Label: "conversation", Detail: "the messages only; the files stay as they are", Pick: take(false, true)},
	}, what)
}

func (a *app) redo(string) {
	send(a, link.Redo, a.view.id, func(done engine.Rewound) {
		if a.editor.Draft().Text() == a.refilled {
			a.editor.Set(editor.Draft{})
		}
		a.rewound("Reversed the last undo.", done)
	})
}

// rewound reports an undo or a redo, and reads the session's state afresh.
func (a *app) rewound(said string, done engine.Rewound) {
	t := a.view.transcript
	rows := style.Hang(style.Accent.Text("↶ "), style.Plain.Text(said), t.Inner())
	add := func(ink style.Style, verb, what string) {
		rows = append(rows, style.Hang(ink.Text("  "+verb).Pad(11), style.Plain.Text(what), t.Inner())...)
	}
	for _, path := range done.Restored {
		add(style.Muted, "restored", path)
	}
	for _, path := range done.Removed {
		add(style.Muted, "removed", path)
	}
	for _, file := range done.Spared {
		add(style.Warn, "spared", file.Path+": "+file.Reason)
	}
	for _, note := range done.Notes {
		add(style.Warn, "note", note)
	}
	t.Note(rows...)
	a.view.transcript = a.newTranscript(a.width(), false) // without the todos that were taken back
	a.view.transcript.Follow(t)
	v := a.view
	send(a, link.LoadTail, a.tail(), func(h link.History) {
		if a.view == v && !a.busy() {
			a.restore(h)
		}
	})
}

func (a *app) compact(string) { a.order(link.Compact, "") }
