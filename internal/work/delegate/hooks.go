package delegate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session/compact"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/hooks/output"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	// shellTail is how much of a finished job's output the model gets without asking.
	shellTail = 2000

	shortAnswerHook = "empty-task-response-detector"
	shortAnswer     = 10 // characters
)

// Hooks returns the hooks that tie tasks to their parents' runs, and those that
// look after a result whether a call waits for it or not.
func (c *Crew) Hooks() []hook.Hook {
	return []hook.Hook{
		{Name: "task-results", Required: true, Request: c.deliver},
		{Name: "roster-injector", Required: true, System: c.sections},
		{
			Name: "task-keeper", Required: true, Open: c.unfinished,
			Resumed: c.resumed, Compacting: c.compacting, Stopped: c.stopped,
		},
		{Name: "task-waiter", Required: true, Stopping: c.hold},
		{Name: retryHook, Called: func(context.Context, *hook.Called) (hook.Outcome, error) { return hook.Outcome{}, nil }}, // only the switch of [child.retry]
		{Name: shortAnswerHook, Called: flagShortAnswer},
	}
}

// sections gives an agent the tables of what it may use.
func (c *Crew) sections(_ context.Context, s *tool.Scope) ([]chat.Section, error) {
	rights := s.Workspace.Rights()
	offered := map[string]bool{policy.Task: c.canDelegate(s) && rights.Offers("task", policy.Task), "skill": rights.Offers("skill", "skill")}
	return c.rt.Roster.Sections(s.Agent, agent.Situation{Child: s.Level > 1, May: func(key, name string) bool {
		if key == agent.Preload {
			return !denied(s, "skill", name)
		}
		return offered[key] && !denied(s, key, name)
	}}), nil
}

// deliver tells the model of the background tasks that have ended.
func (c *Crew) deliver(_ context.Context, in *hook.Request) (hook.Outcome, error) {
	var events []chat.Event
	for _, h := range c.handles(in.SessionID) {
		if !h.hasEnded() {
			continue
		}
		if t := h.status(); t.Background {
			events = append(events, c.announce(&in.Scope, "A background task has ended.", t))
		}
		events = append(events, h.claim()...)
	}
	return hook.Emit(events...), nil
}

// announce returns the message that gives a model a task's report outside any call.
func (c *Crew) announce(s *tool.Scope, lead string, t api.Task) chat.Event {
	t.Result = c.clip(s, t)
	said := lead + " This is its report, not the user's words.\n" + taskReport(t)
	if t.Child() && c.rt.Config.HookEnabled(shortAnswerHook) {
		said += doubt(t.State, t.Result)
	}
	return chat.Say("task", s.Workspace.Rights().Mask(said))
}

func flagShortAnswer(_ context.Context, in *hook.Called) (hook.Outcome, error) {
	if d, ok := in.Result.Detail.(chat.AgentDetail); ok {
		in.Result.Text += doubt(api.TaskState(d.State), d.Answer)
	}
	return hook.Outcome{}, nil
}

// doubt returns the warning that follows a nearly empty answer, or nothing.
func doubt(state api.TaskState, answer string) string {
	if state != api.TaskCompleted || utf8.RuneCountInString(answer) >= shortAnswer {
		return ""
	}
	return "\nThis answer is nearly empty. Check that the work was done before you rely on it."
}

// clip holds a result to the size of a tool's, and says where the rest is.
func (c *Crew) clip(s *tool.Scope, t api.Task) string {
	if t.Shell() && len(t.Result) > shellTail {
		return "[background_output has the start]\n" + text.Tail(t.Result, shellTail)
	}
	limit := min(c.rt.Config.ToolOutput.MaxBytes, compact.ResultRoom(s.Log, s.Model))
	return output.Cut(s.Workspace, s.Workspace.Rights().Mask(t.Result), config.ToolOutput{MaxBytes: limit})
}

// hold keeps a run going until the model has seen every background agent's result.
func (c *Crew) hold(_ context.Context, in *hook.Stopping) (out hook.Outcome, _ error) {
	for _, h := range c.handles(in.SessionID) {
		switch t := h.status(); {
		case t.Shell() || !t.Background:
		case h.hasEnded():
			return hook.Outcome{Action: hook.Continue}, nil
		default:
			out.Action = hook.Wait
		}
	}
	return out, nil
}

func (c *Crew) resumed(_ context.Context, in *hook.Resumed) (hook.Outcome, error) {
	return hook.Emit(c.recover(&in.Scope)...), nil
}

func (c *Crew) compacting(_ context.Context, in *hook.Compacting) (hook.Outcome, error) {
	in.Anchors = append(in.Anchors, c.anchors(&in.Scope)...)
	return hook.Outcome{}, nil
}

func (c *Crew) stopped(ctx context.Context, in *hook.Stopped) (hook.Outcome, error) {
	return hook.Emit(c.dismiss(ctx, &in.Scope)...), nil
}

// unfinished lists the tasks that are under way, or that stopped short without the model knowing yet.
func (c *Crew) unfinished(s *tool.Scope) (lines []string) {
	for _, h := range c.handles(s.SessionID) {
		if t := h.status(); t.State != api.TaskCompleted {
			lines = append(lines, fmt.Sprintf("task %s: %s", t.ID, t.Description))
		}
	}
	return lines
}

func (c *Crew) anchors(s *tool.Scope) []chat.Section {
	var files []string
	for _, t := range api.TaskEvent.All(s.Log) {
		files = append(files, t.Files...)
	}
	slices.Sort(files)
	return slices.DeleteFunc([]chat.Section{
		{Name: "Running tasks", Text: strings.Join(c.unfinished(s), "\n")},
		{Name: "Files changed by subagents", Text: listFiles(slices.Compact(files))},
	}, func(anchor chat.Section) bool { return anchor.Text == "" })
}

// dismiss ends the tasks of a run that is over. Background results stay for the next run.
func (c *Crew) dismiss(ctx context.Context, s *tool.Scope) (events []chat.Event) {
	handles := c.handles(s.SessionID)
	if s.Level == 1 {
		handles = slices.DeleteFunc(handles, func(h *Handle) bool { return h.status().Shell() })
	}
	cancelAll(ctx, handles)
	for _, h := range handles {
		if s.Level > 1 || !h.status().Background {
			events = append(events, h.claim()...)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.detach, s.SessionID)
	if s.Level == 1 {
		delete(c.started, s.PromptID)
	}
	return events
}
