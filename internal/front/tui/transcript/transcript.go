// Package transcript turns a session's events into rows: those that are final,
// to be printed once, and those that show what is still going on.
//
// It keeps nothing of what it has handed over, so an event costs the same in a
// long session as in a short one.
package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/sys/text"
)

// promptRows is how much of a prompt is shown while folded.
const promptRows = 12

// block is a kind of output. A blank row stands between blocks of different kinds.
type block int

const (
	nothing block = iota
	prompt
	prose
	steps // calls and thoughts, one to a row
	note  // always stands apart
)

// Transcript draws one session.
type Transcript struct {
	Width int
	// Dir is left off the front of paths.
	Dir string
	// Full unfolds reasoning, prompts and the output of tools.
	Full bool
	// Details names the key that shows what is folded.
	Details string
	// Effects say what kind of thing each tool does.
	Effects chat.Effects

	finished   []style.Line
	last       block
	reply      reply
	lastWords  string // of the latest reply
	calls      []*call
	todos      []chat.Todo
	criteria   []receipt.Criterion
	checks     []checking
	finishing  bool      // the model has had its last word, unless a hook sends it back
	plans      plan.Runs // under way
	ownCommand bool      // the prompt is the user's own command, whose output is what they asked for
}

// Take returns the rows that have become final since it was last called.
func (t *Transcript) Take() []style.Line {
	rows := t.finished
	t.finished = nil
	return rows
}

// Follow makes the transcript go on from where another stopped.
func (t *Transcript) Follow(earlier *Transcript) {
	earlier.Stop()
	t.finished, t.last = earlier.Take(), note
}

// Heading prints a line that marks the start of a session.
func (t *Transcript) Heading(title string) {
	t.Note(style.Faint.Text("── ").Add(style.Bold, text.Line(cmp.Or(title, "Untitled"), 200)).Add(style.Faint, " ──").Clip(t.Inner()))
}

func (t *Transcript) print(kind block, rows ...style.Line) {
	if len(rows) == 0 {
		return
	}
	t.finished = append(append(t.finished, t.gap(kind)...), rows...)
	t.last = kind
}

func (t *Transcript) gap(kind block) []style.Line {
	if t.last != nothing && (kind != t.last || kind == note || kind == prompt) {
		return []style.Line{nil}
	}
	return nil
}

func indent(rows []style.Line) []style.Line { return style.Prefix(style.Plain.Text("  "), rows) }

// Note prints rows of the interface's own, indented like the rest. They should fit in [Transcript.Inner].
func (t *Transcript) Note(rows ...style.Line) { t.print(note, indent(rows)...) }

// Inner is the width that is left of a row after its indent.
func (t *Transcript) Inner() int { return t.Width - 2 }

// Say prints a message of the interface's own.
func (t *Transcript) Say(message string) { t.Note(style.Muted.Block(message, t.Inner())...) }

// Warn prints a warning.
func (t *Transcript) Warn(message string) { t.marked(style.Warn, "! ", message) }

// Fail prints an error.
func (t *Transcript) Fail(message string) { t.marked(style.Bad, "✗ ", message) }

func (t *Transcript) marked(ink style.Style, mark, message string) {
	t.Note(style.Lead(ink.Text(mark), ink.Block(text.Head(message, 4000), t.Inner()-2))...)
}

// Prompt prints the user's words.
func (t *Transcript) Prompt(words string) {
	t.ownCommand = strings.HasPrefix(words, "!")
	rows, hidden := t.head(strings.TrimSpace(words), style.Plain, t.Inner(), promptRows)
	if hidden > 0 {
		rows = append(rows, t.more(hidden))
	}
	rows = style.Lead((style.Accent | style.Bold).Text("❯ "), rows)
	for i := range rows {
		rows[i] = rows[i].Filled(style.OnBand)
	}
	t.print(prompt, rows...)
}

// head wraps the first lines of a text, up to limit rows while folded, and says how many lines it left out.
func (t *Transcript) head(s string, ink style.Style, width, limit int) (rows []style.Line, hidden int) {
	for line := range strings.Lines(s) {
		if line = strings.TrimRight(line, "\r\n"); t.Full {
			rows = append(rows, ink.Text(line).Wrap(width)...)
			continue
		}
		if len(rows) <= limit {
			rows = append(rows, ink.Text(text.Head(line, 4*(limit+1)*max(width, 1))).Wrap(width)...)
		}
		if len(rows) > limit {
			hidden++
		}
	}
	if hidden > 0 {
		rows = rows[:limit]
	}
	return rows, hidden
}

