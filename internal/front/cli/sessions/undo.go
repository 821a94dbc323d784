package sessions

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/sys/text"
)

func (a *app) undoCommand() *cobra.Command {
	c := &cobra.Command{Use: "undo [SESSION]", Short: "Take back a session's last prompt and its changes", Args: cobra.MaximumNArgs(1)}
	only, what := "", api.Rewind{}
	kit.ChoiceFlag(c, &only, "only", "take back just this", "files", "conversation")
	c.Flags().BoolVar(&what.DryRun, "dry-run", false, "list every file concerned, and change nothing")
	c.Flags().BoolVar(&what.Force, "force", false, "also take back files that somebody else has changed; redo reverses that")
	c.RunE = a.OnSession(func(ctx context.Context, conn api.Conn, s chat.Session) error {
		what.Files, what.Conversation = only != "conversation", only != "files"
		done, err := api.Undo.Do(ctx, conn, api.Rewinding{Session: s.ID, Rewind: what})
		headline := "Took back"
		switch {
		case what.DryRun:
			headline = "Would take back"
		case done.Short:
			headline = "Took back in part"
		}
		if done.Completes {
			done.Prompt = "what the last undo had left"
		}
		if err == nil {
			fmt.Fprintf(a.Stdout, "%s: %s\n", headline, text.Line(done.Prompt, 70))
		}
		a.printRewound(done, what.DryRun)
		switch {
		case err != nil || !done.Short || what.DryRun:
			return err
		case len(done.Spared) > 0 && !what.Force:
			return errors.New("not everything was taken back; `reeve undo --force` takes back the spared files too")
		}
		return errors.New("not everything was taken back")
	})
	return c
}

func (a *app) redoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "redo [SESSION]", Short: "Reverse the last undo", Args: cobra.MaximumNArgs(1),
		RunE: a.OnSession(func(ctx context.Context, conn api.Conn, s chat.Session) error {
			done, err := api.Redo.Do(ctx, conn, s.ID)
			if err == nil {
				fmt.Fprintln(a.Stdout, "Reversed the last undo.")
			}
			a.printRewound(done, false)
			if err == nil && done.Short {
				return errors.New("not everything was brought back")
			}
			return err
		}),
	}
}

func (a *app) printRewound(done api.Rewound, dryRun bool) {
	most := 200
	if dryRun {
		most = math.MaxInt
	}
	for _, line := range done.Lines(most, dryRun) {
		fmt.Fprintf(a.Stdout, "  %-8s %s\n", line.Verb, text.Clean(line.Text))
	}
	a.Warn(done.Notes...)
}
