package engine

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/internal/core/checker"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/checkout"
)

func (e *Engine) checkouts() (*checkout.Repo, error) {
	repo, err := checkout.Open(e.Config.Paths.Data, e.Config.Paths.Checkout)
	if err != nil {
		return nil, api.Usage(err)
	}
	return repo, nil
}

// Worktrees lists the repository's named worktrees.
func (e *Engine) Worktrees(ctx context.Context, _ api.None) ([]api.Worktree, error) {
	repo, err := e.checkouts()
	if err != nil {
		return nil, err
	}
	return repo.List(ctx), nil
}

// OpenWorktree returns the worktree with this name, which it makes if need be.
func (e *Engine) OpenWorktree(ctx context.Context, name string) (opened api.OpenedWorktree, err error) {
	repo, err := e.checkouts()
	if err != nil {
		return opened, err
	}
	settings, paths := e.Config.Worktree, e.Config.Paths
	opened.Worktree, err = repo.Ensure(ctx, name, settings.Link, func(root string) error { return e.setUpWorktree(ctx, root) })
	if err != nil {
		return opened, api.Usage(err)
	}
	opened.Dir = filepath.Join(opened.Root, paths.Below(paths.Dir))
	if !filesys.IsDir(opened.Dir) {
		opened.Dir = opened.Root
	}
	return opened, nil
}

// setUpWorktree runs worktree.setup, in the sandbox.
func (e *Engine) setUpWorktree(ctx context.Context, root string) error {
	if e.Config.Worktree.Setup == "" {
		return nil
	}
	w := e.rt.Project.For(e.rt.Gate.For("", policy.Agent{}), nil).In(root).During("bash", "")
	seen, err := checker.Runner{Workspace: w}.Run(ctx, check.Check{Run: e.Config.Worktree.Setup}, true)
	if err == nil && !seen.Passed {
		err = fmt.Errorf("worktree.setup failed (%s): %s", seen.Reason, text.Tail(seen.Content, 1000))
	}
	return err
}

// FinishWorktree merges or discards a worktree in which no session is at work, and says what it did.
func (e *Engine) FinishWorktree(ctx context.Context, in api.Finishing) (string, error) {
	repo, err := e.checkouts()
	if err != nil {
		return "", err
	}
	w, err := repo.Find(ctx, in.Name)
	if err != nil {
		return "", api.Usage(err)
	}
	sessions, err := e.store.List(store.Query{Project: w.Root})
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(sessions, func(s chat.Session) bool { return s.State == chat.Executing }); i >= 0 {
		return "", fmt.Errorf("a session is at work in %s; wait for it, or end it with `reeve stop %s`", in.Name, sessions[i].ID)
	}
	if in.Discard {
		return repo.Discard(ctx, in.Name)
	}
	return repo.Merge(ctx, in.Name)
}

// FindWorktree returns a named worktree as it stands.
func (e *Engine) FindWorktree(ctx context.Context, name string) (api.Worktree, error) {
	repo, err := e.checkouts()
	if err != nil {
		return api.Worktree{}, err
	}
	return repo.Find(ctx, name)
}

// Whereabouts says where the project is, and what is checked out there.
func (e *Engine) Whereabouts() api.Whereabouts {
	paths := e.Config.Paths
	here := api.Whereabouts{Dir: paths.Dir, Withheld: e.Config.Withheld}
	if paths.Git {
		here.Branch = tree.FindGit(paths.Root).Branch()
	}
	if filepath.Dir(paths.Root) == checkout.Folder(paths.Data, paths.Checkout) {
		here.Worktree = filepath.Base(paths.Root)
	}
	return here
}
