package chat

import (
	"cmp"
	"encoding/json"

	"github.com/reeve/reeve/api/hunks"
)

// Detail is what screens get of a call, beside the text that the model gets. The
// types in this file are all that there are. Their JSON is stored and public, and
// follows OpenCode's tool metadata.
type Detail interface{ detail() }

// DetailOf decodes a result's detail. Fields that the detail lacks stay zero.
func DetailOf[T Detail](r *Result) (detail T) {
	_ = json.Unmarshal(r.Detail, &detail) // a plugin may have put anything there
	return detail
}

// CommandDetail describes a shell command.
type CommandDetail struct {
	Output     string `json:"output"`
	Exit       *int   `json:"exit"` // nil if the command was stopped or still runs
	Truncated  bool   `json:"truncated"`
	OutputPath string `json:"outputPath,omitzero"`
	TaskID     string `json:"taskId,omitzero"` // the task that has whatever still runs
}

// BackgroundDetail names a task that is not an agent's session.
type BackgroundDetail struct {
	TaskID string `json:"taskId"`
}

// AgentDetail describes the work of another agent.
type AgentDetail struct {
	Parent     string   `json:"parentSessionId"`
	Session    string   `json:"sessionId"`
	Agent      string   `json:"agent"`
	Model      ModelRef `json:"model,omitzero"`
	State      string   `json:"state"`
	Background bool     `json:"background,omitempty"`

	// Answer is the agent's last words. Only the hooks of the call see it.
	Answer string `json:"-"`
}

// PlanDetail says how a dispatched plan ended.
type PlanDetail struct {
	Run     string `json:"run"`
	Verdict string `json:"verdict"`
	Patch   string `json:"patch,omitempty"` // the id of the result, if it was not to be merged
}

// EditDetail describes a change to one file.
type EditDetail struct {
	Diff        string      `json:"diff"`
	File        EditedFile  `json:"filediff"`
	Diagnostics Diagnostics `json:"diagnostics"`
}

// EditedFile is the file of an [EditDetail].
type EditedFile struct {
	Path    string `json:"file"`
	Patch   string `json:"patch"`
	Added   int    `json:"additions"`
	Removed int    `json:"deletions"`
}

// WriteDetail describes a file that was given new content.
type WriteDetail struct {
	Path    string `json:"filepath"`
	Existed bool   `json:"exists"`
	EditDetail
}

// PatchDetail describes a change to any number of files.
type PatchDetail struct {
	Diff        string        `json:"diff"`
	Files       []PatchedFile `json:"files"`
	Diagnostics Diagnostics   `json:"diagnostics"`
}

// PatchedFile is one file of a [PatchDetail].
type PatchedFile struct {
	Path     string `json:"filePath"`
	Relative string `json:"relativePath"`
	Type     string `json:"type"` // add, delete, move or update
	Patch    string `json:"patch"`
	Added    int    `json:"additions"`
	Removed  int    `json:"deletions"`
	MovedTo  string `json:"movePath,omitempty"`
}

// Diagnostics maps the absolute path of a changed file to the errors that a
// language server finds in it, in the server's own format.
type Diagnostics map[string]any

// DiagnosticsOf returns the diagnostics of a detail, to be filled in. It returns nil if the detail has no place for any.
func DiagnosticsOf(d Detail) Diagnostics {
	switch d := d.(type) {
	case EditDetail:
		return d.Diagnostics
	case WriteDetail:
		return d.Diagnostics
	case PatchDetail:
		return d.Diagnostics
	}
	return nil
}

// Changes returns the hunks of each file that a call changed, under the file's absolute path.
func (r *Result) Changes() (files []hunks.File) {
	add := func(path, patch string) {
		for _, file := range hunks.Decode(patch) {
			file.Path = cmp.Or(path, file.Path)
			files = append(files, file)
		}
	}
	for _, f := range DetailOf[PatchDetail](r).Files {
		add(cmp.Or(f.MovedTo, f.Path), f.Patch)
	}
	if files == nil {
		edit := DetailOf[EditDetail](r)
		add(edit.File.Path, cmp.Or(edit.File.Patch, edit.Diff))
	}
	return files
}

// ReadDetail describes a page of a file or a folder.
type ReadDetail struct {
	Preview   string   `json:"preview"`
	Truncated bool     `json:"truncated"`
	Loaded    []string `json:"loaded"`
	Page      *Page    `json:"display,omitempty"`
}

// Page says which lines were read. The lines themselves are in the result's text.
type Page struct {
	Type      string `json:"type"` // file or directory
	Path      string `json:"path"`
	LineStart int    `json:"lineStart"`
	LineEnd   int    `json:"lineEnd"`
	Total     int    `json:"totalLines,omitempty"`
}

// GlobDetail describes a search for files.
type GlobDetail struct {
	Count     int  `json:"count"` // paths shown
	Truncated bool `json:"truncated"`
}

// GrepDetail describes a search for text.
type GrepDetail struct {
	Matches   int  `json:"matches"` // all that were found, shown or not
	Truncated bool `json:"truncated"`

	// OwnLimit says that the call set maxCount. Only the hooks of the call see it.
	OwnLimit bool `json:"-"`
}

// SyntaxDetail describes a search by syntax.
type SyntaxDetail struct {
	Matches int `json:"matches"`
}

// Found returns how many things a search found, and what they are: "file" or "line".
// The noun is empty for a call that counted nothing.
func (r *Result) Found() (n int, noun string) {
	var present struct{ Count, Matches *int }
	_ = json.Unmarshal(r.Detail, &present) // a plugin may have put anything there
	switch {
	case present.Count != nil:
		return *present.Count, "file"
	case present.Matches != nil:
		return *present.Matches, "line"
	}
	return 0, ""
}

// QuestionDetail has the user's answers, a list for each question.
type QuestionDetail struct {
	Answers [][]string `json:"answers"`
}

// TodoDetail has the whole list of todos.
type TodoDetail struct {
	Todos []Todo `json:"todos"`
}

// SkillDetail names a skill that was loaded.
type SkillDetail struct {
	Name string `json:"name"`
	Dir  string `json:"dir"`
}

// PluginDetail is whatever JSON a plugin gave.
type PluginDetail struct{ json.RawMessage }

func (CommandDetail) detail()    {}
func (BackgroundDetail) detail() {}
func (AgentDetail) detail()      {}
func (PlanDetail) detail()       {}
func (EditDetail) detail()       {}
func (PatchDetail) detail()      {}
func (ReadDetail) detail()       {}
func (GlobDetail) detail()       {}
func (GrepDetail) detail()       {}
func (SyntaxDetail) detail()     {}
func (QuestionDetail) detail()   {}
func (TodoDetail) detail()       {}
func (SkillDetail) detail()      {}
func (PluginDetail) detail()     {}
