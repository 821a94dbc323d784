package tree

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// maxWorkers is low because the kernel's locks, not the cores, limit work on files.
const maxWorkers = 12

func workers() int { return min(runtime.GOMAXPROCS(0), maxWorkers) }

// InParallel calls work for each index below n, until one call fails or ctx ends. A worker,
// numbered from 0, takes a run of neighbouring indexes at a time. Short runs share
// uneven work fairly, and long ones keep workers out of each other's folders.
func InParallel(ctx context.Context, n, run int, work func(worker, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for worker := range min(workers(), (n+run-1)/run) {
		group.Go(func() error {
			for ctx.Err() == nil {
				end := int(taken.Add(int64(run)))
				for i := end - run; i < min(end, n) && ctx.Err() == nil; i++ {
					if err := work(worker, i); err != nil {
						return err
					}
				}
				if end >= n {
					break
				}
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}

// backlog is how many jobs may wait. Each holds a folder open.
const backlog = 16

// pool shares out jobs that make further jobs. Its goroutines go from one job
// straight to the next, because waking an idle core can take as long as a folder does.
type pool struct {
	jobs       chan func()
	unfinished atomic.Int64 // jobs that wait or run
	unstarted  atomic.Int64 // goroutines that may still be started, while it is positive
}

// run does the first job, and returns when all that came of it are done.
func (p *pool) run(first func()) {
	p.jobs = make(chan func(), backlog)
	p.unfinished.Store(1)
	p.unstarted.Store(int64(workers()))
	first()
	p.finish()
	p.work()
}

// fork queues a job or, if enough are waiting, does it at once. Only a job may call it.
func (p *pool) fork(job func()) {
	p.unfinished.Add(1)
	select {
	case p.jobs <- job:
		if p.unstarted.Add(-1) >= 0 {
			go p.work()
		}
	default:
		job()
		p.finish()
	}
}

func (p *pool) work() {
	for job := range p.jobs {
		job()
		p.finish()
	}
}

func (p *pool) finish() {
	if p.unfinished.Add(-1) == 0 {
		close(p.jobs)
	}
}
