package server

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/lists"
)

// providerInfo is OpenCode's provider. Keys, headers and options, which may hold credentials, are left out.
type providerInfo struct {
	ID      string               `json:"id"`
	Name    string               `json:"name"`
	Source  string               `json:"source" enum:"env,config"`
	Env     []string             `json:"env"`
	Options struct{}             `json:"options"`
	Models  map[string]modelInfo `json:"models"`

	npm, url, usual string
}

type modelInfo struct {
	ID         string `json:"id"`
	ProviderID string `json:"providerID"`
	Name       string `json:"name"`
	API        struct {
		ID  string `json:"id"`
		URL string `json:"url"`
		NPM string `json:"npm"`
	} `json:"api"`
	Capabilities capabilities `json:"capabilities"`
	Cost         struct {
		Input  float64 `json:"input"`
		Output float64 `json:"output"`
		Cache  struct {
			Read  float64 `json:"read"`
			Write float64 `json:"write"`
		} `json:"cache"`
	} `json:"cost"`
	Limit struct {
		Context int `json:"context"`
		Input   int `json:"input,omitempty"`
		Output  int `json:"output"`
	} `json:"limit"`
	Status      string              `json:"status"`
	Options     struct{}            `json:"options"`
	Headers     struct{}            `json:"headers"`
	ReleaseDate string              `json:"release_date"`
	Variants    map[string]struct{} `json:"variants"`
}

type capabilities struct {
	Temperature bool  `json:"temperature"`
	Reasoning   bool  `json:"reasoning"`
	Attachment  bool  `json:"attachment"`
	Toolcall    bool  `json:"toolcall"`
	Input       media `json:"input"`
	Output      media `json:"output"`
	Interleaved bool  `json:"interleaved"`
}

type media struct {
	Text  bool `json:"text"`
	Audio bool `json:"audio"`
	Image bool `json:"image"`
	Video bool `json:"video"`
	PDF   bool `json:"pdf"`
}

type connectedProviders struct {
	Providers []*providerInfo   `json:"providers"`
	Default   map[string]string `json:"default"`
}

type allProviders struct {
	All       []*providerInfo   `json:"all"`
	Default   map[string]string `json:"default"`
	Connected []string          `json:"connected"`
}

// providerSettings is what the listings need of the resolved settings.
type providerSettings struct {
	known    []api.Provider
	Provider map[string]struct{ Name, NPM string }
}

func (c *call) providerSettings() (settings providerSettings, err error) {
	if settings.known, err = get(c, api.Providers); err != nil {
		return settings, err
	}
	data, err := get(c, api.Settings)
	if err != nil {
		return settings, err
	}
	return settings, json.Unmarshal(data, &settings)
}

func newProvider(id string, settings providerSettings) *providerInfo {
	p := &providerInfo{ID: id, Name: id, Source: "env", Env: []string{}, Models: map[string]modelInfo{}}
	for _, known := range settings.known {
		if known.ID == id {
			p.Env, p.npm, p.url, p.usual = append(p.Env, known.Keys...), known.NPM, known.URL, known.Model
		}
	}
	if own, ok := settings.Provider[id]; ok {
		p.Source, p.Name, p.npm = "config", cmp.Or(own.Name, id), cmp.Or(own.NPM, p.npm)
	}
	return p
}

func (p *providerInfo) add(m api.Model) {
	info := modelInfo{ID: m.Ref.Model, ProviderID: p.ID, Name: cmp.Or(m.Name, m.Ref.Model), Status: "active", Variants: map[string]struct{}{}}
	info.API.ID, info.API.URL, info.API.NPM = m.ID, p.url, cmp.Or(p.npm, "@ai-sdk/openai-compatible")
	info.Capabilities = capabilities{
		Temperature: m.Temperature, Reasoning: m.Reasoning, Attachment: m.Images || m.PDF, Toolcall: m.Tools,
		Input: media{Text: true, Image: m.Images, PDF: m.PDF}, Output: media{Text: true},
	}
	info.Cost.Input, info.Cost.Output = m.Price.Input, m.Price.Output
	info.Cost.Cache.Read, info.Cost.Cache.Write = m.Price.CacheRead, m.Price.CacheWrite
	info.Limit.Context, info.Limit.Input, info.Limit.Output = m.Context, m.Input, m.Output
	for _, variant := range m.Variants {
		info.Variants[variant] = struct{}{}
	}
	p.Models[info.ID] = info
}

func (c *call) connectedProviders() (connectedProviders, error) {
	found := connectedProviders{Providers: []*providerInfo{}, Default: map[string]string{}}
	settings, settingsErr := c.providerSettings()
	listed, err := get(c, api.Models)
	for _, m := range listed.Models {
		if _, seen := found.Default[m.Ref.Provider]; !seen {
			found.Providers = append(found.Providers, newProvider(m.Ref.Provider, settings))
			found.Default[m.Ref.Provider] = m.Ref.Model
		}
		p := found.Providers[slices.IndexFunc(found.Providers, func(p *providerInfo) bool { return p.ID == m.Ref.Provider })]
		if p.add(m); m.Ref.Model == p.usual {
			found.Default[p.ID] = p.usual
		}
	}
	if chosen, err := do(c, api.FindModel, chat.ModelRef{}); err == nil {
		found.Default[chosen.Ref.Provider] = chosen.Ref.Model
	}
	return found, cmp.Or(err, settingsErr, listed.Err())
}

func (c *call) allProviders() (allProviders, error) {
	connected, err := c.connectedProviders()
	settings, settingsErr := c.providerSettings()
	all := allProviders{All: connected.Providers, Default: connected.Default}
	all.Connected = lists.Map(all.All, func(p *providerInfo) string { return p.ID })
	for _, known := range settings.known {
		p := newProvider(known.ID, settings)
		if slices.Contains(all.Connected, p.ID) || p.usual == "" {
			continue
		}
		models, failure := do(c, api.KnownModels, p.ID)
		err = cmp.Or(err, failure)
		for _, m := range models {
			p.add(m)
		}
		all.All, all.Default[p.ID] = append(all.All, p), p.usual
	}
	return all, cmp.Or(err, settingsErr)
}
