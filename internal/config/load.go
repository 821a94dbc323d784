package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/compat/claude"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// layer is one source of settings, rewritten into today's spellings.
type layer struct {
	root    *syntax.Node
	dir     string        // where its relative paths start
	project bool          // it came with the project
	source  *setup.Source // set if it is Claude Code's or Codex's
	hooks   *syntax.Node  // Claude Code's hooks, by event
	look    *syntax.Node  // theme and keybinds
	// overGlobal marks the user's settings that outrank all of OpenCode's global
	// folder, though its Markdown is read after the project's files.
	overGlobal bool
}

// loader holds the state of one [Load]. It keeps the first error, after which
// nothing that it has gathered is used.
type loader struct {
	*Config
	decoder   bind.Decoder
	scripts   []script
	auth      map[string]api.Credential
	hookIDs   map[string]bool
	claudeOff claude.Options // what was left out of Claude Code's set-up
	inserted  int            // bytes that substitution has added
	err       error
}

// Load reads every layer of settings. The error is an [*Error].
func Load(o Options) (*Config, error) {
	l := &loader{Config: &Config{Settings: Defaults(), Paths: o.Paths, Env: o.Env}, hookIDs: map[string]bool{}}
	l.Trusted = o.Trust || o.Env.Flag("REEVE_TRUST")
	l.auth, l.Warnings, _ = readAuth(o.Paths, o.Env) // a broken file is reported to whoever needs the keys
	for _, step := range []func(){l.discover, l.discoverOthers, l.applyTrust, l.decode, l.finish} {
		if step(); l.err != nil {
			return nil, l.err
		}
	}
	l.Warnings = append(l.Warnings, l.decoder.Warnings()...)
	if l.addDirs(o.AddDirs); l.err != nil {
		return nil, l.err
	}
	return l.Config, nil
}

func (l *loader) addDirs(dirs []string) {
	for _, dir := range dirs {
		path := filesys.Resolve(l.Paths.Abs(l.Paths.Dir, dir))
		if !filesys.IsDir(path) {
			l.check(&Error{Problem: fmt.Sprintf("--add-dir %s is not a folder", dir), Remedy: "create it, or name another"})
		}
		l.Permission = append(l.Permission, Rule{Key: "external_directory", Pattern: filepath.Join(path, "*"), Action: Allow, Mapped: true, File: "--add-dir"})
	}
}

func (l *loader) check(err error) {
	if l.err == nil {
		l.err = err
	}
}

// decode lays the layers, in order, over the defaults.
func (l *loader) decode() {
	l.dropReplaced()
	l.gatherVariables()
	codex := l.Codex
	for _, layer := range l.layers {
		warnRepeats(&l.decoder, layer.root)
		l.substitute(layer)
		l.anchorPlugins(layer)
		l.anchorGlobs(layer)
		l.decoder.Untrusted = layer.project && !l.Trusted
		l.check(l.decoder.Decode(layer.root, &l.Settings))
		l.decodeHooks(layer)
	}
	// These were decided before the other programs' files were read, and not by the last layer.
	cc, off := &l.ClaudeCode, l.claudeOff
	l.Codex, cc.Permissions, cc.Plugins, cc.MCP, cc.Hooks = codex, !off.NoRules, !off.NoPlugins, !off.NoServers, !off.NoProjectHooks
}

// finish applies what depends on the merged settings and on the environment.
func (l *loader) finish() {
	l.Permission = slices.Concat(Rules(l.Tools), l.Permission)
	for _, tool := range l.DisabledTools {
		l.disableTool(tool)
	}
	l.finishServers()
	l.finishPaths()
	l.applyOthers()
	l.applyEnvironment()
	if l.User.Experience == "strict" {
		l.Algorithm.Mode = "strict"
	}
	for _, s := range l.scripts {
		*s.list = append(*s.list, s.path)
	}
}

// disableTool denies a tool under its name as written, which may be a plugin's, and as it may be meant.
// Such lists are shared with programs that have other tools, so a name that no tool can have is only a warning.
func (l *loader) disableTool(name string) {
	at := &syntax.Node{Pos: Pos{File: "disabled_tools"}}
	written := Rule{Key: name, Pattern: "*", Action: Deny, File: at.File}
	meant := written
	if checkRule(&l.decoder, at, &meant) != nil {
		l.decoder.Warnf(at, `no tool is called %q, so this entry restricts nothing; put a pattern below "permission"`, name)
	}
	l.Permission = append(l.Permission, slices.Compact(append(Rules{written}, withMeant(&l.decoder, at, meant)...))...)
}

