package delegate

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
)

var (
	//go:embed task.md
	taskDoc string
	//go:embed delegate_task.md
	delegateDoc string
)

// errIncomplete is the error of a call whose child did not complete. The result's
// text has the report, because the session replaces the error of an interrupted call.
var errIncomplete = errors.New("the task did not complete")

// delegateArgs serves both tools, and oh-my-opencode's spelling of either.
type delegateArgs struct {
	Description string   `json:"description,omitempty" desc:"3-5 words"`
	Prompt      string   `json:"prompt"`
	Agent       string   `json:"subagent_type,omitempty"`
	Category    string   `json:"category,omitempty" desc:"Instead of subagent_type"`
	Background  bool     `json:"run_in_background,omitempty"`
	Skills      []string `json:"load_skills,omitempty"`
	SessionID   string   `json:"session_id,omitempty" desc:"A child to continue or steer"`
	TaskID      string   `json:"task_id,omitempty" desc:"Continue this earlier task"`
	Timing      string   `json:"timing,omitempty" enum:"fast,standard,deep"`

	Checks  commands `json:"checks,omitempty"`
	Isolate bool     `json:"isolate,omitempty" desc:"On a copy, merged once checks pass; they imply it"`

	OpenCodeBackground bool `json:"background,omitempty" schema:"-"`
}

func (a delegateArgs) request() Request {
	return Request{
		Description: a.Description, Prompt: a.Prompt, Agent: a.Agent, Category: a.Category, Resume: cmp.Or(a.SessionID, a.TaskID),
		Skills: a.Skills, Timing: a.Timing, Background: a.Background || a.OpenCodeBackground, Checks: a.Checks, Isolate: a.Isolate,
	}
}

// Tools returns task, delegate_task, background_output, background_input and background_cancel.
func (c *Crew) Tools() []*tool.Tool {
	orchestrates := func(s *tool.Scope) bool { return s.Agent.Name == agent.Sisyphus && s.Level == 1 }
	unused := []string{"timing"}
	if len(c.rt.Config.Categories) == 0 { // then the prompt lists none
		unused = append(unused, "category")
	}
	return []*tool.Tool{
		tool.New(tool.Spec[delegateArgs]{
			Name: "task", Doc: taskDoc, Effect: chat.Delegates, Needs: c.needs, Run: c.delegate,
			Omit:  append([]string{"run_in_background", "load_skills", "session_id", "checks", "isolate"}, unused...),
			Offer: func(s *tool.Scope) bool { return c.canDelegate(s) && !orchestrates(s) },
		}),
		tool.New(tool.Spec[delegateArgs]{
			Name: "delegate_task", Key: policy.Task, Doc: delegateDoc, Effect: chat.Delegates, Needs: c.needs,
			Omit:  append([]string{"task_id"}, unused...),
			Offer: func(s *tool.Scope) bool { return c.canDelegate(s) && orchestrates(s) },
			Run: func(ctx context.Context, call *tool.Call, args delegateArgs) (tool.Result, error) {
				if call.Level > 1 {
					return tool.Result{}, errors.New("delegate_task is for the top session; use task")
				}
				return c.delegate(ctx, call, args)
			},
		}),
		c.outputTool(), c.inputTool(), c.cancelTool(),
	}
}

func (c *Crew) canDelegate(s *tool.Scope) bool { return s.Level <= c.rt.Config.Delegation.MaxDepth }

func denied(s *tool.Scope, key, target string) bool {
	return s.Workspace.Rights().Judge(policy.Request{Key: key, Target: target}).Action == config.Deny
}

// needs has the gate judge the agent that will really run, under its own spelling.
func (c *Crew) needs(args delegateArgs) []policy.Request {
	req := args.request()
	needs := []policy.Request{{Key: policy.Task, Target: cmp.Or(args.Agent, agent.General)}}
	if a, err := c.agentFor(&req); err == nil {
		needs[0].Target = a.Name
	}
	for _, name := range args.Skills {
		if skill, err := c.rt.Roster.Skill(name); err == nil {
			needs = append(needs, policy.Request{Key: "skill", Target: skill.Name})
		}
	}
	return needs
}

