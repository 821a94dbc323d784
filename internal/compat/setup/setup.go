// Package setup is the form in which another program's set-up reaches reeve.
//
// A reader, such as package claude or codex, turns each of its program's files
// into a [Source], and leaves a [Note] for every key that it met. It either
// translates a restriction or returns an error that names the file, the line and
// a remedy. Readers write nothing and decide nothing about trust: package config
// does that, and lays the sources under reeve's own settings.
package setup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/syntax"
)

// Place says where a reader looks. All paths are absolute and free of links.
type Place struct {
	Home, Root, Dir string
	// Checkout is Root, or the main checkout if Root is a linked worktree.
	Checkout string
	// Chain holds the project's folders from Root down to Dir, without Home.
	// It is empty if the project's settings are switched off.
	Chain []string
	// System is the folder that holds an administrator's files, "/" outside tests.
	System string
	Env    func(name string) string
	// Read returns a file's text. The error for a missing one is [io/fs.ErrNotExist].
	Read func(path string, limit int64) (string, error)
}

// MaxFile is the limit on a settings file.
const MaxFile = 4 << 20

// Setup is what one program's files come to.
type Setup struct {
	Program string    // its name, as its users know it
	Home    string    // its folder in the user's home; set even if that is missing
	Sources []*Source // weakest first
	Plugins []Plugin
	Servers []ServerList
	Notes   []Note

	// Memory is the folder in which the program keeps what it learnt about the project.
	Memory string
	// Excluded are globs of instruction files to leave out. ExcludedByProject are
	// the project's, which have no say over the user's own files.
	Excluded, ExcludedByProject []string
	// Fallbacks are more names that a folder's instructions may have.
	Fallbacks []string
	// SkillsOff and SkillsUserOnly name skills, or their files.
	SkillsOff, SkillsUserOnly []string
	// NoHooks says that the user has switched hooks off, those in frontmatter too.
	NoHooks bool
	// NoYes is the setting that forbids answering asks in advance, and
	// NoCommandShell the one that forbids shell commands in slash commands.
	NoYes, NoCommandShell *syntax.Pos
	// Offline is the setting that keeps commands off the network, and Confined
	// the one that forbids running them without a sandbox.
	Offline, Confined *syntax.Pos
}

// Source is what one file says, in reeve's terms.
type Source struct {
	File    string
	Project bool // it came with the project, so whatever it grants needs trust

	Settings *syntax.Node // servers, providers and the like, spelt as in reeve.json
	Dollar   bool         // Settings writes variables as ${NAME}, not as {env:NAME}
	Rules    []Rule
	Mode     *Mode
	Models   ModelLimits

	Hooks     *syntax.Node // in Claude Code's format, by event
	HookEnv   []string     // more variables for them, as NAME=value
	Variables *syntax.Node // for commands, by name
	Hidden    []Hidden     // variables that commands must not see
	Folders   []Value      // outside folders that agents may use
	Hosts     []Value      // hosts that commands may reach
	Text      []Value      // standing instructions
}

// Value is a string and where it was written.
type Value struct {
	syntax.Pos
	Text string
}

// Hidden picks variables by name, in any case, with * as a wildcard.
type Hidden struct {
	Patterns []string
	Others   bool // it picks those that no pattern matches
}

// The verdicts of rules.
const (
	Allow = "allow"
	Ask   = "ask"
	Deny  = "deny"
)

// Syntax says how a rule's pattern is read.
type Syntax uint8

// The syntaxes of patterns.
const (
	// Wildcard is reeve's own, in which * matches anything.
	Wildcard Syntax = iota
	// Glob is a path, from the project's root unless it starts with / or ~. A *
	// stays within a name, ** crosses folders, and a folder stands for all that it holds.
	Glob
	// Host is the host name in an address. A leading *. is any subdomain, and
	// any other * stays within one label.
	Host
)

// AnyServer is the key of a rule for every tool of every MCP server.
const AnyServer = "mcp__*"

// Network is the key of a rule for the hosts that commands connect to.
const Network = "network"

