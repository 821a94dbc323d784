package job

import (
	"context"
	"errors"
	"fmt"

	"github.com/reeve/reeve/api"
)

// Ticket is one piece of scheduled work. It is safe for concurrent use.
type Ticket struct {
	scheduler *Scheduler
	spec      Spec
	model     string
	cancel    context.CancelCauseFunc
	done      chan struct{}
	clock     clock

	// Guarded by scheduler.mu.
	state api.TaskState
	holds bool          // it has a slot
	turn  chan struct{} // set while it is in the queue
	waits int           // calls of Yield under way
}

// State returns the job's present state.
func (j *Ticket) State() api.TaskState {
	j.scheduler.mu.Lock()
	defer j.scheduler.mu.Unlock()
	return j.state
}

// Done closes when the job has ended and reported its end.
func (j *Ticket) Done() <-chan struct{} { return j.done }

// Cancel asks the job to stop, and does not wait for it.
func (j *Ticket) Cancel() { j.cancel(context.Canceled) }

// Yield runs wait, which blocks on other jobs, without holding a slot. It then
// takes one again, ahead of the jobs that have not started, unless ctx ends
// first. Calls may overlap: only the last to end takes the slot.
func (j *Ticket) Yield(ctx context.Context, wait func()) {
	j.Pause()
	defer j.Resume()
	s := j.scheduler
	s.mu.Lock()
	j.waits++
	s.release(j)
	s.mu.Unlock()

	wait()

	var turn chan struct{}
	s.mu.Lock()
	if j.waits--; j.waits == 0 && j.spec.Queued && !j.state.Final() {
		turn = s.enqueue(j, 0)
	}
	s.mu.Unlock()
	await(ctx, turn)
}

func await(ctx context.Context, turn chan struct{}) {
	if turn != nil {
		select {
		case <-turn:
		case <-ctx.Done():
		}
	}
}

func (j *Ticket) run(ctx context.Context, turn chan struct{}) {
	defer close(j.done)
	await(ctx, turn)
	err := ctx.Err()
	if err == nil {
		err = j.work(ctx)
	}
	state := api.TaskCompleted
	if err != nil {
		state = api.TaskFailed
		if ctx.Err() != nil {
			if err = context.Cause(ctx); !errors.Is(err, errStale{j}) {
				state = api.TaskCancelled
			}
		}
	}
	j.cancel(context.Canceled)

	s := j.scheduler
	s.mu.Lock()
	j.state = state
	s.release(j)
	s.mu.Unlock()
	if j.spec.Ended != nil {
		j.spec.Ended(state, err)
	}
}

// work turns a panic into a failure, so that one job cannot take the rest with it.
func (j *Ticket) work(ctx context.Context) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("internal error: %v", r)
		}
	}()
	if limit := j.scheduler.limits.Stale; j.spec.Watched && limit > 0 {
		j.clock.start(limit, func() { j.cancel(errStale{j}) })
		defer j.clock.stop()
	}
	return j.spec.Run(ctx, j)
}
