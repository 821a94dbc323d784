package chat

import "strings"

// Usage counts tokens, in OpenCode's shape. The counts do not overlap: Input
// leaves out cached tokens, and Output leaves out reasoning.
type Usage struct {
	Input     int        `json:"input"`
	Output    int        `json:"output"`
	Reasoning int        `json:"reasoning"`
	Cache     CacheUsage `json:"cache"`
}

// CacheUsage counts the input tokens that went through the provider's prompt cache.
type CacheUsage struct {
	Read  int `json:"read"`
	Write int `json:"write"`
}

// Total is every token of the request and its reply.
func (u Usage) Total() int { return u.Input + u.Output + u.Reasoning + u.Cache.Read + u.Cache.Write }

// Add returns the sum of two counts.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		Input: u.Input + v.Input, Output: u.Output + v.Output, Reasoning: u.Reasoning + v.Reasoning,
		Cache: CacheUsage{Read: u.Cache.Read + v.Cache.Read, Write: u.Cache.Write + v.Cache.Write},
	}
}

// ModelRef names a model as the settings do.
type ModelRef struct {
	Provider string `json:"providerID"`
	Model    string `json:"modelID"`
	Variant  string `json:"variant,omitempty"`
}

// ParseModel reads "provider/model" or "provider/model#variant". The model's id
// may hold more slashes. A name with no slash gives an empty Provider.
func ParseModel(name string) ModelRef {
	name, variant, _ := strings.Cut(name, "#")
	provider, model, ok := strings.Cut(name, "/")
	if !ok {
		provider, model = "", name
	}
	return ModelRef{Provider: provider, Model: model, Variant: variant}
}

// String returns "provider/model", or "" for the zero value.
func (r ModelRef) String() string {
	if r.Provider == "" {
		return r.Model
	}
	return r.Provider + "/" + r.Model
}

// Same reports whether both name one model, whatever their variants.
func (r ModelRef) Same(other ModelRef) bool {
	return r.Provider == other.Provider && r.Model == other.Model
}
