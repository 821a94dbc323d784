package kit

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
)

// Group returns a command that only holds others.
func Group(name, short string, commands ...*cobra.Command) *cobra.Command {
	c := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: ShowHelp}
	c.AddCommand(commands...)
	return c
}

// ShowHelp is the body of a command that only prints its help.
func ShowHelp(c *cobra.Command, _ []string) error { return c.Help() }

// NotOffered returns commands of OpenCode's that only say that reeve lacks them.
func NotOffered(names ...string) (commands []*cobra.Command) {
	for _, name := range names {
		commands = append(commands, &cobra.Command{
			Use: name, Hidden: true, DisableFlagParsing: true,
			RunE: func(*cobra.Command, []string) error {
				return api.Usagef("OpenCode's %q command is not offered; `reeve --help` lists what is", name)
			},
		})
	}
	return commands
}

// RefuseFlags returns an error if one of these flags of OpenCode's was given.
func RefuseFlags(c *cobra.Command, names ...string) error {
	if i := slices.IndexFunc(names, c.Flags().Changed); i >= 0 {
		return api.Usagef("OpenCode's --%s is not offered; leave it out", names[i])
	}
	return nil
}

// OneSession accepts exactly one id. An unset variable must not pass for one, or mean the latest.
func OneSession(c *cobra.Command, args []string) error {
	if len(args) == 1 && args[0] == "" {
		args = nil
	}
	return cobra.ExactArgs(1)(c, args)
}

// OnSession returns the RunE of a command about the session that its argument
// names, or else the project's latest.
func (a *App) OnSession(run func(context.Context, api.Conn, chat.Session) error) func(*cobra.Command, []string) error {
	return a.OnProject(func(ctx context.Context, conn api.Conn, args []string) error {
		s, err := api.Find.Do(ctx, conn, Optional(args))
		if err != nil {
			return err
		}
		return run(ctx, conn, s)
	})
}

// OnProject returns the RunE of a command that starts no agent.
func (a *App) OnProject(run func(ctx context.Context, conn api.Conn, args []string) error) func(*cobra.Command, []string) error {
	return func(c *cobra.Command, args []string) error {
		conn, err := a.Read()
		if err != nil {
			return err
		}
		return run(c.Context(), conn, args)
	}
}

// WithoutServer gives a command the network flags that it has in OpenCode, where
// it also listens, so that scripts and editors that pass them still work.
func (a *App) WithoutServer(c *cobra.Command) *cobra.Command {
	flags, names := c.Flags(), []string{"port", "hostname", "cors", "mdns", "mdns-domain"}
	for _, name := range names {
		flags.StringArray(name, nil, "accepted for OpenCode; no effect")
		flags.Lookup(name).Hidden = true
	}
	flags.Lookup("mdns").NoOptDefVal = "true"
	c.PreRun = func(*cobra.Command, []string) {
		if i := slices.IndexFunc(names, flags.Changed); i >= 0 {
			a.Warn("--" + names[i] + " has no effect: only `reeve serve` and `reeve web` listen, and mDNS is not offered")
		}
	}
	return c
}

// The headings of the help.
const (
	Work    = "Work"
	Remote  = "Remote"
	Proof   = "Proof"
	History = "History"
	Setup   = "Set-up"
	Rules   = "Rules"
	Upkeep  = "Upkeep"
)

// Under lists a command under a heading of the help.
func Under(heading string, c *cobra.Command) *cobra.Command {
	c.GroupID = heading
	return c
}
