package dispatch

import (
	"fmt"

	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/work/dispatch/graph"
)

// Dropped returns the progress that a [graph.GiveUp] or a [graph.Block] stands for.
func Dropped(r *plan.Run, c graph.Command) plan.Progress {
	if c.Kind == graph.Block {
		return plan.Progress{Step: c.Step, Attempt: c.Attempt, Status: plan.Blocked, Detail: c.Cause + " failed"}
	}
	return plan.Progress{Step: c.Step, Attempt: c.Attempt, Status: plan.Failed, Detail: fmt.Sprintf("after %d attempts, still %s", c.Attempt, r.Step(c.Step).Detail)}
}
