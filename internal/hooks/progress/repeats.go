package progress

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/workspace"
)

// lookBack is how many messages a loop may span, so that a turn costs the same in any session.
const lookBack = 64

// repeatEvent records a call that gave what it had given before. A first call
// logs none, so that ordinary work pays for no fingerprint.
const repeatEvent chat.Kind[repeat] = "repeat"

type repeat struct {
	Key   string `json:"key"` // a hash of the prompt, the call and its output
	Tree  string `json:"tree"`
	Count int    `json:"count"`
}

func repeats(files project) hook.Hook {
	const name = "iterative-error-recovery"
	o := &struct {
		WarnAt int      `json:"warn_at" min:"2"`
		HaltAt int      `json:"halt_at" min:"2"`
		Exempt []string `json:"exempt"`
	}{WarnAt: 3, HaltAt: 6, Exempt: []string{"background_output"}}
	run := func(ctx context.Context, in *hook.Called) (hook.Outcome, error) {
		if slices.Contains(o.Exempt, in.Call.Tool) {
			return hook.Outcome{}, nil
		}
		now, ok := repeated(ctx, in, files)
		if !ok {
			return hook.Outcome{}, nil
		}
		out := hook.Emit(repeatEvent.New(now))
		what := text.Line(in.Call.Tool+" "+in.Call.Subject(), 100)
		switch {
		case now.Count >= o.HaltAt && in.Workspace.Rights().Judge(policy.Request{Key: "doom_loop", Target: in.Call.Tool}).Action != config.Allow:
			out.Action, out.Reason = hook.Halt, fmt.Sprintf("a loop: %s gave the same result %d times, with nothing changed", what, now.Count)
		case now.Count == o.WarnAt:
			out.Events = append(out.Events, chat.Reminder(name, fmt.Sprintf(
				"%s has now given the same result %d times, with nothing changed. Repeating it will end the run. Try another approach, or say what blocks you.", what, now.Count)))
		}
		return out, nil
	}
	return hook.Hook{Name: name, Options: o, Called: run}
}

// repeated counts the times in a row that this call has given this result on the same files.
func repeated(ctx context.Context, in *hook.Called, files project) (repeat, bool) {
	if !seenBefore(in) {
		return repeat{}, false
	}
	key := sha256.Sum256(fmt.Append(nil, in.PromptID, in.Call.Tool, canonical(in.Call.Args), steady(in.Result.Text)))
	now := repeat{Key: fmt.Sprintf("%x", key[:12]), Tree: files.fingerprint(ctx, &in.Scope), Count: 2}
	for _, event := range slices.Backward(in.Log.Events(string(repeatEvent))) {
		last, _ := repeatEvent.Of(event)
		if last.Tree != now.Tree {
			if last.Key == now.Key {
				now.Count = 1
			}
			break
		}
		if last.Key == now.Key {
			now.Count = last.Count + 1
			break
		}
	}
	return now, true
}

// seenBefore looks for the same call and result since the user spoke or a tool
// changed a file. It compares calls as the model wrote them, not as hooks left them.
func seenBefore(in *hook.Called) bool {
	written := in.Call
	for _, call := range in.Log.LastReply().Calls() {
		if call.ID == in.Call.ID {
			written = call
		}
	}
	same := map[string]bool{} // ids of calls with the same result
	result := steady(in.Result.Text)
	equal := func(s string) bool { return s == result || result != in.Result.Text && steady(s) == result }
	messages := in.Log.Messages()
	for _, m := range slices.Backward(messages[max(len(messages)-lookBack, 0):]) {
		switch {
		case m.FromUser(), slices.ContainsFunc(m.Touched(), func(t chat.Touch) bool { return t.Changed }):
			return false
		case m.Result != nil && len(m.Parts) > 0 && equal(m.Parts[0].Text):
			same[m.Result.CallID] = true
		case m.Role == chat.Assistant && len(same) > 0:
			if slices.ContainsFunc(m.Calls(), func(c *chat.Call) bool { return same[c.ID] && sameCall(c, written) }) {
				return true
			}
			clear(same)
		}
	}
	return false
}

// steady takes from a result the name of the file that holds all of it, which is new each time.
func steady(result string) string {
	if !strings.Contains(result, workspace.SpillMark) {
		return result
	}
	pieces := strings.Split(result, workspace.SpillMark)
	for i := 1; i < len(pieces); i++ {
		pieces[i] = strings.TrimLeft(pieces[i], "0123456789")
	}
	return strings.Join(pieces, "")
}

func sameCall(a, b *chat.Call) bool {
	return strings.EqualFold(a.Tool, b.Tool) && (a.Args == b.Args || canonical(a.Args) == canonical(b.Args))
}

// canonical spells arguments one way, whatever their order.
func canonical(args string) string {
	object, err := tool.Object(args)
	if err != nil {
		return args
	}
	sorted, _ := json.Marshal(object) // it came from JSON
	return string(sorted)
}
