package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/engine"
	"github.com/reeve/reeve/internal/text"
)

func (a *app) undoCommand() *cobra.Command {
	c := &cobra.Command{Use: "undo [SESSION]", Short: "Take back a session's last prompt and its changes", Args: cobra.MaximumNArgs(1)}
	only := ""
	choiceFlag(c, &only, "only", "take back just this", "files", "conversation")
	c.RunE = a.onSession(func(e *engine.Engine, s chat.Session) error {
		done, err := e.Undo(s.ID, engine.Rewind{Files: only != "conversation", Conversation: only != "files"})
		if err == nil {
			fmt.Fprintf(a.stdout, "Took back: %s\n", text.Line(done.Prompt, 70))
		}
		a.printRewound(done)
		return err
	})
	return c
}

func (a *app) redoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "redo [SESSION]", Short: "Reverse the last undo", Args: cobra.MaximumNArgs(1),
		RunE: a.onSession(func(e *engine.Engine, s chat.Session) error {
			done, err := e.Redo(s.ID)
			if err == nil {
				fmt.Fprintln(a.stdout, "Reversed the last undo.")
			}
			a.printRewound(done)
			return err
		}),
	}
}

func (a *app) printRewound(done engine.Rewound) {
	for _, path := range done.Restored {
		fmt.Fprintln(a.stdout, "  restored", text.Clean(path))
	}
	for _, path := range done.Removed {
		fmt.Fprintln(a.stdout, "  removed ", text.Clean(path))
	}
	for _, file := range done.Spared {
		fmt.Fprintln(a.stdout, "  spared  ", text.Clean(file.Path+": "+file.Reason))
	}
	a.warn(done.Notes...)
}
