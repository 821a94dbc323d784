package delegation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/sys/text"
)

// streakEvent is logged in the session that started the agent.
const streakEvent chat.Kind[streak] = "agent.streak"

const streakLength = 3

// streak is an agent's failures since its last success or diagnosis.
type streak struct {
	Agent    string   `json:"agent"`
	Failures []string `json:"failures,omitempty"`
}

type babysitter struct {
	rt *session.Runtime
	mu sync.Mutex // children end side by side, and each adds to the same streak
}

// watch counts how an agent's runs end. The third failure in a row is diagnosed
// to the parent's model or, for a top session, to the user.
func (b *babysitter) watch(_ context.Context, in *hook.Stopped) (hook.Outcome, error) {
	keeper := b.rt.Live(cmp.Or(in.ParentID, in.SessionID))
	if keeper == nil || errors.Is(in.Err, context.Canceled) {
		return hook.Outcome{}, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	s := lastStreak(keeper.Log(), in.Agent.Name)
	failure := failureOf(in)
	if failure == "" {
		if len(s.Failures) == 0 {
			return hook.Outcome{}, nil
		}
		return hook.Outcome{}, keeper.Record(streakEvent.New(streak{Agent: s.Agent}))
	}
	if s.Failures = append(slices.Clip(s.Failures), text.Line(failure, 200)); len(s.Failures) < streakLength {
		return hook.Outcome{}, keeper.Record(streakEvent.New(s))
	}
	diagnosis := fmt.Sprintf("Diagnosis: the agent %s has failed %d times in a row, on %s:\n- %s\n%s",
		s.Agent, streakLength, in.Model.Ref, strings.Join(s.Failures, "\n- "), advice(in.Err))
	in.Publish(chat.NoticeEvent.New(diagnosis))
	err := keeper.Record(streakEvent.New(streak{Agent: s.Agent}))
	if err == nil && in.ParentID != "" {
		err = b.rt.Post(in.ParentID, chat.NewID("msg"), chat.Reminder("unstable-agent-babysitter", diagnosis))
	}
	return hook.Outcome{}, err
}

func lastStreak(log *chat.Log, agent string) streak {
	for _, s := range slices.Backward(streakEvent.All(log)) {
		if s.Agent == agent {
			return s
		}
	}
	return streak{Agent: agent}
}

func failureOf(in *hook.Stopped) string {
	if in.Err != nil {
		return in.Err.Error()
	}
	if reply := in.Log.LastReply(); in.ParentID != "" && reply != nil && strings.TrimSpace(reply.Text()) == "" && len(reply.Calls()) == 0 {
		return "it ended without an answer"
	}
	return ""
}

func advice(err error) string {
	cause, ok := errors.AsType[*provider.Error](err)
	switch {
	case !ok:
		return "The same brief will fail again. Split the task, use another agent, or do it directly."
	case cause.Kind == provider.Overflow:
		return "The work does not fit its context. Split the task."
	default:
		return "The fault is with its model or provider, not the task. Use another agent, or do it directly, and tell the user."
	}
}
