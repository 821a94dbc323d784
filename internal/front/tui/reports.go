package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/markdown"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/front/tui/transcript"
	"github.com/reeve/reeve/internal/sys/text"
)

const barWidth = 24

func (a *app) showContext(string) {
	fetch(a, api.Window, a.view.id, func(w api.ContextWindow) {
		t := a.view.transcript
		used := transcript.Tokens(w.Used) + " tokens"
		if window := a.chosen.Model.Window(); window > 0 {
			used = fmt.Sprintf("%s of %s tokens, %d%%", transcript.Tokens(w.Used), transcript.Tokens(window), 100*w.Used/window)
		}
		rows, total := []style.Line{style.Bold.Text("Context  ").Add(style.Plain, used)}, 1
		for _, part := range w.Parts {
			total += part.Tokens
		}
		width := min(barWidth, t.Inner()/4)
		add := func(parts []api.Share) {
			for _, part := range parts {
				filled := (part.Tokens*width + total - 1) / total
				row := style.Accent.Text(strings.Repeat("━", filled)).Add(style.Faint, strings.Repeat("─", max(width-filled, 0)))
				rows = append(rows, row.Add(style.Plain, fmt.Sprintf(" %6s  %s", transcript.Tokens(part.Tokens), text.Line(part.Name, 200))).Clip(t.Inner()))
			}
		}
		if add(w.Parts); len(w.Largest) > 0 {
			rows = append(rows, nil, style.Bold.Text("Largest results"))
			add(w.Largest)
		}
		t.Note(append(append(rows, nil), style.Muted.Block("The total is the provider's count, and the parts are estimates.", t.Inner())...)...)
	})
}

// spending is what the sessions of one agent and model used.
type spending struct {
	name  string
	usage chat.Usage
	cost  float64
}

func (a *app) showCost(string) {
	fetch(a, api.Family, a.view.id, func(family []chat.Session) {
		var lines []spending
		total := spending{name: "**total** | "}
		for _, s := range family {
			name := text.Literal(s.Agent) + " | " + text.Literal(s.Model.String())
			i := slices.IndexFunc(lines, func(l spending) bool { return l.name == name })
			if i < 0 {
				i, lines = len(lines), append(lines, spending{name: name})
			}
			for _, l := range []*spending{&lines[i], &total} {
				l.usage, l.cost = l.usage.Add(s.Usage), l.cost+s.Cost
			}
		}
		if slices.SortStableFunc(lines, func(a, b spending) int { return cmp.Compare(b.cost, a.cost) }); len(lines) > 1 {
			lines = append(lines, total)
		}
		table := "| Agent | Model | Input | Cached | Output | Cost |\n|-|-|-:|-:|-:|-:|\n"
		for _, l := range lines {
			u := l.usage
			table += fmt.Sprintf("| %s | %s | %s | %s | %s |\n", l.name, transcript.Tokens(u.Input+u.Cache.Write),
				transcript.Tokens(u.Cache.Read), transcript.Tokens(u.Output+u.Reasoning), transcript.Dollars(l.cost))
		}
		a.view.transcript.Note(markdown.Render(table, a.view.transcript.Inner())...)
	})
}
