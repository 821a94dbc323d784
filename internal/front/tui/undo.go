package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/editor"
	"github.com/reeve/reeve/internal/front/tui/pane"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/sys/text"
)

func (a *app) undo(what string) { a.undoFrom("", what) }

func (a *app) rewind(string) {
	a.pickPrompt("Take back all since", nil, func(m *chat.Message) { a.undoFrom(m.ID, "") })
}

// undoFrom shows what an undo would do to the files and asks what to take back, unless what says so.
func (a *app) undoFrom(message, what string) {
	take := func(rewind api.Rewind) func() {
		rewind.From = message
		return func() { a.undoNow(rewind) }
	}
	choices := []pane.Item{
		{Label: "both", Detail: "the files and the conversation", Pick: take(api.Rewind{Files: true, Conversation: true})},
		{Label: "files", Detail: "the changes only; the conversation stays", Pick: take(api.Rewind{Files: true})},
		{Label: "conversation", Detail: "the messages only; the files stay as they are", Pick: take(api.Rewind{Conversation: true})},
		{Label: "force", Detail: "both, and the spared files too", Pick: take(api.Rewind{Files: true, Conversation: true, Force: true})},
	}
	if what != "" {
		a.pickOrTake("", choices, what)
		return
	}
	rehearsal := api.Rewinding{Session: a.view.id, Rewind: api.Rewind{Files: true, Conversation: true, From: message, DryRun: true}}
	send(a, api.Undo, rehearsal, func(would api.Rewound) {
		if len(would.Spared) == 0 {
			choices = choices[:len(choices)-1]
		}
		picker := pane.NewPicker("Take back: "+text.Line(would.Prompt, 60), choices)
		picker.Body = preview(would)
		a.show(picker)
	})
}

// preview lists what an undo would do, with what it cannot do first.
func preview(would api.Rewound) string {
	const most = 10
	var troubles, moves []string
	for _, line := range would.Lines(most, true) {
		worded := fmt.Sprintf("%-8s %s", line.Verb, text.Line(line.Text, 200))
		if line.Trouble {
			troubles = append(troubles, worded)
		} else {
			moves = append(moves, worded)
		}
	}
	rows := slices.Concat(would.Notes, troubles, moves)
	if len(rows) > most {
		rows = append(rows[:most-1], fmt.Sprintf("and %d more, which `reeve undo --dry-run` lists", len(rows)-most+1))
	}
	return cmp.Or(strings.Join(rows, "\n"), "No file would change.")
}

func (a *app) undoNow(what api.Rewind) {
	a.view.undoing = true
	send(a, api.Undo, api.Rewinding{Session: a.view.id, Rewind: what}, func(done api.Rewound) {
		said := "Took back the changes of: "
		switch {
		case done.Completes:
			said, done.Prompt = "Took back: ", "what the last undo had left"
		case what.Conversation:
			said = "Took back: "
			a.editor.Prepend(editor.NewDraft(done.Prompt))
			a.refilled = done.Prompt
		}
		if done.Short {
			said = strings.Replace(said, "back", "back in part", 1)
		}
		a.rewound(said+cmp.Or(text.Line(done.Prompt, 60), "the last step"), done)
	})
}

func (a *app) redo(string) {
	send(a, api.Redo, a.view.id, func(done api.Rewound) {
		if a.editor.Draft().Text() == a.refilled {
			a.editor.Set(editor.Draft{})
		}
		a.rewound("Reversed the last undo.", done)
	})
}

// rewound reports an undo or a redo, and reads the session's state afresh.
func (a *app) rewound(said string, done api.Rewound) {
	t := a.view.transcript
	rows := style.Hang(style.Accent.Text("↶ "), style.Plain.Text(said), t.Inner())
	add := func(ink style.Style, verb, what string) {
		rows = append(rows, style.Hang(ink.Text("  "+verb).Pad(11), style.Plain.Text(what), t.Inner())...)
	}
	for _, line := range done.Lines(20, false) {
		ink := style.Muted
		if line.Trouble {
			ink = style.Warn
		}
		add(ink, line.Verb, line.Text)
	}
	for _, note := range done.Notes {
		add(style.Warn, "note", note)
	}
	t.Note(rows...)
	a.view.transcript = a.newTranscript(a.width(), false) // without the todos that were taken back
	a.view.transcript.Follow(t)
	a.locate() // another branch may be checked out now
	v := a.view
	send(a, api.Load, a.tail(), func(h api.History) {
		if a.view == v && !a.busy() {
			a.restore(h)
		}
	})
}
