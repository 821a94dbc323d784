package job

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
)

// plan is a job that works, waits for its children, and works again.
type plan struct {
	Model    chat.ModelRef
	Work     time.Duration
	CancelAt time.Duration // 0: never
	Fails    bool
	Children []plan
}

func plans(depth int) *rapid.Generator[[]plan] {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) plan {
		p := plan{
			Model:    chat.ParseModel(rapid.SampledFrom([]string{"a/x", "a/y", "b/x"}).Draw(t, "model")),
			Work:     time.Duration(rapid.IntRange(0, 4).Draw(t, "work")) * time.Second,
			CancelAt: time.Duration(max(0, rapid.IntRange(-20, 9).Draw(t, "cancel"))) * time.Second,
			Fails:    rapid.Bool().Draw(t, "fails"),
		}
		if depth > 0 {
			p.Children = plans(depth-1).Draw(t, "children")
		}
		return p
	}), 0, 4)
}

type observer struct {
	scheduler *Scheduler
	mu        sync.Mutex
	active    map[string]int
	unended   int
	faults    []string
}

func (o *observer) enter(m chat.ModelRef, n int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	l := o.scheduler.limits
	for key, limit := range map[string]int{"": l.Total, m.Provider: l.Provider[m.Provider], m.String(): l.Model[m.String()]} {
		if o.active[key] += n; limit > 0 && o.active[key] > limit {
			o.faults = append(o.faults, fmt.Sprintf("%d at work on %q, limit %d", o.active[key], key, limit))
		}
	}
}

func (o *observer) work(ctx context.Context, p plan) error {
	if ctx.Err() == nil {
		o.enter(p.Model, 1)
		defer o.enter(p.Model, -1)
		select {
		case <-time.After(p.Work):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (o *observer) start(ctx context.Context, p plan) *Ticket {
	o.mu.Lock()
	o.unended++
	o.mu.Unlock()
	ends := 0
	j := o.scheduler.Start(ctx, Spec{
		Queued: true, Watched: true, Model: p.Model,
		Run: func(ctx context.Context, j *Ticket) error {
			_ = o.work(ctx, p)
			j.Progress()
			var calls sync.WaitGroup
			for _, child := range p.Children {
				calls.Go(func() { j.Yield(ctx, func() { <-o.start(ctx, child).Done() }) })
			}
			calls.Wait()
			if err := o.work(ctx, p); err != nil || !p.Fails {
				return err
			}
			return errors.New("as planned")
		},
		Ended: func(state api.TaskState, err error) {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.unended--
			undisturbed := p.CancelAt == 0 && ctx.Err() == nil
			if ends++; ends > 1 || (state == api.TaskCompleted) != (err == nil) || undisturbed && (state == api.TaskCompleted) == p.Fails {
				o.faults = append(o.faults, fmt.Sprintf("end %d of %+v: %s, %v", ends, p, state, err))
			}
		},
	})
	if p.CancelAt > 0 {
		time.AfterFunc(p.CancelAt, j.Cancel)
	}
	return j
}

// A deadlock would stop the bubble's clock, which synctest reports.
func TestLimitsHoldAndEveryJobEndsOnce(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		limit := rapid.IntRange(0, 3)
		o := &observer{active: map[string]int{}, scheduler: New(Limits{
			Total:    limit.Draw(r, "total"),
			Provider: map[string]int{"a": limit.Draw(r, "a")},
			Model:    map[string]int{"a/x": limit.Draw(r, "a/x"), "b/x": limit.Draw(r, "b/x")},
			Stale:    5 * time.Second, // longer than any work, shorter than many waits
		})}
		top := plans(2).Draw(r, "jobs")
		synctest.Test(t, func(t *testing.T) {
			var jobs []*Ticket
			for _, p := range top {
				jobs = append(jobs, o.start(t.Context(), p))
			}
			for _, j := range jobs {
				<-j.Done()
			}
		})
		if s := o.scheduler; len(o.faults) > 0 || o.unended != 0 || s.total != 0 || len(s.queue) != 0 {
			r.Fatalf("faults %q, %d unended, %d slots taken, %d queued", o.faults, o.unended, s.total, len(s.queue))
		}
	})
}

func untilCancelled(ctx context.Context, _ *Ticket) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestBusyModelDoesNotHoldUpTheQueue(t *testing.T) {
	s := New(Limits{Total: 2, Model: map[string]int{"a/x": 1}})
	var jobs []*Ticket
	for _, model := range []string{"a/x", "a/x", "a/y", "a/y"} {
		jobs = append(jobs, s.Start(t.Context(), Spec{Queued: true, Model: chat.ParseModel(model), Run: untilCancelled}))
	}
	expect := func(want string) {
		t.Helper()
		if got := fmt.Sprint(jobs[0].State(), " ", jobs[1].State(), " ", jobs[2].State(), " ", jobs[3].State()); got != want {
			t.Fatalf("states are %s, want %s", got, want)
		}
	}
	expect("running pending running pending")
	jobs[0].Cancel()
	<-jobs[0].Done()
	expect("cancelled running running pending")
}

func TestStaleClock(t *testing.T) {
	for name, c := range map[string]struct {
		before func(*Ticket)
		want   time.Duration
	}{
		"silent":   {func(*Ticket) {}, time.Minute},
		"progress": {func(j *Ticket) { time.Sleep(50 * time.Second); j.Progress() }, 110 * time.Second},
		"tool":     {func(j *Ticket) { j.Pause(); time.Sleep(time.Hour); j.Resume() }, 61 * time.Minute},
		"back-off": {func(j *Ticket) { j.BackOff(5 * time.Minute) }, 6 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				var failure error
				j := New(Limits{Stale: time.Minute}).Start(t.Context(), Spec{
					Watched: true,
					Run:     func(ctx context.Context, j *Ticket) error { c.before(j); return untilCancelled(ctx, j) },
					Ended:   func(_ api.TaskState, err error) { failure = err },
				})
				<-j.Done()
				if took := time.Since(start); took != c.want || j.State() != api.TaskFailed || !strings.Contains(failure.Error(), "no progress for 1m") {
					t.Errorf("%s after %s (%v), want a stale failure after %s", j.State(), took, failure, c.want)
				}
			})
		})
	}
}

func TestPanicFailsOnlyItsJob(t *testing.T) {
	j := New(Limits{}).Start(t.Context(), Spec{Run: func(context.Context, *Ticket) error { panic("boom") }})
	if <-j.Done(); j.State() != api.TaskFailed {
		t.Errorf("state is %s", j.State())
	}
}
