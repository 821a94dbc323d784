package jobs

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/tui"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/host/demo"
)

const demoNotice = "The model is scripted, and its costs are made up. Tools, sandbox and checks are real."

func (a *app) demoCommand() *cobra.Command {
	f := jobFlags{format: "default", prompt: api.Prompt{Text: demo.Prompt}}
	c := &cobra.Command{
		Use: "demo", Short: "Watch a gutted test being caught, with no key and no network", Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			d, err := demo.Start()
			if err != nil {
				return err
			}
			a.OnClose(d.Close)
			a.Dir, a.Env = d.Dir, d.Env(a.Env)
			if a.HasTerminal() && !c.Flags().Changed("format") {
				return a.demoTerminal(c.Context(), &f.sessionFlags)
			}
			fmt.Fprintf(a.Stderr, "%s\n\n$ reeve run --check '%s' '%s'\n", demoNotice, demo.Check, demo.Prompt)
			f.proof.checks = []string{demo.Check}
			return a.job(c.Context(), &f, nil)
		},
	}
	eventsFlag(c, &f.format)
	return c
}

// demoTerminal keeps its host in this process, which the scripted model ends with.
func (a *app) demoTerminal(ctx context.Context, f *sessionFlags) (err error) {
	ctx, o := a.Interruptible(ctx), tui.Options{Prompt: demo.Prompt, Notice: demoNotice}
	cfg, err := a.trustedConfig(ctx)
	if err != nil {
		return err
	}
	if o.Backend, err = a.Open(api.Place{Audience: api.Terminal}, host.Options{Config: cfg.Config}); err != nil {
		return err
	}
	_, err = a.openTerminal(ctx, cfg, f, o)
	return err
}
