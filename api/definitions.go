package api

import (
	"cmp"
	"encoding/json"
	"maps"

	"github.com/reeve/reeve/api/chat"
)

// Tuning is the model that an agent or a category asks for, and how to call it.
// Zero values leave the choice to the caller.
type Tuning struct {
	Model       chat.ModelRef  `json:"model,omitzero"`
	Fallbacks   []Fallback     `json:"fallback_models,omitempty"`
	Temperature *float64       `json:"temperature,omitempty"`
	TopP        *float64       `json:"topP,omitempty"`
	MaxTokens   int            `json:"maxTokens,omitempty"`
	Options     map[string]any `json:"options,omitempty"`
	// SuggestedTemperature is the built-in definition's. Most models are better off with their vendor's default.
	SuggestedTemperature *float64 `json:"-"`
}

// Fallback is a model to turn to when another fails.
type Fallback struct {
	chat.ModelRef
	// Request says how to call it. It may hold secrets, so no client is sent it.
	Request Tuning `json:"-"`
}

// Rule is a permission rule as clients write it.
type Rule struct {
	Permission string `json:"permission" required:"true"`
	Pattern    string `json:"pattern" required:"true"`
	Action     string `json:"action" enum:"allow,ask,deny" required:"true"`
}

// Over returns t with its gaps filled from base.
func (t Tuning) Over(base Tuning) Tuning {
	if t.Model.Model == "" {
		t.Model = chat.ModelRef{Provider: base.Model.Provider, Model: base.Model.Model, Variant: cmp.Or(t.Model.Variant, base.Model.Variant)}
	}
	if len(t.Fallbacks) == 0 {
		t.Fallbacks = base.Fallbacks
	}
	t.Temperature, t.TopP = cmp.Or(t.Temperature, base.Temperature), cmp.Or(t.TopP, base.TopP)
	t.SuggestedTemperature = cmp.Or(t.SuggestedTemperature, base.SuggestedTemperature)
	t.MaxTokens = cmp.Or(t.MaxTokens, base.MaxTokens)
	if len(base.Options) > 0 {
		options := maps.Clone(base.Options)
		maps.Copy(options, t.Options)
		t.Options = options
	}
	return t
}

// AgentInfo is the part of an agent's definition that says who it is and which model it uses.
type AgentInfo struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Mode        string `json:"mode"`
	Color       string `json:"color,omitempty"`
	Hidden      bool   `json:"hidden,omitempty"`
	Native      bool   `json:"native"`
	File        string `json:"file,omitempty"` // where the user last wrote about it

	// Prompt starts the system prompt. The rest is generated.
	Prompt string   `json:"prompt"`
	Skills []string `json:"skills,omitempty"` // loaded from the start
	Steps  int      `json:"steps,omitempty"`
	Tuning
}

// CommandInfo is a slash command: a template for a prompt.
type CommandInfo struct {
	Name        string        `json:"name"`
	Description string        `json:"description,omitempty"`
	Hint        string        `json:"hint,omitempty"` // what to type after it
	Source      string        `json:"source"`         // "command" or "skill"
	Template    string        `json:"template"`
	Agent       string        `json:"agent,omitempty"`
	Model       chat.ModelRef `json:"model,omitzero"`
	Subtask     *bool         `json:"subtask,omitempty"`
}

// SkillInfo is a set of instructions that an agent loads when it needs them.
type SkillInfo struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Location    string `json:"location"` // of its SKILL.md
	Content     string `json:"content"`
	// UserOnly marks a skill that runs only as a slash command.
	UserOnly bool `json:"userOnly,omitempty"`
}

// Agent is an agent's definition.
type Agent struct {
	AgentInfo
	Options    json.RawMessage `json:"options,omitempty"` // with secrets masked
	Permission []Rule          `json:"permission"`        // all that apply to it; the last to match wins
}
