// Package progress has the hooks that keep an agent going while it has work, and
// stop it when it is going nowhere. Progress is judged by the project's files,
// never by what the model says of itself.
package progress

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/tree"
)

// HoldEvent says that the work of a prompt, named by its id, waits on something
// outside, so that open todos are no reason to go on.
const HoldEvent chat.Kind[string] = "hold"

// nudgeEvent records that an agent was sent back to its todos.
const nudgeEvent chat.Kind[nudge] = "nudge"

type nudge struct {
	Prompt string `json:"prompt"`
	Tree   string `json:"tree"`
	Count  int    `json:"count"` // for this prompt
	Idle   int    `json:"idle"`  // in a row, with no progress before the next
}

// Hooks returns the package's hooks, for the project whose tree files returns.
func Hooks(files func() *tree.Tree) []hook.Hook {
	return []hook.Hook{
		repeats(files), todoEnforcer(files),
		{
			Name: "stop-continuation-guard", Required: true,
			Stopping: func(ctx context.Context, _ *hook.Stopping) (hook.Outcome, error) {
				return hook.Outcome{}, context.Cause(ctx)
			},
		},
	}
}

const enforcerName = "todo-continuation-enforcer"

// letAnswerStand saves the request in which a model would give its answer again,
// after it was sent back to todos that only needed ticking.
func letAnswerStand(_ context.Context, in *hook.Called) (hook.Outcome, error) {
	messages := in.Log.Messages()
	n := len(messages)
	if in.Level > 1 || n < 3 || messages[n-2].Source != enforcerName || strings.TrimSpace(messages[n-3].Text()) == "" {
		return hook.Outcome{}, nil
	}
	for _, e := range in.Result.Events {
		todos, written := chat.TodosEvent.Of(e)
		if written && !slices.ContainsFunc(todos, chat.Todo.Open) {
			return hook.Outcome{Action: hook.Finish}, nil
		}
	}
	return hook.Outcome{}, nil
}

func todoEnforcer(files project) hook.Hook {
	const name = enforcerName
	o := &struct {
		MaxIdle   int `json:"max_idle" min:"0"`
		MaxNudges int `json:"max_nudges" min:"0"`
	}{MaxIdle: 2, MaxNudges: 25}
	run := func(ctx context.Context, in *hook.Stopping) (hook.Outcome, error) {
		open := in.Log.OpenTodos()
		if held, _ := HoldEvent.Last(in.Log); len(open) == 0 || in.Agent.Plans() || in.Spent || held == in.PromptID {
			return hook.Outcome{}, nil
		}
		next := nudge{Prompt: in.PromptID, Tree: files.fingerprint(ctx, &in.Scope), Count: 1, Idle: 1}
		if last, _ := nudgeEvent.Last(in.Log); last.Prompt == next.Prompt {
			if next.Count += last.Count; last.Tree == next.Tree {
				next.Idle += last.Idle
			}
		}
		if next.Idle > o.MaxIdle || next.Count > o.MaxNudges {
			in.Publish(chat.NoticeEvent.New(fmt.Sprintf("%s stopped with todos open, such as: %s", in.Agent.Name, open[0].Content)))
			return hook.Outcome{}, nil
		}
		var b strings.Builder
		b.WriteString("These todos are still open:\n")
		for _, todo := range open {
			fmt.Fprintf(&b, "- %s\n", todo.Content)
		}
		b.WriteString("Do them now. If none is left to do, only call todowrite to mark them completed or cancelled: your answer then stands. If one waits on the user, say what you need.")
		return hook.Outcome{Action: hook.Continue, Events: []chat.Event{nudgeEvent.New(next), chat.Reminder(name, b.String())}}, nil
	}
	return hook.Hook{Name: name, Options: o, Stopping: run, Called: letAnswerStand}
}
