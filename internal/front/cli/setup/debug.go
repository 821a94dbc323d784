package setup

import (
	"github.com/spf13/cobra"

	"github.com/reeve/reeve/internal/front/cli/kit"
)

func (a *app) debugCommand() *cobra.Command {
	commands := []*cobra.Command{
		{Use: "config", Short: "Print the resolved settings as JSON, secrets masked", Args: cobra.NoArgs, RunE: a.debugConfig},
		{Use: "agent NAME", Short: "Print an agent's settings, prompt and rules as JSON", Args: cobra.ExactArgs(1), RunE: a.debugAgent},
		{Use: "skill", Short: "Print every skill as JSON", Args: cobra.NoArgs, RunE: a.debugSkill},
		{Use: "paths", Short: "Print the folders and the settings files in use as JSON", Args: cobra.NoArgs, RunE: a.debugPaths},
	}
	for _, c := range commands {
		kit.ChoiceFlag(c, new("json"), "format", "how to print", "json")
	}
	return kit.Group("debug", "Show what the settings come to", append(commands, kit.NotOffered("lsp", "file", "snapshot")...)...)
}

func (a *app) debugConfig(*cobra.Command, []string) error {
	cfg, err := a.settings()
	if err != nil {
		return err
	}
	shown, err := cfg.JSON()
	if err != nil {
		return err
	}
	return a.PrintJSON(shown)
}

func (a *app) debugPaths(*cobra.Command, []string) error {
	cfg, err := a.Config()
	if err != nil {
		return err
	}
	p := cfg.Paths
	return a.PrintJSON(map[string]any{
		"home": p.Home, "project": p.Root, "config": p.Config, "data": p.Data, "state": p.State, "cache": p.Cache, "settings": cfg.Files(),
	})
}

func (a *app) debugAgent(_ *cobra.Command, args []string) error {
	roster, err := a.roster()
	if err != nil {
		return err
	}
	described, err := roster.Describe(args[0])
	if err != nil {
		return err
	}
	return a.PrintJSON(described)
}

func (a *app) debugSkill(*cobra.Command, []string) error {
	roster, err := a.roster()
	if err != nil {
		return err
	}
	return a.PrintJSON(roster.Skills())
}
