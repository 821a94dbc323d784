package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider/catalog"
	"github.com/reeve/reeve/internal/provider/openai"
	"github.com/reeve/reeve/internal/provider/wire"
)

// model returns one model. A server is asked about it only if it is nearby and
// the settings leave the window open.
func (s *service) model(ctx context.Context, key string) (*Model, error) {
	own := s.settings.Models[key]
	var served map[string]servedModel
	if own.Limit.Context == 0 && s.listsItself() && nearby(s.baseURL(config.Model{})) {
		served, _ = s.discover(ctx, cmp.Or(own.ID, key)) // if it is down, the first request says so
	}
	return s.build(key, served)
}

// list returns the models on offer. If there are none, the error says why.
func (s *service) list(ctx context.Context) ([]*Model, error) {
	keys := slices.AppendSeq(catalog.IDs(s.known.ID), maps.Keys(s.settings.Models))
	var served map[string]servedModel
	var problem error
	if s.listsItself() && (len(keys) == 0 || nearby(s.baseURL(config.Model{}))) {
		served, problem = s.discover(ctx, "")
		unnamed := maps.Clone(served)
		for _, own := range s.settings.Models {
			delete(unnamed, own.ID)
		}
		keys = slices.AppendSeq(keys, maps.Keys(unnamed))
	}
	slices.Sort(keys)
	var models []*Model
	for _, key := range slices.Compact(keys) {
		if !s.offers(key) || s.settings.Models[key].Status == "alpha" && !s.env.Flag("OPENCODE_ENABLE_EXPERIMENTAL_MODELS") {
			continue
		}
		if m, err := s.build(key, served); err == nil {
			models = append(models, m)
		} else {
			problem = err
		}
	}
	if len(models) == 0 && problem == nil {
		problem = setupf("%s offers no model. Add one under provider.%[1]s.models in the settings, or pass --model %[1]s/NAME.", s.id)
	}
	return models, problem
}

// build lays a model's settings over what the catalogue or the server says of it.
func (s *service) build(key string, served map[string]servedModel) (*Model, error) {
	own, configured := s.settings.Models[key]
	m := &Model{Ref: chat.ModelRef{Provider: s.id, Model: key}, ID: cmp.Or(own.ID, key), Name: key, Tools: true, service: s}
	m.Claude = wire.ClaudeOf(m.ID)
	entry, listed := s.lookup(m.ID)
	found, isServed := served[m.ID]
	switch {
	case listed:
		m.describe(entry)
	case isServed:
		m.Context, m.Images, m.Temperature, m.Warning = found.context, found.images, !configured, found.warning
	case !configured:
		m.Images, m.PDF = true, m.hasFamily() // a refusal is repaired
		m.Reasoning = m.Claude.Version >= 37 || openai.Reasons(m.ID) || strings.HasPrefix(m.ID, "gemini-")
		m.Warning = fmt.Sprintf("%s is not a listed model; trying it anyway. Its limits and prices go under provider.%s.models in the settings.", m.Ref, s.id)
	}
	m.override(own)
	kind, err := s.connect(m, own)
	if err != nil {
		return nil, err
	}
	m.options = layersFor(m, kind, entry.Efforts, own)
	return m, nil
}

func (s *service) lookup(id string) (catalog.Model, bool) {
	if s.known.ID == "" || s.known.Local {
		return catalog.Model{}, false
	}
	if m, ok := catalog.Lookup(s.id, id); ok || s.id != "azure" {
		return m, ok
	}
	return catalog.Lookup("openai", id) // deployments are mostly named after their models
}

func (m *Model) describe(entry catalog.Model) {
	m.Name, m.Context, m.Output = entry.Name, entry.Context, entry.Output
	m.Price = Price{Input: entry.InputPrice, Output: entry.OutputPrice, CacheRead: entry.ReadPrice, CacheWrite: entry.WritePrice}
	m.Reasoning, m.Images, m.PDF = entry.Reasoning, entry.Images, entry.Images && m.hasFamily()
	name := strings.ToLower(path.Base(m.ID))
	m.Temperature = !openai.Reasons(name) && m.Claude.Version < 47 && !strings.Contains(name, "kimi")
	if m.Output >= m.Context {
		m.Output = 0 // it only says that a reply shares the window
	}
	if openai.Reasons(name) && m.Context >= 400_000 {
		m.Input = m.Context - 128_000
	}
}

// hasFamily reports whether the model is a Claude, a GPT or a Gemini, which read PDFs.
func (m *Model) hasFamily() bool {
	name := path.Base(m.ID)
	return m.Claude.Version > 0 || openai.Reasons(name) || strings.HasPrefix(name, "gpt-4") || strings.HasPrefix(name, "gemini-")
}

func (m *Model) override(own config.Model) {
	set := func(to, from *bool) {
		if from != nil {
			*to = *from
		}
	}
	set(&m.Tools, own.ToolCall)
	set(&m.Reasoning, own.Reasoning)
	set(&m.Temperature, own.Temperature)
	set(&m.Images, own.Attachment)
	if input := own.Modalities.Input; len(input) > 0 {
		m.Images, m.PDF = slices.Contains(input, "image"), slices.Contains(input, "pdf")
	}
	if own.Limit.Context > 0 {
		m.Context, m.Input, m.Warning = own.Limit.Context, 0, ""
	}
	m.Name, m.Input, m.Output = cmp.Or(own.Name, m.Name), cmp.Or(own.Limit.Input, m.Input), cmp.Or(own.Limit.Output, m.Output)
	if own.Cost != nil {
		m.Price = *priceOf(own.Cost)
	}
}

func priceOf(c *config.Cost) *Price {
	if c == nil {
		return nil
	}
	return &Price{Input: c.Input, Output: c.Output, CacheRead: c.CacheRead, CacheWrite: c.CacheWrite, Over200K: priceOf(c.ContextOver200k)}
}
