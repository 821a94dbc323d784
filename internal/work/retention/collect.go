// Package retention archives and deletes sessions, together with their undo journals
// and whatever else they left. It never touches a session that is in use.
package retention

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree/undo"
	"github.com/reeve/reeve/internal/tree/view"
	"github.com/reeve/reeve/internal/tree/worktree"
	"github.com/reeve/reeve/internal/workspace"
)

// Keeper removes what one project no longer needs.
type Keeper struct{ Runtime *session.Runtime }

const day = 24 * time.Hour

// Collect archives and deletes sessions as the retention settings say, and
// clears away what they no longer need. It passes over sessions that are in use.
func (k *Keeper) Collect(ctx context.Context, c api.Collection) (api.Collected, error) {
	done := api.Collected{Archived: []string{}, Deleted: []string{}, Notes: []string{}}
	settings, paths := k.Runtime.Config.Retention, k.Runtime.Config.Paths
	q := store.Query{Project: paths.Root, Archived: true}
	if c.Everywhere {
		q.Project = ""
	}
	var err error
	if days := settings.DeleteAfterDays; days != nil {
		done.Deleted, err = k.retire(ctx, c, q, *days, nil, k.Delete)
	}
	if q.Archived = false; err == nil {
		done.Archived, err = k.retire(ctx, c, q, settings.ArchiveAfterDays, done.Deleted, func(id string) error { return k.archive(id, c.Now) })
	}
	halts, haltsErr := k.Runtime.Store.Halts(paths.Root)
	done.Halts, err = max(len(halts)-settings.Halts, 0), cmp.Or(err, haltsErr)
	abandoned, failure := worktree.Collect(ctx, paths.Data, k.Runtime.Config.Env, c.DryRun)
	if err = cmp.Or(err, failure); abandoned > 0 {
		done.Notes = append(done.Notes, text.Count(abandoned, "abandoned worktree")+"; what was changed there is kept as a patch")
	}
	if err != nil || c.DryRun {
		return done, err
	}
	workspace.SweepSpills(paths.Data, c.Now)
	view.Sweep(paths.Data)
	_ = os.RemoveAll(filepath.Join(k.Runtime.Config.Paths.Cache, "masks")) // the first release kept redacted copies there
	return done, errors.Join(k.Runtime.Store.TrimHalts(paths.Root, settings.Halts), undo.Collect(ctx, paths.Data), k.Runtime.Store.Shrink())
}

// retire applies act to the sessions that have been idle for some days, and returns their ids.
func (k *Keeper) retire(ctx context.Context, c api.Collection, q store.Query, days int, gone []string, act func(string) error) ([]string, error) {
	q.Before = c.Now.Add(-time.Duration(days) * day).UnixMilli()
	idle, err := k.Runtime.Store.List(q)
	retired := []string{}
	for _, s := range idle {
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			break
		}
		if s.State == chat.Executing || k.Runtime.Live(s.ID) != nil || slices.Contains(gone, s.ID) {
			continue
		}
		if !c.DryRun {
			err = act(s.ID)
		}
		if errors.As(err, new(*store.InUseError)) {
			err = nil
		} else if err == nil {
			retired = append(retired, s.ID)
		}
	}
	return retired, err
}

func (k *Keeper) archive(id string, now time.Time) error {
	family, err := k.Runtime.Store.Family(id)
	if err == nil {
		err = k.Runtime.Store.Archive(now, idsOf(family)...)
	}
	if err != nil {
		return err
	}
	prompts, err := k.Runtime.Store.Events(id, string(chat.PromptEvent))
	return errors.Join(err, k.dropUndo(family[0], prompts))
}
