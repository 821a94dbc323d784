package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/diff"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/sys/text"
)

// How much is shown while folded.
const (
	outputBytes = 4096 // kept of a running command
	outputRows  = 5
	errorRows   = 4
	diffRows    = 20
	shellRows   = 40 // of the user's own command
)

const inBackground = "in the background"

// call is a call that has no result yet.
type call struct {
	chat.Call
	subject string
	began   int64 // 0 while it waits its turn
	output  string
	ask     string // the id of its latest approval
}

func (t *Transcript) find(id string) int {
	return slices.IndexFunc(t.calls, func(c *call) bool { return c.ID == id })
}

func (t *Transcript) begin(c chat.Call, now int64) {
	t.end(c.ID)
	t.calls = append(t.calls, &call{Call: c, subject: c.Subject(), began: now})
}

// asked restarts a call's clock when its approval is answered: the user's time is not the command's.
func (t *Transcript) asked(e chat.Event) {
	if ask, ok := chat.AskEvent.Of(e); ok && t.find(ask.CallID) >= 0 {
		t.calls[t.find(ask.CallID)].ask = ask.ID
	} else if answer, ok := chat.AnswerEvent.Of(e); ok {
		for _, c := range t.calls {
			if c.ask == answer.ID {
				c.began = e.Time
			}
		}
	}
}

func (t *Transcript) end(id string) (c call) {
	if i := t.find(id); i >= 0 {
		c = *t.calls[i]
		t.calls = slices.Delete(t.calls, i, i+1)
	}
	return c
}

func (t *Transcript) output(o chat.Output) {
	if i := t.find(o.CallID); i >= 0 {
		t.calls[i].output = text.Tail(t.calls[i].output+text.Tail(o.Text, outputBytes), outputBytes)
	}
}

// heading draws the row that names a call. The subject gives way to the remark.
func (t *Transcript) heading(mark style.Line, tool, subject string, remark style.Line) []style.Line {
	if t.Effects[tool] == chat.Switches {
		tool = "mode"
	}
	row := style.Join(style.Plain.Text("  "), mark, style.Bold.Text(" "+text.Line(tool, 40)).Pad(5), style.Plain.Text("  "))
	if remark != nil {
		remark = style.Join(style.Plain.Text("  "), remark)
	}
	if t.Full {
		rows := style.Lead(row, style.Plain.Block(cmp.Or(subject, " "), t.Width-row.Width()))
		return append(rows[:len(rows)-1], style.Join(rows[len(rows)-1], remark))
	}
	name := style.Plain.Text(text.Line(t.shorten(subject), 400)).Clip(max(t.Width-row.Width()-remark.Width(), 8))
	return []style.Line{style.Join(row, name, remark).Clip(t.Width)}
}

// shorten makes a path in the project relative.
func (t *Transcript) shorten(subject string) string { return strings.TrimPrefix(subject, t.Dir+"/") }

func outcome(ok bool) style.Line {
	if ok {
		return style.Good.Text("✓")
	}
	return style.Bad.Text("✗")
}

func under(rows []style.Line) []style.Line { return style.Prefix(style.Faint.Text("    │ "), rows) }

func (t *Transcript) result(m *chat.Message) {
	r := m.Result
	c := t.end(r.CallID)
	subject := cmp.Or(r.Title, c.Subject())
	effect, command := t.Effects[r.Tool], chat.DetailOf[chat.CommandDetail](r)
	changes := diff.Of(r.Changes())
	found, noun := r.Found()
	var remark style.Line
	var body []style.Line
	ok := !r.Failed
	switch {
	case effect == chat.Delegates && chat.DetailOf[chat.AgentDetail](r).Session != "" && !t.Full, (r.Tool == "todowrite" || r.Tool == "criteria") && ok:
		return // drawn from their own events
	case r.Failed && c.output != "": // the result's own text is for the model, and would hide how far it got
		remark, body = style.Bad.Text("stopped"), t.ending(c.output, outputRows)
	case r.Failed:
		body = t.excerpt(m.Text())
	case command.TaskID != "" && command.Exit == nil && (effect == chat.Executes || effect == chat.Dispatches):
		remark, body = style.Muted.Text(inBackground), t.ending(c.output, outputRows)
	case len(changes) > 0:
		remark, body = t.changes(changes)
	case effect == chat.Executes && r.Detail != nil:
		ok, remark = commandEnd(command, time.Duration(m.End-max(m.Start, c.began))*time.Millisecond)
		if body = t.ending(command.Output, outputRows); t.ownCommand {
			body = t.ending(m.Text(), shellRows)
		}
	case t.Full || r.Tool == "question":
		body = t.excerpt(m.Text())
	case noun != "":
		remark = style.Muted.Text(text.Count(found, noun))
	}
	if t.print(steps, append(t.heading(outcome(ok), r.Tool, subject, remark), body...)...); len(body) > 2 {
		t.last = note // so that the next step does not read as part of this one
	}
}

