package dispatch

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/text"
)

//go:embed dispatch.md
var dispatchDoc string

// rawSteps is left to [Parse], so that a plan file and the tool have one schema.
type rawSteps struct{ json.RawMessage }

// JSONSchema shows a model the usual part of a [plan.Step].
func (*rawSteps) JSONSchema() json.RawMessage {
	return json.RawMessage(`{"type":"array","items":{"type":"object","properties":{` +
		`"id":{"type":"string"},"prompt":{"type":"string"},` +
		`"checks":{"type":"array","description":"Commands","items":{"type":"string"}},` +
		`"blocked_by":{"type":"array","description":"Step ids","items":{"type":"string"}},` +
		`"pattern":{"type":"string","enum":["pair","tdd","escalation","tournament"]}},"required":["id","prompt"]}}`)
}

type dispatchArgs struct {
	Steps       rawSteps `json:"steps,omitzero"`
	Patch       string   `json:"merge_patch,omitempty" desc:"Instead of steps: the id of failed work to merge"`
	Goal        string   `json:"goal,omitempty" schema:"-"`
	Concurrency int      `json:"concurrency,omitempty" schema:"-"`
}

// Dispatch returns the tool with which an agent runs a plan of its own. The task
// rules judge it, and it is offered to the top session's agent if that delegates
// by habit; any agent that may delegate is answered.
func (r *Runner) Dispatch() *tool.Tool {
	return tool.New(tool.Spec[dispatchArgs]{
		Name: "dispatch", Effect: chat.Dispatches, Key: policy.Task, Doc: strings.TrimSpace(dispatchDoc), Needs: tool.ThroughWorkspace[dispatchArgs], Run: r.dispatch,
		Offer: func(s *tool.Scope) bool {
			mode, _ := r.Prover.Terms(s.PromptID)
			return s.Level == 1 && s.Agent.Name == agent.Sisyphus && r.Runtime.Config.Delegation.MaxDepth > 0 && mode != receipt.Off
		},
	})
}

func (r *Runner) dispatch(ctx context.Context, call *tool.Call, args dispatchArgs) (tool.Result, error) {
	if args.Patch != "" {
		return r.mergePatch(ctx, call, args)
	}
	p, err := r.admit(ctx, call, args)
	if err != nil {
		return tool.Result{}, err
	}
	h, err := r.Host(ctx, &call.Scope)
	if err != nil {
		return tool.Result{}, err
	}
	run, err := h.Begin(ctx, p)
	if err != nil {
		return tool.Result{}, err
	}
	for _, s := range p.Steps {
		if call.Level == 1 {
			r.Prover.Adopt(call.PromptID, s.ID, s.State, s.Checks)
		}
	}
	return r.Crew.Do(ctx, call, "dispatch", cmp.Or(p.Goal, "a plan of "+text.Count(len(p.Steps), "step")), func(ctx context.Context) (tool.Result, error) {
		return h.report(ctx, run)
	})
}

func (r *Runner) mergePatch(ctx context.Context, call *tool.Call, args dispatchArgs) (tool.Result, error) {
	if len(args.Steps.RawMessage) > len("[]") {
		return tool.Result{}, errors.New("give steps or merge_patch, not both")
	}
	h, err := r.Host(ctx, &call.Scope)
	if err != nil {
		return tool.Result{}, err
	}
	return h.mergePatch(ctx, args.Patch)
}

// report carries out a model's plan, and says how it went.
func (h *Host) report(ctx context.Context, run *plan.Run) (_ tool.Result, err error) {
	var judged *receipt.Receipt
	if err = h.Run(ctx, run); err == nil {
		judged, err = h.Conclude(ctx, run, "")
	}
	result := tool.Result{Text: run.Summary(true), Detail: chat.PlanDetail{Run: run.ID}}
	if result.Title, _, _ = strings.Cut(result.Text, "\n"); err != nil {
		return result, err
	}
	result.Detail = chat.PlanDetail{Run: run.ID, Verdict: string(run.End.Verdict), Patch: run.End.Patch}
	if judged.Verdict == receipt.Failed {
		result.Text += "\n\nOn the merged project:\n" + bullets(judged.Reasons)
	}
	return result, nil
}

// admit compiles a model's plan, and has the gate judge each agent that it would start.
func (r *Runner) admit(ctx context.Context, call *tool.Call, args dispatchArgs) (*plan.Plan, error) {
	names := r.Names(ctx)
	if names.MaxDepth -= call.Level - 1; names.MaxDepth < 1 {
		return nil, errors.New("delegation is at its depth limit (delegation.max_depth); do the work yourself")
	}
	var quoted string // some models send an array as a string
	if json.Unmarshal(args.Steps.RawMessage, &quoted) == nil && json.Valid([]byte(quoted)) {
		args.Steps.RawMessage = json.RawMessage(quoted)
	}
	source, _ := json.Marshal(args) // it came from JSON
	p, err := Parse("dispatch", string(source), names)
	if err != nil {
		return nil, err
	}
	p.ByModel = true
	_, p.CheckTimeout = r.Prover.Terms(call.PromptID)
	var needs []policy.Request
	for _, s := range p.Steps {
		agents, _ := agentsOf(s, names.Roster) // Parse has checked them
		for _, name := range agents {
			if a, _ := names.Roster.Agent(name); a.Mode == agent.Primary {
				return nil, stepFault(s, "name a subagent", "%s is a primary agent", name)
			}
			needs = append(needs, policy.Request{Key: policy.Task, Tool: "dispatch", Target: name})
		}
	}
	return p, call.Workspace.Rights().Check(ctx, call.ID, needs...)
}
