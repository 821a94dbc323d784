package tui

import (
	"cmp"
	"context"
	"os"

	"github.com/reeve/reeve/internal/front/tui/pane"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/front/tui/term"
)

// Trust asks whether to trust a project whose settings have been partly withheld.
// Leaving without an answer is [context.Canceled].
func Trust(ctx context.Context, in, out *os.File, cfg Config, withheld []string) (trusted bool, err error) {
	terminal, err := term.Open(in, out)
	if err != nil {
		return false, err
	}
	defer terminal.Close()
	screen := newScreen(terminal, out, cfg.Env, newLook(cfg, style.System))
	defer func() { err = cmp.Or(err, screen.Release()) }()
	// The list is printed, not drawn, so that all of it can be read however long it is.
	screen.Print(style.Plain.Block("The settings in "+homeless(cfg.Paths, cfg.Paths.Root)+" ask for things that need your trust:\n\n", screen.Width-1)...)
	for _, entry := range withheld {
		screen.Print(style.Hang(style.Warn.Text("  • "), style.Plain.Text(entry), screen.Width-1)...)
	}
	screen.Print(nil)
	picker := pane.NewPicker("Trust this folder?", []pane.Item{
		{Label: "No", Detail: "go on without these; the other settings apply", Pick: func() {}},
		{Label: "Yes", Detail: "use them, and ask again only if they change", Pick: func() { trusted = true }},
	})
	for {
		if err := screen.Draw(picker.View(screen.Width-1, screen.Height)); err != nil {
			return false, err
		}
		var inputs []term.Input
		select {
		case inputs = <-terminal.Inputs:
		case <-ctx.Done():
		}
		if inputs == nil {
			return false, cmp.Or(context.Cause(ctx), context.Canceled)
		}
		screen.Resize(terminal.Size())
		for _, in := range inputs {
			if in.Key == "ctrl+c" {
				return false, context.Canceled
			}
			if in.Key != term.Background && in.Key != term.Focus && picker.Press(in) {
				return trusted, nil
			}
		}
	}
}
