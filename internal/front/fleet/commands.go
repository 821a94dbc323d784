// Package fleet is the command line of reeve-fleet.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/jobs"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/host/fleet"
)

// usualRollover keeps a history far below Temporal's limit of 51,200 events.
const usualRollover = 4000

// program is one invocation of reeve-fleet.
type program struct {
	*kit.App
	fleet fleet.Fleet
}

// Command returns the commands of reeve-fleet.
func Command(a *kit.App) *cobra.Command {
	p := &program{App: a}
	a.OnClose(p.fleet.Close)
	root := &cobra.Command{Use: "reeve-fleet", Short: "Run reeve's plans on many machines, through Temporal"}
	flags := root.PersistentFlags()
	flags.StringVar(&p.fleet.Address, "address", "", "Temporal's HOST:PORT; else TEMPORAL_ADDRESS, its profile, or localhost:7233")
	flags.StringVar(&p.fleet.Namespace, "namespace", "", "Temporal's namespace; else TEMPORAL_NAMESPACE, its profile, or default")
	flags.StringVar(&p.fleet.Queue, "queue", "", "the task queue that submitter and workers share; else a resumed plan's own, or "+fleet.UsualQueue)
	run, resume := p.submit(jobs.PlanRun), p.submit(jobs.PlanResume)
	_ = run.MarkFlagRequired("remote")
	root.AddCommand(p.worker(), run, resume, p.status(), p.cancel(), p.approve())
	return root
}

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

func (p *program) worker() *cobra.Command {
	var w fleet.Worker
	c := &cobra.Command{Use: "worker", Short: "Do plans' steps on this machine, with its own keys, rules and sandbox", Args: cobra.NoArgs}
	c.Flags().IntVar(&w.Slots, "slots", max(runtime.NumCPU()/2, 1), "how many steps to do at once")
	c.Flags().StringArrayVar(&w.Remotes, "remote", nil, "serve only plans on this git remote (repeatable)")
	c.Flags().BoolVarP(&w.Yes, "yes", "y", false, "answer agents' asks with yes; a deny stays")
	c.RunE = func(c *cobra.Command, _ []string) (err error) {
		if w.Slots < 1 {
			return api.Usagef("--slots must be at least 1")
		}
		h, err := p.Host(host.Options{})
		if err != nil {
			return err
		}
		warnings := slog.New(slog.NewTextHandler(c.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
		if err := p.fleet.Connect(c.Context(), warnings); err != nil {
			return err
		}
		w.Log = slog.New(slog.NewTextHandler(c.ErrOrStderr(), nil))
		return p.fleet.Work(p.Interruptible(c.Context()), h, w)
	}
	return c
}

// submit turns one of reeve's own plan commands into its twin on the fleet.
func (p *program) submit(command func(*kit.App, host.PlanRunner) *cobra.Command) *cobra.Command {
	var s fleet.Submission
	c := command(p.App, func(ctx context.Context, job host.PlanJob) error {
		return p.fleet.Submit(ctx, job, s)
	})
	c.Flags().StringVar(&s.Remote, "remote", "", "the git repository through which trees travel")
	c.Flags().IntVar(&s.Rollover, "history-events", usualRollover, "continue the workflow as new past this many events")
	if c.Name() == "resume" {
		c.Flags().BoolVar(&s.ServerLost, "server-lost", false, "the plan's Temporal server is gone for good: land what the remote holds, and go on here")
	}
	local := c.RunE
	c.RunE = func(c *cobra.Command, args []string) (err error) {
		if s.Rollover < 20 {
			return api.Usagef("--history-events must be at least 20")
		}
		if s.Remote != "" {
			if s.Remote, err = fleet.CheckRemote(c.Context(), s.Remote); err != nil {
				return err
			}
		}
		if err := p.fleet.Connect(c.Context(), quiet()); err != nil {
			return err
		}
		return local(c, args)
	}
	return c
}

// onJob returns the RunE of a command about one workflow: the one whose id it is
// given, or the last of the project's plan with that id, or of its latest.
func (p *program) onJob(run func(ctx context.Context, job string, args []string) error) func(*cobra.Command, []string) error {
	return func(c *cobra.Command, args []string) error {
		job, err := p.findJob(c.Context(), cmp.Or(args[:min(len(args), 1)]...))
		if err == nil {
			err = p.fleet.Connect(c.Context(), quiet())
		}
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(c.Context(), fleet.ReachWithin)
		defer cancel()
		if err := run(ctx, job, args); err != nil {
			return fmt.Errorf("%s: %w", job, err)
		}
		return nil
	}
}

func (p *program) cancel() *cobra.Command {
	return &cobra.Command{
		Use: "cancel [ID]", Short: "Stop a plan; the steps that passed are kept, and resume carries on", Args: cobra.MaximumNArgs(1),
		RunE: p.onJob(func(ctx context.Context, job string, _ []string) error { return p.fleet.Cancel(ctx, job) }),
	}
}

func (p *program) approve() *cobra.Command {
	c := &cobra.Command{Use: "approve ID STEP", Short: "Let a step that waits for approval pass", Args: cobra.ExactArgs(2)}
	reject := c.Flags().Bool("reject", false, "fail the step instead")
	c.RunE = p.onJob(func(ctx context.Context, job string, args []string) error {
		return p.fleet.Approve(ctx, job, args[1], !*reject)
	})
	return c
}

func (p *program) status() *cobra.Command {
	c := &cobra.Command{Use: "status [ID]", Short: "Show where a plan's steps stand; by default, this project's latest", Args: cobra.MaximumNArgs(1)}
	list := p.Listing(c)
	c.RunE = p.onJob(func(ctx context.Context, job string, _ []string) error {
		state, steps, err := p.fleet.Status(ctx, job)
		if err != nil {
			return err
		}
		rows := [][]string{{job, state}, {"STEP", "STATE", "ATTEMPT", "NOTE"}}
		for _, e := range steps {
			rows = append(rows, []string{e.Step, string(e.What), strconv.Itoa(e.Attempt), cmp.Or(e.Note, "-")})
		}
		return list(map[string]any{"id": job, "state": state, "steps": steps}, rows)
	})
	return c
}

// findJob returns a workflow's id. One that is given needs no project.
func (p *program) findJob(ctx context.Context, id string) (string, error) {
	if strings.Contains(id, "-") {
		return id, nil
	}
	conn, err := p.Read()
	if err != nil {
		return "", err
	}
	return fleet.LastJob(ctx, conn, id)
}
