package transcript

import (
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/markdown"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	thoughtBytes = 1000 // of reasoning, kept to show its end
	thoughtRows  = 3
)

// reply is the model's message while it streams.
type reply struct {
	stream markdown.Stream
	said   strings.Builder
	tool   string       // that it is writing a call to
	held   []style.Line // news that must not land in the middle of it

	thought  string // the end of the reasoning under way
	topic    string // its start
	since    int64
	reasoned bool // some reasoning has been printed
}

func (t *Transcript) delta(d chat.Delta, now int64) {
	r := &t.reply
	if d.Type == chat.ReasoningPart {
		if r.thought == "" {
			r.since, r.topic = now, ""
		}
		if r.thought = text.Tail(r.thought+d.Text, thoughtBytes); len(r.topic) < thoughtBytes {
			r.topic += text.Head(d.Text, thoughtBytes)
		}
		return
	}
	t.endThought(now)
	if d.Type == chat.CallPart {
		r.tool = d.Text
		return
	}
	t.write(d.Text)
}

func (t *Transcript) write(piece string) {
	t.reply.said.WriteString(piece)
	t.print(prose, indent(t.reply.stream.Write(piece, t.Inner()))...)
}

func (t *Transcript) endThought(now int64) {
	r := &t.reply
	if r.thought == "" {
		return
	}
	label := "thought"
	if now-r.since >= 1000 {
		label += " for " + Since(r.since, now)
	}
	t.thought(label, r.topic)
	r.thought, r.reasoned = "", true
}

func (t *Transcript) thought(label, reasoning string) {
	reasoning = strings.TrimSpace(reasoning)
	row := style.Muted.Text("  ∴ " + label + "  ")
	if t.Full {
		t.print(steps, append([]style.Line{row}, indent(indent((style.Muted|style.Italic).Block(reasoning, t.Inner()-2)))...)...)
		return
	}
	first, _, _ := strings.Cut(reasoning, "\n")
	t.print(steps, row.Add(style.Faint|style.Italic, text.Line(strings.ReplaceAll(strings.TrimLeft(first, "# "), "**", ""), 100)).Clip(t.Width))
}

// answer prints what of a finished message has not been streamed.
func (t *Transcript) answer(m *chat.Message) {
	t.endThought(m.End)
	var whole strings.Builder
	for _, p := range m.Parts {
		switch {
		case p.Type == chat.ReasoningPart && !t.reply.reasoned && t.reply.said.Len() == 0 && strings.TrimSpace(p.Text) != "":
			t.thought("thought", p.Text)
		case p.Type == chat.TextPart:
			whole.WriteString(p.Text)
		case p.Call != nil:
			t.calls = append(t.calls, &call{Call: *p.Call})
		}
	}
	// What was shown can differ: a slow reader misses deltas, and the provider may trim or repair the text.
	shown := t.reply.said.String()
	rest, follows := strings.CutPrefix(strings.TrimLeft(whole.String(), " \n"), strings.TrimLeft(shown, " \n"))
	if !follows && strings.Contains(shown, strings.TrimSpace(whole.String())) {
		rest = ""
	} else if !follows {
		t.endReply()
		t.Say("Part of the reply was missed. In full:")
	}
	t.write(rest)
	t.lastWords = strings.TrimSpace(m.Text())
	t.endReply()
	switch m.Finish {
	case chat.FinishLength:
		t.Warn("The reply reached the model's output limit.")
	case chat.FinishFilter:
		t.Warn("The provider's filter cut the reply short.")
	default:
	}
}

// Plan prints a plan that waits for approval, unless it is the reply that has just been printed.
func (t *Transcript) Plan(plan string) {
	if strings.TrimSpace(plan) != t.lastWords {
		heading := style.Faint.Text("── ").Add(style.Bold, "The plan").Add(style.Faint, " ──")
		t.Note(append([]style.Line{heading}, markdown.Render(plan, t.Inner())...)...)
	}
}

func (t *Transcript) endReply() {
	t.endThought(t.reply.since)
	t.print(prose, indent(t.reply.stream.Rest(t.Inner()))...)
	t.print(steps, t.reply.held...)
	if t.reply = (reply{}); t.last == prose {
		t.last = note
	}
}

func (t *Transcript) liveReply() (rows []style.Line) {
	for _, row := range indent(t.reply.stream.Rest(t.Inner())) {
		rows = append(rows, row.Break(t.Width)...)
	}
	if rows != nil {
		return append(t.gap(prose), rows...)
	}
	for _, row := range (style.Faint | style.Italic).Block(t.reply.thought, t.Inner()-2) {
		if len(row) > 0 {
			rows = append(rows, row)
		}
	}
	if rows == nil {
		return nil
	}
	return append(t.gap(steps), style.Lead(style.Muted.Text("  ∴ "), rows[max(len(rows)-thoughtRows, 0):])...)
}
