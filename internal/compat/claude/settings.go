package claude

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/wellknown"
)

// translate turns one settings file into a source, and notes each of its keys.
func (r *reader) translate(f file) {
	s := r.Add(f.root.File, f.isProjects())
	if len(f.root.Items) == 0 {
		r.Ignore(syntax.Pos{File: s.File}, "", "it is empty")
	}
	for _, n := range f.root.Items {
		if n.Repeat && (n.Key == "permissions" || n.Key == "hooks" || n.Key == "sandbox") {
			r.Check(repeated(n))
		}
		if !r.restriction(f, s, n) && !r.preference(f, s, n) {
			r.Check(setup.Slip(n, "permissions", "disallowedTools"))
			r.Ignore(n.Pos, n.Key, ignoredKeys().For(n.Key, "reeve has no such setting"))
		}
	}
}

func repeated(n *syntax.Node) error {
	return n.Errorf("join the two", "the key %q is written twice, so what the first one restricts would be lost", n.Key)
}

// restriction reads a key that bears on what agents may do, and reports whether n is one.
func (r *reader) restriction(f file, s *setup.Source, n *syntax.Node) bool {
	read := map[string]func(){
		"permissions": func() { r.permissions(f, s, n) },
		"sandbox":     func() { r.sandbox(f, s, n) },
		// People also write these outside "permissions", where older versions had some of them.
		"deny":                 func() { r.rules(f, s, n, n.Key, setup.Deny) },
		"ask":                  func() { r.rules(f, s, n, n.Key, setup.Ask) },
		"disallowedTools":      func() { r.rules(f, s, n, n.Key, setup.Deny) },
		"allowedTools":         func() { r.rules(f, s, n, n.Key, setup.Allow) },
		"defaultMode":          func() { r.mode(f, s, n, n.Key) },
		"ignorePatterns":       func() { r.ignorePatterns(f, s, n) },
		"availableModels":      func() { r.availableModels(f, s, n) },
		"availableModelsMatch": func() { r.managedModels(f, s, n) },
		"deniedModels":         func() { r.managedModels(f, s, n) },
		"disableSkillShellExecution": func() {
			if n.True() {
				r.NoCommandShell = &n.Pos
			}
			r.Use(n.Pos, n.Key, "says whether a slash command may run shell commands")
		},
	}[n.Key]
	switch {
	case n.Key == "deniedMcpServers" || n.Key == "allowedMcpServers":
		r.serverList(f, n)
	case read == nil:
		return false
	case r.off.NoRules && f.scope != managed:
		r.Ignore(n.Pos, n.Key, "claude_code.permissions is false")
	default:
		read()
	}
	return true
}

// preference reads any other key that reeve has a use for, and reports whether n is one.
func (r *reader) preference(f file, s *setup.Source, n *syntax.Node) bool {
	use := func(how string) { r.Use(n.Pos, n.Key, "%s", how) }
	switch n.Key {
	case "hooks":
		r.hooks(f, s, n)
	case "env":
		r.variables(s, n)
	case "claudeMd":
		s.Text = append(s.Text, setup.Value{Pos: n.Pos, Text: n.Str()})
		use("instructions")
	case "claudeMdExcludes":
		globs, _ := setup.Strings(n) // without it, more instructions are followed
		if f.isProjects() {
			r.ExcludedByProject = append(r.ExcludedByProject, setup.Texts(globs)...)
		} else {
			r.Excluded = append(r.Excluded, setup.Texts(globs)...)
		}
		use("leaves out instruction files")
	case "language":
		s.Settings.Ensure("user").Set("language", n.Scalar(syntax.String, n.Str()))
		use("the language of replies")
	case "skillOverrides":
		for _, skill := range n.Members() {
			switch skill.Str() {
			case "off":
				r.SkillsOff = append(r.SkillsOff, skill.Key)
			case "user-invocable-only":
				r.SkillsUserOnly = append(r.SkillsUserOnly, skill.Key)
			}
		}
		use("hides skills")
	case "disableAllHooks", "allowManagedHooksOnly":
		use("says whose hooks run")
	case "allowManagedPermissionRulesOnly":
		use("says whose allow rules count")
	case "disabledMcpjsonServers", "allowManagedMcpServersOnly":
		use("says which MCP servers start")
	case "autoMemoryEnabled", "autoMemoryDirectory":
		if n.Key == "autoMemoryDirectory" && f.isProjects() {
			r.Ignore(n.Pos, n.Key, "only your own settings can move the memory")
			break
		}
		use("says whether and where the project's memory is read")
	case "enabledPlugins":
		r.notePlugins(n)
	default:
		return false
	}
	return true
}

