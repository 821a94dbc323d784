// Package presence has the hooks about a user who comes and goes: picking a
// session up again, and calling the user back to one.
package presence

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/sys/text"
)

const listedFiles = 30

// Recovery returns the hook that picks up after an interruption. latest lists
// the project's newest sessions. Offered says that the front end offers a cut-off one itself.
func Recovery(offered bool, latest func(n int) ([]chat.Session, error)) hook.Hook {
	return hook.Hook{
		Name: "session-recovery",
		Resumed: func(_ context.Context, in *hook.Resumed) (hook.Outcome, error) {
			return hook.Emit(append(repair(in.Log), welcomeBack(in, time.Now())...)...), nil
		},
		Created: func(_ context.Context, in *hook.Created) (hook.Outcome, error) {
			if in.Level > 1 || offered {
				return hook.Outcome{}, nil
			}
			sessions, err := latest(2)
			for _, s := range sessions {
				if s.Died {
					in.Publish(chat.NoticeEvent.New(fmt.Sprintf("the last session, %q, was cut off; to resume it, pass -s %s", s.Title, s.ID)))
				}
			}
			return hook.Outcome{}, err
		},
	}
}

// repair logs a result for each call that a dead process left without one, so
// that screens and exports no longer show it as running.
func repair(log *chat.Log) (events []chat.Event) {
	reply := log.LastReply()
	if reply == nil {
		return nil
	}
	answered := map[string]bool{}
	for _, m := range log.Unread() {
		if m.Result != nil {
			answered[m.Result.CallID] = true
		}
	}
	for _, call := range reply.Calls() {
		if !answered[call.ID] {
			events = append(events, chat.MessageEvent.New(chat.Lost(call)))
		}
	}
	return events
}

// welcomeBack tells the model of an interrupted or stale session what it has missed.
func welcomeBack(in *hook.Resumed, now time.Time) []chat.Event {
	away := now.Sub(time.UnixMilli(in.Previous.Updated))
	state := in.Previous.State.After(away)
	if state != chat.Interrupted && state != chat.Stale {
		return nil
	}
	var b strings.Builder
	fmt.Fprintf(&b, "This session was %s, and resumes after %s.", state, text.Age(away))
	if open := in.OpenWork(); len(open) > 0 {
		fmt.Fprintf(&b, "\nStill open:\n- %s", strings.Join(open, "\n- "))
	}
	var changed []string
	for _, file := range in.Log.Files() {
		if in.Workspace.HashOf(file.Path) != file.Hash {
			changed = append(changed, in.Workspace.Rel(file.Path))
		}
	}
	if changed != nil {
		fmt.Fprintf(&b, "\nChanged since you last saw them, so read them again: %s", text.List(changed, listedFiles))
	}
	return []chat.Event{chat.Reminder("session-recovery", b.String())}
}
