package agent

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/lists"
)

// The modes of an agent: who can start it.
const (
	Primary  = "primary"
	Subagent = "subagent"
	All      = "all"
)

// The built-in agents that code refers to.
const (
	Sisyphus = "sisyphus"
	Build    = "build"
	Plan     = "plan"
	General  = "general"

	prometheus = "prometheus"
	junior     = "sisyphus-junior"
)

// Agent is an agent's definition, with every override applied.
type Agent struct {
	api.AgentInfo

	Rules policy.Agent       `json:"-"`
	Hooks config.ClaudeHooks `json:"-"` // its own, which run only in its sessions
}

// Plans reports whether the agent is the built-in planner, whose open todos are
// a plan and not unfinished work.
func (a *Agent) Plans() bool { return a.Name == Plan || a.Native && a.Name == prometheus }

// Agent returns an agent by name, or an [*UnavailableError]. While prometheus is
// enabled, it answers to [Plan].
func (r *Roster) Agent(name string) (*Agent, error) {
	agents := r.agents()
	if agents.items[name] == nil && agents.missing[name] == nil {
		name = otherName(name)
	}
	if name == Plan && errors.Is(agents.missing[Plan], errReplaced) {
		name = prometheus
	}
	e, err := agents.get(name)
	if err != nil {
		return nil, err
	}
	return e.agent(), nil
}

// otherName returns what reeve calls an agent of Claude Code's or oh-my-opencode's.
func otherName(name string) string {
	if name == "general-purpose" {
		return General
	}
	return config.OMOAgentName(name)
}

// Default returns the agent that a session starts with.
func (r *Roster) Default() (*Agent, error) {
	agents := r.agents()
	if name := r.cfg.DefaultAgent; name != "" {
		a, err := r.Agent(name)
		if err == nil && (a.Mode == Subagent || a.Hidden) {
			return nil, &UnavailableError{"default_agent", name, errors.New("it is hidden or a subagent"), r.primaries()}
		}
		return a, err
	}
	// Another agent must not stand in for one whose restrictions are unreadable.
	for _, name := range []string{Sisyphus, Build} {
		if slices.Contains(r.primaries(), name) || agents.items[name] == nil && !errors.Is(agents.missing[name], errDisabled) {
			return r.Agent(name)
		}
	}
	if names := r.primaries(); len(names) > 0 {
		return r.Agent(names[0])
	}
	return nil, &UnavailableError{Kind: "agent", Name: Sisyphus, Cause: errors.New("every primary agent is disabled or hidden")}
}

func (r *Roster) primaries() []string {
	agents := r.agents()
	return slices.DeleteFunc(agents.names(), func(name string) bool {
		e := agents.items[name]
		return e.mode() == Subagent || isSet(e.user.Hidden)
	})
}

// Agents returns every usable agent, hidden ones too, sorted by name.
func (r *Roster) Agents() []*Agent {
	var agents []*Agent
	for _, e := range r.agents().all() {
		agents = append(agents, e.agent())
	}
	return agents
}

// Subagents returns the names of the agents that others can start, sorted.
func (r *Roster) Subagents() []string {
	agents := r.agents()
	return slices.DeleteFunc(agents.names(), func(name string) bool { return agents.items[name].mode() == Primary })
}

// resolve lays what the user wrote over the built-in definition, if there is one.
func (r *Roster) resolve(e *entry) *Agent {
	base := e.base()
	def := base.Merge(e.user)
	a := &Agent{AgentInfo: api.AgentInfo{
		Name: e.name, Description: def.Description, Mode: e.mode(), Color: def.Color,
		Hidden: isSet(def.Hidden), Native: e.builtin != "", File: e.user.Pos.File,
		Prompt: def.Prompt, Skills: def.Skills, Steps: def.Steps,
		Tuning: api.Tuning{
			Model: modelRef(def.Model, def.Variant), Fallbacks: def.FallbackModels.List(),
			Temperature: e.user.Temperature, SuggestedTemperature: base.Temperature,
			TopP: def.TopP, MaxTokens: def.MaxTokens, Options: def.Options,
		},
	}}
	a.Rules = policy.Agent{Name: a.Name, Builtin: base.Permission, Own: e.user.Permission, Tools: e.user.Tools}
	if !a.Native && slices.ContainsFunc(e.user.Tools, listsTask) { // as a built-in allow, it outranks no rule of the user's
		a.Rules.Builtin = config.Rules{{Key: policy.Task, Pattern: "*", Action: config.Allow}}
	}
	a.Rules.Unnamed, a.Hooks = r.cfg.Unnamed(e.user), e.user.Hooks
	if a.Plans() {
		for _, data := range []string{r.cfg.Paths.Data, r.cfg.Paths.OpenCodeData} {
			plans := filepath.Join(data, "plans", "*.md")
			a.Rules.Builtin = append(a.Rules.Builtin, config.Rule{Key: policy.Edit, Pattern: plans, Action: config.Allow, Mapped: true})
		}
	}
	if a.Prompt == "" {
		a.Prompt = defaultPrompt(a.Mode)
	}
	c, categorised := r.categories().items[def.Category]
	if a.Model.Model == "" && (!categorised || c.Model.Model == "") {
		a.Model.Variant = "" // an agent's variant belongs to its own model; a category's goes with any
	}
	if categorised {
		a.Tuning, a.Prompt = a.Over(c.Tuning), paragraphs(a.Prompt, c.Prompt)
	}
	a.Prompt = paragraphs(a.Prompt, def.PromptAppend)
	return a
}

func listsTask(list api.ToolList) bool {
	return list.Only && slices.Contains(list.Tools, policy.Task)
}

func modelRef(name config.ModelName, variant string) (ref chat.ModelRef) {
	if name != "inherit" {
		ref = name.Ref()
	}
	ref.Variant = cmp.Or(variant, ref.Variant)
	return ref
}

func defaultPrompt(mode string) string {
	name := Build
	if mode == Subagent {
		name = General
	}
	return body(builtins("agents")[name])
}

func paragraphs(texts ...string) string {
	return strings.Join(lists.NonZero(texts), "\n\n")
}

func isSet(flag *bool) bool { return flag != nil && *flag }
