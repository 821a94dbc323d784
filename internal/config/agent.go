package config

import (
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/bind"
)

// Agent is what one place (the JSON settings, or a Markdown file's frontmatter)
// says about an agent. Nil and zero mean "not said".
type Agent struct {
	Name           string    `json:"name" desc:"Replaces the name taken from the file."`
	Description    string    `json:"description" desc:"When to use it."`
	Prompt         string    `json:"prompt" desc:"Replaces the system prompt."`
	PromptAppend   string    `json:"prompt_append" desc:"Added to the system prompt."`
	Mode           string    `json:"mode" enum:"primary,subagent,all" desc:"Whether you, other agents or both can start it."`
	Model          ModelName `json:"model" desc:"Its model, as provider/model."`
	Variant        string    `json:"variant" desc:"Its model's variant."`
	FallbackModels Fallbacks `json:"fallback_models" desc:"Tried in order when its model is out of quota or stays down."`
	Category       string    `json:"category" desc:"Category whose model and prompt it inherits."`
	Temperature    *float64  `json:"temperature" desc:"Sampling temperature."`
	TopP           *float64  `json:"top_p" desc:"Nucleus sampling."`
	MaxTokens      int       `json:"maxTokens" min:"1" desc:"Most output tokens in a reply."`
	Steps          int       `json:"steps" min:"1" desc:"Most model requests for one prompt."`
	Skills         List      `json:"skills" desc:"Skills loaded at its start."`
	Enabled        *bool     `json:"enabled" desc:"Switches on an opt-in agent."`
	Disable        *bool     `json:"disable" desc:"Removes the agent."`
	Hidden         *bool     `json:"hidden" desc:"Leaves it out of pickers."`
	Color          string    `json:"color" cosmetic:"true" desc:"#RRGGBB or a colour's name."`

	// Permission has a `tools` map, and the patterns in Claude Code's lists, folded in.
	Permission Rules `json:"permission" desc:"Its own rules, laid over the top-level ones."`
	// Tools holds `tools` when it is a list, and `disallowedTools`.
	Tools api.ToolFilter `json:"-"`
	// Unnamed are the verdicts on what no other rule names, from Claude Code's permissionMode
	// dontAsk. An agent that has them is denied whatever would be an ask.
	Unnamed Rules `json:"-"`
	// Hooks run while it does.
	Hooks ClaudeHooks `json:"-"`
	// Claude is set if it uses Claude Code's fields, whose agents are subagents.
	Claude bool `json:"-"`
	// Options also holds every key that is not listed here.
	Options map[string]any `json:"options" rest:"true" desc:"Request options for the provider."`
	// Pos is where it was last written.
	Pos Pos `json:"-"`
}

// Merge returns a with everything that over says laid on it. Neither changes.
func (a Agent) Merge(over Agent) Agent {
	merged := bind.Overlay(a, over)
	merged.Permission = a.Permission.Merge(over.Permission)
	merged.Tools = append(slices.Clip(a.Tools), over.Tools...)
	merged.Hooks = append(slices.Clip(a.Hooks), over.Hooks...)
	return merged
}

// Distrust returns a with its rules marked [Rule.Untrusted]. Call it on an
// agent from a project's file unless [Config.Trusted] is set.
func (a Agent) Distrust() Agent {
	a.Permission = a.Permission.distrust()
	return a
}

// Category routes a kind of delegated work to a model.
type Category struct {
	Description    string    `json:"description" desc:"When to use it."`
	Model          ModelName `json:"model" desc:"Its model, as provider/model."`
	Variant        string    `json:"variant" desc:"Its model's variant."`
	FallbackModels Fallbacks `json:"fallback_models" desc:"Tried in order when its model is out of quota or stays down."`
	PromptAppend   string    `json:"prompt_append" desc:"Added to the agent's prompt."`
	Temperature    *float64  `json:"temperature" desc:"Sampling temperature."`
	TopP           *float64  `json:"top_p" desc:"Nucleus sampling."`
	MaxTokens      int       `json:"maxTokens" min:"1" desc:"Most output tokens in a reply."`
	Disable        bool      `json:"disable" desc:"Removes the category."`
	Tools          ToolRules `json:"tools" desc:"Tools by name: false denies one."`
	// Options also holds every key that is not listed here.
	Options map[string]any `json:"options" rest:"true" desc:"Request options for the provider."`
}

// Command is a slash command, from the JSON settings or from frontmatter.
type Command struct {
	Name         string      `json:"name" desc:"Replaces the name taken from the file."`
	Template     string      `json:"template" desc:"The prompt; $ARGUMENTS, $1 and so on are filled in."`
	Description  string      `json:"description" cosmetic:"true" desc:"What it does."`
	ArgumentHint Hint        `json:"argument-hint" cosmetic:"true" desc:"What to type after it."`
	Agent        string      `json:"agent" desc:"Agent that runs it."`
	Model        ModelName   `json:"model" desc:"Its model, as provider/model."`
	Variant      string      `json:"variant" desc:"Its model's variant."`
	Subtask      *bool       `json:"subtask" desc:"Run it in a child session."`
	Context      string      `json:"context" desc:"Claude Code's fork: run it in a child session."`
	Arguments    Names       `json:"arguments" cosmetic:"true" desc:"Names for its words, so that $name is filled in."`
	Pos          Pos         `json:"-"`
	Hooks        ClaudeHooks `json:"-"` // these run while it does
}

// Skill is the frontmatter of a SKILL.md.
type Skill struct {
	Name                   string      `json:"name"`
	Description            string      `json:"description" cosmetic:"true"`
	ArgumentHint           Hint        `json:"argument-hint" cosmetic:"true"`
	DisableModelInvocation bool        `json:"disable-model-invocation"`
	UserInvocable          *bool       `json:"user-invocable"`
	Context                string      `json:"context" cosmetic:"true"`
	Agent                  string      `json:"agent" cosmetic:"true"`
	Model                  ModelName   `json:"model" cosmetic:"true"`
	Arguments              Names       `json:"arguments" cosmetic:"true"`
	WhenToUse              string      `json:"when_to_use" cosmetic:"true"`
	Hooks                  ClaudeHooks `json:"-"` // these run once it is loaded
}
