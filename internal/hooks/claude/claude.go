// Package claude runs the user's own hooks, written in Claude Code's format: a
// command or an address that is given JSON and may refuse.
//
// They can refuse, rewrite or add to what an agent does, but a "permissionDecision"
// of "allow" grants nothing. One that fails is reported and skipped, except that
// a guard on tools that times out refuses the call.
package claude

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/config/fetch"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	name = "claude-code-hooks"
	// maxSentBack bounds how often Stop hooks keep one prompt going.
	maxSentBack = 8
)

// sentBackEvent records that a Stop hook kept a prompt, named by its id, going.
const sentBackEvent chat.Kind[string] = "hook-sent-back"

// Options say whose hooks to run.
type Options struct {
	Config *config.Config
	Roster *agent.Roster
	// Export gives later commands the variables, as NAME=value, that a hook has set for them.
	Export func(variables []string)
}

// Runner runs the hooks of one project. It is safe for concurrent use, and must be closed.
type Runner struct {
	Options
	servers    []string // the MCP servers' names, sorted
	background background
}

// New returns a runner. It starts nothing.
func New(o Options) *Runner {
	r := &Runner{Options: o, background: background{late: map[string][]lateAnswer{}}}
	r.background.ctx, r.background.stop = context.WithCancel(context.Background())
	for server := range o.Config.MCP {
		r.servers = append(r.servers, text.Plain(server))
	}
	slices.Sort(r.servers)
	return r
}

// Hooks returns a hook for each that the settings declare, and one for those in frontmatter.
func (r *Runner) Hooks() (hooks []hook.Hook) {
	for _, declared := range r.Config.ClaudeHooks {
		if h, ok := r.adapt(declared); ok {
			hooks = append(hooks, h)
		}
	}
	return append(hooks, r.frontmatter())
}

// adapt returns a declared hook as one of reeve's, if reeve has its event.
func (r *Runner) adapt(declared config.ClaudeHook) (hook.Hook, bool) {
	c := command{declared, r, newMatcher(declared.Matcher), newCondition(declared)}
	h := hook.Hook{Name: name, External: true}
	switch declared.Event {
	case "PreToolUse":
		h.Calling = c.calling
	case "PostToolUse", "PostToolUseFailure":
		h.Called = c.called
	case "UserPromptSubmit":
		h.Prompted = c.prompted
	case "Stop", "SubagentStop":
		h.Stopping = c.stopping
	case "PreCompact":
		h.Compacting = c.compacting
	case "PostCompact":
		h.Compacted = c.afterCompaction
	case "SessionStart":
		h.Created, h.Resumed, h.Compacted = c.created, c.resumed, c.compacted
	case "SubagentStart":
		h.Created = c.delegated
	case "SessionEnd":
		h.Closed = c.closed
	case "Notification":
		h.Waiting = c.waiting
	default:
		return h, false
	}
	return h, true
}

type command struct {
	config.ClaudeHook
	runner  *Runner
	matches matcher
	only    condition
}

// consult runs the hook once, and tells the user if it fails. A hook that failed, or that
// runs in the background, has said nothing. The transcript in its input is removed afterwards.
func (c command) consult(ctx context.Context, s *tool.Scope, input object) (answer, error) {
	w := s.Workspace
	run := func(ctx context.Context) (answer, error) {
		if path, _ := input["transcript_path"].(string); path != "" {
			defer os.Remove(path)
		}
		a, err := c.call(ctx, w, input)
		if err != nil && ctx.Err() == nil {
			err = fmt.Errorf("the %s hook %q failed: %w", c.Event, text.Line(cmp.Or(c.Command, fetch.Name(c.URL)), 60), err)
		}
		return a, err
	}
	if c.Async {
		c.runner.background.start(c, s.SessionID, run)
		return answer{}, nil
	}
	a, err := run(ctx)
	if err != nil && ctx.Err() == nil {
		s.Publish(chat.NoticeEvent.New(err.Error()))
	}
	if err != nil {
		return answer{}, err
	}
	if a.SystemMessage != "" {
		s.Publish(chat.NoticeEvent.New(text.Line(a.SystemMessage, 500)))
	}
	return a, nil
}

// tell consults a hook about the session, and lets it read the conversation. Hooks
// about calls get no transcript, because a copy would cost more than the call.
func (c command) tell(ctx context.Context, s *tool.Scope, fields object) answer {
	input := c.input(s, fields)
	if path, err := s.Workspace.Spill(transcript(s)); err == nil {
		input["transcript_path"] = path
	}
	a, _ := c.consult(ctx, s, input) // the user has been told
	return a
}

// reminder passes a hook's words on to the model.
func reminder(s *tool.Scope, words string) []chat.Event {
	if words == "" {
		return nil
	}
	return []chat.Event{chat.Reminder(name, s.Workspace.Rights().Mask(text.Head(words, maxSaid)))}
}

// stops reports whether the hook wants all work to end.
func (a answer) stops() bool { return a.Continue != nil && !*a.Continue }

// orHalt returns out, as a halt if the hook asked for one.
func (a answer) orHalt(out hook.Outcome) hook.Outcome {
	if a.stops() {
		out.Action, out.Reason = hook.Halt, cmp.Or(a.StopReason, "a hook asked to stop")
	}
	return out
}
