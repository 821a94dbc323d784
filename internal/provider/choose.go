package provider

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider/signin"
)

const noModel = `No model is connected.
Hosted: set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY, or run ` + "`reeve auth login`" + `.
Local: start the server and pass --model ollama/NAME (or lmstudio/, llama.cpp/, vllm/); ` + "`reeve models ollama`" + ` lists names.`

func (r *Registry) findDefault(ctx context.Context) (*Model, error) {
	if ref := r.cfg.Model.Ref(); ref.Model != "" {
		return r.Resolve(ctx, ref)
	}
	for _, ref := range r.recent() {
		if m, err := r.Resolve(ctx, ref); err == nil && m.Warning == "" {
			return m, nil
		}
	}
	var problem error
	for _, s := range r.live() {
		id, err := s.defaultModel(ctx)
		if err == nil {
			return r.Resolve(ctx, chat.ModelRef{Provider: s.id, Model: id})
		}
		if problem == nil {
			problem = err
		}
	}
	for _, p := range r.named() {
		if problem == nil && r.auth[p.ID].Type == "oauth" && r.allows(p.ID) {
			problem = r.service(p.ID).ready()
		}
	}
	if problem != nil {
		return nil, problem
	}
	return nil, &SetupError{noModel}
}

// recent returns the models last picked in a terminal, ours before OpenCode's.
func (r *Registry) recent() []chat.ModelRef {
	refs := slices.Concat(config.RecentModels(r.cfg.Paths.State), config.RecentModels(r.cfg.Paths.OpenCodeState))
	return slices.DeleteFunc(refs, func(ref chat.ModelRef) bool { return ref.Provider == "" })
}

func (s *service) defaultModel(ctx context.Context) (string, error) {
	usual, ok := s.table().Default(s.id)
	if s.plan != nil && len(s.settings.Models) == 0 {
		_, ids, err := s.planModels(ctx)
		if ids = slices.DeleteFunc(ids, func(id string) bool { return !s.offers(id) }); len(ids) > 0 {
			return ids[max(slices.Index(ids, usual.ID), 0)], nil
		}
		return "", cmp.Or(err, setupf("The ChatGPT plan offers no model. See %s, or run `reeve auth logout openai` to use an API key.", signin.UsagePage))
	}
	if ok && len(s.settings.Models) == 0 {
		if s.offers(usual.ID) {
			return usual.ID, nil
		}
		// A limit on Claude's models is no wish for another vendor's.
		for _, family := range []string{"claude", ""} {
			for _, m := range s.table().Models(s.id) { // the newest come first
				if strings.Contains(usual.ID, family) && strings.Contains(m.ID, family) && s.offers(m.ID) {
					return m.ID, nil
				}
			}
		}
	}
	models, err := s.list(ctx)
	if len(models) == 0 {
		return "", err
	}
	configured := slices.IndexFunc(models, func(m *Model) bool {
		_, ok := s.settings.Models[m.Ref.Model]
		return ok && m.Tools
	})
	return models[max(configured, 0)].Ref.Model, nil
}

// findBare resolves a name that has no provider.
func (r *Registry) findBare(ctx context.Context, name string) (*Model, error) {
	if name == "opus" || name == "sonnet" || name == "haiku" {
		for _, m := range r.catalogue.For("anthropic").Models("anthropic") {
			if strings.Contains(m.ID, name) && r.service("anthropic").offers(m.ID) {
				return r.Resolve(ctx, chat.ModelRef{Provider: "anthropic", Model: m.ID})
			}
		}
	}
	for _, s := range r.live() {
		_, configured := s.settings.Models[name]
		if _, listed := s.table().Lookup(s.id, name); (configured || listed) && s.offers(name) {
			return r.Resolve(ctx, chat.ModelRef{Provider: s.id, Model: name})
		}
	}
	return nil, setupf("No connected provider has a model %q. Write it as provider/model; `reeve models` lists them.", name)
}

// Unconnected reports whether err says that no model was named and no provider is connected.
func Unconnected(err error) bool {
	setup, ok := errors.AsType[*SetupError](err)
	return ok && setup.Message == noModel
}
