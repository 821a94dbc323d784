package cli

import (
	"encoding/json"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/internal/agent"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/engine"
)

// agentJSON is an agent with its rules: the built-in ones, then the user's.
type agentJSON struct {
	*agent.Agent
	Options    json.RawMessage `json:"options,omitempty"` // masked
	Permission config.Rules    `json:"permission"`
	OnlyTools  []string        `json:"tools,omitempty"`
	NeverTools []string        `json:"disallowedTools,omitempty"`
}

func describeAgent(cfg *config.Config, a *agent.Agent) (agentJSON, error) {
	options, err := cfg.MaskOptions(a.Options)
	described := agentJSON{Agent: a, Options: options, Permission: append(config.Rules{}, slices.Concat(a.Rules.Builtin, a.Rules.Own)...)}
	for _, list := range a.Rules.Tools {
		if list.Only {
			described.OnlyTools = append(described.OnlyTools, list.Tools...)
		} else {
			described.NeverTools = append(described.NeverTools, list.Tools...)
		}
	}
	return described, err
}

func (a *app) debugAgentCommand() *cobra.Command {
	return &cobra.Command{
		Use: "agent NAME", Short: "Print an agent's settings, prompt and rules as JSON", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			cfg, roster, err := a.roster()
			if err != nil {
				return err
			}
			found, err := roster.Agent(args[0])
			if err != nil {
				return &engine.UsageError{Err: err}
			}
			described, err := describeAgent(cfg, found)
			if err != nil {
				return err
			}
			return a.printJSON(described)
		},
	}
}

func (a *app) debugSkillCommand() *cobra.Command {
	return &cobra.Command{
		Use: "skill", Short: "Print every skill as JSON", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, roster, err := a.roster()
			if err != nil {
				return err
			}
			return a.printJSON(roster.Skills())
		},
	}
}
