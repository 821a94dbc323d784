package setup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host/machine"
	"github.com/reeve/reeve/internal/sys/text"
)

func (a *app) doctorCommand() *cobra.Command {
	c := &cobra.Command{Use: "doctor [--live [MODEL...]]", Short: "Check the set-up, and try the sandbox on scratch files"}
	live := c.Flags().Bool("live", false, "also send one small tool round trip to each configured model, or to those named; it costs a few cents each")
	format := kit.FormatFlag(c)
	c.RunE = func(c *cobra.Command, models []string) error {
		if len(models) > 0 && !*live {
			return api.Usagef("doctor takes a model only with --live, as in `reeve doctor --live %s`", models[0])
		}
		findings := a.examine(a.Interruptible(c.Context()), *live, models)
		failures := 0
		for _, f := range findings {
			if f.Status == machine.Broken {
				failures++
			}
			if !format.JSON() { // not a table, which would cut a remedy short
				fmt.Fprintf(a.Stdout, "%-4s  %-8s  %s\n", f.Status, f.Check, text.Line(f.Detail, 2000))
			}
		}
		var err error
		if format.JSON() {
			err = a.PrintJSON(findings)
		}
		if failures > 0 {
			err = errors.Join(err, fmt.Errorf("%s failed", text.Count(failures, "check")))
		}
		return err
	}
	return c
}

func (a *app) examine(ctx context.Context, live bool, named []string) []machine.Finding {
	cfg, err := a.Config()
	var logger *slog.Logger
	if err == nil {
		logger, err = a.Logger(cfg)
	}
	if err != nil {
		return []machine.Finding{{Status: machine.Broken, Check: "settings", Detail: err.Error()}}
	}
	return cfg.Examine(ctx, logger, live, named)
}
