package session

import (
	"context"
	"fmt"
	"slices"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/workspace"
)

func (r *run) firstAgent(info chat.Session) (*agent.Agent, error) {
	if r.in.Agent != nil {
		return r.in.Agent, nil
	}
	if info.Agent == "" {
		return r.rt.Roster.Default()
	}
	// Falling back to the default could give a session more rights than it had.
	a, err := r.rt.Roster.Agent(info.Agent)
	if err != nil {
		return nil, fmt.Errorf("this session's agent is gone, so name another with --agent: %w", err)
	}
	return a, nil
}

// become makes a the run's agent, with its model and its rights.
func (r *run) become(ctx context.Context, a *agent.Agent) error {
	var inherited chat.ModelRef
	if r.parent != nil {
		inherited = r.parent.shared.Load().ModelRef()
	}
	choice, err := r.rt.ChooseModel(ctx, r.in.Model, a, inherited, r.Info().Model)
	if err != nil && r.modelOptional {
		choice.Model, err = &provider.Model{Ref: choice.Ref}, nil
	}
	if err == nil {
		err = r.budget.admit(ctx, choice.Model)
	}
	if err != nil {
		return err
	}
	if choice.Notice != "" {
		r.Publish(chat.NoticeEvent.New(choice.Notice))
	}
	r.scope.Agent, r.scope.Workspace = a, r.workspaceFor(a)
	r.fallbacks = r.rt.fallbacksOf(a)
	r.use(choice.Model, choice.Ref.Variant)
	return nil
}

func (r *run) workspaceFor(a *agent.Agent) *workspace.Workspace {
	var w *workspace.Workspace
	rules := a.Rules
	rules.Own, rules.Tools = slices.Concat(rules.Own, r.in.Rules), slices.Concat(rules.Tools, r.in.Filter)
	if r.parent != nil {
		above := r.parent.shared.Load().Workspace
		w = above.With(above.Rights().Child(r.ID, rules))
	} else {
		w = r.rt.Project.For(r.rt.Gate.For(r.ID, rules), r.journal)
	}
	if r.in.Confine != nil {
		w = r.in.Confine(w)
	}
	return w
}

// heedSwitch changes agent if a tool or the user has asked for that.
func (r *run) heedSwitch(ctx context.Context) error {
	asked := len(r.log.Events(string(chat.SwitchEvent)))
	if asked == r.switches {
		return nil
	}
	r.switches = asked
	name, _ := chat.SwitchEvent.Last(r.log)
	a, err := r.rt.Roster.Agent(name)
	if err == nil {
		err = r.become(ctx, a)
	}
	if err != nil {
		return err
	}
	return r.commit(store.Update{Edit: func(info *chat.Session) { info.Agent, info.Model = a.Name, r.scope.ModelRef() }})
}
