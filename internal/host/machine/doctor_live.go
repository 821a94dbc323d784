package machine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/engine"
	"github.com/reeve/reeve/internal/provider"
)

// liveModels returns the models that were named, or else those in use and those that the settings describe.
func liveModels(e *engine.Engine, named []string, inUse []chat.ModelRef) (refs []chat.ModelRef) {
	for _, name := range named {
		refs = append(refs, chat.ParseModel(name))
	}
	if len(refs) > 0 {
		return refs
	}
	refs = inUse
	for _, id := range slices.Sorted(maps.Keys(e.Config.Provider)) {
		for _, name := range slices.Sorted(maps.Keys(e.Config.Provider[id].Models)) {
			if ref := (chat.ModelRef{Provider: id, Model: name}); e.Models.Offers(ref) {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

// checkLive tries each model once. Providers are tried side by side, and one
// provider's models in turn, since a local server holds one at a time.
func checkLive(ctx context.Context, e *engine.Engine, refs []chat.ModelRef) []Finding {
	if len(refs) == 0 {
		return []Finding{{Broken, "live", "there is no model to try"}}
	}
	var unique []chat.ModelRef
	byProvider := map[string][]int{}
	for _, ref := range refs {
		if !slices.ContainsFunc(unique, ref.Same) {
			byProvider[ref.Provider] = append(byProvider[ref.Provider], len(unique))
			unique = append(unique, ref)
		}
	}
	findings := make([]Finding, len(unique))
	var group sync.WaitGroup
	for _, indexes := range byProvider {
		group.Go(func() {
			for _, i := range indexes {
				findings[i] = tryModel(ctx, e, unique[i])
			}
		})
	}
	group.Wait()
	return findings
}

func tryModel(ctx context.Context, e *engine.Engine, ref chat.ModelRef) Finding {
	model, err := e.Models.Resolve(ctx, ref)
	if err != nil {
		return Finding{Broken, "live", err.Error()}
	}
	trial, err := model.Try(ctx, ref.Variant)
	if err != nil {
		name := model.Ref.String()
		return Finding{Broken, "live", name + ": " + strings.TrimPrefix(err.Error(), name+": ")}
	}
	status, facts := describeTrial(model, trial)
	return Finding{status, "live", model.Ref.String() + ": " + strings.Join(facts, "; ")}
}

// describeTrial warns only of what the model should have done and did not.
func describeTrial(model *provider.Model, trial provider.Trial) (status string, facts []string) {
	status = healthy
	note := func(seen, expected bool, yes, no string) {
		if seen {
			facts = append(facts, yes)
			return
		}
		facts = append(facts, no)
		if expected {
			status = limited
		}
	}
	usage := trial.Usage
	note(trial.Streamed, true, "streams", "does not stream")
	facts = append(facts, "calls tools")
	note(trial.Reasoned, false, "reasons", "showed no reasoning")
	note(usage.Cache.Read > 0, model.Claude.Version > 0, fmt.Sprintf("read %d tokens from the cache", usage.Cache.Read), "read nothing from the cache")
	tokens := usage.Input + usage.Cache.Read + usage.Cache.Write + usage.Output + usage.Reasoning
	note(tokens > 0, true, fmt.Sprintf("%d tokens", tokens), "gave no token counts")
	note(trial.Priced, false, fmt.Sprintf("cost $%.4f", trial.Cost), "has no price, so --max-cost refuses it")
	facts = append(facts, fmt.Sprintf("%.1f s", trial.Took.Seconds()))
	if len(trial.Repairs) > 0 {
		status = limited
	}
	return status, append(facts, trial.Repairs...)
}
