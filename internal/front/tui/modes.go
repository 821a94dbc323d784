package tui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/tui/pane"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/front/tui/transcript"
	"github.com/reeve/reeve/internal/sys/version"
)

// mode is how much the agent may do without asking.
type mode struct{ name, label, detail string }

var modes = [...]mode{
	{"plan", "plan", "study the code and propose a plan, changing nothing"},
	{"ask", "ask before edits", "show each edit and wait for your yes"},
	{"free", "work freely", "do all that your rules allow"},
}

// planner returns the agent that the plan mode stands for. A hidden one is not listed, but answers to "plan".
func (a *app) planner() string {
	if i := slices.IndexFunc(a.project.Agents, func(agent api.AgentSummary) bool { return agent.Plans }); i >= 0 {
		return a.project.Agents[i].Name
	}
	return "plan"
}

func (a *app) planning() bool {
	return a.chosen.Agent == a.planner() ||
		slices.ContainsFunc(a.project.Agents, func(agent api.AgentSummary) bool { return agent.Name == a.chosen.Agent && agent.Plans })
}

func (a *app) mode() mode {
	switch {
	case a.planning():
		return modes[0]
	case a.askBeforeEdits:
		return modes[1]
	}
	return modes[2]
}

func (a *app) pickMode(name string) {
	var items []pane.Item
	for _, m := range modes {
		items = append(items, pane.Item{Mark: current(m == a.mode()), Label: m.name, Detail: m.detail, Pick: func() { a.setMode(m) }})
	}
	a.pickOrTake("Mode", items, name)
}

func (a *app) setMode(m mode) {
	a.askBeforeEdits = m.name == "ask"
	switch wanted := m.name == "plan"; {
	case wanted && !a.planning():
		a.beforePlanning = a.chosen.Agent
		a.setAgent(a.planner())
	case !wanted && a.planning():
		others := slices.DeleteFunc(a.primaries(), func(agent api.AgentSummary) bool { return agent.Plans })
		usual := slices.IndexFunc(others, func(agent api.AgentSummary) bool {
			return agent.Name == a.beforePlanning || a.beforePlanning == "" && agent.Builds
		})
		if len(others) > 0 {
			a.setAgent(others[max(usual, 0)].Name)
		}
	}
	if a.busy() {
		a.flash = "the mode changes with your next prompt, and this work goes on as it began"
	}
}

// showStatus prints what the next prompt would run with.
func (a *app) showStatus(string) {
	a.askAboutSandbox()
	send(a, api.Where, api.None{}, func(here api.Whereabouts) {
		send(a, api.Sandbox, api.None{}, func(sandbox string) { a.printStatus(here, sandbox) })
	})
}

func (a *app) printStatus(here api.Whereabouts, sandbox string) {
	v, t := a.view, a.view.transcript
	a.here = here
	var rows []style.Line
	add := func(name, value string) {
		if value != "" {
			rows = append(rows, style.Hang(style.Muted.Text(name).Pad(10), style.Plain.Text(value), t.Inner())...)
		}
	}
	if v.stored {
		add("Session", style.Dotted(v.family[v.id].Title, v.id))
	}
	add("Folder", here.Dir)
	add("Branch", here.Branch)
	add("Worktree", here.Worktree)
	if i := slices.IndexFunc(a.project.Agents, func(agent api.AgentSummary) bool { return agent.Name == a.chosen.Agent }); i >= 0 {
		add("Agent", style.Dotted(a.chosen.Agent, a.project.Agents[i].Description))
	}
	add("Mode", style.Dotted(a.mode().label, a.mode().detail))
	if a.Yes {
		add("Asks", "answered with yes")
	}
	add("Model", cmp.Or(a.chosen.Problem, a.chosen.Model.Ref.String()))
	add("Commands", sandbox)
	if len(here.Withheld) > 0 {
		add("Left out", strings.Join(here.Withheld, ", ")+", until you run reeve trust")
	}
	if v.used > 0 {
		add("Used", style.Dotted(transcript.Tokens(v.used)+" tokens of context", transcript.Dollars(v.cost)))
	}
	add("Version", version.String())
	t.Note(rows...)
}
