package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tools/web"
)

// gated adapts a command's body that needs only the project's gate.
func (a *app) gated(run func(g *gate.Gate, args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		cfg, err := a.Config()
		if err != nil {
			return err
		}
		g, err := gate.Open(gate.Options{Config: cfg})
		if err != nil {
			return err
		}
		return run(g, args)
	}
}

func (a *app) policyCommand() *cobra.Command {
	return kit.Group("policy", "Explain the rules, and manage approvals", a.explainCommand(), a.approvalsCommand(), a.revokeCommand())
}

// plainTools are the built-in tools with no underscore in their names. Those of MCP servers all have one.
const plainTools = "bash read write edit glob grep task skill todowrite question webfetch websearch codesearch lsp recall " +
	"criteria verify dispatch strategy learn verdict"

func (a *app) explainCommand() *cobra.Command {
	c := &cobra.Command{Use: "explain TOOL INPUT", Short: "Say whether a call would be allowed, and by which rule", Args: cobra.ExactArgs(2)}
	name, format := c.Flags().String("agent", "", "the agent that would call"), kit.FormatFlag(c)
	c.RunE = a.gated(func(g *gate.Gate, args []string) error {
		roster := agent.Load(g.Config)
		who, err := roster.Default()
		if *name != "" {
			who, err = roster.Agent(*name)
		}
		if err != nil {
			return &config.Error{Problem: err.Error(), Remedy: "see reeve agent list"}
		}
		for _, warning := range slices.Concat(g.Warnings(), policy.Shadowed(who.Rules.Own)) {
			c.PrintErrln("warning:", text.Clean(warning))
		}
		req := policy.Request{Key: args[0], Tool: args[0], Target: args[1]}
		if !strings.Contains(req.Key, "_") && !slices.Contains(strings.Fields(plainTools), req.Key) {
			c.PrintErrf("warning: no built-in tool is called %q\n", req.Key)
		}
		if req.Key == "write" || req.Key == "apply_patch" {
			req.Key = policy.Edit
		}
		if req.Key != policy.Bash && strings.HasPrefix(req.Target, "~/") {
			req.Target = g.Config.Paths.Home + req.Target[1:]
		}
		rights := g.For("", who.Rules)
		d := rights.Judge(req)
		if req.Key == "webfetch" {
			d = web.Judge(rights, req.Target)
		}
		if err := g.Security.Err(); err != nil {
			return err
		}
		if format.JSON() {
			return a.PrintJSON(map[string]any{"action": d.Action, "key": d.Key, "target": d.Target, "reason": d.Reason(), "file": d.Rule.File, "line": d.Rule.Line})
		}
		_, err = fmt.Fprintln(c.OutOrStdout(), text.Clean(fmt.Sprintf("%s %s %s: %s", d.Action, d.Key, d.Target, d.Reason())))
		return err
	})
	return c
}

func (a *app) approvalsCommand() *cobra.Command {
	c := &cobra.Command{Use: "approvals", Short: `List this project's answers of "always"`, Args: cobra.NoArgs}
	format := kit.FormatFlag(c)
	c.RunE = a.gated(func(g *gate.Gate, _ []string) error {
		list, err := g.Approvals.List()
		if err != nil {
			return err
		}
		return printRecords(a, format, list, "KEY PATTERN", func(p api.Approval) []string { return []string{p.Key, p.Pattern} })
	})
	return c
}

func (a *app) revokeCommand() *cobra.Command {
	c := &cobra.Command{Use: "revoke KEY|all [PATTERN]", Short: "Withdraw approvals", Args: cobra.RangeArgs(1, 2)}
	c.RunE = a.gated(func(g *gate.Gate, args []string) error {
		n, err := g.Approvals.Revoke(func(p api.Approval) bool {
			return (args[0] == "all" || args[0] == p.Key) && (len(args) == 1 || args[1] == p.Pattern)
		})
		if err == nil && n == 0 {
			return &config.Error{Problem: "no approval matches", Remedy: "see reeve policy approvals"}
		}
		if err == nil {
			_, err = fmt.Fprintln(c.OutOrStdout(), "revoked", n)
		}
		return err
	})
	return c
}

func (a *app) auditCommand() *cobra.Command {
	c := &cobra.Command{Use: "audit", Short: "List this project's denials and answered asks", Args: cobra.NoArgs}
	session, format := c.Flags().String("session", "", "only this session"), kit.FormatFlag(c)
	c.RunE = a.gated(func(g *gate.Gate, _ []string) error {
		entries, err := g.Audit()
		if err != nil {
			return err
		}
		entries = slices.DeleteFunc(entries, func(e api.AuditEntry) bool { return *session != "" && e.Session != *session })
		return printRecords(a, format, entries, "TIME SESSION AGENT RESULT TOOL TARGET RULE", func(e api.AuditEntry) []string {
			return []string{e.Time.Local().Format(time.DateTime), e.Session, e.Agent, e.Result, e.Tool, text.Line(e.Target, 60), e.Rule}
		})
	})
	return c
}

func printRecords[T any](a *app, f *kit.Format, items []T, header string, row func(T) []string) error {
	if f.JSON() {
		return a.PrintJSON(items)
	}
	rows := [][]string{strings.Fields(header)}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return a.PrintTable(rows)
}
