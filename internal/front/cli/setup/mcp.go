package setup

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/sys/httpc"
	"github.com/reeve/reeve/internal/sys/text"
)

func (a *app) mcpCommand() *cobra.Command {
	return kit.Group("mcp", "List, add and sign in to MCP servers", a.mcpListCommand(), a.mcpAddCommand(), a.mcpAuthCommand(), a.mcpLogoutCommand(), a.mcpDebugCommand())
}

func (a *app) mcpListCommand() *cobra.Command {
	c := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "Connect to each server and say how it is", Args: cobra.NoArgs}
	show := a.ListingOr(c, "No MCP server is set up. Add one with `reeve mcp add`.")
	c.RunE = func(c *cobra.Command, _ []string) error {
		e, err := a.inspect(api.Place{})
		if err != nil {
			return err
		}
		a.Warn(e.Setup.Warnings...)
		servers := e.Servers(a.Interruptible(c.Context()))
		rows := [][]string{{"NAME", "TYPE", "STATUS", "TOOLS", "PROMPTS", ""}}
		for _, s := range servers {
			rows = append(rows, []string{s.Name, s.Type, string(s.Status), strconv.Itoa(s.Tools), strconv.Itoa(s.Prompts), s.Error})
		}
		return show(servers, rows)
	}
	return c
}

func (a *app) mcpAddCommand() *cobra.Command {
	var address string
	var env, headers []string
	var project bool
	c := &cobra.Command{
		Use: "add NAME {--url URL | -- COMMAND [ARG...]}", Short: "Add a server to reeve's own settings", Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			server, err := describeServer(args[1:], address, env, headers)
			if err != nil {
				return err
			}
			here, err := a.Here()
			if err != nil {
				return err
			}
			file, err := here.AddServer(args[0], server, project)
			if err != nil {
				return api.Usage(err)
			}
			fmt.Fprintln(a.Stdout, text.Clean("Added "+args[0]+" to "+file))
			if project {
				fmt.Fprintln(a.Stderr, "It starts once you have reviewed the project's changed settings with `reeve trust`.")
			}
			return nil
		},
	}
	c.Flags().StringVar(&address, "url", "", "address of a remote server")
	c.Flags().StringArrayVar(&env, "env", nil, "NAME=VALUE for a local server (repeatable)")
	c.Flags().StringArrayVar(&headers, "header", nil, "NAME=VALUE for a remote server (repeatable)")
	c.Flags().BoolVar(&project, "project", false, "write the project's reeve.json, not the global one")
	return c
}

func describeServer(command []string, address string, env, headers []string) (map[string]any, error) {
	server, field, pairs := map[string]any{"type": "local", "command": command}, "environment", env
	switch {
	case (address == "") == (len(command) == 0):
		return nil, api.Usagef("give either --url URL or, after --, the server's command")
	case address == "" && len(headers) > 0 || address != "" && len(env) > 0:
		return nil, api.Usagef("--env is for a local server, and --header for a remote one")
	case address != "" && !httpc.IsURL(address):
		return nil, api.Usagef("--url must start with http:// or https://")
	case address != "":
		server, field, pairs = map[string]any{"type": "remote", "url": address}, "headers", headers
	}
	values := map[string]string{}
	for _, pair := range pairs {
		at := strings.IndexAny(pair, "=:")
		if at < 1 {
			return nil, api.Usagef("write each of the %s as NAME=VALUE", field)
		}
		values[pair[:at]], server[field] = strings.TrimLeft(pair[at+1:], " "), values
	}
	return server, nil
}

func (a *app) mcpDebugCommand() *cobra.Command {
	c := &cobra.Command{Use: "debug NAME", Short: "Connect to one server, and list its tools or say why it fails", Args: cobra.ExactArgs(1)}
	c.RunE = func(c *cobra.Command, args []string) error {
		e, err := a.inspect(api.Place{})
		if err != nil {
			return err
		}
		a.Warn(e.Setup.Warnings...)
		tools, err := e.ServerTools(a.Interruptible(c.Context()), args[0])
		if err != nil {
			return err
		}
		rows := [][]string{{"TOOL", "RULE KEY", "DESCRIPTION"}}
		for _, t := range tools {
			rows = append(rows, []string{t.Name, t.Key, text.Line(t.Spec(nil).Description, 80)})
		}
		return a.PrintTable(rows)
	}
	return c
}
