package tui

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/front/tui/term"
	"github.com/reeve/reeve/internal/front/tui/transcript"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	menuRows    = 8
	waitingRows = 3
	crewRows    = 8
	// crowded is the share of the window, in percent, from which the meter warns.
	crowded = 80
	// patience is how long, in milliseconds, the session waits before the background is suggested.
	patience = 3000
)

// width leaves the last column free: terminals differ over what writing there does.
func (a *app) width() int { return max(a.screen.Width-1, 8) }

func (a *app) draw(now time.Time) error {
	v := a.view
	a.screen.Print(v.transcript.Take()...)
	a.screen.SetTitle("reeve: " + cmp.Or(v.family[v.id].Title, filepath.Base(a.Config.Paths.Dir)))
	height := max(a.screen.Height-1, 1)
	f := a.controls(now, height-1)
	if a.covered = f.Full; !f.Full {
		above := append(a.progress(now, height-len(f.Rows)-1), nil)
		f.Rows, f.Row = append(above, f.Rows...), f.Row+len(above)
	}
	return a.screen.Draw(f)
}

// controls draws what has the keyboard.
func (a *app) controls(now time.Time, height int) term.Frame {
	if n := len(a.panes); n > 0 {
		f := a.panes[n-1].View(a.width(), a.screen.Height)
		if f.Full && a.asks.shown != nil {
			f.Rows[0] = (style.Warn | style.Bold).Text(" " + a.asks.waiting[0].Ask.Agent + " is waiting for your answer").Filled(style.OnBand)
		}
		return f
	}
	if a.asks.shown == nil {
		return a.composer(height)
	}
	var draft term.Frame
	if !a.editor.Empty() || a.keys.leading {
		draft = a.composer(6)
	}
	f, ready := a.asks.view(now, a.width(), height-len(draft.Rows), !a.editor.Empty())
	if !ready {
		f.Row, f.Column, f.Cursor = len(f.Rows)+draft.Row, draft.Column, draft.Cursor
	}
	f.Rows = append(f.Rows, draft.Rows...)
	return f
}

// composer draws the editor, over the menu or the status line.
func (a *app) composer(height int) term.Frame {
	rows, row, column := a.editor.View(a.width()-2, max(height/2, 1))
	sign := (style.Accent | style.Bold).Text("❯ ")
	if a.editor.Empty() {
		rows[0] = style.Faint.Text(a.placeholder())
	}
	rows = style.Lead(sign, rows)
	if a.keys.leading {
		rows = append(rows, style.Prefix(style.Plain.Text("  "), a.leaderMenu())...)
	} else if menu := a.completion.menu(); menu != nil && a.flash == "" {
		rows = append(rows, style.Prefix(style.Plain.Text("  "), menu.Rows(a.width()-2, min(menuRows, height-len(rows))))...)
	} else {
		rows = append(rows, a.status())
	}
	return term.Frame{Rows: rows, Row: row, Column: column + 2, Cursor: true}
}

func (a *app) placeholder() string {
	switch {
	case a.work.waiting() && !a.work.cutOff:
		return "↑ edits what is waiting"
	case a.prompting():
		return style.Dotted(a.keys.hint(submit, "steers"), a.keys.hint(queue, "queues"))
	case a.busy():
		return a.keys.hint(submit, "queues")
	case a.work.resumable || a.work.cutOff:
		return a.keys.hint(submit, "carries on, or ") + "say what to do instead"
	case !a.view.stored:
		return "Say what to do · / commands · @ files · ! shell"
	}
	return ""
}

// hint says what the next key can do, when that is not the usual.
func (a *app) hint() string {
	switch {
	case a.flash != "":
		return a.flash
	case a.editor.AtFold():
		return a.keys.hint(details, "unfolds the paste")
	case a.editor.Starts('!'):
		return "runs in the shell; the model sees the output with your next prompt"
	}
	return ""
}

