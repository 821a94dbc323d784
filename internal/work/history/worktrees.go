package history

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/tree/checkout"
)

// WithWorktrees is like [Records.Sessions], but a main checkout also lists the sessions
// of its worktrees: all that reeve made, finished or not, and the others that still exist.
func (r *Records) WithWorktrees(limit int, archived bool) (all []chat.Session, err error) {
	roots, err := r.store.Projects()
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		if !r.covers(root) {
			continue
		}
		sessions, err := r.store.List(store.Query{Project: root, Limit: limit, Archived: archived})
		if err != nil {
			return nil, err
		}
		all = append(all, sessions...)
	}
	slices.SortStableFunc(all, func(a, b chat.Session) int { return cmp.Compare(b.Updated, a.Updated) })
	if limit > 0 {
		all = all[:min(limit, len(all))]
	}
	return all, nil
}

// covers reports whether root is that of the project, or of one of its worktrees.
func (r *Records) covers(root string) bool {
	own := r.cfg.Paths
	if root == own.Root || filepath.Dir(root) == checkout.Folder(own.Data, own.Root) {
		return true
	}
	other, err := config.FindPaths(root, r.cfg.Env)
	return err == nil && other.Root == root && other.Checkout == own.Root
}
