package jobs

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/sys/text"
)

func (a *app) patchCommand() *cobra.Command {
	return kit.Group("patch", "See and apply the attempts that were not merged", a.patchList(), a.patchShow(), a.patchApply(), a.patchDelete())
}

func (a *app) patchList() *cobra.Command {
	c := &cobra.Command{Use: "list", Short: "List this project's patches, newest first", Args: cobra.NoArgs}
	show := a.ListingOr(c, "This project has no patches.")
	c.RunE = a.OnProject(func(ctx context.Context, conn api.Conn, _ []string) error {
		patches, err := api.Patches.Do(ctx, conn, api.None{})
		if err != nil {
			return err
		}
		rows := [][]string{{"ID", "SAVED", "STEP", "WHY"}}
		for _, p := range patches {
			rows = append(rows, []string{p.ID, kit.When(p.Created.UnixMilli()), strings.TrimSpace(p.Step + " " + p.Label), p.Reason})
		}
		return show(patches, rows)
	})
	return c
}

// withPatch returns the body of a command that takes a patch's id.
func (a *app) withPatch(place *api.Place, do func(context.Context, api.Conn, plan.Patch) error) func(*cobra.Command, []string) error {
	return func(c *cobra.Command, args []string) error {
		conn, err := a.Open(*place, host.Options{})
		if err != nil {
			return err
		}
		p, err := api.FindPatch.Do(c.Context(), conn, kit.Optional(args))
		if err != nil {
			return err
		}
		return do(c.Context(), conn, p)
	}
}

func (a *app) patchShow() *cobra.Command {
	c := &cobra.Command{Use: "show [ID]", Short: "Print a patch, by default the newest, as a diff", Args: cobra.MaximumNArgs(1)}
	format := kit.FormatFlag(c)
	c.RunE = a.withPatch(&api.Place{}, func(ctx context.Context, conn api.Conn, p plan.Patch) error {
		diffs, err := api.TreeDiff.Do(ctx, conn, api.Trees{Base: p.Base, Tree: p.Tree})
		if err == nil && format.JSON() {
			return a.PrintJSON(diffs)
		}
		for _, d := range diffs {
			if kit.IsTerminal(a.Stdout) {
				d.Patch = text.Clean(d.Patch)
			}
			if err == nil {
				_, err = fmt.Fprint(a.Stdout, d.Patch)
			}
		}
		return err
	})
	return c
}

func (a *app) patchApply() *cobra.Command {
	var place api.Place
	c := &cobra.Command{Use: "apply [ID]", Short: "Merge a patch, by default the newest, into the working tree", Args: cobra.MaximumNArgs(1)}
	kit.YesFlag(c, &place.Yes)
	c.RunE = a.withPatch(&place, func(ctx context.Context, conn api.Conn, p plan.Patch) error {
		s, err := api.Create.Do(ctx, conn, chat.Session{})
		if err != nil {
			return err
		}
		job := api.Job{Kind: api.PatchJob, Prompt: api.Prompt{Session: s.ID, Text: p.ID}}
		if _, err := api.Run(a.Interruptible(ctx), conn, job); err != nil {
			_, failure := api.Delete.Do(ctx, conn, s.ID)
			return errors.Join(err, failure)
		}
		_, err = fmt.Fprintf(a.Stdout, "Applied patch %s. To take it back: reeve undo\n", p.ID)
		return err
	})
	return c
}

func (a *app) patchDelete() *cobra.Command {
	return &cobra.Command{
		Use: "delete ID", Short: "Delete a patch", Args: cobra.ExactArgs(1),
		RunE: a.withPatch(&api.Place{}, func(ctx context.Context, conn api.Conn, p plan.Patch) error {
			_, err := api.DropPatch.Do(ctx, conn, p)
			return err
		}),
	}
}
