package pane

import (
	"fmt"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/diff"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/front/tui/syntax"
	"github.com/reeve/reeve/internal/front/tui/term"
	"github.com/reeve/reeve/internal/sys/text"
)

// Asking is what the panes for a [chat.Ask] share.
type Asking struct {
	Ask chat.Ask
	// Dir is left off the front of paths, and Home is written as ~.
	Dir, Home string
	// Answer gets the user's answer, and Open a pane to show on top of this one.
	Answer func(chat.Answer)
	Open   func(Pane)
	// Stop interrupts the session, and Edit lets the user change a plan.
	Stop func()
	Edit func(plan string) string
	// edited is the plan as the user has changed it, if they have.
	edited string

	// Away, while the pane does not have the keyboard, says how it gets it. Until then it points at no choice.
	Away string
	// Pressed is the key of a choice that is about to be taken.
	Pressed string
	// Session is the title of the session that asks.
	Session string
	// Waiting counts the asks behind this one.
	Waiting int
}

// NewAsk returns the pane for an approval or for questions.
func NewAsk(a *Asking) Pane {
	if a.Ask.Approval != nil {
		return &approval{Asking: a}
	}
	return &questions{Asking: a}
}

func (a *Asking) answer(answer chat.Answer) bool {
	answer.ID, answer.Plan = a.Ask.ID, a.edited
	a.Answer(answer)
	return true
}

func (a *Asking) title(ink style.Style, wants string) style.Line {
	title := (ink | style.Bold).Text(a.Ask.Agent).Add(style.Bold, " "+wants)
	if a.Waiting > 0 {
		title = title.Add(style.Muted, fmt.Sprintf("  %d more waiting", a.Waiting))
	}
	if a.Session != "" {
		title = title.Add(style.Faint, "  in \""+text.Line(a.Session, 30)+"\"")
	}
	return title
}

type approval struct {
	*Asking
	selected  int
	reasoning bool
	reason    field

	body  []style.Line
	width int // that body was drawn for
}

type choice struct {
	key, label string
	reply      chat.Reply
}

// Covered says what an answer of "always" allows.
func Covered(a *chat.Approval) string {
	return fmt.Sprintf(`%s "%s" in this project`, a.Key, strings.Join(a.Always, `", "`))
}

func (p *approval) choices() []choice {
	all := []choice{{"y", "Yes, once", chat.Once}}
	if len(p.Ask.Approval.Always) > 0 {
		all = append(all, choice{"s", "Yes, and for the rest of this session", chat.ForSession}, choice{"a", "Always allow " + Covered(p.Ask.Approval), chat.Always})
	}
	return append(all, choice{"n", "No, and say what to do instead", chat.Reject})
}

func (p *approval) Press(in term.Input) bool {
	switch {
	case p.reasoning && in.Key == "enter":
		return p.answer(chat.Answer{Reply: chat.Reject, Message: strings.TrimSpace(p.reason.text())})
	case p.reasoning:
		p.reasoning = !cancels(in.Key)
		p.reason.press(in)
	case cancels(in.Key):
		p.Stop() // which also ends the ask
	case in.Key == "ctrl+o":
		p.Open(&Pager{Title: p.title(style.Warn, p.wants()), Draw: func(width int) ([]style.Line, []int) { return p.draw(width), nil }})
	default:
		return p.choose(in.Key)
	}
	return false
}

func (p *approval) choose(key string) bool {
	choices := p.choices()
	p.selected = move(p.selected, step(key, len(choices)), len(choices))
	for i, c := range choices {
		if key == c.key || key == "enter" && i == p.selected {
			if p.selected, p.reasoning = i, c.reply == chat.Reject; !p.reasoning {
				return p.answer(chat.Answer{Reply: c.reply})
			}
		}
	}
	return false
}

func (p *approval) wants() string {
	switch a := p.Ask.Approval; a.Key {
	case "bash":
		return "wants to run a command"
	case "edit", "read":
		return "wants to " + a.Key
	case "webfetch":
		return "wants to fetch a page"
	case "task":
		return "wants to start an agent"
	case "tests":
		return "wants its changes to tests accepted"
	case "external_directory":
		return "wants to " + a.Tool + " outside the project"
	default:
		return "wants to use " + a.Tool
	}
}

func (p *approval) keys() string {
	switch {
	case p.Away != "":
		return p.Away
	case p.reasoning:
		return "enter refuses · esc goes back"
	}
	return "enter picks · esc stops the agent"
}

// draw returns all that is to be approved.
func (p *approval) draw(width int) (rows []style.Line) {
	a := p.Ask.Approval
	for _, target := range a.Targets {
		lexer, lead := syntax.Lexer{}, style.Plain.Text("  ")
		if a.Key == "bash" {
			lexer, lead = syntax.For("sh"), style.Muted.Text("$ ")
		} else {
			target = strings.TrimPrefix(target, p.Dir+"/")
		}
		var lines []style.Line
		for line := range strings.SplitSeq(target, "\n") {
			lines = append(lines, lexer.Line(line).Break(width-2)...)
		}
		rows = append(rows, style.Lead(lead, lines)...)
	}
	files := diff.Parse(a.Preview)
	for _, f := range files {
		if len(files) > 1 {
			rows = append(rows, style.Muted.Text(strings.TrimPrefix(f.Path, p.Dir+"/")).Break(width)...)
		}
		rows = append(rows, f.Draw(width)...)
	}
	return rows
}

func (p *approval) View(width, height int) term.Frame {
	if width -= 2; width != p.width {
		p.width, p.body = width, p.draw(width)
	}
	rule := strings.NewReplacer("("+p.Dir+"/", "(", "("+p.Home+"/", "(~/").Replace(p.Ask.Approval.Rule)
	foot := term.Frame{Rows: append([]style.Line{nil}, style.Muted.Block("Why: "+rule, width)...)}
	for i, c := range p.choices() {
		here := c.key == p.Pressed || p.Pressed == "" && i == p.selected
		lead, ink := pointer(p.Away == "" && here).Add(style.Bold, c.key+"  "), style.Plain
		if p.Away != "" {
			lead, ink = lead.With(style.Faint), style.Faint
		}
		if p.reasoning && i == p.selected {
			p.reason.addTo(&foot, lead.Add(style.Plain, "No: "), "why, or what to do instead; enter sends", width, 3)
		} else {
			foot.Rows = append(foot.Rows, style.Hang(lead, ink.Text(c.label), width)...)
		}
	}
	foot.Rows = append(foot.Rows, style.Faint.Text(p.keys()))
	rows := append(p.title(style.Warn, p.wants()).Wrap(width), nil)
	if room := max(height-len(rows)-len(foot.Rows), 2); len(p.body) > room {
		rows = append(append(rows, p.body[:room-1]...), style.Warn.Text(fmt.Sprintf("… %d more rows: ctrl+o shows all", len(p.body)-room+1)))
	} else {
		rows = append(rows, p.body...)
	}
	foot.Rows, foot.Row = append(rows, foot.Rows...), foot.Row+len(rows)
	if len(foot.Rows) > height { // the top is cut off, and with it what is being approved
		foot.Rows[len(foot.Rows)-1] = style.Warn.Text("ctrl+o shows all")
	}
	return framed(style.Warn, foot)
}
