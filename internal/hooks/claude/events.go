package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
)

// This file has a handler for each of Claude Code's events.

func (c command) calling(ctx context.Context, in *hook.Calling) (out hook.Outcome, _ error) {
	for _, input := range c.inputsFor(&in.Scope, in.Call, nil) {
		a, err := c.consult(ctx, &in.Scope, input)
		if errors.Is(err, errTimeout) || ctx.Err() != nil {
			out.Action, out.Reason = hook.Refuse, fmt.Sprintf("not run, because %v", err)
			break
		}
		if reason, blocked := a.blocks(); blocked {
			out.Action, out.Reason = hook.Refuse, "a hook refused this call: "+reason
		}
		if a.Specific.Decision == "ask" {
			in.Ask = cmp.Or(a.Specific.Reason, "a hook wants your approval")
			in.Insist = in.Insist || c.Type == config.AskHook // the guard might have refused, so --yes cannot stand in for it
		}
		if a.Specific.Input != nil {
			in.Call.Args = toolArgs(in.Call.Args, a.Specific.Input, foreign(toolNames(in.Call.Tool, c.runner.servers)))
		}
		out.Events = append(out.Events, reminder(&in.Scope, a.Specific.Context)...)
		out = a.orHalt(out)
		if out.Action != hook.Proceed {
			break
		}
	}
	return out, nil
}

func (c command) called(ctx context.Context, in *hook.Called) (out hook.Outcome, _ error) {
	failed := in.Result.Err != nil
	if failed != (c.Event == "PostToolUseFailure") {
		return out, nil
	}
	response := object{"tool_response": object{"output": in.Result.Text, "success": true}}
	if failed {
		response = object{"error": in.Result.Err.Error(), "is_interrupt": ctx.Err() != nil}
	}
	for _, input := range c.inputsFor(&in.Scope, in.Call, response) {
		a, _ := c.consult(ctx, &in.Scope, input) // the user has been told
		in.Workspace.Rehash()                    // it may be a formatter
		words := a.Specific.Context
		if reason, blocked := a.blocks(); blocked {
			words = strings.TrimSpace("The call has run, but a hook objects: " + reason + "\n" + words)
		}
		out.Events = append(out.Events, reminder(&in.Scope, words)...)
		out = a.orHalt(out)
		if out.Action != hook.Proceed {
			break
		}
	}
	return out, nil
}

func (c command) prompted(ctx context.Context, in *hook.Prompted) (out hook.Outcome, _ error) {
	if in.Level > 1 {
		return out, nil
	}
	a := c.tell(ctx, &in.Scope, object{"prompt": in.Message.Text()})
	if reason, blocked := a.blocks(); blocked {
		out.Action, out.Reason = hook.Refuse, reason
	}
	out.Events = reminder(&in.Scope, cmp.Or(a.Specific.Context, a.plain))
	return a.orHalt(out), nil
}

func (c command) stopping(ctx context.Context, in *hook.Stopping) (out hook.Outcome, _ error) {
	if (in.Level == 1) != (c.Event == "Stop") || in.Level > 1 && !c.matches([]string{in.Agent.Name}) {
		return out, nil
	}
	sentBack := 0
	for _, prompt := range sentBackEvent.All(in.Log) {
		if prompt == in.PromptID {
			sentBack++
		}
	}
	a := c.tell(ctx, &in.Scope, object{"stop_hook_active": sentBack > 0, "last_assistant_message": in.Log.LastReply().Text()})
	if reason, blocked := a.blocks(); blocked && sentBack < maxSentBack && !a.stops() {
		out.Action = hook.Continue
		out.Events = []chat.Event{sentBackEvent.New(in.PromptID), chat.Say(name, in.Workspace.Rights().Mask(reason))}
	}
	return out, nil
}

func (c command) compacting(ctx context.Context, in *hook.Compacting) (out hook.Outcome, _ error) {
	trigger := "auto"
	if in.Manual {
		trigger = "manual"
	}
	if !c.matches([]string{trigger}) {
		return out, nil
	}
	if words := c.tell(ctx, &in.Scope, object{"trigger": trigger}).Specific.Context; words != "" {
		in.Anchors = append(in.Anchors, chat.Section{Name: "From a hook", Text: in.Workspace.Rights().Mask(text.Head(words, in.Room))})
	}
	return out, nil
}

func (c command) created(ctx context.Context, in *hook.Created) (hook.Outcome, error) {
	return c.started(ctx, &in.Scope, "startup"), nil
}

func (c command) resumed(ctx context.Context, in *hook.Resumed) (hook.Outcome, error) {
	return c.started(ctx, &in.Scope, "resume"), nil
}

func (c command) compacted(ctx context.Context, in *hook.Compacted) (hook.Outcome, error) {
	return c.started(ctx, &in.Scope, "compact"), nil
}

func (c command) started(ctx context.Context, s *tool.Scope, source string) hook.Outcome {
	if s.Level > 1 || !c.matches([]string{source}) {
		return hook.Outcome{}
	}
	a := c.tell(ctx, s, object{"source": source})
	return hook.Emit(reminder(s, cmp.Or(a.Specific.Context, a.plain))...)
}

func (c command) delegated(ctx context.Context, in *hook.Created) (hook.Outcome, error) {
	if in.Level == 1 || !c.matches([]string{in.Agent.Name}) {
		return hook.Outcome{}, nil
	}
	return hook.Emit(reminder(&in.Scope, c.tell(ctx, &in.Scope, nil).Specific.Context)...), nil
}

func (c command) afterCompaction(ctx context.Context, in *hook.Compacted) (hook.Outcome, error) {
	c.tell(ctx, &in.Scope, nil)
	return hook.Outcome{}, nil
}

func (c command) closed(ctx context.Context, in *hook.Closed) (hook.Outcome, error) {
	if in.Level == 1 && c.matches([]string{"other"}) {
		c.tell(ctx, &in.Scope, object{"reason": "other"})
	}
	return hook.Outcome{}, nil
}

func (c command) waiting(ctx context.Context, in *hook.Waiting) (hook.Outcome, error) {
	const kind = "permission_prompt"
	if c.matches([]string{kind}) {
		c.tell(ctx, &in.Scope, object{"message": in.Notice, "notification_type": kind})
	}
	return hook.Outcome{}, nil
}
