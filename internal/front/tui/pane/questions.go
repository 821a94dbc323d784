package pane

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/markdown"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/front/tui/term"
	"github.com/reeve/reeve/internal/sys/text"
)

// questions puts an agent's questions one at a time. After the options comes a field for the user's own words.
type questions struct {
	*Asking
	answers  [][]string
	selected int
	ticked   []string
	own      field
}

func (p *questions) current() chat.Question {
	if len(p.answers) >= len(p.Ask.Questions) {
		return chat.Question{}
	}
	return p.Ask.Questions[len(p.answers)]
}

func (p *questions) Press(in term.Input) bool {
	q := p.current()
	writing := p.selected == len(q.Options)
	number, _ := strconv.Atoi(in.Key)
	switch by := step(in.Key, len(q.Options)); {
	case cancels(in.Key):
		return p.answer(chat.Answer{Reply: chat.Reject})
	case in.Key == "ctrl+g" && p.Ask.Plan != "":
		p.edited = p.Edit(cmp.Or(p.edited, p.Ask.Plan))
	case in.Key == "ctrl+o":
		whole := strings.TrimSpace(cmp.Or(p.edited, p.Ask.Plan) + "\n\n" + q.Question)
		p.Open(&Pager{Title: p.title(style.Accent, "asks"), Draw: func(width int) ([]style.Line, []int) { return markdown.Render(whole, width), nil }})
	case by != 0:
		p.selected = move(p.selected, by, len(q.Options)+1)
	case in.Key == "enter":
		return p.submit(q)
	case !writing && number >= 1 && number <= len(q.Options):
		if p.selected = number - 1; !q.Multiple {
			return p.submit(q)
		}
		p.tick(q.Options[p.selected].Label)
	case !writing && in.Key == "space" && q.Multiple:
		p.tick(q.Options[p.selected].Label)
	case writing || in.Text != "":
		p.selected = len(q.Options)
		p.own.press(in)
	}
	return false
}

func (p *questions) tick(label string) {
	if i := slices.Index(p.ticked, label); i >= 0 {
		p.ticked = slices.Delete(p.ticked, i, i+1)
	} else {
		p.ticked = append(p.ticked, label)
	}
}

func (p *questions) submit(q chat.Question) bool {
	answer, writing := p.ticked, p.selected == len(q.Options)
	if own := strings.TrimSpace(p.own.text()); own != "" && (writing || q.Multiple) {
		answer = append(answer, own)
	}
	if len(answer) == 0 && writing {
		return false
	} else if len(answer) == 0 {
		answer = []string{q.Options[p.selected].Label}
	}
	*p = questions{Asking: p.Asking, answers: append(p.answers, answer)}
	return len(p.answers) >= len(p.Ask.Questions) && p.answer(chat.Answer{Reply: chat.Once, Answers: p.answers})
}

func (p *questions) View(width, height int) term.Frame {
	width -= 2
	q, asks := p.current(), "asks"
	if n := len(p.Ask.Questions); n > 1 {
		asks = fmt.Sprintf("asks (%d of %d)", len(p.answers)+1, n)
	}
	options, help := p.options(q, width, max(height/2, 3)), "enter answers · esc declines"
	if q.Multiple {
		help = "space ticks · " + help
	}
	if p.Ask.Plan != "" {
		help = "enter answers · ctrl+o reads the plan · ctrl+g edits it · esc declines"
	}
	body := markdown.Render(q.Question, width)
	if room := max(height-len(options)-4, 2); len(body) > room {
		body = append(body[:room-1], style.Warn.Text("… ctrl+o shows all"))
	}
	f := term.Frame{Rows: slices.Concat([]style.Line{p.title(style.Accent, asks)}, body, []style.Line{nil}, options)}
	writing := p.selected == len(q.Options)
	p.own.addTo(&f, pointer(p.Away == "" && writing).Add(style.Plain, "   "), "or type your own answer", width, 3)
	f.Rows, f.Cursor = append(f.Rows, style.Faint.Text(cmp.Or(p.Away, help))), writing
	return framed(style.Accent, f)
}

// options draws at most limit rows, among them the selected option's.
func (p *questions) options(q chat.Question, width, limit int) (rows []style.Line) {
	end := 0
	for i, o := range q.Options {
		lead := pointer(p.Away == "" && i == p.selected).Add(style.Bold, fmt.Sprintf("%-3d", i+1))
		if slices.Contains(p.ticked, o.Label) {
			lead = lead.Add(style.Good, "[x] ")
		} else if q.Multiple {
			lead = lead.Add(style.Muted, "[ ] ")
		}
		label := style.Plain.Text(text.Line(o.Label, 200)).Add(style.Muted, strings.TrimRight("  "+text.Line(o.Description, 300), " "))
		if rows = append(rows, style.Hang(lead, label, width)...); i <= p.selected {
			end = len(rows)
		}
	}
	from := max(end-limit, 0)
	return rows[from:min(from+limit, len(rows))]
}
