package jobs

import (
	"github.com/spf13/cobra"

	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host"
)

// PlanRun returns `plan run` with another runner.
func PlanRun(a *kit.App, run host.PlanRunner) *cobra.Command { return (&app{a}).planRun(run) }

// PlanResume returns `plan resume` with another runner.
func PlanResume(a *kit.App, run host.PlanRunner) *cobra.Command { return (&app{a}).planResume(run) }

// hostOptions returns the options of the host that does a job. With no runner, plans run here.
func (f *jobFlags) hostOptions(run host.PlanRunner) host.Options {
	if run != nil {
		f.resumeWith = "reeve-fleet resume"
	}
	return host.Options{Fleet: run}
}