// Rule is a permission rule whose place in a list means nothing: a deny outranks
// an ask, and an ask an allow.
type Rule struct {
	syntax.Pos
	Key, Pattern, Action string
	Syntax               Syntax
	Written              string // as its author spelt it
	Except               string // keys that it leaves alone, separated by spaces
	Unless               string // globs of paths that it leaves alone, one a line
	// Direct has a path rule bind tools and the files that a command line names,
	// but not what a program opens by itself.
	Direct bool
}

// Mode gives the verdicts on what no rule names. An empty one is reeve's default.
type Mode struct {
	syntax.Pos
	Written string
	Edit    string // changing a file
	Run     string // a command that does more than read
	Reach   string // the web, and MCP tools
	Plan    bool   // sessions start with the planning agent
	// Confines has Edit bind what commands write, too.
	Confines bool
	// Paths allow edits whatever Edit says.
	Paths []Rule
}

// Stricter returns the stricter of two verdicts.
func Stricter(a, b string) string {
	order := []string{Allow, Ask, Deny}
	if slices.Index(order, b) > slices.Index(order, a) {
		return b
	}
	return a
}

// Plugin is an installed bundle of commands, agents and skills. Its lists hold
// files and folders.
type Plugin struct {
	Name, Root, Data         string
	Commands, Agents, Skills []string
	Project                  bool // only the project switches it on
}

// Variables returns those with which a plugin's programs find its folders, as NAME=value.
func (p *Plugin) Variables() []string {
	return []string{"CLAUDE_PLUGIN_ROOT=" + p.Root, "CLAUDE_PLUGIN_DATA=" + p.Data}
}

// ServerList names MCP servers that may not start, or the only ones that may.
type ServerList struct {
	syntax.Pos
	Only    bool
	Servers []Server
}

// Server picks MCP servers. Every field that is set must match.
type Server struct {
	Name    string
	Command []string // the program and all its arguments
	Program string   // the program alone
	URL     string   // with * as a wildcard
}

// Note says what became of one key, or of a whole file if Key is empty.
type Note struct {
	syntax.Pos
	Key  string
	Used bool
	Why  string // how it is used, or why it is not
	Warn bool   // the user should hear of it at every start
}

// Reader fills in a set-up, and keeps the first error so that reading can go on.
type Reader struct {
	*Setup
	Err error
}

// Check notes an error, which may be nil.
func (r *Reader) Check(err error) { r.Err = cmp.Or(r.Err, err) }

// Strings is [Strings], with its error noted.
func (r *Reader) Strings(n *syntax.Node) []*syntax.Node {
	items, err := Strings(n)
	r.Check(err)
	return items
}

// Use notes that a key took effect.
func (s *Setup) Use(at syntax.Pos, key, format string, args ...any) {
	s.Notes = append(s.Notes, Note{Pos: at, Key: key, Used: true, Why: fmt.Sprintf(format, args...)})
}

// Ignore notes that a key has no effect.
func (s *Setup) Ignore(at syntax.Pos, key, why string) {
	s.Notes = append(s.Notes, Note{Pos: at, Key: key, Why: why})
}

// Warn is Ignore for a key whose loss the user may notice.
func (s *Setup) Warn(at syntax.Pos, key, why string) {
	s.Notes = append(s.Notes, Note{Pos: at, Key: key, Why: why, Warn: true})
}

// Add starts a source for a file.
func (s *Setup) Add(file string, project bool) *Source {
	source := &Source{File: file, Project: project, Settings: &syntax.Node{Pos: syntax.Pos{File: file}, Kind: syntax.Object}}
	s.Sources = append(s.Sources, source)
	return source
}

// Describe says in words what the mode does.
func (m *Mode) Describe() string {
	var effects []string
	for _, part := range [][2]string{{m.Edit, "edits"}, {m.Run, "commands that do more than read"}, {m.Reach, "the web and MCP tools"}} {
		if part[0] != "" {
			effects = append(effects, part[0]+" for "+part[1])
		}
	}
	switch {
	case m.Plan:
		return "sessions start with the plan agent"
	case effects == nil:
		return "reeve's own defaults apply"
	}
	return "unless a rule allows it: " + strings.Join(effects, "; ")
}
