package api

import (
	"encoding/json"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/sys/pathglob"
)

// MaxPrompt is the most bytes that a prompt may have, with all that is attached.
const MaxPrompt = 32 << 20

// Prompt is what a user asks of a session.
type Prompt struct {
	Session string      `json:"session,omitzero"`
	Text    string      `json:"text,omitzero"`
	Command string      `json:"command,omitzero"` // a slash command to run, with Text as its arguments
	Files   []string    `json:"files,omitzero"`   // paths to attach, through the gate
	Media   []chat.File `json:"media,omitzero"`   // images and PDFs that the user handed over directly

	Excerpts []Excerpt `json:"excerpts,omitzero"`

	// Mentions attaches the file, or points out the subagent, that each @name in Text names.
	Mentions bool `json:"mentions,omitzero"`
	// Piped is the end of Text, if that came from a pipe. Nobody has read it, so it attaches nothing.
	Piped string `json:"piped,omitzero"`

	Agent  string          `json:"agent,omitzero"` // empty for the session's last, or the default
	Model  chat.ModelRef   `json:"model,omitzero"` // the same
	Limits Limits          `json:"limits,omitzero"`
	Proof  receipt.Options `json:"proof,omitzero"`

	// AskBeforeEdits has every edit of the project ask first, whatever the rules allow.
	AskBeforeEdits bool `json:"askBeforeEdits,omitzero"`

	// Plan, if set, has the prompt carried out as a plan.
	Plan PlanRequest `json:"plan,omitzero"`

	// Schema, if set, is a JSON Schema that the answer must fit.
	Schema json.RawMessage `json:"schema,omitzero"`

	// Extras are what only OpenCode's clients ask for.
	Extras Extras `json:"extras,omitzero"`
}

// Empty reports whether the prompt asks for nothing.
func (p *Prompt) Empty() bool {
	return strings.TrimSpace(p.Text) == "" && p.Command == "" && len(p.Files)+len(p.Media)+len(p.Excerpts) == 0
}

// Limits bound a prompt's whole tree of agents. Zero means no limit.
type Limits struct {
	Turns int           `json:"turns,omitzero"` // model requests, summaries aside; below zero, none at all
	Cost  float64       `json:"cost,omitzero"`  // USD
	Time  time.Duration `json:"time,omitzero"`
	// Used is what the work had taken before it was cut off. It counts against the limits.
	Used Used `json:"used,omitzero"`
}

// Validate refuses a limit or a glob that would otherwise be passed over, and so bind nothing.
func (p *Prompt) Validate() error {
	if l := p.Limits; l.Cost < 0 || math.IsNaN(l.Cost) || l.Time < 0 {
		return Usagef("a limit must be a positive number, or 0 for none")
	}
	for _, glob := range slices.Concat(p.Proof.Protect, p.Proof.MayChangeTests) {
		if !pathglob.Valid(glob) {
			return Usagef("%q is not a glob; write one like '**/*_test.go'", glob)
		}
	}
	return nil
}

// Used is how much of each of the [Limits] some work has taken.
type Used struct {
	Turns int           `json:"turns,omitzero"`
	Cost  float64       `json:"cost,omitzero"`
	Time  time.Duration `json:"time,omitzero"`
}

// Excerpt is text that a client attaches itself, such as a selection or an unsaved buffer.
type Excerpt struct {
	Name string `json:"name"`
	Path string `json:"path,omitzero"` // the file that it is from, if any, whose rules then apply to it
	Text string `json:"text"`
}

// PlanRequest has a prompt carried out as a plan, in place of a turn of its
// agent. At most one of File, Resume and Tournament is set.
type PlanRequest struct {
	File       string `json:"file,omitempty"`       // a plan file
	Resume     string `json:"resume,omitempty"`     // a run of the prompt's session, from [FindPlan]
	Tournament int    `json:"tournament,omitempty"` // how many agents attempt the prompt
	// NoMerge keeps the result as a patch. By itself, it has one agent attempt the prompt.
	NoMerge bool `json:"noMerge,omitempty"`
}

// Extras are the parts of a prompt that come only over OpenCode's API.
type Extras struct {
	MessageID string     `json:"messageID,omitzero"` // chosen by the client
	System    string     `json:"system,omitzero"`    // added to the system prompt
	Notes     []string   `json:"notes,omitzero"`     // text for the model that is not the user's own words
	Tools     ToolFilter `json:"tools,omitzero"`     // takes tools away, for this prompt alone
	Subtasks  []Subtask  `json:"subtasks,omitzero"`  // run before the model is asked
	Retries   *int       `json:"retries,omitzero"`   // for an answer that does not fit the schema
}

// Subtask is work that the user hands straight to a subagent.
type Subtask struct {
	Agent       string        `json:"agent"`
	Description string        `json:"description"`
	Prompt      string        `json:"prompt"`
	Model       chat.ModelRef `json:"model,omitzero"`
}

// ToolFilter limits the tools that an agent is offered, in Claude Code's sense:
// it takes tools away and grants nothing. The zero value allows every tool.
type ToolFilter []ToolList

// ToolList names tools by reeve's ids, with * as a wildcard.
type ToolList struct {
	Only  bool     `json:"only"` // the tools are the only ones allowed; otherwise they are refused
	Tools []string `json:"tools"`
}

// Allows reports whether every list lets the tool with this id through.
func (f ToolFilter) Allows(tool string) bool {
	tool = strings.ToLower(tool)
	for _, list := range f {
		listed := slices.ContainsFunc(list.Tools, func(pattern string) bool {
			ok, _ := path.Match(pattern, tool) // a bad pattern names no tool
			return ok
		})
		if listed != list.Only {
			return false
		}
	}
	return true
}
