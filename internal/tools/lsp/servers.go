// Package lsp lets agents find and change code by meaning, through the language
// servers that are installed.
//
// A server starts on first use, is shared by every agent that works in the same
// copy of the project, starts again after a crash and ends when it has been idle.
// It sees whole files, so that its answers are right, and each answer is then
// cut down to what the calling agent may read.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/wait"
	"github.com/reeve/reeve/internal/tools/lsp/client"
	"github.com/reeve/reeve/internal/workspace"
)

const (
	startTimeout = 2 * time.Minute
	startWait    = 20 * time.Second // of one call; the start goes on without it
	retryAfter   = time.Minute      // a start that failed
	idleAfter    = 10 * time.Minute
	idleChecks   = 40 // in that time
	maxRunning   = 8  // beyond which idle servers are ended early
)

// Servers are a project's language servers. They are safe for concurrent use.
type Servers struct {
	kinds     func() []*kind
	idleAfter time.Duration
	life      context.Context
	end       context.CancelFunc
	owned     sync.WaitGroup

	mu      sync.Mutex
	running []*server // least recently used first
	offer   struct {
		prompt string // that a glance last found nothing for
		yes    bool
	}
}

// server is one process. Servers.mu guards users and released; the rest is set before ready is closed.
type server struct {
	*client.Client
	kind *kind
	root string

	ready  chan struct{}
	err    error
	failed time.Time
	stop   context.CancelFunc
	loaded sync.Once
	lagged atomic.Pointer[time.Time] // when it last gave no report in time, unless it has since

	users    int
	released time.Time
}

// New returns a project's servers, and starts none.
func New(w *workspace.Workspace) *Servers {
	life, end := context.WithCancel(context.Background())
	return &Servers{life: life, end: end, idleAfter: idleAfter, kinds: sync.OnceValue(func() []*kind { return loadKinds(w.Config().LSP) })}
}

// Close ends every server.
func (s *Servers) Close() error {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.owned.Wait()
	return nil
}

// offered reports whether the project has files for a server that is installed.
func (s *Servers) offered(scope *tool.Scope) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if w := scope.Workspace; !s.offer.yes && s.offer.prompt != scope.PromptID && len(s.kinds()) > 0 {
		s.offer.prompt = scope.PromptID
		for k := range relevant(w, s.kinds()) {
			if s.offer.yes = w.Find(k.Command[0]) != ""; s.offer.yes {
				break
			}
		}
	}
	return s.offer.yes
}

// choose returns the kinds to ask about a file: the user's own, and the first built-in one that is installed.
func (s *Servers) choose(w *workspace.Workspace, path string) (kinds []*kind, err error) {
	for _, k := range s.kinds() {
		if k.language(path) == "" {
			continue
		}
		if _, ok := k.root(w, path); !ok {
			continue
		}
		if w.Find(k.Command[0]) == "" {
			if err == nil {
				err = fmt.Errorf("the language server %s is not installed (%s); use grep", k.Command[0], k.install)
			}
			continue
		}
		if kinds = append(kinds, k); !k.chosen {
			break
		}
	}
	if len(kinds) > 0 {
		return kinds, nil
	}
	if err == nil {
		err = fmt.Errorf("no language server is set up for %s; use grep", filepath.Base(path))
	}
	return nil, err
}

func (s *server) started() bool { return wait.Over(s.ready) }

func (s *server) up() bool { return s.started() && s.err == nil && s.Alive() }

// spent reports whether a new process should take this one's place.
func (s *server) spent() bool {
	return s.started() && !s.up() && time.Since(s.failed) > retryAfter
}

// upFor returns the kinds whose servers are up for a file.
func (s *Servers) upFor(w *workspace.Workspace, path string) (kinds []*kind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, server := range s.running {
		if server.kind.language(path) == "" || !server.up() {
			continue
		}
		if root, _ := server.kind.root(w, path); root == server.root {
			kinds = append(kinds, server.kind)
		}
	}
	return kinds
}

// acquire returns the server for a file, which stays up until it is released.
func (s *Servers) acquire(ctx context.Context, w *workspace.Workspace, k *kind, path string) (*server, error) {
	root, _ := k.root(w, path)
	s.mu.Lock()
	if s.life.Err() != nil {
		s.mu.Unlock()
		return nil, errors.New("reeve is closing")
	}
	srv := s.take(w, k, root)
	s.mu.Unlock()
	var err error
	select {
	case <-srv.ready:
		err = srv.err
	case <-time.After(startWait):
		err = errors.New("it is still starting; try again later")
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		s.release(srv)
		return nil, err
	}
	return srv, nil
}

// take finds or starts a server, and ends those that are of no more use. The caller holds s.mu.
func (s *Servers) take(w *workspace.Workspace, k *kind, root string) (taken *server) {
	surplus := len(s.running) - maxRunning
	s.running = slices.DeleteFunc(s.running, func(old *server) bool {
		if old.kind == k && old.root == root && !old.spent() {
			taken = old
			return true
		}
		done := old.spent() || old.users == 0 && surplus > 0
		if done {
			surplus--
			old.stop()
		}
		return done
	})
	if taken == nil {
		taken = s.start(w, k, root)
	}
	taken.users++
	s.running = append(s.running, taken)
	return taken
}

func (s *Servers) release(srv *server) {
	s.mu.Lock()
	defer s.mu.Unlock()
	srv.users, srv.released = srv.users-1, time.Now()
}

// keep returns when a server is to end.
func (s *Servers) keep(life context.Context, w *workspace.Workspace, srv *server) {
	for wait.Sleep(life, s.idleAfter/idleChecks) {
		s.stopIfIdle(w, srv, time.Now())
	}
}

// stopIfIdle stops a server that nobody is using, if it has been idle for long or its worktree is gone.
func (s *Servers) stopIfIdle(w *workspace.Workspace, srv *server, now time.Time) {
	gone := !w.Exists(srv.root)
	s.mu.Lock()
	defer s.mu.Unlock()
	if srv.users == 0 && (gone || now.Sub(srv.released) >= s.idleAfter) {
		s.running = slices.DeleteFunc(s.running, func(other *server) bool { return other == srv })
		srv.stop()
	}
}

func (s *Servers) start(w *workspace.Workspace, k *kind, root string) *server {
	life, stop := context.WithCancel(s.life)
	srv := &server{kind: k, root: root, ready: make(chan struct{}), stop: stop}
	s.owned.Go(func() {
		if srv.Client, srv.err = launch(life, w, k, root); srv.err != nil {
			srv.failed = time.Now()
			close(srv.ready)
			return
		}
		close(srv.ready)
		s.keep(life, w, srv)
		srv.Close()
	})
	return srv
}

func launch(ctx context.Context, w *workspace.Workspace, k *kind, root string) (*client.Client, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("it did not start within %v", startTimeout))
	defer cancel()
	argv := append([]string{w.Find(k.Command[0])}, k.Command[1:]...)
	child, err := w.Spawn(ctx, workspace.Program{Argv: argv, Dir: root, Env: workspace.Environ(k.Env), Confined: true, Analyses: true})
	if err != nil {
		return nil, err
	}
	return client.Start(ctx, child, client.Options{
		Root: root, Settings: k.settings(w, root), Language: k.language,
		Read: func(path string) (string, error) { return source(w, path) },
	})
}
