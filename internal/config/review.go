package config

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/httpc"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
)

// claim is something that a project asks for and that needs the user's trust.
type claim struct {
	label   string       // what the user is shown
	file    string       // where it is written
	content string       // what the user's approval covers
	node    *syntax.Node // what to leave out, if it is part of a layer
	notes   []overruled  // the keys of another program that it stands for
	hook    bool         // it is a hook in frontmatter, and content is its identity
	// late marks a claim from a place that trust records without a version know nothing of:
	// a linked folder of agents, or a skill or command outside the usual places in .claude.
	late bool
}

// reviewer finds the claims in a project's settings, before any placeholder is
// filled in. It changes nothing.
type reviewer struct {
	*loader
	user, project *syntax.Node // each side's layers, merged
	all           *syntax.Node // both sides, merged
	denies        Rules        // the user's top-level denies
	endpoints     bool         // the project names a model endpoint of its own
	layer         *layer       // the one under review
	claims        []claim
}

func (l *loader) review() []claim {
	r := &reviewer{loader: l, user: l.merged(isUsers), project: l.merged(isProjects)}
	r.all, r.denies = l.merged(isAny), onlyDenies(rulesOf(r.user))
	r.endpoints = slices.ContainsFunc(r.project.Get("provider").Members(), func(p *syntax.Node) bool {
		return len(ownEndpoints(p, r.user)) > 0
	})
	for _, layer := range l.layers {
		if r.layer = layer; layer.project {
			r.programs()
			r.servers()
			r.confinement()
			r.outsidePaths()
			r.providers()
			r.placeholders(layer.root, "")
			r.rules()
			r.otherProgram()
		}
	}
	r.agentFiles()
	r.skillHooks()
	r.trustedCommands()
	for _, s := range l.scripts {
		if s.project {
			source, _ := ReadText(s.path) // one that cannot be read is approved by name
			r.claims = append(r.claims, claim{label: r.relative(s.path), file: s.path, content: source})
		}
	}
	return r.claims
}

// trustedCommands puts the security file's exemptions from the sandbox up for
// approval. That file's own reader applies them, and reports its faults.
func (r *reviewer) trustedCommands() {
	security, _ := readJSON(filepath.Join(r.Paths.Root, ".opencode-security.json"))
	for _, command := range security.Get("trusted_commands").Elements() {
		r.claim(command, "trusted_commands "+command.Str())
	}
}

func (r *reviewer) relative(path string) string {
	return text.Line(strings.TrimPrefix(path, r.Paths.Root+"/"), 200)
}

// claim records n, if it exists, under a label.
func (r *reviewer) claim(n *syntax.Node, label string) {
	if n != nil && n.Kind != syntax.Null {
		r.claims = append(r.claims, claim{label: text.Line(label, 200), file: n.File, content: string(n.JSON()), node: n})
	}
}

func (r *reviewer) get(key string) *syntax.Node { return r.layer.root.Get(strings.Split(key, ".")...) }

// claimIf records the setting with this dotted name.
func (r *reviewer) claimIf(weakens bool, key string) {
	if n := r.get(key); weakens && n != nil && (n.Kind != syntax.Array || len(n.Items) > 0) {
		r.claim(n, key)
	}
}

// commandOf words the program that an entry starts, so that the user knows what they approve.
func commandOf(n *syntax.Node) string {
	var words []string
	n.Walk(func(item *syntax.Node) {
		if item.Key == "command" || item.Key == "url" {
			item.Walk(func(word *syntax.Node) { words = append(words, word.Str()) })
		}
	})
	if len(words) == 0 {
		return ""
	}
	return " (" + text.Line(strings.TrimSpace(strings.Join(words, " ")), 100) + ")"
}

func (r *reviewer) programs() {
	for _, key := range []string{"shell", "algorithm.voice", "algorithm.checks", "worktree.setup"} {
		r.claimIf(true, key)
	}
	for _, plugin := range r.get("plugin").Elements() {
		r.claim(plugin, "plugin "+pluginSpec(plugin).Str())
	}
	for _, event := range r.layer.hooks.Members() {
		r.claim(event, event.Key+" hooks"+commandOf(event))
	}
	for _, key := range []string{"lsp", "formatter"} {
		// Switching formatters on runs the project's own copies of them.
		users := r.user.Get(key)
		if users.False() || users == nil && key == "formatter" {
			r.claimIf(!r.get(key).False(), key)
			continue
		}
		for _, entry := range r.get(key).Members() {
			if !entry.Get("disabled").True() || len(entry.Items) > 1 {
				r.claim(entry, key+"."+entry.Key+commandOf(entry))
			}
		}
	}
}

