package sessions

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/sys/text"
)

func (a *app) sessionCommand() *cobra.Command {
	return kit.Group("session", "List, show, fork, delete and salvage sessions",
		a.sessionListCommand(), a.sessionShowCommand(), a.sessionForkCommand(), a.sessionDeleteCommand(), a.sessionSalvageCommand())
}

func (a *app) sessionListCommand() *cobra.Command {
	c := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List this project's sessions, newest first", Args: cobra.NoArgs}
	show := a.Listing(c)
	limit := c.Flags().IntP("max-count", "n", 0, "list no more than this many")
	all := c.Flags().Bool("all", false, "include archived sessions")
	search := c.Flags().String("search", "", "list only the sessions, archived or not, whose conversations have all of these `words`")
	halts := c.Flags().Bool("halts", false, "list the checkpoints of halted runs instead")
	c.RunE = a.OnProject(func(ctx context.Context, conn api.Conn, _ []string) error {
		if *halts {
			return a.listHalts(ctx, conn, show, *limit)
		}
		sessions, err := api.Sessions.Do(ctx, conn, api.Listing{Limit: *limit, Archived: *all, Search: *search, Worktrees: true})
		listed := make([]api.Description, len(sessions))
		for i := 0; err == nil && i < len(sessions); i++ {
			listed[i], err = api.Explain.Do(ctx, conn, sessions[i])
		}
		if err != nil {
			return err
		}
		rows := [][]string{{"ID", "UPDATED", "STATE", "COST", "TITLE"}}
		for _, d := range listed {
			rows = append(rows, []string{d.ID, kit.When(d.Updated), d.State.Words(), kit.Dollars(d.Cost), d.Title})
		}
		return show(listed, rows)
	})
	return c
}

func (a *app) listHalts(ctx context.Context, conn api.Conn, show kit.Show, limit int) error {
	halts, err := api.Halts.Do(ctx, conn, api.None{})
	if err != nil {
		return err
	}
	if limit > 0 {
		halts = halts[:min(limit, len(halts))]
	}
	rows := [][]string{{"SESSION", "AT", "AGENTS", "REASON", "OPEN"}}
	for _, h := range halts {
		rows = append(rows, []string{h.Session, kit.When(h.At), strings.Join(h.Chain, " › "), h.Reason, strings.Join(h.Open, "; ")})
	}
	return show(halts, rows)
}

func (a *app) sessionShowCommand() *cobra.Command {
	c := &cobra.Command{Use: "show [ID]", Short: "Show a session and its conversation", Args: cobra.MaximumNArgs(1)}
	format := kit.FormatFlag(c)
	c.RunE = a.OnSession(func(ctx context.Context, conn api.Conn, s chat.Session) error {
		d, err := api.Explain.Do(ctx, conn, s)
		if err != nil {
			return err
		}
		if format.JSON() {
			return a.PrintJSON(d)
		}
		rows := [][]string{
			{"Session", d.ID}, {"Title", d.Title}, {"Agent", d.Agent}, {"Model", d.Model}, {"State", d.State.Words()},
			{"Updated", kit.When(d.Updated)}, {"Tokens", strconv.Itoa(d.Tokens.Total)}, {"Cost", kit.Dollars(d.Cost)},
		}
		for _, child := range d.Children {
			rows = append(rows, []string{"Child", child.ID + " " + child.Agent})
		}
		if err := a.PrintTable(rows); err != nil {
			return err
		}
		events, err := api.Events.Do(ctx, conn, s.ID)
		a.printConversation(events)
		return err
	})
	return c
}

func (a *app) printConversation(events []chat.Event) {
	for _, event := range events {
		m, ok := chat.MessageEvent.Of(event)
		switch {
		case !ok:
		case m.FromUser() && len(m.Parts) > 0:
			fmt.Fprintf(a.Stdout, "\n> %s\n", strings.ReplaceAll(text.Clean(strings.TrimSpace(m.Parts[0].Text)), "\n", "\n> "))
		case m.Role == chat.Assistant:
			if words := strings.TrimSpace(m.Text()); words != "" {
				fmt.Fprintf(a.Stdout, "\n%s\n", text.Clean(words))
			}
			for _, call := range m.Calls() {
				fmt.Fprintf(a.Stdout, "  %s\n", text.Line(call.Tool+" "+call.Subject(), 120))
			}
		}
	}
}

func (a *app) sessionForkCommand() *cobra.Command {
	return &cobra.Command{
		Use: "fork [ID]", Short: "Copy a session, and print the copy's id", Args: cobra.MaximumNArgs(1),
		RunE: a.OnSession(func(ctx context.Context, conn api.Conn, s chat.Session) error {
			fork, err := api.Fork.Do(ctx, conn, api.Words{ID: s.ID})
			if err == nil {
				fmt.Fprintln(a.Stdout, fork.ID)
			}
			return err
		}),
	}
}

func (a *app) sessionDeleteCommand() *cobra.Command {
	return &cobra.Command{
		Use: "delete ID", Short: "Delete a session and its children for good",
		Args: kit.OneSession,
		RunE: a.OnSession(func(ctx context.Context, conn api.Conn, s chat.Session) error {
			_, err := api.Delete.Do(ctx, conn, s.ID)
			return err
		}),
	}
}
