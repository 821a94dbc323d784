package setup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/sys/text"
)

// oneServer returns the server that args name, or else the only candidate.
func oneServer(args, candidates []string, which string) (string, error) {
	switch {
	case len(args) == 1:
		return args[0], nil
	case len(candidates) == 1:
		return candidates[0], nil
	case len(candidates) == 0:
		return "", api.Usagef("there is no MCP server %s; `reeve mcp list` shows them all", which)
	}
	return "", api.Usagef("name one of: %s", strings.Join(candidates, ", "))
}

func (a *app) mcpAuthCommand() *cobra.Command {
	c := &cobra.Command{Use: "auth [NAME]", Short: "Sign in to a remote server with OAuth", Args: cobra.MaximumNArgs(1)}
	c.RunE = func(c *cobra.Command, args []string) error {
		cfg, err := a.settings()
		if err != nil {
			return err
		}
		names, _ := cfg.OAuthServers()
		name, err := oneServer(args, names, "that uses OAuth")
		if err == nil {
			err = cfg.SignInToServer(a.Interruptible(c.Context()), name, a.showSignIn)
		}
		if err == nil {
			fmt.Fprintln(a.Stdout, text.Clean("Signed in to "+name))
		}
		return err
	}
	c.AddCommand(a.mcpAuthListCommand())
	return c
}

// showSignIn prints the address, and opens it for a user at a terminal.
func (a *app) showSignIn(address string) {
	fmt.Fprintln(a.Stderr, "Open this address to sign in:\n"+text.Clean(address))
	if kit.IsTerminal(a.Stderr) && strings.HasPrefix(address, "https://") {
		_ = a.OpenBrowser(address) // the printed address does as well
	}
}

func (a *app) mcpAuthListCommand() *cobra.Command {
	c := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "Say which servers you are signed in to", Args: cobra.NoArgs}
	show := a.ListingOr(c, "No MCP server uses OAuth.")
	c.RunE = func(*cobra.Command, []string) error {
		cfg, err := a.settings()
		if err != nil {
			return err
		}
		names, signedIn := cfg.OAuthServers()
		type entry struct {
			Name     string `json:"name"`
			SignedIn bool   `json:"signedIn"`
		}
		entries, rows := []entry{}, [][]string{{"NAME", "SIGNED IN"}}
		for _, name := range names {
			entries, rows = append(entries, entry{name, signedIn[name]}), append(rows, []string{name, map[bool]string{true: "yes", false: "no"}[signedIn[name]]})
		}
		return show(entries, rows)
	}
	return c
}

func (a *app) mcpLogoutCommand() *cobra.Command {
	c := &cobra.Command{Use: "logout [NAME]", Short: "Forget a server's OAuth tokens", Args: cobra.MaximumNArgs(1)}
	c.RunE = func(_ *cobra.Command, args []string) error {
		cfg, err := a.settings()
		if err != nil {
			return err
		}
		names, signedIn := cfg.OAuthServers()
		name, err := oneServer(args, slices.DeleteFunc(names, func(name string) bool { return !signedIn[name] }), "that you are signed in to")
		if err != nil {
			return err
		}
		if err = cfg.SignOutOfServer(name); err == nil {
			fmt.Fprintln(a.Stdout, text.Clean("Signed out of "+name))
		}
		return err
	}
	return c
}
