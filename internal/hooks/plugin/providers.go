package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider"
)

// provide lays what plugins' auth loaders and provider hooks say under the user's own settings.
func (h *Host) provide(ctx context.Context) {
	for _, u := range h.loaded() {
		for _, id := range u.has.Providers {
			if err := h.provideFor(ctx, u, id); err != nil {
				h.report("plugin %s: what it has for the provider %s is not used: %v", u.Name, id, err)
			}
		}
	}
}

func (h *Host) provideFor(ctx context.Context, u *unit, id string) error {
	stored, err := config.LoadAuth(h.cfg.Paths, h.cfg.Env)
	if err != nil {
		return err
	}
	params := object{"path": u.Path, "provider": h.providerOf(id)}
	if credential, ok := stored[id]; ok && !credential.SignedIn(h.cfg.Paths) { // a loader would refresh it, and so end the sign-in
		params["auth"] = credential
	}
	var encoded json.RawMessage
	if err := h.ask(ctx, u, h.settings.Timeout, "provide", params, &encoded); err != nil {
		return err
	}
	var given config.Provider
	if _, err := config.ParseData(id+".json", string(encoded), &given); err != nil {
		return err
	}
	own, known := h.cfg.Provider[id]
	if !known && given.Models == nil && given.Whitelist == nil && given.Options.APIKey == nil && given.Options.BaseURL == "" && given.Options.Headers == nil {
		return nil // an entry would make the provider count as set up
	}
	// A loader's headers may carry the stored credential. A key in the settings outranks
	// that, and is all that an untrusted project's endpoint may be sent.
	if own.Options.APIKey != nil {
		given.Options.Headers = nil
	}
	if own.Whitelist == nil && given.Whitelist != nil {
		own.Whitelist = slices.AppendSeq(given.Whitelist, maps.Keys(own.Models))
	}
	own.Models, own.Options.Headers = over(given.Models, own.Models), over(given.Options.Headers, own.Options.Headers)
	own.Options.APIKey, own.Options.BaseURL = cmp.Or(own.Options.APIKey, given.Options.APIKey), cmp.Or(own.Options.BaseURL, given.Options.BaseURL)
	h.cfg.Provider = over(h.cfg.Provider, map[string]config.Provider{id: own})
	return nil
}

// over returns the entries of both maps, and the upper's where they share a key.
func over[T any](lower, upper map[string]T) map[string]T {
	all := make(map[string]T, len(lower)+len(upper))
	maps.Copy(all, lower)
	maps.Copy(all, upper)
	return all
}

// providerOf is a provider as plugins are shown it, with no key.
func (h *Host) providerOf(id string) object {
	own, models := h.cfg.Provider[id], object{}
	all := map[string]*provider.Model{}
	for name := range own.Models {
		all[name] = &provider.Model{}
	}
	for _, listed := range provider.Listed(id) {
		all[listed.ID] = listed
	}
	for name, listed := range all {
		m, price := own.Models[name], listed.Price()
		models[name] = object{
			"id": name, "providerID": id, "name": cmp.Or(m.Name, listed.Name, name), "api": object{"id": cmp.Or(m.ID, name)},
			"limit": object{"context": cmp.Or(m.Limit.Context, listed.Context), "output": cmp.Or(m.Limit.Output, listed.Output)},
			"cost":  object{"input": price.Input, "output": price.Output, "cache": object{"read": price.CacheRead, "write": price.CacheWrite}},
		}
	}
	return object{"id": id, "name": cmp.Or(own.Name, id), "env": append([]string{}, own.Env...), "options": object{"baseURL": own.Options.BaseURL}, "models": models}
}

// SmallModel returns the model that a plugin picks for a provider's small jobs, or the zero value.
func (h *Host) SmallModel(ctx context.Context, provider string) (ref chat.ModelRef) {
	for _, u := range h.with(onSmallModel) {
		var changes struct {
			Model struct{ ID, ProviderID string }
		}
		if h.change(ctx, u, onSmallModel, object{"provider": h.providerOf(provider)}, object{}, &changes) && changes.Model.ID != "" {
			ref = chat.ModelRef{Provider: cmp.Or(changes.Model.ProviderID, provider), Model: changes.Model.ID}
		}
	}
	return ref
}