func (c *Crew) delegate(ctx context.Context, call *tool.Call, args delegateArgs) (tool.Result, error) {
	req := args.request()
	if strings.TrimSpace(req.Prompt) == "" {
		return tool.Result{}, errNoPrompt
	}
	if err := c.vet(call, req); err != nil {
		return tool.Result{}, err
	}
	var detach <-chan struct{}
	if call.Level == 1 {
		detach = c.Detached(call.SessionID)
	}
	h, steered, err := c.startOrSteer(ctx, call, req)
	switch {
	case errors.Is(err, ErrTooDeep) && call.Level > 1:
		return tool.Result{Halt: err.Error()}, err
	case err != nil:
		return tool.Result{}, err
	case steered:
		return h.started("It will read this before its next step."), nil
	default:
		return h.answer(ctx, detach)
	}
}

// startOrSteer gives the request to its child if that is at work, and else starts it.
func (c *Crew) startOrSteer(ctx context.Context, call *tool.Call, req Request) (h *Handle, steered bool, err error) {
	if req.Resume != "" {
		c.resuming.Lock()
		defer c.resuming.Unlock()
	}
	for h = c.Running(req.Resume); h != nil && h.parent == call.SessionID; h = c.Running(req.Resume) {
		if err := h.Steer(req.Prompt); !errors.Is(err, ErrEnded) {
			return h, true, err
		}
		c.resuming.Unlock()
		<-h.done
		c.resuming.Lock()
	}
	h, err = c.Start(ctx, &call.Scope, req)
	return h, false, err
}

// vet checks a model's choice of agent, and lists the right ones if it is wrong.
func (c *Crew) vet(call *tool.Call, req Request) error {
	choices := func() []string {
		return slices.DeleteFunc(c.rt.Roster.Subagents(), func(name string) bool { return denied(&call.Scope, policy.Task, name) })
	}
	if req.Agent == "" && req.Category == "" && req.Resume == "" {
		return fmt.Errorf("give a category or a subagent_type; available: %s", strings.Join(choices(), ", "))
	}
	a, err := c.agentFor(&req)
	if err == nil && a.Mode == agent.Primary {
		err = &agent.UnavailableError{Kind: "agent", Name: a.Name, Cause: errors.New("it is not a subagent")}
	}
	if wrong, ok := errors.AsType[*agent.UnavailableError](err); ok && wrong.Kind == "agent" {
		wrong.Choices = choices()
	}
	return err
}

// answer returns the result of the call that started a task. Unless the task is or
// goes in the background, it waits for it.
func (h *Handle) answer(ctx context.Context, detach <-chan struct{}) (tool.Result, error) {
	if h.status().Background || !h.await(ctx, detach) {
		return h.toBackground(), nil
	}
	_, cause := h.Wait(ctx)
	if cause != nil {
		cause = errIncomplete
	}
	return h.result(), cause
}

func (h *Handle) toBackground() tool.Result {
	h.mu.Lock()
	h.task.Background = true
	h.mu.Unlock()
	return h.started("It runs in the background, and its result will come to you by itself. Do other work, or end your turn to wait.")
}

func (h *Handle) started(note string) tool.Result {
	t := h.status()
	return tool.Result{Title: t.Description, Text: fmt.Sprintf("task_id: %s\n%s", t.ID, note), Detail: h.detail(t)}
}

// detail describes a child's work, and only names any other task.
func (h *Handle) detail(t api.Task) chat.Detail {
	if !t.Child() {
		return chat.BackgroundDetail{TaskID: t.ID}
	}
	return chat.AgentDetail{
		Parent: h.parent, Session: t.ID, Agent: t.Agent, Model: t.Model,
		State: string(t.State), Background: t.Background, Answer: t.Result,
	}
}
