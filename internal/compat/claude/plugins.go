package claude

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// readPlugins loads the plugins that the user installed for everywhere or for this project.
func (r *reader) readPlugins() {
	path := filepath.Join(r.Home, "plugins", "installed_plugins.json")
	index, _, err := r.object(path)
	if r.off.NoPlugins {
		if index != nil {
			r.Ignore(syntax.Pos{File: path}, "", "claude_code.plugins is false")
		}
		return
	}
	r.Check(err) // a plugin's hooks may be guards
	for _, entry := range index.Get("plugins").Members() {
		installs := entry.Elements()
		if entry.Is(syntax.Object) { // the first version of the index has one install for each
			installs = []*syntax.Node{entry}
		}
		root := ""
		for _, install := range installs {
			dir := install.Get("projectPath").Str()
			if dir == "" && root == "" || dir == r.at.Checkout || slices.Contains(r.at.Chain, dir) {
				root = install.Get("installPath").Str()
			}
		}
		switch root = r.at.Abs(r.Home, cmp.Or(root, "/")); {
		case root == "/":
			r.Ignore(entry.Pos, entry.Key, "it is installed for other projects")
		case !filesys.IsDir(root):
			r.Warn(entry.Pos, entry.Key, "its folder "+root+" is gone; install it again in Claude Code")
		default:
			r.readPlugin(entry, root)
		}
	}
}

func (r *reader) notePlugins(enabled *syntax.Node) {
	for _, n := range enabled.Members() {
		known := slices.ContainsFunc(r.Notes, func(note setup.Note) bool { return note.Key == n.Key })
		if known || n.False() {
			r.Use(n.Pos, "enabledPlugins."+n.Key, "switches the plugin on or off")
		} else {
			r.Ignore(n.Pos, "enabledPlugins."+n.Key, "it is not installed; install it in Claude Code")
		}
	}
}

func (r *reader) readPlugin(entry *syntax.Node, root string) {
	id := entry.Key
	manifest, _, err := r.object(filepath.Join(root, ".claude-plugin", "plugin.json"))
	isOn := func(keep func(file) bool) bool {
		return !cmp.Or(r.last(keep, "enabledPlugins", id), manifest.Get("defaultEnabled")).False()
	}
	users, on := isOn(isUsers), isOn(anyFile)
	if !users && !on {
		r.Ignore(entry.Pos, id, "it is switched off")
		return
	}
	r.Check(err)
	name, _, _ := strings.Cut(id, "@")
	p := setup.Plugin{Name: cmp.Or(manifest.Get("name").Str(), name), Root: root, Project: !users}
	p.Data = filepath.Join(r.Home, "plugins", "data", strings.ReplaceAll(strings.ReplaceAll(id, "@", "-"), ".", "-"))
	// A project that switches on a plugin asks for its programs, and one that switches it off cannot stop the user's guards.
	owner := file{scope: user}
	if !users {
		owner.scope = project
	}
	r.pluginHooks(p, manifest, owner)
	if !on {
		r.Ignore(entry.Pos, id, "the project switches it off, which stops all but its hooks")
		return
	}
	for _, servers := range r.pluginParts(p, manifest.Get("mcpServers"), ".mcp.json", false) {
		r.pluginServers(p, cmp.Or(servers.Get("mcpServers"), servers), !users)
	}
	p.Commands = pluginPaths(root, manifest.Get("commands"), "commands", false)
	p.Agents = pluginPaths(root, manifest.Get("agents"), "agents", false)
	p.Skills = pluginPaths(root, manifest.Get("skills"), "skills", true)
	if _, err := os.Stat(filepath.Join(root, "SKILL.md")); err == nil && len(p.Skills) == 0 {
		p.Skills = []string{root}
	}
	r.Plugins = append(r.Plugins, p)
	r.Use(entry.Pos, id, "a plugin, whose commands, agents and skills are named %s:NAME", p.Name)
	for _, key := range []string{"lspServers", "outputStyles", "workflows", "experimental", "userConfig", "channels"} {
		if n := manifest.Get(key); n != nil {
			r.Ignore(n.Pos, key, "reeve takes a plugin's commands, agents, skills, hooks and MCP servers only")
		}
	}
}

// pluginPaths returns those of the manifest's paths that exist inside the plugin.
// They replace the usual one, or with adds are added to it.
func pluginPaths(root string, listed *syntax.Node, usual string, adds bool) (paths []string) {
	items, _ := setup.Strings(listed) // an inline definition is not a path
	names := setup.Texts(items)
	if adds || len(names) == 0 {
		names = append([]string{usual}, names...)
	}
	for _, name := range names {
		path := filepath.Join(root, name)
		if _, err := os.Stat(path); err == nil && filepath.IsLocal(name) && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// pluginParts returns the objects that a manifest's key holds or names, and the one in the usual file.
func (r *reader) pluginParts(p setup.Plugin, listed *syntax.Node, usual string, guards bool) (parts []*syntax.Node) {
	names := listed
	if listed.Is(syntax.Object) || listed.Is(syntax.Array) {
		names = listed.Scalar(syntax.Array, "")
		for _, item := range append(listed.Elements(), listed) {
			if item.Is(syntax.Object) {
				parts = append(parts, item)
			} else if item.Is(syntax.String) {
				names.Items = append(names.Items, item)
			}
		}
	}
	for _, path := range pluginPaths(p.Root, names, usual, true) {
		part, text, err := r.object(path)
		if guards && strings.Contains(text, "PreToolUse") {
			r.Check(err)
		}
		if err != nil {
			r.Warn(syntax.Pos{File: path}, "", problem(err))
			continue
		}
		parts = append(parts, part)
	}
	return parts
}

func (r *reader) pluginHooks(p setup.Plugin, manifest *syntax.Node, owner file) {
	for _, part := range r.pluginParts(p, manifest.Get("hooks"), "hooks/hooks.json", r.hooksOff(owner) == "") {
		s := r.Add(part.File, owner.isProjects())
		s.HookEnv = p.Variables()
		r.hooks(owner, s, cmp.Or(part.Get("hooks"), part))
	}
}

// pluginServers names a plugin's servers so that Claude Code's rules for their tools hold.
func (r *reader) pluginServers(p setup.Plugin, servers *syntax.Node, project bool) {
	places := strings.NewReplacer("${CLAUDE_PLUGIN_ROOT}", p.Root, "${CLAUDE_PLUGIN_DATA}", p.Data)
	servers.Walk(func(n *syntax.Node) { n.Text = places.Replace(n.Text) })
	for _, server := range servers.Members() {
		if server.Key = "plugin_" + p.Name + "_" + server.Key; server.Get("command") != nil {
			server.Ensure("env").Default("CLAUDE_PLUGIN_ROOT", server.Scalar(syntax.String, p.Root))
		}
	}
	r.addServers(servers, project, nil)
}
