package setup

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/host/machine"
)

func (a *app) pluginCommand() *cobra.Command {
	c := &cobra.Command{Use: "plugin [MODULE...]", Aliases: []string{"plug"}, Short: "Install OpenCode's plugins from npm", Args: cobra.ArbitraryArgs}
	force := c.PersistentFlags().BoolP("force", "f", false, "install again what is installed, to update it")
	global := c.PersistentFlags().BoolP("global", "g", false, "name the global settings as the place to list a new plugin")
	install := func(c *cobra.Command, specs []string) error {
		return a.installPlugins(a.Interruptible(c.Context()), specs, *force, *global)
	}
	c.RunE = func(c *cobra.Command, specs []string) error {
		if len(specs) == 0 {
			return c.Help()
		}
		// A guess at a subcommand must not fetch a stranger's package of that name.
		if slices.Contains([]string{"list", "ls", "add", "remove", "rm", "uninstall", "update", "upgrade", "help"}, specs[0]) {
			return api.Usagef("there is no `reeve plugin %s`; see `reeve plugin --help`", specs[0])
		}
		return install(c, specs)
	}
	c.AddCommand(&cobra.Command{Use: "install [MODULE...]", Short: "Install these npm plugins, or those that the settings name", RunE: install})
	return c
}

func (a *app) installPlugins(ctx context.Context, specs []string, force, global bool) error {
	for _, spec := range specs {
		if spec == "" || strings.ContainsAny(spec[:1], "-./~") || strings.HasPrefix(spec, "file:") {
			return api.Usagef("%q is not an npm package; a local plugin needs no installing, only its path in the settings' \"plugin\" list", spec)
		}
	}
	cfg, err := a.settings()
	if err != nil {
		return err
	}
	return cfg.InstallPlugins(ctx, specs, machine.Installing{Force: force, Global: global, Out: a.Stdout, Progress: a.Stderr})
}
