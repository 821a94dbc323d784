package engine

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/tree/undo"
	"github.com/reeve/reeve/internal/tree/view"
	"github.com/reeve/reeve/internal/workspace"
)

const day = 24 * time.Hour

// Halts lists the checkpoints of the project's halted runs, newest first.
func (e *Engine) Halts() ([]api.Checkpoint, error) { return e.store.Halts(e.Config.Paths.Root) }

// Collect archives and deletes sessions as the retention settings say, and
// clears away what they no longer need. It passes over sessions that are in use.
func (e *Engine) Collect(ctx context.Context, c api.Collection) (api.Collected, error) {
	done := api.Collected{Archived: []string{}, Deleted: []string{}, Notes: []string{}}
	settings, paths := e.Config.Retention, e.Config.Paths
	q := store.Query{Project: paths.Root, Archived: true}
	if c.Everywhere {
		q.Project = ""
	}
	var err error
	if days := settings.DeleteAfterDays; days != nil {
		done.Deleted, err = e.retire(ctx, c, q, *days, nil, e.Delete)
	}
	if q.Archived = false; err == nil {
		done.Archived, err = e.retire(ctx, c, q, settings.ArchiveAfterDays, done.Deleted, func(id string) error { return e.archive(id, c.Now) })
	}
	halts, haltsErr := e.Halts()
	done.Halts, err = max(len(halts)-settings.Halts, 0), cmp.Or(err, haltsErr)
	for _, collect := range e.collectors {
		notes, failure := collect(ctx, c.DryRun)
		done.Notes, err = append(done.Notes, notes...), cmp.Or(err, failure)
	}
	if err != nil || c.DryRun {
		return done, err
	}
	workspace.SweepSpills(paths.Data, c.Now)
	view.Sweep(paths.Data)
	_ = os.RemoveAll(filepath.Join(e.Config.Paths.Cache, "masks")) // the first release kept redacted copies there
	return done, errors.Join(e.store.TrimHalts(paths.Root, settings.Halts), undo.Collect(ctx, paths.Data), e.store.Shrink())
}

// retire applies act to the sessions that have been idle for some days, and returns their ids.
func (e *Engine) retire(ctx context.Context, c api.Collection, q store.Query, days int, gone []string, act func(string) error) ([]string, error) {
	q.Before = c.Now.Add(-time.Duration(days) * day).UnixMilli()
	idle, err := e.store.List(q)
	retired := []string{}
	for _, s := range idle {
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			break
		}
		if s.State == chat.Executing || e.rt.Live(s.ID) != nil || slices.Contains(gone, s.ID) {
			continue
		}
		if !c.DryRun {
			err = act(s.ID)
		}
		if _, inUse := errors.AsType[*store.InUseError](err); inUse {
			err = nil
		} else if err == nil {
			retired = append(retired, s.ID)
		}
	}
	return retired, err
}

func (e *Engine) archive(id string, now time.Time) error {
	family, err := e.store.Family(id)
	if err == nil {
		err = e.store.Archive(now, idsOf(family)...)
	}
	if err != nil {
		return err
	}
	prompts, err := e.store.Events(id, string(chat.PromptEvent))
	return errors.Join(err, e.dropUndo(family[0], prompts))
}

// wireRetention collects in the background, at most daily, once a model has
// replied: by then nobody is waiting for reeve to start.
func (e *Engine) wireRetention() {
	if !e.Config.Features.GarbageCollection {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	var collecting sync.WaitGroup
	e.closers = append(e.closers, func() error { cancel(); collecting.Wait(); return nil })
	stamp := filepath.Join(e.Config.Paths.Data, "collected", opencode.ProjectID(e.Config.Paths.Root))
	var next time.Time // guarded by the feed, which asks about one event at a time
	due := e.Subscribe(0, func(event chat.Event) bool {
		if m, ok := chat.MessageEvent.Of(event); !ok || m.Role != chat.Assistant || time.Now().Before(next) {
			return false
		}
		next = time.Now().Add(time.Hour)
		return true
	})
	collecting.Go(func() {
		defer due.Close()
		for _, err := due.Next(ctx); err == nil; _, err = due.Next(ctx) {
			if info, err := os.Stat(stamp); err != nil || time.Since(info.ModTime()) >= day {
				e.collectDaily(ctx, stamp)
			}
		}
	})
}

func (e *Engine) collectDaily(ctx context.Context, stamp string) {
	done, err := e.Collect(ctx, api.Collection{Now: time.Now()})
	if err != nil && ctx.Err() != nil {
		return // the next run goes on from here
	}
	err = errors.Join(err, os.MkdirAll(filepath.Dir(stamp), 0o700), os.WriteFile(stamp, []byte(e.Config.Paths.Root+"\n"), 0o600))
	e.rt.Logger.Info("collected", "archived", len(done.Archived), "deleted", len(done.Deleted), "error", err)
}
