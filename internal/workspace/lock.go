package workspace

import (
	"context"
	"sync"
)

// pathLocks lets one change at a time work on a file. The zero value is ready.
type pathLocks struct {
	mu   sync.Mutex
	held map[string]chan struct{} // closed on release
}

// lock takes all the paths at once or waits holding none, so two callers cannot
// deadlock. Nobody may ask the user anything before calling unlock.
func (l *pathLocks) lock(ctx context.Context, paths []string) (unlock func(), err error) {
	released := make(chan struct{})
	for {
		busy := l.take(paths, released)
		if busy == nil {
			break
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, path := range paths {
			delete(l.held, path)
		}
		close(released)
	}, nil
}

// take marks the paths as held, or returns the channel of one that already is.
func (l *pathLocks) take(paths []string, released chan struct{}) (busy chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, path := range paths {
		if busy := l.held[path]; busy != nil {
			return busy
		}
	}
	if l.held == nil {
		l.held = map[string]chan struct{}{}
	}
	for _, path := range paths {
		l.held[path] = released
	}
	return nil
}
