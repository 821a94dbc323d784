package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/config/bind"
	"github.com/reeve/reeve/internal/config/syntax"
)

// maxClaudeState bounds ~/.claude.json, which also holds Claude Code's history.
const maxClaudeState = 64 << 20

// discoverClaude puts Claude Code's servers and hooks below every other layer.
func (l *loader) discoverClaude() {
	if l.Env.Flag("OPENCODE_DISABLE_CLAUDE_CODE") {
		return
	}
	off := func(key string, project bool) bool {
		return slices.ContainsFunc(l.layers, func(layer *layer) bool {
			return (project || !layer.project) && layer.root.Get("claude_code", key).False()
		})
	}
	home, root := l.Paths.Home, l.Paths.Root
	project := l.projectChain() != nil && root != home
	var found []*layer
	users := l.readClaudeSettings(home, "settings.json", !off("hooks", false))
	var shared, local *syntax.Node
	if project {
		shared = l.readClaudeSettings(root, "settings.json", !off("hooks", true))
		local = l.readClaudeSettings(root, "settings.local.json", !off("hooks", true))
	}
	if !off("mcp", true) {
		found = append(found, claudeLayer(l.claudeStateServers(), false), l.claudeServers(home, ".claude/.mcp.json", false))
		if project {
			for _, name := range []string{".mcp.json", ".claude/.mcp.json"} {
				found = append(found, l.claudeServers(root, name, true, users, shared, local))
			}
		}
	}
	// A project can switch its own hooks on or off, but never the user's.
	const disable = "disableAllHooks"
	if !off("hooks", false) && !users.Get(disable).True() {
		found = append(found, claudeHooks(users, false))
	}
	if !off("hooks", true) && !cmp.Or(local.Get(disable), shared.Get(disable), users.Get(disable)).True() {
		found = append(found, claudeHooks(shared, true), claudeHooks(local, true))
	}
	found = slices.DeleteFunc(found, func(layer *layer) bool { return layer == nil })
	l.layers = append(found, l.layers...)
	for i := range l.Folders {
		l.Folders[i].above += len(found)
	}
}

// claudeStateServers returns the user's servers from ~/.claude.json. That file
// is often megabytes long, so when it is laid out as Claude Code writes it,
// only the part that matters is parsed.
func (l *loader) claudeStateServers() *syntax.Node {
	path := filepath.Join(l.Paths.Home, ".claude.json")
	text, err := readText(path, maxClaudeState)
	line := 0
	if strings.HasPrefix(text, "{\n  \"") {
		before, after, found := strings.Cut(text, "\n  \"mcpServers\":")
		var servers json.RawMessage
		if !found {
			return nil
		}
		if json.NewDecoder(strings.NewReader(after)).Decode(&servers) == nil {
			line, text = strings.Count(before, "\n")+1, `{"mcpServers":`+string(servers)+"}"
		}
	}
	var root *syntax.Node
	if err == nil {
		root, err = syntax.ParseJSON(path, strings.Repeat("\n", line)+text)
	}
	l.warnOfServers(err)
	return root.Get("mcpServers")
}

// claudeServers reads a list of servers, less those that these settings turn down.
func (l *loader) claudeServers(dir, name string, project bool, settings ...*syntax.Node) *layer {
	root, err := readJSON(filepath.Join(dir, name))
	l.warnOfServers(err)
	servers := root.Get("mcpServers")
	for _, file := range settings {
		for _, refused := range file.Get("disabledMcpjsonServers").Elements() {
			servers.Take(refused.Str())
		}
	}
	return claudeLayer(servers, project)
}

// warnOfServers reports a broken list of servers, which disables only itself.
func (l *loader) warnOfServers(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.Warnings = append(l.Warnings, err.Error()+" (its MCP servers are left out)")
	}
}

