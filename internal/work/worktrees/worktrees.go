// Package worktrees makes and finishes the worktrees that a user names. It adds to
// package checkout what needs a project: the set-up command, and the sessions at work there.
package worktrees

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/internal/core/checker"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/checkout"
)

// Named is the named worktrees of one project's repository.
type Named struct{ Runtime *session.Runtime }

func (n *Named) checkouts() (*checkout.Repo, error) {
	repo, err := checkout.Open(n.Runtime.Config.Paths.Data, n.Runtime.Config.Paths.Checkout)
	if err != nil {
		return nil, api.Usage(err)
	}
	return repo, nil
}

// List lists the repository's named worktrees.
func (n *Named) List(ctx context.Context) ([]api.Worktree, error) {
	repo, err := n.checkouts()
	if err != nil {
		return nil, err
	}
	return repo.List(ctx), nil
}

// Open returns the worktree with this name, which it makes if need be.
func (n *Named) Open(ctx context.Context, name string) (opened api.OpenedWorktree, err error) {
	repo, err := n.checkouts()
	if err != nil {
		return opened, err
	}
	settings, paths := n.Runtime.Config.Worktree, n.Runtime.Config.Paths
	opened.Worktree, err = repo.Ensure(ctx, name, settings.Link, func(root string) error { return n.setUp(ctx, root) })
	if err != nil {
		return opened, api.Usage(err)
	}
	opened.Dir = filepath.Join(opened.Root, paths.Below(paths.Dir))
	if !filesys.IsDir(opened.Dir) {
		opened.Dir = opened.Root
	}
	return opened, nil
}

// setUp runs worktree.setup, in the sandbox.
func (n *Named) setUp(ctx context.Context, root string) error {
	if n.Runtime.Config.Worktree.Setup == "" {
		return nil
	}
	w := n.Runtime.SharedWorkspace().In(root).During("bash", "")
	seen, err := checker.Runner{Workspace: w}.Run(ctx, check.Check{Run: n.Runtime.Config.Worktree.Setup}, true)
	if err == nil && !seen.Passed {
		err = fmt.Errorf("worktree.setup failed (%s): %s", seen.Reason, text.Tail(seen.Content, 1000))
	}
	return err
}

// Finish merges or discards a worktree in which no session is at work, and says what it did.
func (n *Named) Finish(ctx context.Context, in api.Finishing) (string, error) {
	repo, err := n.checkouts()
	if err != nil {
		return "", err
	}
	w, err := repo.Find(ctx, in.Name)
	if err != nil {
		return "", api.Usage(err)
	}
	sessions, err := n.Runtime.Store.List(store.Query{Project: w.Root})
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

// Find returns a named worktree as it stands.
func (n *Named) Find(ctx context.Context, name string) (api.Worktree, error) {
	repo, err := n.checkouts()
	if err != nil {
		return api.Worktree{}, err
	}
	return repo.Find(ctx, name)
}

// Whereabouts says where the project is, and what is checked out there.
func (n *Named) Whereabouts() api.Whereabouts {
	paths := n.Runtime.Config.Paths
	here := api.Whereabouts{Dir: paths.Dir, Withheld: n.Runtime.Config.Withheld}
	if paths.Git {
		here.Branch = tree.FindGit(paths.Root).Branch()
	}
	if filepath.Dir(paths.Root) == checkout.Folder(paths.Data, paths.Checkout) {
		here.Worktree = filepath.Base(paths.Root)
	}
	return here
}
