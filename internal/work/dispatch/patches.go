package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/plan"
)

// Patches returns the project's patches, newest first, with those that a crash left as worktrees.
func (r *Runner) Patches(ctx context.Context) ([]plan.Patch, error) {
	repo, err := r.Repo()
	if err != nil {
		return nil, err
	}
	if _, err := repo.Salvage(ctx); err != nil {
		return nil, err
	}
	return repo.Patches()
}

// Patch returns the one patch whose id starts with prefix; with "", the newest.
func (r *Runner) Patch(ctx context.Context, prefix string) (plan.Patch, error) {
	patches, err := r.Patches(ctx)
	found := slices.DeleteFunc(patches, func(p plan.Patch) bool { return !strings.HasPrefix(p.ID, prefix) })
	switch {
	case err != nil:
		return plan.Patch{}, err
	case len(found) == 0 && prefix == "":
		return plan.Patch{}, api.Usagef("this project has no patches")
	case len(found) == 0:
		return plan.Patch{}, api.Usagef("this project has no patch %q; see reeve patch list", prefix)
	case len(found) > 1 && prefix != "":
		return plan.Patch{}, api.Usagef("several patches start with %q; see reeve patch list", prefix)
	}
	return found[0], nil
}

// DropPatch deletes a patch.
func (r *Runner) DropPatch(p plan.Patch) error {
	repo, err := r.Repo()
	if err != nil {
		return err
	}
	return repo.Drop(p)
}

// TreeDiff compares two trees, such as the Base and the Tree of a patch or of a
// step's attempt, without what the default agent may not read.
func (r *Runner) TreeDiff(base, tree plan.ObjectID) ([]plan.FileDiff, error) {
	repo, err := r.Repo()
	if err != nil {
		return nil, err
	}
	w, err := r.Runtime.View("")
	if err != nil {
		return nil, err
	}
	return Diff(repo, w, base, tree)
}

// ApplyPatch merges a patch into the working tree three-way, as a prompt of the
// session that undo can take back. With a conflict it changes nothing.
func (r *Runner) ApplyPatch(ctx context.Context, sessionID, patchID string) error {
	p, err := r.Patch(ctx, patchID)
	if err != nil {
		return err
	}
	return r.HostIn(ctx, api.Prompt{Session: sessionID, Text: "Apply the patch " + p.ID}, true, func(ctx context.Context, h *Host) error {
		l, err := h.Land(ctx, p.Base, p.Tree, nil)
		if err == nil && l.After == l.Before {
			err = errors.New("the working tree has its changes already")
		}
		if err != nil {
			return fmt.Errorf("patch %s was not applied, and nothing has changed: %w", p.ID, err)
		}
		return nil
	})
}
