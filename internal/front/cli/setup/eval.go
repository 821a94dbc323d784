package setup

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/wait"
)

// evalFlags are those of `reeve eval`.
type evalFlags struct {
	api.Eval
	checks  []string
	turns   int
	yes     bool
	sandbox string
	format  *kit.Format
}

func (a *app) evalCommand() *cobra.Command {
	var f evalFlags
	c := &cobra.Command{
		Use: "eval", Short: "Compare models on this repository's own commits", Args: cobra.NoArgs,
		Long: "Have agents redo recent commits whose tests fail before them and pass after. Each agent gets the parent\n" +
			"and the message, and is scored by the commit's tests. Running the same command again goes on where it stopped.",
		Example: "  reeve eval --check 'go test ./...' -m openai/gpt-5 -m anthropic/claude-sonnet-4-5 --max-cost 20\n" +
			"  reeve eval --check 'npm test' --commits 5 --exec 'opencode run --format json'",
		RunE: func(c *cobra.Command, _ []string) error { return a.eval(c.Context(), &f) },
	}
	flags := c.Flags()
	flags.StringArrayVar(&f.checks, "check", nil, "the `command` that runs the tests")
	flags.IntVar(&f.Commits, "commits", 10, "use the latest `N` commits that make tasks")
	flags.StringArrayVarP(&f.Models, "model", "m", nil, "measure this `provider/model` (repeatable)")
	flags.StringVar(&f.Agent, "agent", "", "use the agent of this `name`")
	flags.StringArrayVar(&f.Commands, "exec", nil, "measure another agent's `command`, which gets the task on its input and as $1 (repeatable)")
	flags.Float64Var(&f.MaxCost, "max-cost", 0, "halt once this run has spent this many `USD`")
	flags.IntVar(&f.turns, "max-turns", 0, "end an attempt of reeve's after `N` model requests")
	flags.DurationVar(&f.Timeout, "timeout", 30*time.Minute, "end an attempt after this long")
	flags.Var((*kit.Seconds)(&f.CheckTimeout), "check-timeout", "fail a run of the check after this long (default 600 seconds)")
	flags.BoolVar(&f.Fresh, "fresh", false, "forget the results of earlier runs with this check")
	kit.YesFlag(c, &f.yes)
	kit.SandboxFlag(c, &f.sandbox)
	f.format = kit.FormatFlag(c)
	return c
}

// settle validates the flags, and works out those that each attempt's reeve gets.
func (f *evalFlags) settle() error {
	blank := func(s string) bool { return strings.TrimSpace(s) == "" }
	switch {
	case len(f.checks) == 0 || slices.ContainsFunc(f.checks, blank):
		return api.Usagef("give the command that runs the tests, as in --check 'go test ./...'")
	case len(f.checks) > 1:
		return api.Usagef("give one --check; join several commands with &&")
	case slices.ContainsFunc(f.Commands, blank):
		return api.Usagef("--exec is empty; give the other agent's command line")
	case f.Commits < 1:
		return api.Usagef("--commits must be at least 1")
	case f.MaxCost < 0 || math.IsNaN(f.MaxCost) || f.turns < 0 || f.Timeout <= 0:
		return api.Usagef("a limit must be a positive number")
	}
	f.Check = f.checks[0]
	if f.turns > 0 {
		f.Flags = append(f.Flags, fmt.Sprint("--max-turns=", f.turns))
	}
	if f.yes {
		f.Flags = append(f.Flags, "--yes")
	}
	if f.sandbox != "" {
		f.Flags = append(f.Flags, "--sandbox="+f.sandbox)
	}
	return nil
}

func (a *app) eval(ctx context.Context, f *evalFlags) error {
	if err := f.settle(); err != nil {
		return err
	}
	if a.Pure {
		f.Flags = append(f.Flags, "--pure")
	}
	e, err := a.inspect(api.Place{Sandbox: f.sandbox})
	if err != nil {
		return err
	}
	a.Warn(e.Warnings...)
	progress := func(line string) { fmt.Fprintln(a.Stderr, text.Clean(line)) }
	report, err := e.Eval(a.Interruptible(ctx), f.Eval, progress)
	switch {
	case report == nil:
		return err
	case f.format.JSON():
		return errors.Join(err, a.PrintJSON(report))
	}
	rows := [][]string{{"MODEL", "SOLVED", "COST A TASK", "TIME A TASK", "WRONG VERDICTS", "TOTAL COST"}}
	seconds := func(s float64) string { return wait.Seconds(s).Round(time.Second).String() }
	for _, m := range report.Models {
		rows = append(rows, []string{
			text.Line(m.Model, 60), m.Solved.String(), m.Cost.Text(kit.Dollars), m.Seconds.Text(seconds), m.WrongVerdicts.String(), kit.Dollars(m.TotalCost),
		})
	}
	err = errors.Join(err, a.PrintTable(rows))
	fmt.Fprintln(a.Stdout, "\nRanges are 95% intervals. Where two overlap much, more commits are needed to tell the models apart.")
	return err
}
