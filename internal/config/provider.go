package config

import (
	"cmp"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
)

// Provider is laid over the catalogue's entry of the same id.
type Provider struct {
	NPM       string           `json:"npm" desc:"AI SDK package, which names the wire protocol."`
	Name      string           `json:"name" desc:"Name to show."`
	ID        string           `json:"id" desc:"The provider's id."`
	API       string           `json:"api" desc:"Base URL."`
	Env       []string         `json:"env" desc:"Variables that may hold the key."`
	Whitelist []string         `json:"whitelist" desc:"Offer only these models."`
	Blacklist []string         `json:"blacklist" desc:"Hide these models."`
	Options   ProviderOptions  `json:"options" desc:"How to connect."`
	Models    map[string]Model `json:"models" desc:"Models by id."`
}

// ProviderOptions says how to connect to a provider.
type ProviderOptions struct {
	// APIKey, when set, outranks auth.json and the environment even if empty.
	APIKey *string `json:"apiKey" desc:"The key; write {env:NAME} to keep it out of the file."`
	// BaseURL has ${VAR} expanded.
	BaseURL       string            `json:"baseURL" desc:"Base URL."`
	Headers       map[string]string `json:"headers" desc:"Headers for every request."`
	Timeout       Timeout           `json:"timeout" desc:"Milliseconds for a whole request, or false."`
	HeaderTimeout Timeout           `json:"headerTimeout" desc:"Milliseconds until the reply starts, or false."`
	ChunkTimeout  Timeout           `json:"chunkTimeout" desc:"Milliseconds of silence in a stream, or false."`
	MaxRetries    *int              `json:"maxRetries" min:"0" desc:"How often a failed request is sent again; 6 if unset."`
	RetryDelay    int               `json:"retryDelay" min:"0" desc:"Milliseconds before the first retry, doubling up to 30 s; 500 if unset."`
	SetCacheKey   *bool             `json:"setCacheKey" desc:"Send a prompt cache key."`
	IncludeUsage  *bool             `json:"includeUsage" desc:"Ask a compatible server for token counts."`
	EnterpriseURL string            `json:"enterpriseUrl" desc:"Accepted for OpenCode; no effect."`
	// Extra holds every other key: region, profile, project, location...
	Extra map[string]any `json:"-" rest:"true"`
}

// Model is laid over the catalogue's entry; nil and zero mean "not said".
type Model struct {
	ID           string            `json:"id" desc:"Name sent to the provider; defaults to the key."`
	Name         string            `json:"name" desc:"Name to show."`
	Family       string            `json:"family" desc:"Model family."`
	ReleaseDate  string            `json:"release_date" desc:"Day of release."`
	Status       string            `json:"status" enum:"alpha,beta,active,deprecated" desc:"alpha is hidden, deprecated removed."`
	Experimental any               `json:"experimental" desc:"Accepted for OpenCode; no effect."`
	Provider     ModelProvider     `json:"provider" desc:"Protocol and address, where they differ from the provider's."`
	ToolCall     *bool             `json:"tool_call" desc:"It can call tools."`
	Reasoning    *bool             `json:"reasoning" desc:"It can reason."`
	Attachment   *bool             `json:"attachment" desc:"It takes attachments."`
	Temperature  *bool             `json:"temperature" desc:"It takes a temperature."`
	Modalities   Modalities        `json:"modalities" desc:"What it reads and writes."`
	Interleaved  *Interleaved      `json:"interleaved" desc:"Send reasoning back: true, or the field's name."`
	Limit        Limit             `json:"limit" desc:"Token limits."`
	Cost         *Cost             `json:"cost" desc:"USD per million tokens."`
	Options      map[string]any    `json:"options" desc:"Request options."`
	Headers      map[string]string `json:"headers" desc:"Headers for its requests."`
	// A variant with "disabled": true removes the catalogue's.
	Variants map[string]map[string]any `json:"variants" desc:"Named sets of request options."`
}

// ModelProvider overrides the provider's protocol or address for one model.
type ModelProvider struct {
	NPM string `json:"npm" desc:"AI SDK package."`
	API string `json:"api" desc:"Base URL."`
}

// Modalities lists what a model reads and writes.
type Modalities struct {
	Input  []string `json:"input" enum:"text,audio,image,video,pdf" desc:"What it reads."`
	Output []string `json:"output" enum:"text,audio,image,video,pdf" desc:"What it writes."`
}

// Interleaved says whether reasoning is sent back, and in which field if one is named.
type Interleaved struct {
	On    bool
	Field string
}

// Limit holds a model's token limits.
type Limit struct {
	Context int `json:"context" min:"0" desc:"The window."`
	Input   int `json:"input" min:"0" desc:"Most input, if less than the window."`
	Output  int `json:"output" min:"0" desc:"Most output."`
}

// Cost is a price in USD per million tokens.
type Cost struct {
	Input           float64 `json:"input" desc:"Input."`
	Output          float64 `json:"output" desc:"Output."`
	CacheRead       float64 `json:"cache_read" desc:"Input read from the cache."`
	CacheWrite      float64 `json:"cache_write" desc:"Input written to the cache."`
	ContextOver200k *Cost   `json:"context_over_200k" desc:"Prices past 200,000 tokens of context."`
}

// Timeout is in milliseconds: 0 if unset, negative if switched off.
type Timeout int

// Or returns the timeout, fallback if it is unset, and 0 if it is switched off.
func (t Timeout) Or(fallback time.Duration) time.Duration {
	if t == 0 {
		return fallback
	}
	return time.Duration(max(t, 0)) * time.Millisecond
}

// ModelName is "provider/model" or "provider/model#variant"; empty if unset.
type ModelName string

// Ref splits the name.
func (m ModelName) Ref() chat.ModelRef { return chat.ParseModel(string(m)) }

// Fallbacks lists models to try in order.
type Fallbacks []Fallback

// Fallback is a model to try when the one before it fails.
type Fallback struct {
	Model       ModelName `json:"model" short:"true" desc:"The model, as provider/model."`
	Variant     string    `json:"variant" desc:"Its variant."`
	Temperature *float64  `json:"temperature" desc:"Sampling temperature."`
	TopP        *float64  `json:"top_p" desc:"Nucleus sampling."`
	MaxTokens   int       `json:"maxTokens" min:"1" desc:"Most output tokens in a reply."`
	// Options also holds every key that is not listed here.
	Options map[string]any `json:"options" rest:"true" desc:"Request options for the provider."`
}

// List returns the models with their variants and request options.
func (f Fallbacks) List() (list []api.Fallback) {
	for _, entry := range f {
		ref := entry.Model.Ref()
		ref.Variant = cmp.Or(entry.Variant, ref.Variant)
		request := api.Tuning{Temperature: entry.Temperature, TopP: entry.TopP, MaxTokens: entry.MaxTokens, Options: entry.Options}
		list = append(list, api.Fallback{ModelRef: ref, Request: request})
	}
	return list
}
