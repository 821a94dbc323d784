package dispatch

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/tree/worktree"
	"github.com/reeve/reeve/internal/work/delegate"
	"github.com/reeve/reeve/internal/work/intake"
	"github.com/reeve/reeve/internal/work/proof"
	"github.com/reeve/reeve/internal/workspace"
)

// Runner is what the plans of one project share. It is safe for concurrent use,
// and does no I/O until a plan or a patch needs it.
type Runner struct {
	Runtime *session.Runtime
	Crew    *delegate.Crew
	Intake  *intake.Intake
	Prover  *proof.Prover

	// Keyless says that agents run on other machines, so this one cannot judge a plan's models.
	Keyless bool

	opening     sync.Mutex
	repo        *worktree.Repo
	landing     sync.Mutex // keeps snapshots from seeing half a merge
	removal     sync.WaitGroup
	warnOfLinks sync.Once
	closing     <-chan struct{}
	hurry       func() // closes closing
}

// Repo returns the project's private repository.
func (r *Runner) Repo() (_ *worktree.Repo, err error) {
	r.opening.Lock()
	defer r.opening.Unlock()
	if cfg := r.Runtime.Config; r.repo == nil {
		r.repo, err = worktree.Open(cfg.Paths.Data, r.Runtime.Undo.Tree(), cfg.Env)
		closing := make(chan struct{})
		r.closing, r.hurry = closing, sync.OnceFunc(func() { close(closing) })
	}
	return r.repo, err
}

// discard removes a worktree once the steps that wait for its result have had time to
// start. They then wait for their models, and the removal has the machine to itself.
func (r *Runner) discard(w *bench) {
	const headStart = 250 * time.Millisecond
	err := w.Retire()
	r.removal.Go(func() {
		select {
		case <-time.After(headStart):
		case <-r.closing:
		}
		if err = errors.Join(err, w.view.Close(), w.Remove()); err != nil {
			r.Runtime.Notice("a worktree stays until reeve gc: " + err.Error())
		}
	})
}

// Close waits until the worktrees are gone, and lets go of the repository. No plan may be running.
func (r *Runner) Close() error {
	if r.repo == nil {
		return nil
	}
	r.hurry()
	r.removal.Wait()
	return r.repo.Close()
}

// Names returns what the project's plans are checked against.
func (r *Runner) Names(ctx context.Context) Names {
	rt := r.Runtime
	return Names{Roster: rt.Roster, MaxDepth: rt.Config.Delegation.MaxDepth, Model: func(ref chat.ModelRef) error {
		if r.Keyless {
			return nil
		}
		_, err := rt.Models.Resolve(ctx, ref)
		return err
	}}
}

// Host does a plan's work in one running session. Agents are that session's
// children, and checks and merges use its rights. It is safe for concurrent use.
type Host struct {
	Repo *worktree.Repo

	runner *Runner
	scope  *tool.Scope
}

// Host returns the host for a session's scope. It first salvages the worktrees that a crash left.
func (r *Runner) Host(ctx context.Context, scope *tool.Scope) (*Host, error) {
	repo, err := r.Repo()
	if err != nil {
		return nil, err
	}
	if _, err := repo.Salvage(ctx); err != nil {
		r.Runtime.Notice("an abandoned worktree stays for now: " + err.Error())
	}
	return &Host{Repo: repo, runner: r, scope: scope}, nil
}

// protected returns the workspace with the files that some globs match closed to changes.
func protected(w *workspace.Workspace, globs []string) *workspace.Workspace {
	return w.With(w.Rights().Protect(globs))
}
