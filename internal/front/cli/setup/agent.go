package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host/machine"
	"github.com/reeve/reeve/internal/sys/filesys"
)

func (a *app) agentCommand() *cobra.Command {
	return kit.Group("agent", "List and create agents", a.agentListCommand(), a.agentCreateCommand())
}

func (a *app) agentListCommand() *cobra.Command {
	c := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List the agents that can be used", Args: cobra.NoArgs}
	show := a.Listing(c)
	c.RunE = func(*cobra.Command, []string) error {
		roster, err := a.roster()
		if err != nil {
			return err
		}
		described, err := roster.DescribeAll()
		if err != nil {
			return err
		}
		var rows [][]string
		for _, found := range described {
			rows = append(rows, []string{found.Name + " (" + found.Mode + ")", found.Model.String(), found.Description})
		}
		return show(described, rows)
	}
	return c
}

func (a *app) agentCreateCommand() *cobra.Command {
	draft := machine.Draft{Mode: "all"}
	var folder string
	c := &cobra.Command{
		Use:     "create [NAME]",
		Short:   "Write a new agent's file, for you to fill in",
		Example: "  reeve agent create reviewer --description 'Reviews SQL migrations' --mode subagent --permissions read,grep,glob",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			draft.Name = kit.Optional(args)
			name, text, err := draft.File()
			if err != nil {
				return api.Usage(err)
			}
			if folder == "" {
				cfg, err := a.Config()
				if err != nil {
					return err
				}
				folder = filepath.Join(cfg.Paths.Root, ".reeve")
			}
			path := filepath.Join(folder, "agents", name)
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			if err := filesys.Create(path, []byte(text), 0o644); errors.Is(err, fs.ErrExist) {
				return api.Usagef("%s already exists; edit it, or choose another name", path)
			} else if err != nil {
				return err
			}
			_, err = fmt.Fprintln(a.Stdout, path)
			return err
		},
	}
	flags := c.Flags()
	flags.StringVar(&folder, "path", "", "put it under this settings folder (default: the project's .reeve)")
	flags.StringVar(&draft.Description, "description", "", "what it does, and when to use it")
	flags.StringVarP(&draft.Model, "model", "m", "", "its model, as provider/model")
	flags.StringSliceVar(&draft.Allow, "permissions", nil, "the only tools that it may use (default: all)")
	flags.StringSliceVar(&draft.Allow, "tools", nil, "the same as --permissions")
	kit.ChoiceFlag(c, &draft.Mode, "mode", "who can start it", "primary", "subagent", "all")
	return c
}

// roster loads what is installed, and shows what is wrong with it.
func (a *app) roster() (machine.Roster, error) {
	cfg, err := a.Config()
	if err != nil {
		return machine.Roster{}, err
	}
	roster := cfg.Roster()
	a.Warn(slices.Concat(cfg.Warnings, roster.Warnings())...)
	return roster, nil
}