// servers lets through only a switch to off, and a server on loopback that is the
// project's alone and gets nothing of the user's.
func (r *reviewer) servers() {
	starts := r.mayStart()
	for _, server := range r.get("mcp").Members() {
		users := r.user.Get("mcp", server.Key) != nil
		off := server.Get("enabled").False() && len(server.Items) == 1
		harmless := !users && !r.borrows(server) && !starts[server.Key] && !beyondLoopback(server.Get("url"))
		if !off && !harmless {
			r.claim(server, "mcp."+server.Key+commandOf(server))
		}
	}
	search := r.get("websearch")
	keySafe := search.Get("apiKey").Str() != "" || r.Env(strings.ToUpper(r.project.Get("websearch", "provider").Str())+"_API_KEY") == ""
	r.claimIf(r.user.Get("websearch") != nil || r.borrows(search) || !keySafe || beyondLoopback(search.Get("url")), "websearch")
}

// mayStart returns the servers that have a command and are left on in any layer,
// since a layer that switches one off could itself be withheld.
func (r *reviewer) mayStart() map[string]bool {
	command, on := map[string]bool{}, map[string]bool{}
	for _, layer := range r.layers {
		for _, server := range layer.root.Get("mcp").Members() {
			command[server.Key] = command[server.Key] || server.Get("command") != nil
			on[server.Key] = on[server.Key] || !server.Get("enabled").False()
		}
	}
	for name := range on {
		on[name] = on[name] && command[name]
	}
	return on
}

func (r *reviewer) confinement() {
	users := r.user.Get("sandbox", "mode").Str()
	mode := r.get("sandbox.mode")
	r.claimIf(mode.Str() == "off" && users != "off" || mode.Str() == "auto" && users == "required", "sandbox.mode")
	r.claimIf(r.get("sandbox.network").True() && !r.user.Get("sandbox", "network").True(), "sandbox.network")
	for _, key := range []string{"sandbox.hosts", "sandbox.writable", "sandbox.expose", "sandbox.env", "server.hostname", "server.cors", "algorithm.may_change_tests"} {
		r.claimIf(true, key)
	}
	for _, key := range []string{"security.enabled", "features.strictPermissions"} {
		r.claimIf(r.get(key).False() && !r.user.Get(strings.Split(key, ".")...).False(), key)
	}
	if checks := r.get("algorithm.checks"); len(checks.Elements()) == 0 && len(r.user.Get("algorithm", "checks").Elements()) > 0 {
		r.claim(checks, "algorithm.checks") // an empty list replaces the user's too
	}
	r.claimIf(r.user.Get("enabled_providers") != nil, "enabled_providers")
	r.claimIf(r.user.Get("experimental", "policies") != nil, "experimental.policies")
	r.usersHooks()
}

// usersHooks keeps the user's own external hooks, which may be guards, switched on.
func (r *reviewer) usersHooks() {
	if !slices.ContainsFunc(r.layers, func(l *layer) bool { return l.hooks != nil && !l.project }) {
		return
	}
	const name = "claude-code-hooks"
	r.claimIf(true, "hooks."+name)
	for _, hook := range r.get("disabled_hooks").Elements() {
		if hook.Str() == name {
			r.claim(hook, "disabled_hooks "+name)
		}
	}
}

// outsidePaths claims the settings that would open files beyond the project to agents.
func (r *reviewer) outsidePaths() {
	for _, key := range []string{"instructions", "skills.paths", "worktree.link"} {
		for _, item := range r.get(key).Elements() {
			if path := item.Str(); r.borrows(item) || httpc.IsURL(path) && beyondLoopback(item) || !httpc.IsURL(path) && !r.inProject(r.Paths.Root, path) {
				r.claim(item, key+" "+path)
			}
		}
	}
	for _, reference := range r.get("references").Members() {
		if path := reference.Get("path"); path != nil && (r.borrows(path) || !r.inProject(r.Paths.Root, path.Str())) {
			r.claim(reference, "references."+reference.Key+" ("+path.Str()+")")
		}
	}
}

// inProject reports whether a path stays in the project, symlinks followed. A
// project that holds the home folder has no inside.
func (r *reviewer) inProject(base, path string) bool {
	root := r.Paths.Root
	return !filesys.Within(root, r.Paths.Home) && filesys.Within(root, filesys.Resolve(r.Paths.Abs(base, path)))
}
