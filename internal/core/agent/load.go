package agent

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
)

var (
	errDisabled = errors.New("the settings disable it")
	errReplaced = errors.New("prometheus takes its place")
)

// entry is an agent that has been found. Only one that runs is resolved.
type entry struct {
	name    string
	builtin string       // the built-in file's text, if there is one
	user    config.Agent // everything that the user wrote under the name
	agent   func() *Agent
}

func (e *entry) mode() string {
	usual := All
	if e.user.Claude {
		usual = Subagent
	}
	return cmp.Or(e.user.Mode, field(e.builtin, "mode"), usual)
}

func (e *entry) description() string {
	return cmp.Or(e.user.Description, field(e.builtin, "description"))
}

func (e *entry) optIn() bool { return field(e.builtin, "enabled") == "false" }

func (e *entry) base() (def config.Agent) {
	if e.builtin != "" {
		_, _, _ = config.ParseMarkdown("", e.builtin, &def) // a test parses every built-in file
		def.Prompt = body(e.builtin)
	}
	return def
}

func (r *Roster) loadAgents() *shelf[*entry] {
	s := newShelf[*entry]("agent")
	for name, text := range builtins("agents") {
		s.items[name] = &entry{name: name, builtin: text}
	}
	r.readAgents(s)
	// OpenCode keeps the settings of its side requests under these names.
	for _, name := range []string{"title", "summary", "compaction"} {
		delete(s.items, name)
	}
	for name, e := range s.items {
		switch off := e.user.Enabled != nil && !*e.user.Enabled; {
		case s.missing[name] != nil:
			delete(s.items, name)
		case off || isSet(e.user.Disable):
			s.remove(name, errDisabled)
		}
		e.agent = sync.OnceValue(func() *Agent { return r.resolve(e) })
	}
	s.disable(r.cfg.DisabledAgents...)
	dropUnwanted(s)
	if e := s.items[prometheus]; e != nil && e.builtin != "" && s.items[Plan] != nil {
		plan := s.items[Plan].user // what the user forbade while planning stays forbidden
		e.user = config.Agent{Permission: plan.Permission, Tools: plan.Tools, Hooks: plan.Hooks}.Merge(e.user)
		s.remove(Plan, errReplaced)
	}
	r.checkReferences(s)
	return s
}

// readAgents merges what the user wrote, weakest first.
func (r *Roster) readAgents(s *shelf[*entry]) {
	add := func(name string, def config.Agent) {
		if s.items[name] == nil {
			s.items[name] = &entry{name: name}
		}
		s.items[name].user = s.items[name].user.Merge(def)
	}
	fromClaude := map[string]file{}
	read := func(f file, claude bool) (string, bool) {
		var def config.Agent
		prompt, name, err := r.parse(f, "agent", &def, &def.Hooks)
		if err != nil {
			s.missing[f.called(name)] = err
			return "", false
		}
		if f.project && !r.cfg.Trusted {
			def = def.Distrust()
		}
		def.Prompt, def.Claude, def.Pos.File = cmp.Or(prompt, def.Prompt), def.Claude || claude, f.path
		name = f.called(def.Name)
		// Claude Code's agents are replaced whole, though a stranger's file cannot lift the user's restrictions.
		if earlier, ok := fromClaude[name]; ok && def.Prompt != "" && (earlier.project || !f.project || r.cfg.Trusted) {
			s.items[name].user = config.Agent{}
			if delete(fromClaude, name); !claude {
				add(name, r.cfg.Agent[name])
			}
		}
		if _, merged := fromClaude[name]; claude && !merged {
			fromClaude[name] = f
		}
		add(name, def)
		return name, true
	}
	for _, f := range r.claudeFiles(r.cfg.ClaudeCode.Agents, "agents", func(p *setup.Plugin) []string { return p.Agents }) {
		read(f, true)
	}
	for _, name := range slices.Sorted(maps.Keys(r.cfg.Agent)) {
		def := r.cfg.Agent[name]
		if config.OMOAgentName(name) == Sisyphus { // oh-my-opencode has spelt it in several ways
			name = Sisyphus
		}
		add(name, def)
	}
	for _, folder := range r.cfg.Folders {
		agents := markdown(folder, "agent", "agents")
		for i, f := range append(agents, markdown(folder, "mode", "modes")...) {
			if name, ok := read(f, false); ok {
				if i >= len(agents) {
					add(name, config.Agent{Mode: Primary})
				}
				add(name, r.cfg.AgentAbove(folder, name))
			}
		}
	}
}

// dropUnwanted removes the opt-in agents that nobody enabled. Where the user has
// defined an agent under such a name, that one stays, and is wholly theirs.
func dropUnwanted(s *shelf[*entry]) {
	wanted := map[string]bool{}
	var want func(*entry)
	want = func(e *entry) {
		if e == nil || wanted[e.name] {
			return
		}
		wanted[e.name] = true
		for _, rule := range e.base().Permission.Merge(e.user.Permission) {
			if rule.Key == policy.Task && rule.Action != config.Deny {
				want(s.items[rule.Pattern])
			}
		}
	}
	for _, e := range s.items {
		if isSet(e.user.Enabled) {
			want(e)
		}
	}
	for name, e := range s.items {
		switch {
		case !e.optIn() || wanted[name]:
		case e.user.Prompt != "" || e.user.Description != "":
			e.builtin = ""
		default:
			s.remove(name, fmt.Errorf("it is off until the settings have agent.%s.enabled: true", name))
		}
	}
}

func (r *Roster) checkReferences(s *shelf[*entry]) {
	for _, name := range slices.Sorted(maps.Keys(s.items)) {
		def := s.items[name].user
		r.warn(policy.Shadowed(def.Permission)...)
		if def.Category != "" {
			if _, err := r.Category(def.Category); err != nil {
				r.warn(fmt.Sprintf("agent %s: %v", name, err))
			}
		}
		for _, skill := range def.Skills {
			if _, err := r.Skill(skill); err != nil {
				r.warn(fmt.Sprintf("agent %s: %v", name, err))
			}
		}
	}
}
