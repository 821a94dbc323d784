package machine

import (
	"context"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider"
)

// Model is a model in a JSON listing. Zero limits are unknown.
type Model struct {
	ID           string         `json:"id"`
	Provider     string         `json:"providerID"`
	Model        string         `json:"modelID"`
	Name         string         `json:"name"`
	Limit        config.Limit   `json:"limit"`
	Cost         provider.Price `json:"cost"`
	Capabilities []string       `json:"capabilities"`
	Variants     []string       `json:"variants"`
	Priced       bool           `json:"-"`
}

func modelEntries(models []*provider.Model) []Model {
	entries := make([]Model, len(models))
	for i, m := range models {
		entries[i] = Model{
			ID: m.Ref.String(), Provider: m.Ref.Provider, Model: m.Ref.Model, Name: m.Name,
			Limit: config.Limit{Context: m.Context, Input: m.Input, Output: m.Output}, Cost: m.Price(),
			Capabilities: capabilities(m), Variants: append([]string{}, m.Variants()...), Priced: m.Priced(),
		}
	}
	return entries
}

func capabilities(m *provider.Model) []string {
	names, has := []string{"tools", "reasoning", "images", "pdf"}, []bool{m.Tools, m.Reasoning, m.Images, m.PDF}
	list := []string{}
	for i, name := range names {
		if has[i] {
			list = append(list, name)
		}
	}
	return list
}

// RefreshModels downloads the catalogue, and returns how many models it has.
func (p *Project) RefreshModels(ctx context.Context) (int, error) { return p.e.Models.Refresh(ctx) }

// Models lists the models of one connected provider or, given "", of all. If there are none, the warning says why.
func (p *Project) Models(ctx context.Context, id string) (_ []Model, warnings []string, err error) {
	models, err := p.e.Models.List(ctx, id)
	if err == nil && len(models) == 0 {
		if _, why := p.e.Models.Resolve(ctx, chat.ModelRef{}); why != nil {
			warnings = []string{why.Error()}
		}
	}
	return modelEntries(models), warnings, err
}
