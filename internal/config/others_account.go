package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/compat/claude"
	"github.com/reeve/reeve/internal/compat/codex"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
)

const openCode = "OpenCode"

// Finding says what became of one file or key of another program.
type Finding struct {
	Program string
	setup.Note
}

// String words the finding for the user.
func (f Finding) String() string {
	fate := "ignored"
	if f.Used {
		fate = "used"
	}
	if f.Key != "" {
		fate = f.Key + " is " + fate
	}
	return fmt.Sprintf("%s: %s: %s", f.Pos, fate, f.Why)
}

// overruled is a key that its reader used, and that lost its effect later. With no
// position, it is the server of that name wherever it is defined.
type overruled struct {
	at   Pos
	name string
}

func (o *Others) overrule(at Pos, name, why string) {
	if o.overruled == nil {
		o.overruled = map[overruled]string{}
	}
	o.overruled[overruled{at, name}] = why
}

// whyOverruled returns why a note that says "used" is no longer true, or "".
func (o *Others) whyOverruled(note setup.Note) string {
	section, name, _ := strings.Cut(note.Key, ".")
	switch {
	case section == "mcpServers" || section == "mcp_servers" || section == "model_providers":
		if why := o.overruled[overruled{name: name}]; why != "" && section != "model_providers" {
			return why
		}
		return o.overruled[overruled{note.Pos, name}]
	case slices.Contains([]string{"permissions.defaultMode", "defaultMode", "approval_policy", "sandbox_mode"}, note.Key):
		return o.overruled[overruled{at: note.Pos}]
	}
	grants := setup.Reasons{
		{"hooks", "hooks.*"}, {"allows", "permissions.allow allowedTools"}, {"env", "env shell_environment_policy.set"}, {"hosts", "sandbox.network.allowedDomains"},
		{"models", "availableModels"},
		{"folders", "permissions.additionalDirectories sandbox.filesystem.allowWrite sandbox_workspace_write.writable_roots"},
	}
	return o.overruled[overruled{Pos{File: note.File}, grants.For(note.Key, "nothing")}]
}

// Account lists every file and key of Claude Code, Codex and OpenCode that reeve
// finds, and what became of it. It reads their folders, so it is not for start-up.
func (c *Config) Account() (findings []Finding) {
	at := c.Place()
	inventories := map[*setup.Setup]func(setup.Place, *setup.Setup) []setup.Note{c.Others.Claude: claude.Inventory, c.Others.Codex: codex.Inventory}
	for _, program := range slices.Backward(c.Others.all()) {
		notes := slices.Concat(program.Notes, inventories[program](at, program))
		slices.SortStableFunc(notes, func(a, b setup.Note) int {
			if a.File != b.File {
				return strings.Compare(a.File, b.File)
			}
			return a.Line - b.Line
		})
		for _, note := range notes {
			if why := c.Others.whyOverruled(note); why != "" && note.Used {
				note.Used, note.Why = false, why
			} else if why := c.switchFor(program, note); why != "" {
				note.Used, note.Why = false, why
			}
			findings = append(findings, Finding{program.Program, note})
		}
	}
	return append(findings, c.openCodeAccount()...)
}

// switchFor names the setting that keeps reeve from a whole file or folder, if there is one.
func (c *Config) switchFor(program *setup.Setup, note setup.Note) string {
	name := filepath.Base(note.File)
	on := map[string]bool{"agents": c.ClaudeCode.Agents, "commands": c.ClaudeCode.Commands, "skills": c.ClaudeCode.Skills,
		"CLAUDE.md": c.ClaudeCode.Prompt, "CLAUDE.local.md": c.ClaudeCode.Prompt, "memory": c.ClaudeCode.Prompt}
	switch isOn, switched := on[name]; {
	case note.Key != "":
	case program == c.Others.Codex:
		if !c.Codex && !strings.HasPrefix(note.File, codex.SystemFolder(c.Place())) {
			return "the setting codex is false"
		}
	case c.Env.Flag("OPENCODE_DISABLE_CLAUDE_CODE") && !strings.HasPrefix(note.File, claude.ManagedFolder(c.Place())):
		return "OPENCODE_DISABLE_CLAUDE_CODE is set"
	case switched && !isOn:
		return "it is switched off in claude_code"
	}
	return ""
}