func ignoredKeys() setup.Reasons {
	return setup.Reasons{
		{"it is for editors, or a comment", "$* _* //*"},
		{"reeve's own `model` setting chooses the model", "model fallbackModel advisorModel modelOverrides " +
			"effortLevel alwaysThinkingEnabled fastMode*"},
		{"availableModels always binds reeve's default model too", "enforceAvailableModels"},
		{"reeve signs in by itself: see `reeve auth login`", "apiKeyHelper aws* gcp* forceLogin*"},
		{"a project's servers start once you run `reeve trust`", "enableAllProjectMcpServers enabledMcpjsonServers"},
		{"Claude Code reads servers from .mcp.json and ~/.claude.json, not from here", "mcpServers"},
		{"reeve loads the plugins that Claude Code has installed, and installs none", "extraKnownMarketplaces strictKnownMarketplaces blockedMarketplaces plugin*"},
		{"reeve adds no attribution to commits", "attribution includeCoAuthoredBy includeGitInstructions"},
		{"reeve has no auto mode, in which a model answers asks", "autoMode disableAutoMode skipAutoPermissionPrompt useAutoModeDuringPlan"},
		{"reeve's own `retention` setting says how long sessions are kept", "cleanupPeriodDays"},
		{"choose an agent with --agent or `default_agent`", "agent"},
		{"it is for Claude Code's own screen", "statusLine subagentStatusLine outputStyle theme tui verbose viewMode editorMode spinner* show* voice* " +
			"terminal* companyAnnouncements preferredNotifChannel promptSuggestionEnabled skipDangerousModePermissionPrompt feedbackSurvey* autoUpdates*"},
	}
}

func (r *reader) permissions(f file, s *setup.Source, section *syntax.Node) {
	if !section.Is(syntax.Object) && !section.Is(syntax.Null) {
		r.Check(section.Errorf(`write it as {"deny": [...], "ask": [...], "allow": [...]}`, "permissions is not an object"))
	}
	for _, n := range section.Members() {
		key := "permissions." + n.Key
		switch n.Key {
		case setup.Allow, setup.Ask, setup.Deny:
			r.rules(f, s, n, key, n.Key)
		case "defaultMode":
			r.mode(f, s, n, key)
		case "additionalDirectories":
			for _, dir := range r.Strings(n) {
				s.Folders = append(s.Folders, setup.Value{Pos: dir.Pos, Text: r.at.Abs(r.start(f), dir.Text)})
			}
			r.Use(n.Pos, key, "opens %s", text.Count(len(n.Items), "outside folder"))
		case "disableBypassPermissionsMode":
			if n.Str() == "disable" || n.True() {
				r.NoYes = &n.Pos
			}
			r.Use(n.Pos, key, "says whether --yes is refused")
		default:
			r.Check(setup.Slip(n, setup.Deny, setup.Ask, "defaultMode"))
			lower := strings.ToLower(n.Key)
			refuses := slices.ContainsFunc([]string{"deny", "denied", "disallow", "block", "forbid"}, func(word string) bool { return strings.HasPrefix(lower, word) })
			if n.Walk(func(below *syntax.Node) { refuses = refuses || below.Key == setup.Deny || below.Str() == setup.Deny }); refuses {
				r.Check(n.Errorf(`move its rules to "deny", written as Tool(pattern)`, "the unknown key %q would restrict nothing", key))
			}
			r.Ignore(n.Pos, key, ignoredKeys().For(n.Key, "reeve has no such setting"))
		}
	}
}

// start is the folder in which a file's relative paths begin.
func (r *reader) start(f file) string {
	if f.isProjects() {
		return f.base
	}
	return r.at.Dir
}

// anchors has a restriction hold both from the working folder, as in Claude Code,
// and from the project's own, so that starting in a subfolder lifts none.
func (r *reader) anchors(f file, action string) Anchors {
	a := Anchors{Place: r.at, Slash: []string{f.base}, Plain: []string{r.start(f)}}
	if action == setup.Allow {
		return a
	}
	a.Plain = slices.Compact([]string{r.start(f), r.at.Dir, r.at.Root})
	switch f.scope {
	case local:
		a.Slash = slices.Compact(append(a.Slash, r.at.Dir))
	case managed:
		a.Slash = append(a.Slash, r.at.Root)
	case user, project:
	}
	return a
}