// claudeLayer rewrites Claude Code's servers in OpenCode's form.
func claudeLayer(servers *syntax.Node, project bool) *layer {
	if !servers.Is(syntax.Object) {
		return nil
	}
	servers.Filter(func(server *syntax.Node) bool { return server.Is(syntax.Object) })
	for _, server := range servers.Items {
		kind := "remote"
		if program := server.Get("command"); program != nil {
			argv := program.Scalar(syntax.Array, "")
			argv.Items = append([]*syntax.Node{program}, server.Get("args").Elements()...)
			server.Set("command", argv)
			kind = "local"
		}
		only(server, "command", "cwd", "env", "url", "headers", "disabled")
		server.Set("type", server.Scalar(syntax.String, kind))
		for _, value := range slices.Concat(server.Get("command").Elements(), server.Get("env").Members()) {
			if value.Is(syntax.Number) || value.Is(syntax.Bool) {
				value.Kind = syntax.String
			}
		}
	}
	lowerMCP(servers)
	root := servers.Scalar(syntax.Object, "")
	root.Set("mcp", servers)
	return &layer{root: root, project: project, claude: true}
}

// dropReplacedClaudeServers makes a later definition of a server replace Claude
// Code's whole, where layers would merge, and leaves out those that are broken.
func (l *loader) dropReplacedClaudeServers() {
	defined := map[string]bool{}
	for _, layer := range slices.Backward(l.layers) {
		servers := layer.root.Get("mcp")
		if layer.claude {
			servers.Filter(func(server *syntax.Node) bool {
				err := new(bind.Decoder).Decode(server, new(MCP))
				if err != nil {
					l.decoder.Warnf(server, "mcp.%s is left out: %v", server.Key, err)
				}
				return err == nil && !defined[server.Key]
			})
		}
		for _, server := range servers.Members() {
			defined[server.Key] = defined[server.Key] || server.Get("type") != nil
		}
	}
}

// readClaudeSettings returns nil if the file holds nothing of use. Hooks may be
// guards, so if they are wanted, a broken file that has any stops the run.
func (l *loader) readClaudeSettings(dir, name string, hooks bool) *syntax.Node {
	path := filepath.Join(dir, ".claude", name)
	text, err := ReadText(path)
	if hooks && !errors.Is(err, fs.ErrNotExist) {
		l.check(err)
	}
	hooks = hooks && strings.Contains(text, `"hooks"`)
	if !hooks && !strings.Contains(text, `"disable`) {
		return nil
	}
	root, err := parseObject(path, text)
	if hooks {
		l.check(err)
	}
	return root
}

func claudeHooks(settings *syntax.Node, project bool) *layer {
	if settings.Get("hooks") == nil {
		return nil
	}
	return &layer{root: settings.Scalar(syntax.Object, ""), hooks: settings.Get("hooks"), project: project, claude: true}
}

func (l *loader) decodeClaudeHooks(layer *layer) {
	d := bind.Decoder{IgnoreUnknown: true}
	var events map[string][]struct {
		Matcher string       `json:"matcher"`
		Hooks   []ClaudeHook `json:"hooks"`
	}
	l.check(d.Decode(layer.hooks, &events))
	for _, event := range layer.hooks.Members() {
		for _, group := range events[event.Key] {
			for _, hook := range group.Hooks {
				hook.Event, hook.Matcher = event.Key, group.Matcher
				switch {
				case hook.Type == "http" && hook.URL != "":
				case hook.Command != "":
					hook.Type = "command"
				default:
					l.Warnings = append(l.Warnings, hook.Pos.String()+": a hook with neither command nor url is ignored")
					continue
				}
				if strings.ContainsAny(hook.Matcher, `([\`) { // more than a list of wildcards
					if _, err := regexp.Compile(hook.Matcher); err != nil {
						l.Warnings = append(l.Warnings, hook.Pos.String()+": this hook runs every time, since its matcher cannot be used: "+err.Error())
						hook.Matcher = ""
					}
				}
				l.ClaudeHooks = append(l.ClaudeHooks, hook)
			}
		}
	}
}
