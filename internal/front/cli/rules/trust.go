package rules

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host/machine"
	"github.com/reeve/reeve/internal/sys/text"
)

func (a *app) trustCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "trust [DIR]", Short: "Trust a project's settings as they are now", Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return a.trustFolder(cmp.Or(kit.Optional(args), a.Dir)) },
	}
	c.AddCommand(a.trustListCommand(), &cobra.Command{
		Use: "revoke [DIR]", Short: "Stop trusting a project", Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return a.revokeTrust(cmp.Or(kit.Optional(args), a.Dir)) },
	})
	return c
}

func (a *app) trustFolder(dir string) error {
	// Trust for one run must not hide from the user what they are approving.
	cfg, err := machine.Load(a.Env.With("REEVE_TRUST", ""), api.Place{Dir: dir})
	if err != nil {
		return err
	}
	if err := cfg.SaveTrust(); err != nil {
		return err
	}
	fmt.Fprintln(a.Stdout, "Trusted", text.Clean(cfg.Paths.Root))
	for _, entry := range cfg.Withheld {
		fmt.Fprintln(a.Stdout, "  now in use:", entry)
	}
	return nil
}

func (a *app) trustListCommand() *cobra.Command {
	c := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List the trusted projects", Args: cobra.NoArgs}
	show := a.Listing(c)
	c.RunE = func(*cobra.Command, []string) error {
		here, err := a.Here()
		if err != nil {
			return err
		}
		folders, err := here.TrustedFolders()
		if err != nil {
			return err
		}
		rows := [][]string{{"FOLDER", "SINCE"}}
		for _, folder := range folders {
			rows = append(rows, []string{folder.Path, kit.When(folder.Since.UnixMilli())})
		}
		return show(folders, rows)
	}
	return c
}

func (a *app) revokeTrust(dir string) error {
	root, err := machine.RevokeTrust(a.Env, dir)
	if err == nil {
		fmt.Fprintln(a.Stdout, "No longer trusted:", text.Clean(root))
	}
	return err
}