// status draws the last row. Where room is short, the later facts give way, but never the warnings.
func (a *app) status() style.Line {
	if hint := a.hint(); hint != "" {
		return style.Muted.Text("  " + hint)
	}
	v, model := a.view, a.chosen.Model
	var facts, warnings []style.Line
	if name := model.Ref.Model; name != "" {
		facts = append(facts, style.Muted.Text(strings.TrimSpace(name[strings.LastIndexByte(name, '/')+1:]+" "+model.Ref.Variant)))
	} else if a.chosen.Problem != "" {
		warnings = append(warnings, style.Warn.Text("no model"))
	}
	if share := 100 * v.used / max(model.Window(), 1); v.used > 0 && model.Window() == 0 {
		facts = append(facts, style.Muted.Text(transcript.Tokens(v.used)+" tokens"))
	} else if meter := fmt.Sprint(share, "% of context"); share >= crowded {
		facts = append(facts, style.Warn.Text(meter))
	} else if v.used > 0 {
		facts = append(facts, style.Muted.Text(meter))
	}
	if v.cost > 0 {
		facts = append(facts, style.Muted.Text(transcript.Dollars(v.cost)))
	}
	if len(v.checks) > 0 {
		facts = append(facts, style.Muted.Text(text.Count(len(v.checks), "check")))
	}
	if a.here.Branch != "" {
		facts = append(facts, style.Muted.Text(text.Line(a.here.Branch, 30)))
	}
	if m := a.mode(); m.name == "ask" {
		warnings = append(warnings, style.Accent.Text(m.label))
	}
	if a.sandbox == api.Sandboxed {
		facts = append(facts, style.Muted.Text(a.sandbox))
	} else if a.sandbox != "" {
		warnings = append(warnings, style.Warn.Text(a.sandbox))
	}
	if n := len(a.elsewhere); n > 0 {
		warnings = append(warnings, style.Warn.Text(text.Count(n, "ask")+" on the /board"))
	}
	if a.Yes {
		warnings = append(warnings, style.Warn.Text("yes to all"))
	}
	for ; ; facts = facts[:len(facts)-1] {
		row := style.Accent.Text("  " + a.chosen.Agent)
		for _, fact := range slices.Concat(facts, warnings) {
			row = append(row.Add(style.Faint, " · "), fact...)
		}
		if row.Width() <= a.width() || len(facts) == 0 {
			return a.withPointers(row)
		}
	}
}

// withPointers adds to the status line as many ways to find out more as there is room for.
func (a *app) withPointers(row style.Line) style.Line {
	const gap = "    "
	pointers := []string{"/help", a.keys.hint(palette, "commands"), a.keys.hint(nextAgent, "agents"), "/mode", a.keys.hint(newline, "new line")}
	for n := len(pointers); n > 0; n-- {
		if more := style.Faint.Text(gap + style.Dotted(pointers[:n]...)); row.Width()+more.Width() <= a.width() {
			return style.Join(row, more)
		}
	}
	return row
}

// progress draws the work under way in at most limit rows, giving up the oldest first.
func (a *app) progress(now time.Time, limit int) (rows []style.Line) {
	v, ms := a.view, now.UnixMilli()
	if !a.busy() || a.asks.shown != nil {
		ms = 0 // the clocks stand still, so that nothing needs redrawing
	}
	if limit <= 0 {
		return nil
	}
	rows = v.transcript.Live(ms, v.crew.Rows(v.id, ms, a.width(), max(min(crewRows, limit/2), 1)), limit)
	if ms != 0 {
		rows = append(append(rows, nil, a.activity(ms)), a.waiting()...)
	} else if !a.busy() && a.work.waiting() { // behind work that was cut off
		rows = append(append(rows, nil), a.waiting()...)
	}
	return rows[max(len(rows)-limit, 0):]
}

func (a *app) activity(now int64) style.Line {
	t := a.view.transcript
	doing, hints := t.Activity(&a.view.crew), a.keys.hint(interrupt, "interrupts")
	if o := a.work.current; o != nil && o.Kind == api.CompactJob {
		doing = "Compacting"
	}
	if a.work.stopping {
		doing, hints = "Stopping", ""
	} else if since, ok := a.detachable(); ok && now-since >= patience {
		hints = style.Dotted(hints, a.keys.hint(background, "backgrounds it"))
	}
	return style.Accent.Text("  "+transcript.Spinner(now)+" ").Add(style.Plain, doing).
		Add(style.Faint, "  "+style.Dotted(transcript.Since(a.work.since, now), hints))
}

func (a *app) waiting() (rows []style.Line) {
	if todo := a.view.transcript.Todo(); todo != nil {
		rows = append(rows, style.Join(style.Faint.Text("    todo "), todo))
	}
	w, shown := &a.work, 0
	add := func(when, words string) {
		if shown++; shown <= waitingRows {
			rows = append(rows, style.Faint.Text("  ↳ "+when+"  ").Add(style.Muted, text.Line(words, a.width())))
		}
	}
	if w.current != nil && !w.logged && w.current.Prompt.Text+w.current.Prompt.Command != "" {
		add("sending", w.current.draft.Label())
	}
	for _, words := range w.steering {
		add("next step", words)
	}
	for _, job := range a.view.handedOver {
		add("when done", job.Text)
	}
	for _, o := range w.queued {
		add("when done", o.draft.Label())
	}
	if shown > waitingRows {
		rows = append(rows, style.Faint.Text(fmt.Sprintf("    and %d more", shown-waitingRows)))
	}
	return rows
}
