package machine

import (
	"encoding/json"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/agent"
)

// Agent is an agent with its rules: the built-in ones, then those that the user gave this agent.
type Agent struct {
	*agent.Agent
	Options    json.RawMessage `json:"options,omitempty"` // masked
	Permission config.Rules    `json:"permission"`
	OnlyTools  []string        `json:"tools,omitempty"`
	NeverTools []string        `json:"disallowedTools,omitempty"`
}

func describeAgent(cfg *config.Config, a *agent.Agent) (Agent, error) {
	options, err := cfg.MaskOptions(a.Options)
	described := Agent{Agent: a, Options: options, Permission: append(config.Rules{}, slices.Concat(a.Rules.Unnamed, a.Rules.Builtin, a.Rules.Own)...)}
	for _, list := range a.Rules.Tools {
		if list.Only {
			described.OnlyTools = append(described.OnlyTools, list.Tools...)
		} else {
			described.NeverTools = append(described.NeverTools, list.Tools...)
		}
	}
	return described, err
}

// Roster is the agents and the skills that are installed.
type Roster struct {
	*agent.Roster
	cfg *config.Config
}

// Roster loads them.
func (s *Setup) Roster() Roster { return Roster{agent.Load(s.Config), s.Config} }

// DescribeAll describes every agent.
func (r Roster) DescribeAll() ([]Agent, error) {
	all := []Agent{}
	for _, found := range r.Agents() {
		one, err := describeAgent(r.cfg, found)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, nil
}

// Describe describes the agent with a name.
func (r Roster) Describe(name string) (Agent, error) {
	found, err := r.Agent(name)
	if err != nil {
		return Agent{}, api.Usage(err)
	}
	return describeAgent(r.cfg, found)
}
