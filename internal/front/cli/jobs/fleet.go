package jobs

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/work/dispatch"
)

// PlanJob is a plan that has begun, with what the command line said of it.
type PlanJob struct {
	Host   *dispatch.Host
	Run    *plan.Run
	Prompt api.Prompt
	Yes    bool
}

// PlanRunner has a plan's steps done on other machines, and merges them. Nil runs them here.
type PlanRunner func(context.Context, PlanJob) error

// hostOptions returns the options of the host that does a job.
func (run PlanRunner) hostOptions(f *jobFlags) host.Options {
	if run == nil {
		return host.Options{}
	}
	f.resumeWith = "reeve-fleet resume"
	return host.Options{Fleet: func(ctx context.Context, h *dispatch.Host, r *plan.Run, p api.Prompt) error {
		return run(ctx, PlanJob{Host: h, Run: r, Prompt: p, Yes: f.place.Yes})
	}}
}

// PlanRun returns `plan run` with another runner.
func PlanRun(a *kit.App, run PlanRunner) *cobra.Command { return (&app{a}).planRun(run) }

// PlanResume returns `plan resume` with another runner.
func PlanResume(a *kit.App, run PlanRunner) *cobra.Command { return (&app{a}).planResume(run) }
