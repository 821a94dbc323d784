package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host/machine"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
)

// gated adapts a command's body that needs only the project's gate.
func (a *app) gated(run func(g machine.Rules, args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		cfg, err := a.Config()
		if err != nil {
			return err
		}
		g, err := cfg.Rules()
		if err != nil {
			return err
		}
		return run(g, args)
	}
}

func (a *app) policyCommand() *cobra.Command {
	return kit.Group("policy", "Explain the rules, and manage approvals", a.explainCommand(), a.approvalsCommand(), a.revokeCommand())
}

func (a *app) explainCommand() *cobra.Command {
	c := &cobra.Command{Use: "explain TOOL INPUT", Short: "Say whether a call would be allowed, and by which rule", Args: cobra.ExactArgs(2)}
	name, format := c.Flags().String("agent", "", "the agent that would call"), kit.FormatFlag(c)
	c.RunE = a.gated(func(g machine.Rules, args []string) error {
		d, warnings, err := g.Explain(*name, args[0], args[1])
		a.Warn(warnings...)
		if err != nil {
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
	show := a.Listing(c)
	c.RunE = a.gated(func(g machine.Rules, _ []string) error {
		list, err := g.Approvals.List()
		if err != nil {
			return err
		}
		return printRecords(show, list, "KEY PATTERN", func(p api.Approval) []string { return []string{p.Key, p.Pattern} })
	})
	return c
}

func (a *app) revokeCommand() *cobra.Command {
	c := &cobra.Command{Use: "revoke KEY|all [PATTERN]", Short: "Withdraw approvals", Args: cobra.RangeArgs(1, 2)}
	c.RunE = a.gated(func(g machine.Rules, args []string) error {
		n, err := g.Approvals.Revoke(func(p api.Approval) bool {
			return (args[0] == "all" || args[0] == p.Key) && (len(args) == 1 || args[1] == p.Pattern)
		})
		if err == nil && n == 0 {
			return &syntax.Error{Problem: "no approval matches", Remedy: "see reeve policy approvals"}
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
	session, show := c.Flags().String("session", "", "only this session"), a.Listing(c)
	c.RunE = a.gated(func(g machine.Rules, _ []string) error {
		entries, err := g.Audit()
		if err != nil {
			return err
		}
		entries = slices.DeleteFunc(entries, func(e api.AuditEntry) bool { return *session != "" && e.Session != *session })
		return printRecords(show, entries, "TIME SESSION AGENT RESULT TOOL TARGET RULE", func(e api.AuditEntry) []string {
			return []string{e.Time.Local().Format(time.DateTime), e.Session, e.Agent, e.Result, e.Tool, text.Line(e.Target, 60), e.Rule}
		})
	})
	return c
}

func printRecords[T any](show kit.Show, items []T, header string, row func(T) []string) error {
	return show(items, append([][]string{strings.Fields(header)}, lists.Map(items, row)...))
}