func (t *Transcript) more(lines int) style.Line {
	return style.Faint.Text(style.Dotted("… "+text.Count(lines, "more line"), t.Details))
}

// Apply draws the next event of the session.
func (t *Transcript) Apply(e chat.Event) {
	if m, ok := chat.MessageEvent.Of(e); ok {
		t.message(m)
	} else if d, ok := chat.DeltaEvent.Of(e); ok {
		t.delta(d, e.Time)
	} else if c, ok := chat.CallEvent.Of(e); ok {
		t.begin(c, e.Time)
	} else if o, ok := chat.OutputEvent.Of(e); ok {
		t.output(o)
	} else if task, ok := api.TaskEvent.Of(e); ok {
		t.task(task)
	} else if todos, ok := chat.TodosEvent.Of(e); ok {
		t.list(todos)
	} else {
		t.asked(e)
		t.news(e)
		t.prove(e)
		t.planned(e)
	}
}

// news draws the events that are about the session and no part of its conversation.
func (t *Transcript) news(e chat.Event) {
	if r, ok := chat.RetryEvent.Of(e); ok {
		t.endReply()
		t.Warn(fmt.Sprintf("%s. Trying again in %s (attempt %d).", strings.TrimSuffix(text.Line(r.Reason, 300), "."), Duration(r.Wait), r.Attempt))
	} else if c, ok := chat.CompactionEvent.Of(e); ok {
		t.Say(fmt.Sprintf("Compacted the conversation from %s to %s tokens.", Tokens(c.TokensBefore), Tokens(c.TokensAfter)))
	} else if f, ok := chat.ErrorEvent.Of(e); ok {
		t.Stop()
		t.Fail(f.Data.Message)
	} else if h, ok := chat.HaltEvent.Of(e); ok {
		t.Stop()
		t.Warn(strings.Join(append([]string{"Halted: " + h.Reason}, h.Open...), "\n  still open: "))
	} else if agent, ok := chat.SwitchEvent.Of(e); ok {
		t.Say("Switched to " + agent + ".")
	} else if e.Kind == string(chat.StateEvent) {
		t.finishing = false
	}
}

func (t *Transcript) message(m *chat.Message) {
	finished := t.finishing
	t.finishing = m.Role == chat.Assistant && m.Calls() == nil
	switch {
	case m.Role == chat.Assistant:
		t.dropEndedChecks()
		t.answer(m)
	case m.Result != nil:
		t.result(m)
	case m.FromUser():
		t.Prompt(m.Words())
		t.Attachments(m)
	case finished:
		t.Note(style.Faint.Text("↻ continued by " + m.Source).Clip(t.Inner()))
	}
}

// Attachments prints what was added to a user's message.
func (t *Transcript) Attachments(m *chat.Message) {
	for _, p := range m.Parts {
		first, _, _ := strings.Cut(p.Text, "\n")
		if p.File != nil {
			first = "Attached " + cmp.Or(p.File.Name, p.File.MIME)
		}
		if name, ok := strings.CutPrefix(first, "Attached "); ok && (p.Synthetic || p.File != nil) {
			t.finished = append(t.finished, style.Muted.Text("  + "+strings.TrimSuffix(name, ":")).Clip(t.Width))
		}
	}
}

// Stop prints what there is of a reply that will not be finished, and forgets the calls that were under way.
func (t *Transcript) Stop() {
	t.endReply()
	t.calls, t.checks, t.plans = nil, nil, nil
}

// Live draws what is going on at a time in epoch milliseconds, followed by the rows of a [Crew].
// It shows no more running calls than fill limit rows.
func (t *Transcript) Live(now int64, crew []style.Line, limit int) []style.Line {
	rows, running := t.liveReply(), slices.Concat(t.liveCalls(now, limit), t.livePlans(), t.liveChecks(now), crew)
	if running != nil && rows != nil {
		rows = append(rows, nil)
	} else if running != nil {
		rows = t.gap(steps)
	}
	return append(rows, running...)
}

// Activity says in a word or two what the session is doing.
func (t *Transcript) Activity(crew *Crew) string {
	switch {
	case t.reply.tool != "":
		return "Preparing " + text.Line(t.reply.tool, 30)
	case t.reply.thought != "":
		return "Thinking"
	case t.reply.said.Len() > 0:
		return "Writing"
	case len(t.checks) > 0:
		return "Checking"
	case t.finishing && crew.hasAgents():
		return "Waiting for agents"
	}
	return "Working"
}