func (l *loader) finishServers() {
	for _, name := range slices.Sorted(maps.Keys(l.MCP)) {
		server := l.MCP[name]
		switch {
		case len(server.Command) > 0 && server.Type != "remote":
			server.Type = "local"
		case server.URL != "" && server.Type != "local":
			server.Type = "remote"
		default:
			if server.On() && server.Type != "" {
				l.Warnings = append(l.Warnings, fmt.Sprintf("mcp.%s is left out: a local server needs a command, and a remote one a url", name))
			}
			delete(l.MCP, name)
			continue
		}
		if slices.Contains(l.DisabledMCPs, name) {
			server.Enabled = new(false)
		}
		l.MCP[name] = server
	}
}

func (l *loader) finishPaths() {
	for _, paths := range [][]string{l.Sandbox.Writable, l.Sandbox.Expose} {
		for i, path := range paths {
			paths[i] = l.Paths.Abs(l.Paths.Root, path)
		}
	}
	for name, reference := range l.References {
		if reference.Path != "" {
			reference.Path = l.Paths.Abs(l.Paths.Root, reference.Path)
			l.References[name] = reference
		}
	}
}

func (l *loader) applyEnvironment() {
	off := func(setting *bool, variables ...string) {
		*setting = *setting && !slices.ContainsFunc(variables, l.Env.Flag)
	}
	const all = "OPENCODE_DISABLE_CLAUDE_CODE"
	off(&l.Compaction.Auto, "OPENCODE_DISABLE_AUTOCOMPACT")
	off(&l.Compaction.Prune, "OPENCODE_DISABLE_PRUNE")
	off(&l.ClaudeCode.Prompt, all, all+"_PROMPT")
	off(&l.ClaudeCode.Skills, all, all+"_SKILLS", "OPENCODE_DISABLE_EXTERNAL_SKILLS")
	for _, setting := range []*bool{&l.ClaudeCode.Agents, &l.ClaudeCode.Commands, &l.ClaudeCode.MCP, &l.ClaudeCode.Hooks, &l.ClaudeCode.Plugins, &l.ClaudeCode.Permissions} {
		off(setting, all)
	}
	if l.Env.Flag("REEVE_DISABLE_INTERCEPTION") || !l.Features.MessageInterception {
		l.Pressure.Mode = "off"
	}
}

// AgentAbove returns what the JSON settings that outrank a folder's Markdown
// files say about an agent.
func (c *Config) AgentAbove(f Folder, name string) Agent { return above[Agent](c, f, "agent", name) }

// CommandAbove is [Config.AgentAbove] for a command.
func (c *Config) CommandAbove(f Folder, name string) Command {
	return above[Command](c, f, "command", name)
}

func above[T any](c *Config, f Folder, section, name string) (value T) {
	for i, layer := range c.layers {
		if i >= f.above || layer.overGlobal && f.Path == c.Paths.OpenCodeConfig {
			d := bind.Decoder{Untrusted: layer.project && !c.Trusted}
			_ = d.Decode(layer.root.Get(section, name), &value) // Load has decoded it before
		}
	}
	return value
}

// merged returns the layers for which keep is true as one tree, which must not be changed.
func (c *Config) merged(keep func(*layer) bool) *syntax.Node {
	root := &syntax.Node{Kind: syntax.Object}
	for _, layer := range c.layers {
		if keep(layer) {
			root = syntax.Merge(root, layer.root)
		}
	}
	return root
}

func isAny(*layer) bool        { return true }
func isUsers(l *layer) bool    { return !l.project }
func isProjects(l *layer) bool { return l.project }

// Variables are those of the environment that decide which rules hold: they carry settings, say where those are, or switch some off.
var Variables = []string{
	"OPENCODE_PERMISSION", "OPENCODE_CONFIG_CONTENT", "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_PURE",
	"OPENCODE_DISABLE_PROJECT_CONFIG", "OPENCODE_DISABLE_CLAUDE_CODE", "REEVE_TRUST", "REEVE_DISABLE_INTERCEPTION",
	"HOME", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME",
}
