package workspace

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/reeve/reeve/internal/sys/wait"

	"golang.org/x/sys/unix"
)

// lockPatience bounds the wait for another process. It outlasts a formatter's time limit.
const lockPatience = 30 * time.Second

var errLocked = errors.New("another process has been changing it for 30 seconds, and may be suspended; try again later")

// lock waits until no other change, in any reeve process, works on the files at
// these real paths. Nobody may ask the user anything before calling unlock.
//
// Between processes the lock is on a file's folder. That outlives the renames
// that replace the file, needs no file of its own, and ends with its process.
func (w *Workspace) lock(ctx context.Context, paths []string) (unlock func(), err error) {
	unlockHere, err := w.project.locks.lock(ctx, paths)
	if err != nil {
		return nil, err
	}
	folders := openFolders{}
	unlock = func() {
		folders.close()
		unlockHere()
	}
	wait := newBackoff(lockPatience)
	for _, c := range folders.claims(paths) {
		for !tryLock(folders[c.folder], c.name) {
			if !wait.pause(ctx) {
				unlock()
				return nil, cmp.Or(context.Cause(ctx), w.fail(filepath.Join(c.folder, c.name), errLocked))
			}
		}
	}
	return unlock, nil
}

// A claim names a file from the nearest folder above it that can be opened.
type claim struct{ folder, name string }

// openFolders holds descriptors by path.
type openFolders map[string]int

// claims opens the folders for paths. The order of the result is the same in
// every process, so that no two can wait for each other.
func (open openFolders) claims(paths []string) (claims []claim) {
	for _, path := range paths {
		for folder := path; folder != "/"; {
			folder = filepath.Dir(folder)
			if open.add(folder) {
				name, _ := filepath.Rel(folder, path) // both are absolute
				claims = append(claims, claim{folder, name})
				break
			}
		}
	}
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Or(cmp.Compare(a.folder, b.folder), cmp.Compare(a.name, b.name)) })
	return slices.Compact(claims)
}

func (open openFolders) add(folder string) (ok bool) {
	if _, known := open[folder]; known {
		return true
	}
	fd, err := openNoLinks(folder, unix.O_RDONLY|unix.O_DIRECTORY)
	if err == nil {
		open[folder] = fd
	}
	return err == nil
}

// close unlocks first, since a child that is being started may hold a copy of a descriptor.
func (open openFolders) close() {
	for _, fd := range open {
		unlockAll(fd)
		_ = unix.Close(fd)
	}
}

// backoff spaces out the tries at something that the kernel cannot be asked to wait for.
type backoff struct {
	deadline time.Time
	longest  time.Duration
}

func newBackoff(patience time.Duration) *backoff {
	return &backoff{deadline: time.Now().Add(patience), longest: 250 * time.Microsecond}
}

// pause sleeps for a random while, so that rivals fall out of step, and reports whether to try again.
func (b *backoff) pause(ctx context.Context) bool {
	if time.Now().After(b.deadline) {
		return false
	}
	b.longest = min(2*b.longest, 32*time.Millisecond)
	return wait.Sleep(ctx, rand.N(b.longest))
}

// pathLocks has the changes of one process take turns, even on a file system
// that has no locks. The zero value is ready.
type pathLocks struct {
	mu   sync.Mutex
	held map[string]chan struct{} // closed on release
}

// lock takes all the paths at once or waits holding none, so two callers cannot
// deadlock.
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
