package tui

import (
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/front/tui/editor"
	"github.com/reeve/reeve/internal/front/tui/pane"
	"github.com/reeve/reeve/internal/front/tui/term"
)

func (a *app) input(in term.Input) {
	switch in.Key {
	case term.Background:
		a.look.background = in.Text
		a.screen.Theme = a.look.theme()
	case term.Focus:
		a.focused = in.Text == "in"
	case term.Answered:
		a.begin()
	default:
		a.begin()
		a.lastFlash, a.flash = a.flash, ""
		a.press(in)
	}
}

// press gives a key to whatever has the keyboard.
func (a *app) press(in term.Input) {
	if n := len(a.panes); n > 0 {
		if a.panes[n-1].Press(in) {
			a.panes = slices.Delete(a.panes, n-1, n) // it may have opened another
			a.asks.hold(time.Now(), settleTime)
		}
		return
	}
	if in.Key != term.Paste && a.keys.leads(in.Key) { // an ask must not keep the user from the board
		a.asks.letter = term.Input{}
		a.act(a.keys.action(in.Key))
		a.complete()
		return
	}
	for _, in := range a.asks.press(in, time.Now(), !a.editor.Empty()) {
		if in.Key == term.Paste {
			a.paste(in.Text)
		} else if !a.pressCompletion(in.Key) && !a.act(a.keys.action(in.Key)) {
			a.edit(in)
		}
		a.complete()
	}
}

func (a *app) show(p pane.Pane) { a.panes = append(a.panes, p) }

// act does what an action stands for, and reports whether that applies just now.
func (a *app) act(action string) bool {
	switch action {
	case "":
		return false
	case leader:
	case submit, queue:
		a.submit(action == queue)
	case newline:
		a.editor.Insert("\n")
	case interrupt:
		a.interrupt()
	case background:
		return a.toBackground()
	case palette:
		a.show(pane.NewPicker("Commands", a.commandItems(false)))
	case nextAgent:
		a.cycleAgent(1)
	case previousAgent:
		a.cycleAgent(-1)
	case nextVariant:
		a.cycleVariant()
	case searchHistory:
		a.searchHistory()
	case pasteImage:
		a.pasteImage()
	case clearInput:
		a.clear()
	case suspend:
		a.suspend()
	default:
		return a.actOnCommand(action)
	}
	return true
}

func (a *app) actOnCommand(action string) bool {
	switch {
	case action == exit && !a.editor.Empty():
		return false
	case action == exit && a.busy() && !a.Lasting:
		a.quitOnRepeat("work is under way; " + a.keys.hint(exit, "again leaves"))
	case action == details && a.editor.AtFold():
		a.editor.Unfold()
	default:
		for _, c := range builtins() {
			if c.action == action {
				a.run(c, "")
			}
		}
	}
	return true
}

func (a *app) edit(in term.Input) {
	switch {
	case a.editor.Press(in.Key, in.Text):
	case in.Key == "up" && a.editor.Empty() && a.work.waiting():
		a.takeBack()
	case in.Key == "up":
		a.history.Browse(&a.editor, 1)
		a.completion.dismissed, _ = a.editor.Word()
	case in.Key == "down":
		a.history.Browse(&a.editor, -1)
		a.completion.dismissed, _ = a.editor.Word()
	case in.Key == "ctrl+l":
		a.resize()
	}
}

// clear takes away the draft, else the work, else the interface.
func (a *app) clear() {
	switch {
	case !a.editor.Empty():
		a.editor.Set(editor.Draft{})
		a.flash = "ctrl+_ brings the draft back"
	case a.busy() && !a.work.stopping:
		a.interrupt()
	default:
		a.quitOnRepeat(a.keys.hint(clearInput, "again leaves"))
	}
}

// quitOnRepeat shows a hint, and quits if the key before this one showed it too.
func (a *app) quitOnRepeat(hint string) { a.quit, a.flash = a.lastFlash == hint, hint }

func (a *app) submit(later bool) {
	if word, _ := a.editor.Word(); strings.HasSuffix(word, `\`) && !later {
		a.editor.Complete(strings.TrimSuffix(word, `\`) + "\n")
		return
	}
	d := a.editor.Take()
	a.remember(d)
	a.dispatch(d, later)
}

func (a *app) remember(d editor.Draft) {
	if prompt := strings.TrimSpace(d.Text()); prompt != "" {
		if err := a.history.Add(prompt); err != nil {
			a.flash = "the history was not saved: " + err.Error()
		}
	}
}

func (a *app) searchHistory() {
	var items []pane.Item
	for _, prompt := range a.history.Recent() {
		items = append(items, pane.Item{Label: prompt, Pick: func() { a.editor.Set(editor.NewDraft(prompt)) }})
	}
	a.show(pane.NewPicker("History", items))
}
