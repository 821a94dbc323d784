// Package claude reads a Claude Code set-up: its settings at every level, its
// MCP servers, its installed plugins and its stored sessions.
//
// It keeps Claude Code's meaning. Where a restriction can be read in two ways, it
// gives both. It never opens Claude Code's credentials, and writes nothing.
package claude

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/pathglob"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
)

// Program is the name that notes give to Claude Code.
const Program = "Claude Code"

// Options leaves out parts of a set-up.
type Options struct {
	ManagedOnly                   bool // read just an administrator's files
	NoRules, NoServers, NoPlugins bool
	NoUserHooks, NoProjectHooks   bool
}

type scope int

const (
	user scope = iota
	project
	local // the project's settings.local.json, which a clone can hold too
	managed
)

// file is a settings file.
type file struct {
	root  *syntax.Node
	scope scope
	base  string // the folder that holds its .claude, or else its own folder
}

func (f file) isProjects() bool { return f.scope == project || f.scope == local }

// reader holds the state of one [Read].
type reader struct {
	setup.Reader
	at    setup.Place
	off   Options
	files []file // weakest first
}

// Home returns Claude Code's own folder.
func Home(at setup.Place) string { return at.Folder("CLAUDE_CONFIG_DIR", ".claude") }

// ManagedFolder returns where an administrator keeps Claude Code's settings.
func ManagedFolder(at setup.Place) string {
	if runtime.GOOS == "darwin" {
		return filepath.Join(at.System, "Library/Application Support/ClaudeCode")
	}
	return filepath.Join(at.System, "etc/claude-code")
}

// Read translates the set-up. The error is a [*syntax.Error].
func Read(at setup.Place, off Options) (*setup.Setup, error) {
	r := &reader{Reader: setup.Reader{Setup: &setup.Setup{Program: Program, Home: Home(at)}}, at: at, off: off}
	if off.ManagedOnly {
		r.at.Chain = nil
	}
	installed := !off.ManagedOnly && filesys.IsDir(r.Home)
	r.findSettings(installed)
	r.NoHooks = r.hooksOff(file{scope: user}) != ""
	var state state
	if !off.ManagedOnly {
		state = r.readState()
	}
	if installed {
		r.readPlugins()
		r.findMemory()
	}
	r.readServers(state, installed)
	for _, f := range r.files {
		r.translate(f)
	}
	return r.Setup, r.Err
}

func (r *reader) findSettings(installed bool) {
	if installed {
		r.addSettings(filepath.Join(r.Home, "settings.json"), user, r.Home)
		if r.at.Dir == r.at.Home {
			r.addSettings(filepath.Join(r.Home, "settings.local.json"), user, r.at.Home)
		}
	}
	for _, dir := range r.at.Chain {
		if folder := filepath.Join(dir, ".claude"); folder != r.Home && filesys.IsDir(folder) {
			r.addSettings(filepath.Join(folder, "settings.json"), project, dir)
			r.addSettings(filepath.Join(folder, "settings.local.json"), local, dir)
		}
	}
	if dir := ManagedFolder(r.at); filesys.IsDir(dir) {
		dropIns, _ := filepath.Glob(pathglob.Escape(dir) + "/managed-settings.d/[^.]*.json") // the pattern is valid
		for _, path := range append([]string{filepath.Join(dir, "managed-settings.json")}, dropIns...) {
			r.addSettings(path, managed, dir)
		}
	}
}

// addSettings stops the run for a broken file only if it may hold a restriction or a guard.
func (r *reader) addSettings(path string, s scope, base string) {
	root, source, err := r.object(path)
	f := file{root, s, base}
	if root != nil {
		r.files = append(r.files, f)
	}
	if err == nil {
		return
	}
	restricts := !r.off.NoRules && text.Mentions(source, "deny", "denied", "ask", "permissions", "sandbox", "ignorePatterns", "disable")
	if source == "" || s == managed || restricts || r.wantsHooks(f) && strings.Contains(source, "hooks") {
		r.Check(err)
	}
	r.Warn(syntax.Pos{File: path}, "", problem(err))
}

