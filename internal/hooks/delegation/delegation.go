// Package delegation holds the built-in hooks that watch over subagents and
// their questions. Each can be switched off without losing a result or a limit.
package delegation

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reeve/reeve/internal/hook"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/session"
	"github.com/reeve/reeve/internal/text"
	"github.com/reeve/reeve/internal/tool"
)

const (
	labelLength = 200
	shortAnswer = 10

	// attemptBudget is how many requests one failure gets in all, between the
	// provider's retries and resuming. It is what a provider allows by default.
	attemptBudget = 7
)

// Hooks returns the family.
func Hooks(rt *session.Runtime) []hook.Hook {
	return []hook.Hook{
		{Name: "subagent-question-blocker", Chain: hook.PreTool, Priority: 100, Run: blockQuestion},
		{Name: "question-label-truncator", Chain: hook.PostTool, Priority: 70, Run: truncateLabels},
		{Name: "delegate-task-retry", Chain: hook.PostTool, Priority: 200, Run: retry},
		{Name: "empty-task-response-detector", Chain: hook.PostTool, Priority: 350, Run: flagShortAnswer},
		{
			Name: "unstable-agent-babysitter", Chain: hook.Lifecycle, Priority: 250, At: []hook.Moment{hook.Stopped},
			Run: (&babysitter{rt: rt}).watch,
		},
	}
}

func blockQuestion(_ context.Context, in *hook.Input) (hook.Outcome, error) {
	if in.Level == 1 || in.Call.Tool != "question" {
		return hook.Outcome{}, nil
	}
	return hook.Outcome{
		Action: hook.Refuse,
		Reason: "a subagent cannot ask the user; decide for yourself, or end your work and report the question back",
	}, nil
}

// truncateLabels shortens the long labels that a question's result repeats. What
// the user typed themselves stays whole.
func truncateLabels(_ context.Context, in *hook.Input) (hook.Outcome, error) {
	var args struct {
		Questions []struct{ Options []struct{ Label string } }
	}
	if in.Call.Tool == "question" && json.Unmarshal([]byte(in.Call.Args), &args) == nil {
		for _, q := range args.Questions {
			for _, o := range q.Options {
				if utf8.RuneCountInString(o.Label) > labelLength {
					in.Result.Text = strings.ReplaceAll(in.Result.Text, o.Label, text.Line(o.Label, labelLength))
				}
			}
		}
	}
	return hook.Outcome{}, nil
}

// resumable is the error of a delegation whose child can carry on.
type resumable interface {
	error
	Resume(context.Context) (tool.Result, error)
}

// retry resumes a child whose provider was down, while another round of the
// provider's own retries would fit in the budget.
func retry(ctx context.Context, in *hook.Input) (hook.Outcome, error) {
	used := 0
	for _, wait := range []time.Duration{time.Second, 2 * time.Second} {
		failed, ok := errors.AsType[resumable](in.Result.Err)
		cause, fromProvider := errors.AsType[*provider.Error](in.Result.Err)
		if !ok || !fromProvider || cause.Kind != provider.Down {
			break
		}
		if used += cause.Attempts; used+cause.Attempts > attemptBudget {
			break
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return hook.Outcome{}, nil
		}
		result, err := failed.Resume(ctx)
		if result.Err = err; err != nil {
			result.Text = strings.TrimSpace(err.Error() + "\n" + result.Text)
		}
		result.Events = append(in.Result.Events, result.Events...)
		*in.Result = result
	}
	return hook.Outcome{}, nil
}

func flagShortAnswer(_ context.Context, in *hook.Input) (hook.Outcome, error) {
	if delegation, ok := in.Result.Detail.(interface{ Answer() (string, bool) }); ok {
		if answer, completed := delegation.Answer(); completed && utf8.RuneCountInString(answer) < shortAnswer {
			in.Result.Text += "\nThis answer is nearly empty. Check that the work was done before you rely on it."
		}
	}
	return hook.Outcome{}, nil
}
