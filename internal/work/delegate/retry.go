package delegate

import (
	"context"
	"errors"
	"time"

	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/job"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/sys/wait"
)

const (
	retryHook  = "delegate-task-retry"
	maxRetries = 2
	// attemptBudget is how many requests a task's failures get in all, between the
	// provider's retries and these. It is what a provider allows by default.
	attemptBudget = 7
)

// retries is what a task has used of its budget.
type retries struct{ rounds, attempts int }

// retry returns the hook that has a child carry on after its provider was down,
// while another round of the provider's own retries would fit in the budget. It
// runs in the child, so that it also serves a task that no call is waiting for.
func (k *child) retry(j *job.Ticket) []hook.Hook {
	if !k.handle.crew.rt.Config.HookEnabled(retryHook) {
		return nil
	}
	run := func(ctx context.Context, in *hook.Failed) (hook.Outcome, error) {
		cause, ok := errors.AsType[*provider.Error](in.Err)
		if !ok || cause.Kind != provider.Down {
			return hook.Outcome{}, nil
		}
		used := &k.retries
		if used.attempts += cause.Attempts; used.rounds == maxRetries || used.attempts+cause.Attempts > attemptBudget {
			return hook.Outcome{}, nil
		}
		used.rounds++
		pause := time.Duration(used.rounds) * time.Second
		j.BackOff(pause)
		if !wait.Sleep(ctx, pause) {
			return hook.Outcome{}, nil
		}
		return hook.Outcome{Action: hook.Continue}, nil
	}
	return []hook.Hook{{Name: retryHook, Failed: run}}
}
