package dispatch

import (
	"context"
	"errors"
	"io/fs"

	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/worktree"
	"github.com/reeve/reeve/internal/workspace"
)

// landingTries bounds how often a merge starts again because a file changed under it.
const landingTries = 3

// Snapshot stores the working tree as it is, without the files that are denied to read.
func (h *Host) Snapshot(ctx context.Context) (plan.ObjectID, error) {
	h.runner.landing.Lock()
	defer h.runner.landing.Unlock()
	return h.snapshot(ctx, "")
}

func (h *Host) snapshot(ctx context.Context, since plan.ObjectID) (plan.ObjectID, error) {
	w := h.scope.Workspace
	return h.Repo.Snapshot(ctx, w.Root(), since, func(path string) bool {
		return !w.Rights().CanRead(path) && w.Rights().Judge(policy.Request{Key: policy.Read, Target: path}).Action == config.Deny
	})
}

// Land merges the changes from base to tree into the working tree, through the
// gate and the undo journal: all of them or, with an error, none. A conflict is a
// [*worktree.ConflictError]. Intend, if set, is called before any file changes;
// after a crash, give what it was told to [Host.Reland].
func (h *Host) Land(ctx context.Context, base, tree plan.ObjectID, intend func(plan.Landing) error) (l plan.Landing, err error) {
	h.runner.landing.Lock()
	defer h.runner.landing.Unlock()
	for try := 1; ; try++ {
		l, err = h.land(ctx, base, tree, intend)
		file, named := errors.AsType[*workspace.Error](err)
		if !named || !errors.Is(err, workspace.ErrStale) {
			return l, err
		}
		if try == landingTries {
			return l, &worktree.ConflictError{Paths: []string{file.Path}}
		}
	}
}

// Reland completes a landing that was cut short. It is harmless if it was not.
func (h *Host) Reland(ctx context.Context, l plan.Landing) error {
	paths, err := h.Repo.Paths(l.Before, l.After)
	if err == nil {
		h.scope.Workspace.Delegated().Tidy(paths)
		_, err = h.Land(ctx, l.Before, l.After, nil)
	}
	return err
}

func (h *Host) land(ctx context.Context, base, tree plan.ObjectID, intend func(plan.Landing) error) (l plan.Landing, err error) {
	if l.Before, err = h.snapshot(ctx, base); err != nil {
		return l, err
	}
	if l.After, err = h.Repo.Merge(base, l.Before, tree); err != nil || l.After == l.Before {
		return l, err
	}
	list, err := replacements(h.Repo, l.Before, l.After)
	if err == nil && intend != nil {
		err = intend(l)
	}
	if err != nil {
		return l, err
	}
	return l, h.scope.Workspace.Delegated().Install(ctx, list)
}

func replacements(repo *worktree.Repo, before, after plan.ObjectID) ([]workspace.Replacement, error) {
	changes, err := repo.Changes(before, after)
	item := func(e tree.Entry) workspace.Item {
		content, failure := repo.Content(e)
		err = errors.Join(err, failure)
		executable := e.Mode.IsRegular() && e.Mode&0o100 != 0
		return workspace.Item{Exists: e.Exists(), Executable: executable, Link: e.Mode&fs.ModeSymlink != 0, Content: content}
	}
	list := make([]workspace.Replacement, len(changes))
	for i, c := range changes {
		list[i] = workspace.Replacement{Name: c.Path, Old: item(c.Before), New: item(c.After)}
	}
	return list, err
}
