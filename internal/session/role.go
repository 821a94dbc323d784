package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reeve/reeve/internal/agent"
	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/workspace"
)

// AgentError says that a run named no agent, and the one that it would get cannot be used.
type AgentError struct{ error }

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
	ref := r.modelFor(ctx, a)
	model, err := r.rt.Models.Resolve(ctx, ref)
	if err != nil && r.in.Keyless {
		model, err = &provider.Model{Ref: ref}, nil
	}
	if err != nil {
		return err
	}
	r.scope.Agent, r.scope.Workspace = a, r.workspaceFor(a)
	r.fallbacks = slices.Concat(a.Fallbacks, r.rt.Config.FallbackModels.Refs())
	r.use(model, cmp.Or(r.in.Model.Variant, ref.Variant))
	return nil
}

// modelFor follows the order in [Input.Model]. The zero value leaves the choice to the settings.
func (r *run) modelFor(ctx context.Context, a *agent.Agent) chat.ModelRef {
	info := r.Info()
	choices := []chat.ModelRef{r.in.Model, a.Model}
	if a.Model.Provider == "" && a.Model.Model != "" { // Claude Code's "sonnet" and the like are only wishes
		if _, err := r.rt.Models.Resolve(ctx, a.Model); err != nil {
			choices = choices[:1]
		}
	}
	if r.parent != nil {
		above := r.parent.shared.Load()
		choices = append(choices, chat.ModelRef{Provider: above.Model.Ref.Provider, Model: above.Model.Ref.Model, Variant: above.Variant})
	}
	for _, ref := range append(choices, info.Model) {
		if ref.Model != "" {
			return ref
		}
	}
	return chat.ModelRef{}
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

func (r *run) use(model *provider.Model, variant string) {
	r.scope.Model, r.scope.Variant, r.tools = model, variant, nil
	shared := r.scope
	r.shared.Store(&shared)
	if model.Warning != "" && r.parent == nil && !r.greeted {
		r.Publish(chat.NoticeEvent.New(model.Warning))
	}
}

func (r *run) model() chat.ModelRef {
	ref := r.scope.Model.Ref
	ref.Variant = r.scope.Variant
	return ref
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
	return r.commit(store.Change{Edit: func(info *chat.Session) { info.Agent, info.Model = a.Name, r.model() }})
}

// fallBack moves to the next usable fallback model if this one is out of quota or stays down.
func (r *run) fallBack(ctx context.Context, failure error) bool {
	if cause, ok := errors.AsType[*provider.Error](failure); !ok || cause.Kind != provider.Quota && cause.Kind != provider.Down {
		return false
	}
	failed := r.model()
	r.fallbacks = slices.DeleteFunc(r.fallbacks, failed.Same)
	for len(r.fallbacks) > 0 {
		ref := r.fallbacks[0]
		r.fallbacks = r.fallbacks[1:]
		model, err := r.rt.Models.Resolve(ctx, ref)
		if err != nil {
			r.Publish(chat.NoticeEvent.New(fmt.Sprintf("skipping the fallback model %s: %v", ref, err)))
			continue
		}
		r.Publish(chat.NoticeEvent.New(fmt.Sprintf("falling back from %s to %s: %v", failed, ref, failure)))
		r.use(model, ref.Variant)
		return true
	}
	return false
}
