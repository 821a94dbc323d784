package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider/catalog"
	"github.com/reeve/reeve/internal/provider/openai"
	"github.com/reeve/reeve/internal/provider/wire"
)

// model returns one model. A server is asked about it only if it is nearby and
// the settings leave the window open, and models.dev only if nothing else knows it.
func (s *service) model(ctx context.Context, key string) (*Model, error) {
	own := s.settings.Models[key]
	var served map[string]servedModel
	var problem error
	switch {
	case s.planList.Load() != nil:
		served = *s.planList.Load()
	case own.Limit.Context == 0 && s.listsItself() && nearby(s.baseURL(config.Model{})):
		served, _ = s.discover(ctx, cmp.Or(own.ID, key)) // if it is down, the first request says so
	}
	id := s.wireID(key)
	if _, listed := s.lookup(id); !listed && own.Limit.Context == 0 && served[id].context == 0 {
		problem = s.updateCatalogue(ctx)
	}
	m, err := s.build(key, served)
	if err == nil && problem != nil && m.Warning != "" {
		m.Warning += fmt.Sprintf(" It could not be looked up: %v.", problem)
	}
	return m, err
}

// wireID returns the name that is sent to the provider.
func (s *service) wireID(key string) string {
	id := cmp.Or(s.settings.Models[key].ID, key)
	if s.npm(s.settings.Models[key]) == "@ai-sdk/amazon-bedrock" {
		return s.inferenceProfile(id)
	}
	return id
}

// list returns the models on offer. If there are none, the error says why.
func (s *service) list(ctx context.Context) ([]*Model, error) {
	keys := slices.Collect(maps.Keys(s.settings.Models))
	var served map[string]servedModel
	var problem error
	switch {
	case s.plan != nil:
		served, _, problem = s.planModels(ctx)
	case s.listsItself() && (len(keys) == 0 || nearby(s.baseURL(config.Model{}))):
		served, problem = s.discover(ctx, "")
	default:
		for _, entry := range s.table().Models(s.id) {
			keys = append(keys, entry.ID)
		}
	}
	unnamed := maps.Clone(served)
	for _, own := range s.settings.Models {
		delete(unnamed, own.ID)
	}
	keys = slices.AppendSeq(keys, maps.Keys(unnamed))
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
	m := &Model{Ref: chat.ModelRef{Provider: s.id, Model: key}, ID: s.wireID(key), Name: key, Tools: true, service: s}
	m.Claude = wire.ClaudeOf(m.ID)
	entry, listed := s.lookup(m.ID)
	found, isServed := served[m.ID]
	switch {
	case listed:
		m.describe(entry)
	case isServed:
		m.Name, m.Reasoning = cmp.Or(found.name, m.Name), found.reasons
		m.Context, m.Images, m.Temperature, m.Warning = found.context, found.images, !configured, found.warning
	case !configured:
		m.Images, m.PDF = true, m.hasFamily() // a refusal is repaired
		m.Reasoning = m.Claude.Version >= 37 || openai.Reasons(path.Base(m.ID)) || strings.HasPrefix(m.ID, "gemini-")
		m.Warning = fmt.Sprintf("%s is not a listed model; trying it anyway. Its limits and prices go under provider.%s.models in the settings.", m.Ref, s.id)
		if s.table() != "" {
			m.Warning += " If it is new, `reeve models --refresh` may find them."
		}
	}
	if kin, ok := s.kin(m.ID, listed); ok {
		entry.Protocol, entry.URL = kin.Protocol, kin.URL
	}
	var free *Price
	if s.known.Local || s.plan != nil {
		free = &Price{}
	}
	if s.plan != nil {
		m.Context, m.Input = cmp.Or(found.context, min(cmp.Or(m.Context, planWindow), planWindow)), 0
	}
	m.setPrice(configuredPrice(own.Cost), free, listedPrice(entry))
	m.override(own)
	if err := s.connect(m, own, entry); err != nil {
		return nil, err
	}
	m.options = layersFor(m, entry, own)
	return m, nil
}

// table returns the catalogue's list of this provider's models. It is empty for
// a provider of the user's own, whose name may match a public one by chance.
func (s *service) table() catalog.Table {
	if s.known.ID == "" || s.known.Local {
		return ""
	}
	return s.catalogue.For(s.id)
}

// kin returns the listed model that an unlisted one is most like.
func (s *service) kin(id string, listed bool) (catalog.Model, bool) {
	if listed {
		return catalog.Model{}, false
	}
	return s.table().Kin(s.id, id)
}

// public reports whether models.dev may know this provider's models. It knows
// nothing of a server nearby, unless the user has named a catalogue of their own.
func (s *service) public() bool {
	given := cmp.Or(s.givenURL(config.Model{}), s.extra.String("endpoint"))
	return !s.known.Local && (s.catalogue.URL+s.catalogue.Path != "" || given == "" || !nearby(given))
}

func (s *service) updateCatalogue(ctx context.Context) error {
	if !s.public() {
		return nil
	}
	return s.catalogue.Update(ctx)
}

func (s *service) lookup(id string) (catalog.Model, bool) {
	if s.known.Local || s.known.ID == "" && !s.public() {
		return catalog.Model{}, false
	}
	if m, ok := s.catalogue.Lookup(s.id, id); ok || s.id != "azure" {
		return m, ok
	}
	return s.catalogue.Lookup("openai", id) // deployments are mostly named after their models
}

func (m *Model) describe(entry catalog.Model) {
	m.Name, m.Context, m.Output = entry.Name, entry.Context, entry.Output
	m.Reasoning, m.Images, m.PDF, m.Temperature = entry.Reasoning, entry.Images, entry.PDF, entry.Temperature
	if m.Output >= m.Context {
		m.Output = 0 // it only says that a reply shares the window
	}
	if entry.Input < m.Context {
		m.Input = entry.Input
	}
}

// Listed returns the models that the built-in catalogue has for a provider, the
// default first. They are for showing, and cannot be sent a request.
func Listed(provider string) (models []*Model) {
	for _, entry := range catalog.BuiltIn().Models(provider) {
		m := &Model{Ref: chat.ModelRef{Provider: provider, Model: entry.ID}, ID: entry.ID, Tools: true, Claude: wire.ClaudeOf(entry.ID)}
		m.describe(entry)
		m.setPrice(listedPrice(entry))
		m.options = layersFor(m, entry, config.Model{})
		models = append(models, m)
	}
	return models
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
	set(&m.warm, own.Temperature)
	set(&m.Images, own.Attachment)
	if input := own.Modalities.Input; len(input) > 0 {
		m.Images, m.PDF = slices.Contains(input, "image"), slices.Contains(input, "pdf")
	}
	if own.Limit.Context > 0 {
		m.Context, m.Input, m.Warning = own.Limit.Context, 0, ""
	}
	m.Name, m.Input, m.Output = cmp.Or(own.Name, m.Name), cmp.Or(own.Limit.Input, m.Input), cmp.Or(own.Limit.Output, m.Output)
}
