package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/provider"
)

// Choice is the model that a run starts on.
type Choice struct {
	Ref    chat.ModelRef   // with its variant; as it was named, if Model is nil
	Model  *provider.Model // nil if it cannot be used
	Notice string          // for the user, if it is not the agent's first choice
}

// ChooseModel picks the model that was asked for, else the agent's, else the first
// of the others that names one, else the configured one. A variant alone applies
// to whichever that is.
func (rt *Runtime) ChooseModel(ctx context.Context, asked chat.ModelRef, a *agent.Agent, others ...chat.ModelRef) (c Choice, err error) {
	if a.Model.Model == "" {
		asked.Variant = cmp.Or(asked.Variant, a.Model.Variant)
	}
	own := rt.Honour(ctx, a.Model)
	refs := append([]chat.ModelRef{asked, own}, others...)
	if i := slices.IndexFunc(refs, func(ref chat.ModelRef) bool { return ref.Model != "" }); i >= 0 {
		c.Ref = refs[i]
	}
	c.Model, err = rt.Models.Resolve(ctx, c.Ref)
	if err != nil && asked.Model == "" && own.Model != "" { // shared settings often name providers that this user has not set up
		for _, fallback := range rt.fallbacksOf(a) {
			next := fallback.ModelRef
			if model, unusable := rt.Models.Resolve(ctx, next); unusable == nil {
				c, err = Choice{Ref: next, Model: model, Notice: fmt.Sprintf("%s falls back from %s to %s: %v", a.Name, own, next, err)}, nil
				break
			}
		}
	}
	if err == nil {
		c.Ref.Provider, c.Ref.Model = c.Model.Ref.Provider, c.Model.Ref.Model
	}
	c.Ref.Variant = cmp.Or(asked.Variant, c.Ref.Variant)
	return c, err
}

func (rt *Runtime) fallbacksOf(a *agent.Agent) []api.Fallback {
	return slices.Concat(a.Fallbacks, rt.Config.FallbackModels.List())
}

// tuning returns how the agent calls the model that it runs on. A fallback's options go with
// the model, which subagents inherit. They do not apply where that model was the first choice.
func (r *run) tuning() api.Tuning {
	a, model := r.scope.Agent, r.scope.Model.Ref
	choices := []chat.ModelRef{r.in.Model, a.Model, r.rt.Config.Model.Ref()}
	if i := slices.IndexFunc(choices, func(ref chat.ModelRef) bool { return ref.Model != "" }); i >= 0 && names(choices[i], model) {
		return a.Tuning
	}
	for _, fallback := range r.rt.fallbacksOf(a) {
		if names(fallback.ModelRef, model) {
			return fallback.Request.Over(a.Tuning)
		}
	}
	return a.Tuning
}

// names reports whether a name from the settings, which may have no provider, is a model's.
func names(name, model chat.ModelRef) bool {
	name.Provider = cmp.Or(name.Provider, model.Provider)
	return name.Same(model)
}

// Honour returns the model that an agent's or a command's definition names. A bare
// name, such as Claude Code's "sonnet", is only a wish: if no connected provider
// has it, the definition names none.
func (rt *Runtime) Honour(ctx context.Context, ref chat.ModelRef) chat.ModelRef {
	if ref.Provider == "" && ref.Model != "" {
		if _, err := rt.Models.Resolve(ctx, ref); err != nil {
			return chat.ModelRef{}
		}
	}
	return ref
}

func (r *run) use(model *provider.Model, variant string) {
	r.scope.Model, r.scope.Variant, r.tools = model, variant, nil
	shared := r.scope
	r.shared.Store(&shared)
	if model.Warning != "" && r.parent == nil && !r.greeted {
		r.Publish(chat.NoticeEvent.New(model.Warning))
	}
}

// fallBack moves to the next usable fallback model if this one is out of quota or stays down.
func (r *run) fallBack(ctx context.Context, failure error) bool {
	if cause, ok := errors.AsType[*provider.Error](failure); !ok || cause.Kind != provider.Quota && cause.Kind != provider.Down {
		return false
	}
	failed := r.scope.ModelRef()
	r.fallbacks = slices.DeleteFunc(r.fallbacks, func(f api.Fallback) bool { return f.Same(failed) })
	for len(r.fallbacks) > 0 {
		ref := r.fallbacks[0].ModelRef
		r.fallbacks = r.fallbacks[1:]
		model, err := r.rt.Models.Resolve(ctx, ref)
		if err == nil {
			err = r.budget.admit(ctx, model)
		}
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
