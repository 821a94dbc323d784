// Package job runs work that outlives the call that started it: child agents
// and shell commands.
//
// A [Scheduler] never runs more queued jobs at once than its [Limits] allow. A
// job that waits for others gives up its slot meanwhile, so nested work cannot
// deadlock. Every job ends in exactly one final state and reports it exactly
// once, whether it ran, stalled or was cancelled in the queue. Keeping a result
// across a crash is left to the caller.
package job

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
)

// Limits bound the queued jobs that run at once. All three must have room, and
// a limit that is zero or absent is no limit.
type Limits struct {
	Total    int
	Provider map[string]int
	Model    map[string]int // by "provider/model"

	// Stale is how long a watched job may show no progress.
	Stale time.Duration
}

// Spec describes a job.
type Spec struct {
	// Queued makes the job wait for a slot on Model. Any other starts at once.
	Queued bool
	Model  chat.ModelRef
	// Watched fails the job when it shows no progress for [Limits.Stale].
	Watched bool

	// Run does the work and returns soon after its context ends. It is not
	// called for a job that is cancelled in the queue.
	Run func(context.Context, *Ticket) error
	// Ended, if set, is called once with the final state, before [Ticket.Done] closes.
	Ended func(api.TaskState, error)
}

// Scheduler starts jobs in the order given, except that one whose model is busy
// does not hold up those behind it. It is safe for concurrent use.
type Scheduler struct {
	limits Limits

	mu        sync.Mutex
	queue     []*Ticket
	total     int
	providers map[string]int
	models    map[string]int
}

// New returns an idle scheduler.
func New(limits Limits) *Scheduler {
	return &Scheduler{limits: limits, providers: map[string]int{}, models: map[string]int{}}
}

// Start returns at once. Ending ctx cancels the job.
func (s *Scheduler) Start(ctx context.Context, spec Spec) *Ticket {
	j := &Ticket{scheduler: s, spec: spec, model: spec.Model.String(), state: api.TaskRunning, done: make(chan struct{})}
	ctx, j.cancel = context.WithCancelCause(ctx)
	var turn chan struct{}
	if spec.Queued {
		s.mu.Lock()
		j.state = api.TaskPending
		turn = s.enqueue(j, len(s.queue))
		s.mu.Unlock()
	}
	go j.run(ctx, turn)
	return j
}

// enqueue returns a channel that closes when j leaves the queue. Like the
// methods below, it needs s.mu.
func (s *Scheduler) enqueue(j *Ticket, at int) chan struct{} {
	turn := make(chan struct{})
	j.turn = turn
	s.queue = slices.Insert(s.queue, at, j)
	s.dispatch()
	return turn
}

func (s *Scheduler) dispatch() {
	for i := 0; i < len(s.queue) && below(s.total, s.limits.Total); {
		j := s.queue[i]
		provider := j.spec.Model.Provider
		if !below(s.providers[provider], s.limits.Provider[provider]) || !below(s.models[j.model], s.limits.Model[j.model]) {
			i++
			continue
		}
		s.count(j, 1)
		j.holds, j.state = true, api.TaskRunning
		s.dequeue(i)
	}
}

func (s *Scheduler) dequeue(i int) {
	close(s.queue[i].turn)
	s.queue[i].turn = nil
	s.queue = slices.Delete(s.queue, i, i+1)
}

// release takes away j's slot, or its place in the queue.
func (s *Scheduler) release(j *Ticket) {
	if j.turn != nil {
		s.dequeue(slices.Index(s.queue, j))
	}
	if j.holds {
		j.holds = false
		s.count(j, -1)
		s.dispatch()
	}
}

func (s *Scheduler) count(j *Ticket, n int) {
	s.total += n
	s.providers[j.spec.Model.Provider] += n
	s.models[j.model] += n
}

func below(used, limit int) bool { return limit <= 0 || used < limit }