func (r *reader) rules(f file, s *setup.Source, list *syntax.Node, key, action string) {
	if action == setup.Allow && f.scope != managed && r.last(isManaged, "allowManagedPermissionRulesOnly").True() {
		r.Ignore(list.Pos, key, "the managed settings allow only their own rules")
		return
	}
	items, err := setup.Strings(list)
	if err == nil && list.Repeat {
		err = repeated(list)
	}
	if err != nil && action == setup.Allow {
		r.Ignore(list.Pos, key, problem(err))
		return
	}
	r.Check(err)
	anchors, used := r.anchors(f, action), 0
	for _, item := range items {
		if written := strings.TrimSpace(item.Text); written == "" || written[0] == '#' || strings.HasPrefix(written, "//") {
			continue // JSON has no comments, so people write them as entries
		}
		rules, err := anchors.Rules(item.Pos, item.Text, action)
		fault, broken := errors.AsType[*syntax.Error](err)
		switch {
		case broken && action != setup.Allow:
			r.Check(err)
		case broken:
			r.Ignore(item.Pos, key, fault.Problem)
		case err != nil:
			r.Ignore(item.Pos, key+" "+item.Text, err.Error())
		default:
			s.Rules = append(s.Rules, r.widen(rules, key)...)
			used++
		}
	}
	r.Use(list.Pos, key, "%s", text.Count(used, action+" rule"))
}

// widen gives path rules the reach that they have in Claude Code. What may not be
// read may not be edited, and what may be edited may be read.
func (r *reader) widen(rules []setup.Rule, key string) (all []setup.Rule) {
	for i, rule := range rules {
		if rule.Syntax == setup.Glob && rule.Action != setup.Allow && !r.sandboxed() && builtByTools(rule.Pattern) {
			if rule.Direct = true; i == 0 {
				r.Use(rule.Pos, key+" "+rule.Written, "binds tools and command lines; builds and git still use these files, as in Claude Code")
			}
		}
		all = append(all, rule)
		switch {
		case rule.Syntax == setup.Host:
			all = append(all, r.hostRules(rule)...)
		case rule.Syntax != setup.Glob:
		case rule.Key == "read" && rule.Action == setup.Deny:
			rule.Key, rule.Direct = "edit", true
			all = append(all, rule)
		case rule.Key == "edit" && rule.Action == setup.Allow:
			rule.Key = "read"
			all = append(all, rule)
		}
	}
	return all
}

// hostRules returns what else a rule for a domain decides. It binds commands too if Claude
// Code's sandbox is on, and an allow that names an address answers the question about private ones.
func (r *reader) hostRules(rule setup.Rule) (rules []setup.Rule) {
	if r.sandboxed() {
		rules = withKeys(rule, setup.Network)
	}
	if _, err := netip.ParseAddr(rule.Pattern); err == nil && rule.Action == setup.Allow {
		rules = append(rules, withKeys(rule, "private_address")...)
	}
	return rules
}

// builtByTools reports whether a glob names just the dependencies, the build
// output, a lock file or git's own folder. People deny those to save tokens or to
// stop edits by hand, and no build would work if programs could not open them.
func builtByTools(glob string) bool {
	glob = strings.TrimRight(glob, "/*")
	name := glob[strings.LastIndexByte(glob, '/')+1:]
	return wellknown.Bulky(name) || text.Among(name, "go.sum bun.lockb") || strings.HasSuffix(glob, ".git/objects") ||
		slices.ContainsFunc([]string{".lock", "-lock.json", "-lock.yaml", ".pyc", ".min.js", ".map"}, func(end string) bool { return strings.HasSuffix(name, end) })
}

// ignorePatterns reads the setting that Read rules replaced.
func (r *reader) ignorePatterns(f file, s *setup.Source, list *syntax.Node) {
	rules := list.Scalar(syntax.Array, "")
	for _, item := range r.Strings(list) {
		rules.Items = append(rules.Items, item.Scalar(syntax.String, "Read("+item.Text+")"))
	}
	r.rules(f, s, rules, list.Key, setup.Deny)
}

