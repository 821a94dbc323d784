package retention

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// Daily collects in the background, at most daily, once a model has
// replied: by then nobody is waiting for reeve to start.
func (k *Keeper) Daily() (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	var collecting sync.WaitGroup
	stamp := filepath.Join(k.Runtime.Config.Paths.Data, "collected", opencode.ProjectID(k.Runtime.Config.Paths.Root))
	var next time.Time // guarded by the feed, which asks about one event at a time
	due := k.Runtime.Subscribe(0, func(event chat.Event) bool {
		if m, ok := chat.MessageEvent.Of(event); !ok || m.Role != chat.Assistant || time.Now().Before(next) {
			return false
		}
		next = time.Now().Add(time.Hour)
		return true
	})
	collecting.Go(func() {
		defer due.Close()
		for _, err := due.Next(ctx); err == nil; _, err = due.Next(ctx) {
			if time.Since(filesys.StampOf(stamp).Time()) >= day {
				k.collectDaily(ctx, stamp)
			}
		}
	})
	return func() error { cancel(); collecting.Wait(); return nil }
}

func (k *Keeper) collectDaily(ctx context.Context, stamp string) {
	done, err := k.Collect(ctx, api.Collection{Now: time.Now()})
	if err != nil && ctx.Err() != nil {
		return // the next run goes on from here
	}
	err = errors.Join(err, filesys.Replace(stamp, []byte(k.Runtime.Config.Paths.Root+"\n"), 0o600))
	k.Runtime.Logger.Info("collected", "archived", len(done.Archived), "deleted", len(done.Deleted), "error", err)
}
