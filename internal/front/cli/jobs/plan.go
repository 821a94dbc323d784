package jobs

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/sys/text"
)

func (a *app) planCommand() *cobra.Command {
	return kit.Group("plan", "Run a graph of checked steps in parallel worktrees", a.planRun(nil), a.planResume(nil), a.planCheck(), a.planGraph())
}

func noMergeFlag(c *cobra.Command, f *jobFlags) {
	c.Flags().BoolVar(&f.prompt.Plan.NoMerge, "no-merge", false, "leave the working tree alone, and keep the result as a patch")
}

// tournamentFlags adds the flags that make a prompt a plan of one step.
func tournamentFlags(c *cobra.Command, f *jobFlags) {
	noMergeFlag(c, f)
	c.Flags().IntVar(&f.prompt.Plan.Tournament, "tournament", 0, "have this many agents (at most 5) try at once, and merge the best that passes")
}

func (a *app) planRun(elsewhere host.PlanRunner) *cobra.Command {
	var f jobFlags
	c := &cobra.Command{
		Use: "run FILE", Short: "Run a plan, and merge the steps that pass", Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			f.prompt.Plan.File = cmp.Or(args[0], ".")
			return a.job(c.Context(), &f, elsewhere)
		},
	}
	f.register(c)
	noMergeFlag(c, &f)
	return c
}

func (a *app) planResume(elsewhere host.PlanRunner) *cobra.Command {
	var f jobFlags
	c := &cobra.Command{
		Use: "resume [ID]", Short: "Carry on with a plan, by default the latest, without repeating what passed", Args: cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			f.find = func(ctx context.Context, conn api.Conn) error {
				run, err := api.FindPlan.Do(ctx, conn, cmp.Or(kit.Optional(args), f.session))
				if err == nil {
					f.session, f.prompt.Plan.Resume = run.Session, run.ID
				}
				return err
			}
			return a.job(c.Context(), &f, elsewhere)
		},
	}
	f.register(c)
	noMergeFlag(c, &f)
	return c
}

func (a *app) loadPlan(ctx context.Context, path string) (*plan.Plan, error) {
	conn, err := a.Read()
	if err != nil {
		return nil, err
	}
	p, err := api.LoadPlan.Do(ctx, conn, path)
	if err == nil {
		a.Warn(p.Warnings...)
	}
	return p, err
}

func (a *app) planCheck() *cobra.Command {
	return &cobra.Command{
		Use: "check FILE", Short: "Find the faults in a plan without running it", Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			p, err := a.loadPlan(c.Context(), args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(a.Stdout, "The plan is valid: %s in %s.\n", text.Count(len(p.Steps), "step"), text.Count(len(p.Stages()), "stage"))
			return err
		},
	}
}

func (a *app) planGraph() *cobra.Command {
	format := "text"
	c := &cobra.Command{
		Use: "graph FILE", Short: "Draw a plan's steps and what each waits for", Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			p, err := a.loadPlan(c.Context(), args[0])
			switch {
			case err != nil:
			case format == "json":
				err = a.PrintJSON(p)
			case format == "mermaid":
				_, err = fmt.Fprint(a.Stdout, p.Mermaid())
			default:
				_, err = fmt.Fprint(a.Stdout, p.Text())
			}
			return err
		},
	}
	kit.ChoiceFlag(c, &format, "format", "how to draw it", "text", "mermaid", "json")
	return c
}

// plan prints what an event says of a plan, and names a step's agents after it.
func (p *progress) plan(event chat.Event) {
	if run, ok := plan.RunEvent.Of(event); ok {
		p.planned = true
		p.line(dim, fmt.Sprintf("%s · %s, up to %d at once", run.ID, text.Count(len(run.Plan.Steps), "step"), run.Plan.Concurrency))
	}
	if task, ok := api.TaskEvent.Of(event); ok && p.planned {
		p.steps[task.ID] = task.Description
	}
	if note, ok := plan.NoteEvent.Of(event); ok {
		p.line(dim, "· "+text.Line(fmt.Sprint(note.Step, " ", note.Label, " ", note.Text), 400))
	}
	step, ok := plan.StepEvent.Of(event)
	if !ok {
		return
	}
	p.planned = true
	mark, words := p.paint(red, "✗"), string(step.Status)
	switch step.Status {
	case plan.Checked, plan.Merging:
		return
	case plan.Working:
		mark, words = "▸", "started"
	case plan.Waiting:
		mark, words = p.paint(yellow, "↻"), "was not merged"
	case plan.Passed:
		mark = p.paint(green, "✓")
	}
	if step.Detail != "" {
		words += ": " + step.Detail
	}
	p.line(plain, mark+" "+text.Line(step.Step+" "+words, 600))
}
