package api

import (
	"cmp"
	"encoding/json"
	"log/slog"

	"github.com/reeve/reeve/api/chat"
)

// Sandboxed says that the kernel enforces all of the rules on commands.
const Sandboxed = "sandboxed"

// Project is what a screen needs before the first prompt.
type Project struct {
	Agents   []AgentSummary `json:"agents"` // those that are not hidden, by name
	Commands []SlashCommand `json:"commands"`
	Warnings []string       `json:"warnings"`
	// CutOff is the title of the latest session, if its process died.
	CutOff string `json:"cutOff,omitempty"`
}

// AgentSummary is an agent as a menu shows it.
type AgentSummary struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Primary     bool   `json:"primary"`  // the user can talk to it
	Subagent    bool   `json:"subagent"` // other agents can start it
	HasModel    bool   `json:"hasModel"` // it names a model of its own
	Plans       bool   `json:"plans"`    // the plan mode stands for it
	Builds      bool   `json:"builds"`   // it takes over from a planner, unless the session had another agent before
}

// SlashCommand is a command or a skill as a menu shows it.
type SlashCommand struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Hint        string `json:"hint,omitempty"`
}

// Choice is what the user has picked for a session. Zero values leave it to the host.
type Choice struct {
	Session string        `json:"session,omitempty"` // it need not exist yet
	Agent   string        `json:"agent,omitempty"`
	Model   chat.ModelRef `json:"model,omitzero"`
}

// Resolved is what a [Choice] comes to.
type Resolved struct {
	Agent   string `json:"agent"`
	Model   Model  `json:"model"`
	Problem string `json:"problem,omitempty"` // why there is no model
	// Unconnected says that no model was named and none could be found.
	Unconnected bool `json:"unconnected,omitempty"`
}

// Provider is a service that reeve knows by name.
type Provider struct {
	ID    string   `json:"id"`
	NPM   string   `json:"npm,omitempty"` // the AI SDK package, which names the protocol
	URL   string   `json:"url,omitempty"`
	Keys  []string `json:"keys,omitempty"`  // variables that may hold the key
	Model string   `json:"model,omitempty"` // its default
	// Offered says that a menu should offer to store a key for it.
	Offered bool `json:"offered,omitempty"`
	// SignIn is its [SignInLabel].
	SignIn string `json:"signIn,omitempty"`
}

// Model is a model that can be used.
type Model struct {
	Ref  chat.ModelRef `json:"ref"`
	ID   string        `json:"id"` // the name that is sent to the provider
	Name string        `json:"name"`

	// The limits are in tokens, and 0 if unknown. Input is set only where it is less than Context.
	Context int `json:"context"`
	Input   int `json:"input"`
	Output  int `json:"output"`

	Tools       bool `json:"tools"`
	Reasoning   bool `json:"reasoning"`
	Images      bool `json:"images"`
	PDF         bool `json:"pdf"`
	Temperature bool `json:"temperature"`

	Price    Price    `json:"price"`
	Variants []string `json:"variants"`
}

// Window returns how many tokens a request may have, or 0 if that is unknown.
func (m Model) Window() int { return cmp.Or(m.Input, m.Context) }

// Price is in USD for a million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
}

// Catalog is the models that could be listed. Its Ending says why some could not.
type Catalog struct {
	Models []Model `json:"models"`
	Ending
}

// Overlay is a JSON object to lay over the project's settings, or over those of all projects.
type Overlay struct {
	Settings   json.RawMessage `json:"settings"`
	Everywhere bool            `json:"everywhere,omitempty"`
}

// Key is a provider's credential. A nil one is removed.
type Key struct {
	Provider   string      `json:"provider"`
	Credential *Credential `json:"credential,omitempty"`
}

// SignIn is a sign-in that waits for the user.
type SignIn struct {
	ID   string `json:"id"`
	URL  string `json:"url"`  // the page to open
	Hint string `json:"hint"` // what to paste, and when
	// Remote says that the user's browser is probably on another machine than the host.
	Remote bool `json:"remote,omitempty"`
}

// LogEntry is a line for reeve's log.
type LogEntry struct {
	Level   slog.Level     `json:"level"`
	Service string         `json:"service"`
	Message string         `json:"message"`
	Extra   map[string]any `json:"extra,omitempty"`
}

// SignInLabel returns what a provider's sign-in is called, or "" if it has none.
func SignInLabel(provider string) string {
	switch provider {
	case "openai":
		return "Continue with ChatGPT"
	case "openrouter":
		return "Sign in with OpenRouter"
	}
	return ""
}