// object returns the JSON object in a file, or nil if there is no such file.
func (r *reader) object(path string) (root *syntax.Node, text string, err error) {
	if text, err = r.at.Read(path, setup.MaxFile); errors.Is(err, fs.ErrNotExist) {
		return nil, "", nil
	}
	if err == nil {
		root, err = syntax.ParseObject(path, text)
	}
	return root, text, err
}

// problem words an error for a note that names its file already.
func problem(err error) string {
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return strings.TrimLeft(strings.Replace(strings.TrimPrefix(fault.Error(), fault.File), ":", "line ", min(fault.Line, 1)), ": ")
	}
	return err.Error()
}

// last returns the value of the strongest file that has the key, among those that keep accepts.
func (r *reader) last(keep func(file) bool, key ...string) (value *syntax.Node) {
	for _, f := range r.files {
		if keep(f) {
			value = cmp.Or(f.root.Get(key...), value)
		}
	}
	return value
}

func anyFile(file) bool     { return true }
func isUsers(f file) bool   { return !f.isProjects() }
func isManaged(f file) bool { return f.scope == managed }

// projectFolder returns the name under which Claude Code files what belongs to a
// folder. Past 200 characters it adds a hash, which this leaves out.
func projectFolder(dir string) string {
	var name []byte
	for _, c := range dir {
		switch {
		case 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9':
			name = append(name, byte(c))
		case c > 0xffff: // JavaScript counts it twice
			name = append(name, "--"...)
		default:
			name = append(name, '-')
		}
	}
	return string(name[:min(len(name), 200)])
}

// findMemory lets only the user's files move the memory, which is read without any check.
func (r *reader) findMemory() {
	if r.last(anyFile, "autoMemoryEnabled").False() || r.at.Env("CLAUDE_CODE_DISABLE_AUTO_MEMORY") == "1" {
		return
	}
	dir := filepath.Join(r.Home, "projects", projectFolder(r.at.Checkout), "memory")
	if moved := r.last(isUsers, "autoMemoryDirectory").Str(); moved != "" {
		dir = r.at.Abs(r.Home, moved)
	}
	if filesys.IsDir(dir) {
		r.Memory = dir
		r.Use(syntax.Pos{File: dir}, "", "the project's memory: MEMORY.md is among the instructions")
	}
}

// Inventory notes the files of a set-up that [Read] had no need to open.
func Inventory(at setup.Place, s *setup.Setup) (notes []setup.Note) {
	used := setup.Reasons{
		{"instructions", "CLAUDE.md rules"}, {"subagents", "agents"}, {"slash commands; their allowed-tools grant nothing", "commands"},
		{"skills; their allowed-tools grant nothing", "skills"},
		{"run where the settings name them", "hooks"},
		{"this project's memory, and its sessions for `reeve import --from claude`", "projects"},
		{"installed plugins", "plugins"}, {"read with managed-settings.json", "managed-settings.d"},
	}
	ignored := setup.Reasons{
		{"Claude Code's sign-in is never read; use `reeve auth login`", ".credentials.json"},
		{"Claude Code's own screen", "keybindings.json output-styles themes statusline*"},
		{"reeve's agents keep no memory of their own", "agent-memory agent-memory-local"},
		{"Claude Code reads it only when started in the home folder", "settings.local.json"},
		{"Claude Code's own state", "backups cache chrome debug downloads file-history history.jsonl ide paste-cache plans session-env sessions " +
			"shell-snapshots stats-cache.json statsig tasks teams telemetry todos worktrees"},
	}
	notes = slices.Concat(s.Inventory(s.Home, used, ignored), s.Inventory(ManagedFolder(at), setup.Reasons{used[0], used[7]}, ignored))
	for _, dir := range at.Chain {
		if folder := filepath.Join(dir, ".claude"); folder != s.Home {
			notes = append(notes, s.Inventory(folder, used[:5], ignored)...)
		}
		notes = append(notes, setup.Present(dir, "instructions", "CLAUDE.md", "CLAUDE.local.md")...)
	}
	return notes
}
