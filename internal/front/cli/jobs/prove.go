package jobs

import (
	"context"
	"io"
	"sync"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host"
)

// proveFlags are those of `reeve prove`.
type proveFlags struct {
	proofFlags
	base   string
	format *kit.Format
	place  api.Place
}

func (a *app) proveCommand() *cobra.Command {
	var f proveFlags
	c := &cobra.Command{
		Use: "prove", Short: "Judge anybody's change by experiment, with no model", Args: cobra.NoArgs,
		Long: "Judge the difference between a commit and the working tree, with no model. Each check runs on the\n" +
			"working tree, with the old tests on the new code, and with the new tests on the old code.",
		Example: "  reeve prove --check 'go test ./...'\n  reeve prove --base origin/main --check 'npm test' --receipt proof.md",
		RunE:    func(c *cobra.Command, _ []string) error { return a.prove(c.Context(), &f) },
	}
	f.registerTerms(c)
	f.format = kit.FormatFlag(c)
	c.Flags().StringVar(&f.base, "base", "", "start from the merge base with this `ref` (default HEAD)")
	kit.SandboxFlag(c, &f.place.Sandbox)
	return c
}

func (a *app) prove(ctx context.Context, f *proveFlags) error {
	terms, err := f.options()
	if err != nil {
		return err
	}
	conn, err := a.Open(f.place, host.Options{})
	if err != nil {
		return err
	}
	r, err := showingChecks(ctx, a, conn, api.Prove, api.Proving{Options: terms, Base: f.base})
	if err != nil {
		return err
	}
	if f.format.JSON() {
		_, err = a.Stdout.Write(r.JSON())
	} else {
		_, err = io.WriteString(a.Stdout, r.Text())
	}
	return deliver(terms, r, err)
}

// showingChecks sends a command that runs checks, and prints each as it runs.
func showingChecks[In, Out any](ctx context.Context, a *app, conn api.Conn, command api.Command[In, Out], in In) (out Out, err error) {
	feed, err := conn.Subscribe(ctx, api.Follow{})
	if err != nil {
		return out, err
	}
	progress := a.newProgress(false, false)
	var printing sync.WaitGroup
	printing.Go(func() {
		for events, err := feed.Next(ctx); err == nil; events, err = feed.Next(ctx) {
			for _, event := range events {
				progress.printProof(event)
			}
			progress.flush()
		}
	})
	out, err = command.Do(a.Interruptible(ctx), conn, in)
	feed.Close()
	printing.Wait()
	progress.finish()
	return out, err
}