// openCodeAccount lists the keys of OpenCode's files. Those that are unknown or that
// need trust have warnings of their own.
func (c *Config) openCodeAccount() (findings []Finding) {
	inert := strings.Fields("$schema username share autoshare autoupdate watcher enterprise layout")
	for _, layer := range c.layers {
		if name := filepath.Base(layer.root.File); layer.source != nil || strings.HasPrefix(name, "reeve.") || strings.HasPrefix(name, "$") {
			continue
		}
		var used []string
		for _, n := range layer.root.Members() {
			if slices.Contains(inert, n.Key) {
				findings = append(findings, Finding{openCode, setup.Note{Pos: n.Pos, Key: n.Key, Why: "it has no effect in reeve"}})
			} else if bind.HasKey(new(Settings), n.Key) && (len(n.Items) > 0 || !n.Is(syntax.Object)) {
				used = append(used, n.Key)
			}
		}
		if used != nil {
			findings = append(findings, Finding{openCode, setup.Note{Pos: Pos{File: layer.root.File}, Used: true, Why: strings.Join(used, ", ")}})
		}
	}
	used := setup.Reasons{
		{"agents", "agent agents mode modes"}, {"slash commands", "command commands"}, {"skills", "skill skills"}, {"instructions", "AGENTS.md rules"},
		{"JavaScript plugins and tools, once trusted", "plugin plugins tool tools node_modules package.json"}, {"the terminal's look", "tui.json tui.jsonc"},
	}
	known := &setup.Setup{}
	for _, file := range c.Files() {
		known.Use(Pos{File: file}, "", "settings")
	}
	for _, folder := range c.Folders {
		if strings.Contains(filepath.Base(folder.Path), "opencode") {
			for _, note := range known.Inventory(folder.Path, used, nil) {
				findings = append(findings, Finding{openCode, note})
			}
		}
	}
	return findings
}

// PickedUp says in one line what each other program's files gave, as in
// "Claude Code: 70 deny rules, 2 hooks, CLAUDE.md". It is empty if they gave nothing.
func (c *Config) PickedUp() string {
	picked := map[string][]string{}
	for _, program := range c.Others.all() {
		picked[program.Program] = c.counted(program)
	}
	for _, f := range c.Account() {
		name := filepath.Base(f.File)
		named := text.Among(name, "CLAUDE.md CLAUDE.local.md AGENTS.md AGENTS.override.md memory agents commands skills prompts") ||
			name == "rules" && f.Program == claude.Program || f.Program == openCode
		if named && f.Used && f.Key == "" && !slices.Contains(picked[f.Program], name) {
			picked[f.Program] = append(picked[f.Program], name)
		}
	}
	var parts []string
	for _, program := range slices.Sorted(maps.Keys(picked)) {
		if things := picked[program]; len(things) > 0 {
			parts = append(parts, program+": "+strings.Join(things, ", "))
		}
	}
	return strings.Join(parts, "; from ")
}

// counted lists a program's mode, and how many rules, hooks, servers, providers and plugins of its are in force.
func (c *Config) counted(program *setup.Setup) (things []string) {
	counts := map[string]int{"plugin": len(program.Plugins)}
	for _, s := range program.Sources {
		seen := map[setup.Value]bool{}
		for _, r := range s.Rules {
			if rule := (setup.Value{Pos: r.Pos, Text: r.Written}); !seen[rule] && (r.Action != setup.Allow || !s.Project || c.Trusted) {
				seen[rule] = true
				counts[r.Action+" rule"]++
			}
		}
		for _, hook := range c.ClaudeHooks {
			if s.Hooks != nil && hook.Pos.File == s.Hooks.File {
				counts["hook"]++
			}
		}
		for _, n := range s.Settings.Get("mcp").Members() {
			if server, ok := c.MCP[n.Key]; ok && server.On() {
				counts["MCP server"]++
			}
		}
		counts["provider"] += len(s.Settings.Get("provider").Members())
		if s.Mode != nil && s.Mode.Written != "" && c.Others.overruled[overruled{at: s.Mode.Pos}] == "" {
			things = append(things, s.Mode.Written)
		}
	}
	for _, kind := range []string{"deny rule", "ask rule", "allow rule", "hook", "MCP server", "provider", "plugin"} {
		if counts[kind] > 0 {
			things = append(things, text.Count(counts[kind], kind))
		}
	}
	return things
}