func commandEnd(d chat.CommandDetail, took time.Duration) (ok bool, remark style.Line) {
	switch {
	case d.Exit == nil:
		return false, style.Bad.Text("stopped after " + Duration(took))
	case *d.Exit > 0:
		remark = style.Bad.Text(fmt.Sprint("exit ", *d.Exit))
	}
	if took >= 100*time.Millisecond {
		if remark != nil {
			remark = remark.Add(style.Muted, " · ")
		}
		remark = remark.Add(style.Muted, Duration(took))
	}
	return *d.Exit == 0, remark
}

// excerpt draws the start of a text under a call.
func (t *Transcript) excerpt(s string) []style.Line {
	rows, hidden := t.head(strings.Trim(s, "\n"), style.Muted, t.Width-6, errorRows)
	if hidden > 0 {
		rows = append(rows, t.more(hidden))
	}
	return under(rows)
}

// ending draws the last lines of a command's output under its call.
func (t *Transcript) ending(output string, limit int) []style.Line {
	return under(t.lastLines(output, t.Width-6, limit))
}

func (t *Transcript) lastLines(output string, width, limit int) (rows []style.Line) {
	if output = strings.Trim(output, "\r\n"); output == "" {
		return nil
	}
	lines := strings.Split(output, "\n")
	if hidden := len(lines) - limit; hidden > 1 && !t.Full {
		rows, lines = append(rows, t.more(hidden)), lines[hidden:]
	}
	for _, line := range lines {
		line = strings.TrimRight(line, "\r")
		line = line[strings.LastIndexByte(line, '\r')+1:] // what a progress bar drew last
		if t.Full {
			rows = append(rows, style.Muted.Text(line).Break(width)...)
		} else {
			rows = append(rows, style.Muted.Text(text.Head(line, 8*t.Width)).Clip(width))
		}
	}
	return rows
}

func (t *Transcript) changes(files []*diff.File) (counts style.Line, rows []style.Line) {
	added, removed, hidden := 0, 0, 0
	for _, f := range files {
		added, removed = added+f.Added, removed+f.Removed
		if len(files) > 1 && (t.Full || len(rows) < diffRows) {
			rows = append(rows, style.Muted.Text(t.shorten(f.Path)).Clip(t.Width-4))
		}
		if t.Full {
			rows = append(rows, f.Draw(t.Width-4)...)
			continue
		}
		drawn, left := f.Sketch(t.Width-4, max(diffRows-len(rows), 0))
		rows, hidden = append(rows, drawn...), hidden+left
	}
	if hidden > 0 {
		rows = append(rows, t.more(hidden))
	}
	return diff.Counts(added, removed), indent(indent(rows))
}

func (t *Transcript) liveCalls(now int64, limit int) (rows []style.Line) {
	for _, c := range t.calls {
		effect := t.Effects[c.Tool]
		if c.began == 0 || effect == chat.Delegates || effect == chat.Dispatches && len(t.plans) > 0 || len(rows) >= limit {
			continue
		}
		rows = append(rows, t.heading(style.Accent.Text("◐"), c.Tool, c.subject, elapsed(c.began, now))...)
		output := t.ending(c.output, outputRows)
		rows = append(rows, output[max(len(output)-outputRows, 0):]...)
	}
	return rows
}

// Waiting reports whether the session waits for something that could go on in the background, and since when.
func (t *Transcript) Waiting() (since int64, ok bool) {
	for _, c := range t.calls {
		effect := t.Effects[c.Tool]
		if c.began > 0 && (effect == chat.Executes || effect.StartsAgents()) {
			return c.began, true
		}
	}
	for _, c := range t.checks {
		if c.Evidence == nil && !c.background {
			return c.began, true
		}
	}
	return 0, false
}

// elapsed says how long something has been running, once that is long enough to wonder.
func elapsed(began, now int64) style.Line {
	if now-began < 2000 {
		return nil
	}
	return style.Muted.Text(Since(began, now))
}