// Mode returns the meaning of a permission mode, or nil if the name is unknown.
func Mode(at syntax.Pos, key, name string) *setup.Mode {
	m := &setup.Mode{Pos: at, Written: key + " " + name}
	switch name {
	case "default", "manual", "ask":
		m.Edit, m.Run, m.Reach = setup.Ask, setup.Ask, setup.Ask
	case "acceptEdits":
		m.Run, m.Reach = setup.Ask, setup.Ask
	case "dontAsk":
		m.Edit, m.Run, m.Reach = setup.Deny, setup.Deny, setup.Deny
	case "plan":
		m.Plan = true
	case "auto", "bypassPermissions":
	default:
		return nil
	}
	return m
}

func (r *reader) mode(f file, s *setup.Source, n *syntax.Node, key string) {
	m := Mode(n.Pos, "defaultMode", n.Str())
	if m == nil {
		r.Check(n.Errorf("write default, acceptEdits, plan, auto, dontAsk or bypassPermissions", "%s is not a mode", key))
		return
	}
	// Commands in Claude Code's sandbox do not ask, but a project cannot lift the user's mode that way.
	deciders := isUsers
	if f.isProjects() {
		deciders = anyFile
	}
	if m.Run == setup.Ask && r.last(deciders, "sandbox", "enabled").True() && !r.last(anyFile, "sandbox", "autoAllowBashIfSandboxed").False() {
		m.Run = ""
	}
	s.Mode = m
	r.Use(n.Pos, key, "%s", m.Describe())
}

func (r *reader) wantsHooks(f file) bool {
	if f.isProjects() {
		return !r.off.NoProjectHooks
	}
	return f.scope == managed || !r.off.NoUserHooks
}

// hooksOff says why the hooks of a file do not run. A project can switch its own
// hooks on or off, but never the user's.
func (r *reader) hooksOff(f file) string {
	deciders := isUsers
	switch {
	case f.scope == managed:
		deciders = isManaged
	case r.last(isManaged, "allowManagedHooksOnly").True():
		return "the managed settings allow only their own hooks"
	case f.isProjects():
		deciders = anyFile
	}
	switch {
	case !r.wantsHooks(f):
		return "claude_code.hooks is false"
	case r.last(deciders, "disableAllHooks").True():
		return "disableAllHooks is true"
	}
	return ""
}

func (r *reader) hooks(f file, s *setup.Source, n *syntax.Node) {
	if why := r.hooksOff(f); why != "" {
		r.Ignore(n.Pos, "hooks", why)
		return
	}
	s.Hooks = n
	r.Check(NoteHooks(r.Setup, n))
}

// Events are the hook events that reeve fires.
const Events = "PreToolUse PostToolUse PostToolUseFailure UserPromptSubmit Stop SubagentStart SubagentStop PreCompact PostCompact SessionStart SessionEnd Notification"

// NoteHooks notes each event of a "hooks" object. A guard that is filed under a
// misspelt event is an error.
func NoteHooks(s *setup.Setup, hooks *syntax.Node) (err error) {
	for _, event := range hooks.Members() {
		key := "hooks." + event.Key
		switch {
		case text.Among(event.Key, Events):
			s.Use(event.Pos, key, "run by reeve")
		case event.Key == "PermissionRequest":
			s.Ignore(event.Pos, key, "only you answer reeve's asks")
		default:
			err = cmp.Or(err, setup.Slip(event, "PreToolUse"))
			s.Ignore(event.Pos, key, "reeve has no such event")
		}
		if event.Repeat && event.Key == "PreToolUse" {
			err = cmp.Or(err, repeated(event))
		}
	}
	return err
}

func (r *reader) variables(s *setup.Source, env *syntax.Node) {
	s.Variables = env.Scalar(syntax.Object, "")
	for _, v := range env.Members() {
		switch {
		case strings.HasPrefix(v.Key, "ANTHROPIC_") || v.Key == "CLAUDE_CODE_OAUTH_TOKEN":
			r.Ignore(v.Pos, "env."+v.Key, "it connects Claude Code to its model; set up reeve's with `reeve auth login` or `provider`")
		case v.Kind == syntax.Array || v.Kind == syntax.Object || v.Key == "" || strings.ContainsAny(v.Key+v.Text, "\x00") || strings.Contains(v.Key, "="):
			r.Warn(v.Pos, "env."+v.Key, "it is not a variable with a text value")
		default:
			s.Variables.Items = append(s.Variables.Items, v)
		}
	}
	r.Use(env.Pos, "env", "%s for commands, hooks and servers", text.Count(len(s.Variables.Items), "variable"))
}
