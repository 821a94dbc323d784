package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/sys/text"
)

// How many steps are listed when a plan starts, and how many are shown at work.
const (
	listedSteps = 12
	liveSteps   = 5
)

// planned draws the events about plans: the steps at the start, then each as it ends.
func (t *Transcript) planned(e chat.Event) {
	t.plans.Apply(e)
	if r, ok := plan.RunEvent.Of(e); ok && r.Plan != nil {
		t.outline(r.Plan)
	} else if p, ok := plan.StepEvent.Of(e); ok && (p.Status == plan.Passed || p.Status == plan.Failed || p.Status == plan.Blocked) {
		mark := outcome(p.Status == plan.Passed)
		if p.Status == plan.Blocked {
			mark = style.Muted.Text("–")
		}
		rows := t.heading(mark, "step", p.Step, style.Muted.Text(string(p.Status)))
		if p.Status != plan.Passed {
			rows = append(rows, t.excerpt(p.Detail)...)
		}
		t.print(steps, rows...)
	} else if n, ok := plan.NoteEvent.Of(e); ok {
		if r := t.plans.Find(n.Run); r != nil && slices.ContainsFunc(r.Steps, func(p plan.Progress) bool { return p.Step == n.Step }) {
			r.Step(n.Step).Detail = n.Text
		}
	} else if end, ok := plan.EndEvent.Of(e); ok {
		t.plans = slices.DeleteFunc(t.plans, func(r *plan.Run) bool { return r.ID == end.Run })
	}
}

func (t *Transcript) outline(p *plan.Plan) {
	width := t.Inner() - labelWidth
	rows := style.Plain.Block(text.Line(p.Goal, 300), width)
	for i, s := range p.Steps {
		if i == listedSteps && !t.Full {
			rows = append(rows, t.more(len(p.Steps)-i))
			break
		}
		row := style.Bold.Text(text.Line(s.ID, 60))
		if s.State != s.ID {
			row = row.Add(style.Plain, "  "+text.Line(s.State, 100))
		}
		if len(s.BlockedBy) > 0 {
			row = row.Add(style.Muted, "  after "+text.Line(strings.Join(s.BlockedBy, ", "), 100))
		}
		rows = append(rows, style.Hang(style.Muted.Text("○ "), row, width)...)
	}
	t.Note(labelled("PLAN", rows)...)
}

func (t *Transcript) livePlans() (rows []style.Line) {
	for _, r := range t.plans {
		passed := 0
		var working []style.Line
		for _, p := range r.Steps {
			switch p.Status {
			case plan.Passed:
				passed++
			case plan.Working, plan.Checked, plan.Merging:
				if len(working) < liveSteps {
					working = append(working, t.heading(style.Accent.Text("◐"), "step", p.Step, style.Muted.Text(text.Line(cmp.Or(p.Detail, string(p.Status)), 60)))...)
				}
			case plan.Waiting, plan.Failed, plan.Blocked:
			}
		}
		count := fmt.Sprintf("%d of %s passed", passed, text.Count(len(r.Steps), "step"))
		rows = slices.Concat(rows, t.heading(style.Accent.Text("◐"), "plan", count, nil), indent(working))
	}
	return rows
}
