package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/text"
)

// Text draws the plan stage by stage, safely for a terminal.
func (p *Plan) Text() string {
	var b strings.Builder
	if p.Goal != "" {
		fmt.Fprintln(&b, text.Line(p.Goal, 200))
	}
	for i, steps := range p.Stages() {
		fmt.Fprintf(&b, "stage %d\n", i+1)
		for _, s := range steps {
			fmt.Fprintf(&b, "  %s: %s (%s, %s)", s.ID, text.Line(s.State, 100), s.Pattern, text.Count(len(s.Checks), "check"))
			if len(s.BlockedBy) > 0 {
				fmt.Fprintf(&b, " <- %s", strings.Join(s.BlockedBy, ", "))
			}
			b.WriteByte('\n')
		}
	}
	return b.String()
}

// Mermaid draws the plan as a Mermaid flowchart.
func (p *Plan) Mermaid() string {
	var b strings.Builder
	b.WriteString("flowchart TD\n")
	escape := strings.NewReplacer("#", "#35;", `"`, "#34;", "<", "#60;", ">", "#62;", "&", "#38;", "`", "#96;", "%", "#37;")
	for i, s := range p.Steps {
		label := escape.Replace(s.ID) + "<br>" + escape.Replace(text.Line(s.State, 100))
		if s.Pattern != Specialist {
			label += "<br>(" + s.Pattern + ")"
		}
		fmt.Fprintf(&b, "  s%d[\"%s\"]\n", i, label)
	}
	for i, s := range p.Steps {
		for _, id := range lists.Union(nil, s.BlockedBy) {
			fmt.Fprintf(&b, "  s%d --> s%d\n", slices.IndexFunc(p.Steps, func(s Step) bool { return s.ID == id }), i)
		}
	}
	return b.String()
}

// Stages groups the steps so that each waits only for those of earlier groups.
func (p *Plan) Stages() (stages [][]Step) {
	placed := map[string]bool{}
	waits := func(s Step) bool {
		return slices.ContainsFunc(s.BlockedBy, func(id string) bool { return !placed[id] })
	}
	for {
		ready := slices.DeleteFunc(slices.Clone(p.Steps), func(s Step) bool { return placed[s.ID] || waits(s) })
		if len(ready) == 0 {
			return stages
		}
		for _, s := range ready {
			placed[s.ID] = true
		}
		stages = append(stages, ready)
	}
}
