// Package window has the hooks that keep a session inside its model's context
// window, and that say what a compaction must carry over.
package window

import (
	"context"
	"errors"
	"fmt"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session/compact"
	"github.com/reeve/reeve/internal/provider"
)

// overflowTries bounds the compactions for one request.
const overflowTries = 3

type options struct {
	Threshold float64 `json:"threshold" min:"0" max:"100"` // a percentage, or a share up to 1
}

// limit returns the threshold in tokens.
func (o *options) limit(window int) int { return int(hook.Share(o.Threshold) * float64(window)) }

// Hooks returns the package's hooks.
func Hooks(settings config.Compaction) []hook.Hook {
	return []hook.Hook{monitor(), preempt(settings), recovery(settings), contextInjector(), todoPreserver(), filesInHand()}
}

const monitorName = "context-window-monitor"

// retract takes back the monitor's notices, which a compaction has made untrue.
func retract(_ context.Context, in *hook.Compacted) (hook.Outcome, error) {
	blanks := map[string]string{}
	for _, m := range in.Log.Messages() {
		if m.Source == monitorName && m.Text() != "" {
			blanks[m.ID] = ""
		}
	}
	if len(blanks) == 0 {
		return hook.Outcome{}, nil
	}
	return hook.Emit(chat.EditEvent.New(blanks)), nil
}

// monitor runs after [preempt], so it says nothing of a window that is about to be emptied.
func monitor() hook.Hook {
	const name = monitorName
	o := &options{Threshold: 80}
	return hook.Hook{Name: name, Options: o, Compacted: retract, Request: func(_ context.Context, in *hook.Request) (hook.Outcome, error) {
		window, used := compact.Window(in.Log, in.Model), compact.Tokens(in.Log, in.Overhead)
		if window == 0 || used < o.limit(window) {
			return hook.Outcome{}, nil
		}
		key := fmt.Sprint(name, " ", len(in.Log.Events(string(chat.CompactionEvent)))) // stubs empty the window too, but clear no mark
		if in.Log.Marked(key) {
			return hook.Outcome{}, nil
		}
		full := fmt.Sprintf("the context window is %d%% full", min(100*used/window, 100))
		if in.Level == 1 {
			in.Publish(chat.NoticeEvent.New(full))
		}
		return hook.Emit(chat.MarkEvent.New(key), chat.Reminder(name, "At this point "+full+". It is compacted when needed, so do not hurry or stop; just keep output small.")), nil
	}}
}

func preempt(settings config.Compaction) hook.Hook {
	o := &options{Threshold: 90}
	return hook.Hook{Name: "preemptive-compaction", Options: o, Request: func(_ context.Context, in *hook.Request) (hook.Outcome, error) {
		window := compact.Window(in.Log, in.Model)
		limit := o.limit(window)
		if settings.Reserved > 0 && settings.Reserved <= window/2 {
			limit = min(limit, window-settings.Reserved)
		}
		if !settings.Auto || window == 0 || in.Compactions > 0 || compact.Tokens(in.Log, in.Overhead) < limit {
			return hook.Outcome{}, nil
		}
		return hook.Outcome{Action: hook.Compact}, nil
	}}
}

func recovery(settings config.Compaction) hook.Hook {
	return hook.Hook{
		Name: "context-window-limit-recovery",
		Failed: func(_ context.Context, in *hook.Failed) (hook.Outcome, error) {
			cause, ok := errors.AsType[*provider.Error](in.Err)
			if !ok || cause.Kind != provider.Overflow || !settings.Auto || in.Compactions >= overflowTries {
				return hook.Outcome{}, nil
			}
			out := hook.Outcome{Action: hook.Compact, How: hook.Overflowed}
			if known := compact.Window(in.Log, in.Model); cause.Window > 0 && (known == 0 || cause.Window < known) {
				out.Events = append(out.Events, compact.WindowEvent.New(compact.Learnt{Model: in.Model.Ref.String(), Tokens: cause.Window}))
			}
			return out, nil
		},
	}
}
