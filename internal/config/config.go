// Package config finds, merges and validates settings: OpenCode's, reeve's,
// oh-my-opencode's, Claude Code's and Codex's.
//
// [Load] reads local files only, and writes none. What it returns is safe to
// act on: whatever an untrusted project may not ask for is already left out.
// Permission rules are the exception, because their effect depends on the
// request; see [Rule.Untrusted].
//
// A fault that the user can mend is an [*Error] with file, line and remedy.
// A [Config] is not changed after loading, and is safe for concurrent use.
package config

import (
	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/environ"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// Error is a fault in a file that the user can mend.
type Error = syntax.Error

// Pos is a place in a file. A decoded struct's field of this type is set to
// where the struct was written.
type Pos = syntax.Pos

// Options says what to load.
type Options struct {
	Paths api.Paths
	Env   environ.Env
	Trust bool // trust the project for this run
	// AddDirs are folders that agents may read and change beside the project.
	AddDirs []string
}

// Config is the settings of one run, and where they came from.
type Config struct {
	Settings
	Paths api.Paths
	Env   environ.Env

	Folders     []Folder    // the config folders that exist, in load order
	PluginFiles []string    // scripts in their plugin folders, under trust
	ToolFiles   []string    // scripts in their tool folders, under trust
	ClaudeHooks ClaudeHooks // external hooks in Claude Code's format, under trust
	Others      Others

	Trusted  bool     // the user trusts the project as it is now
	Withheld []string // what was left out for want of trust
	Warnings []string

	layers    []*layer // as they were applied
	reviewed  []string // the hooks in frontmatter that are among the approvals
	approvals []string // a hash of everything that needs trust
}

// Folder is a folder that may hold agents, commands and skills.
type Folder struct {
	Path    string
	Project bool // it belongs to the project, not to the user

	above int // index of the first layer that outranks its Markdown
}
