package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/work/dispatch"
)

// Patches returns the project's patches, newest first, with those that a crash left as worktrees.
func (e *Engine) Patches(ctx context.Context) ([]plan.Patch, error) {
	repo, err := e.plans.Repo()
	if err != nil {
		return nil, err
	}
	if _, err := repo.Salvage(ctx); err != nil {
		return nil, err
	}
	return repo.Patches()
}

// Patch returns the one patch whose id starts with prefix; with "", the newest.
func (e *Engine) Patch(ctx context.Context, prefix string) (plan.Patch, error) {
	patches, err := e.Patches(ctx)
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
func (e *Engine) DropPatch(p plan.Patch) error {
	repo, err := e.plans.Repo()
	if err != nil {
		return err
	}
	return repo.Drop(p)
}

// TreeDiff compares two trees, such as the Base and the Tree of a patch or of a
// step's attempt, without what the default agent may not read.
func (e *Engine) TreeDiff(base, tree plan.ObjectID) ([]plan.FileDiff, error) {
	repo, err := e.plans.Repo()
	if err != nil {
		return nil, err
	}
	a, err := e.rt.Roster.Default()
	if err != nil {
		return nil, err
	}
	return dispatch.Diff(repo, e.rt.Project.For(e.rt.Gate.For("", a.Rules), nil), base, tree)
}

// ApplyPatch merges a patch into the working tree three-way, as a prompt of the
// session that undo can take back. With a conflict it changes nothing.
func (e *Engine) ApplyPatch(ctx context.Context, sessionID, patchID string) error {
	p, err := e.Patch(ctx, patchID)
	if err != nil {
		return err
	}
	return e.hostPlan(ctx, api.Prompt{Session: sessionID, Text: "Apply the patch " + p.ID}, true, func(ctx context.Context, h *dispatch.Host) error {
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
