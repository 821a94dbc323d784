package config

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/compat/claude"
	"github.com/reeve/reeve/internal/compat/codex"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// Place tells the readers of other programs' files where to look.
func (c *Config) Place() setup.Place {
	p := c.Paths
	chain := slices.DeleteFunc(c.projectChain(), func(dir string) bool { return dir == p.Home })
	return setup.Place{
		Home: p.Home, Root: p.Root, Dir: p.Dir, Checkout: cmp.Or(p.Checkout, p.Root), Chain: chain,
		System: cmp.Or(p.System, "/"), Env: c.Env, Read: readText,
	}
}

// switchedOff reports whether a setting is false in the user's layers, or with project in any.
func (l *loader) switchedOff(project bool, key ...string) bool {
	return slices.ContainsFunc(l.layers, func(layer *layer) bool {
		return (project || !layer.project) && layer.root.Get(key...).False()
	})
}

// discoverOthers puts Codex's and Claude Code's files below every other layer.
// Only the user can switch off what restricts agents.
func (l *loader) discoverOthers() {
	at := l.Place()
	var err error
	l.Codex = !l.switchedOff(false, "codex")
	l.Others.Codex, err = codex.Read(at, !l.Codex)
	l.check(err)
	off := func(project bool, key string) bool { return l.switchedOff(project, "claude_code", key) }
	l.claudeOff = claude.Options{
		ManagedOnly: l.Env.Flag("OPENCODE_DISABLE_CLAUDE_CODE"),
		NoRules:     off(false, "permissions"), NoServers: off(true, "mcp"), NoPlugins: off(false, "plugins"),
		NoUserHooks: off(false, "hooks"), NoProjectHooks: off(true, "hooks"),
	}
	l.Others.Claude, err = claude.Read(at, l.claudeOff)
	l.check(err)
	var found []*layer
	for _, program := range l.Others.all() {
		for _, s := range program.Sources {
			lowerMCP(s.Settings.Get("mcp"))
			found = append(found, &layer{root: s.Settings, dir: filepath.Dir(s.File), project: s.Project, hooks: s.Hooks, source: s})
		}
		for _, note := range program.Notes {
			if note.Warn {
				l.Warnings = append(l.Warnings, Finding{Note: note}.String())
			}
		}
	}
	l.layers = append(found, l.layers...)
	for i := range l.Folders {
		l.Folders[i].above += len(found)
	}
}

// dropReplaced makes a later definition of a server or a provider replace another
// program's whole, where layers would merge: the halves of two could send one's
// key to the other's address. It also leaves out those that are broken.
func (l *loader) dropReplaced() {
	defined := map[[2]string]bool{}
	for _, layer := range slices.Backward(l.layers) {
		for section, into := range map[string]func() any{"mcp": func() any { return new(api.MCPServer) }, "provider": func() any { return new(Provider) }} {
			entries := layer.root.Get(section)
			if layer.source != nil {
				entries.Filter(func(entry *syntax.Node) bool {
					err := new(bind.Decoder).Decode(entry, into())
					switch {
					case err != nil:
						l.decoder.Warnf(entry, "%s.%s is left out: %v", section, entry.Key, err)
						l.Others.overrule(entry.Pos, entry.Key, "it is broken")
					case defined[[2]string{section, entry.Key}]:
						l.Others.overrule(entry.Pos, entry.Key, "a stronger file defines one of that name")
					default:
						return true
					}
					return false
				})
			}
			for _, entry := range entries.Members() {
				if section == "provider" || entry.Get("type") != nil {
					defined[[2]string{section, entry.Key}] = true
				}
			}
		}
	}
}
