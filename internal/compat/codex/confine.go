package codex

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
)

// setting returns a file's own value for a key, or else the nearest weaker file's.
func (r *reader) setting(f file, key string) (value *syntax.Node) {
	for _, other := range r.files {
		if value = cmp.Or(other.root.Get(key), value); other.root == f.root {
			break
		}
	}
	return value
}

// mode reads the keys that together say what Codex does unasked.
func (r *reader) mode(f file, s *setup.Source) {
	approval, sandbox, chosen := r.setting(f, "approval_policy"), r.setting(f, "sandbox_mode"), r.setting(f, "default_permissions")
	own := slices.DeleteFunc([]*syntax.Node{f.root.Get("sandbox_mode"), f.root.Get("default_permissions"), f.root.Get("approval_policy")},
		func(n *syntax.Node) bool { return n == nil })
	defer r.noteProfiles(f)
	if len(own) == 0 {
		return
	}
	if policy := f.root.Get("approval_policy"); !policy.Is(syntax.Object) { // a table says which asks Codex shows
		r.oneOf(policy, "untrusted", "on-request", "on-failure", "never")
	}
	r.oneOf(f.root.Get("sandbox_mode"), "read-only", "workspace-write", "danger-full-access")
	// What needs approval is refused where Codex never asks.
	unapproved := setup.Ask
	if approval.Str() == "never" {
		unapproved = setup.Deny
	}
	m := &setup.Mode{Pos: own[0].Pos}
	if approval.Str() == "untrusted" {
		m.Pos, m.Written, m.Edit, m.Run = approval.Pos, "approval_policy untrusted", setup.Ask, setup.Ask
	}
	readOnly := sandbox
	if sandbox.Str() != "read-only" {
		readOnly = nil
	}
	if chosen != nil && !r.profile(f, s, m, chosen) {
		readOnly = chosen
	}
	if readOnly != nil {
		m.Pos, m.Written, m.Edit, m.Confines = readOnly.Pos, readOnly.Key+" "+readOnly.Text, unapproved, true
		if unapproved == setup.Ask { // a command that could write must ask, since nothing stops it
			m.Run = setup.Ask
		}
	}
	s.Mode = m
	for _, n := range own {
		r.Use(n.Pos, n.Key, "%s", m.Describe())
	}
}

func (r *reader) oneOf(n *syntax.Node, values ...string) {
	if n != nil && !slices.Contains(values, n.Str()) {
		r.Check(n.Errorf("write "+strings.Join(values, ", "), "%s cannot be %q", n.Key, text.Line(n.Text, 40)))
	}
}

// profiles returns a permission profile after those that it extends, and the built-in one that they rest on.
func (r *reader) profiles(name *syntax.Node) (chain []*syntax.Node, base string) {
	for name != nil && !strings.HasPrefix(name.Str(), ":") {
		profile := r.all.Get("permissions", name.Str())
		if profile == nil || slices.Contains(chain, profile) {
			r.Check(name.Errorf("define it under [permissions.NAME], and let no profile extend itself", "the permission profile %q cannot be found", name.Str()))
			return nil, ""
		}
		chain, name = append([]*syntax.Node{profile}, chain...), profile.Get("extends")
	}
	return chain, name.Str()
}

func (r *reader) noteProfiles(f file) {
	var inUse []string
	for _, other := range r.files {
		chain, _ := r.profiles(other.root.Get("default_permissions"))
		for _, profile := range chain {
			inUse = append(inUse, profile.Key)
		}
	}
	for _, profile := range f.root.Get("permissions").Members() {
		if key := "permissions." + profile.Key; slices.Contains(inUse, profile.Key) {
			r.Use(profile.Pos, key, "its denied and read-only paths and its hosts apply; reads that it leaves out are reeve's to judge")
		} else {
			r.Check(strayRules(profile))
			r.Ignore(profile.Pos, key, "default_permissions does not choose it")
		}
	}
}

// strayRules refuses a list of denies in the manner of another program, which is no profile.
func strayRules(n *syntax.Node) error {
	if n.Key == setup.Deny && len(n.Items) > 0 {
		return n.Errorf("put command rules in .codex/rules, and paths in a profile that default_permissions chooses", "permissions.deny would restrict nothing")
	}
	return nil
}

// profile applies a permission profile, and reports whether it lets the project be written.
// The definitions come from every file, but each file's denies hold whatever a later one says.
func (r *reader) profile(f file, s *setup.Source, m *setup.Mode, name *syntax.Node) (writable bool) {
	chain, base := r.profiles(name)
	writable = base == ":workspace" || base == ":danger-full-access"
	for _, merged := range chain {
		for _, other := range r.files {
			profile := other.root.Get("permissions", merged.Key)
			if profile == nil {
				continue
			}
			for _, n := range profile.Members() {
				r.Check(setup.Slip(n, "filesystem", "network"))
			}
			grants := f.project || !other.project // a project adds nothing to a profile that the user chose
			for _, entry := range r.entries(profile.Get("filesystem")) {
				switch {
				case entry.Action == setup.Deny:
					entry.Key = "read"
					s.Rules = append(s.Rules, entry)
					entry.Key = "edit"
					s.Rules = append(s.Rules, entry)
				case entry.Pattern == "**" && (grants || entry.Action != setup.Allow):
					writable = entry.Action == setup.Allow
				case entry.Action == setup.Ask && (!path.IsAbs(entry.Pattern) || !r.surrounds(entry.Pattern)):
					entry.Key, entry.Action = "edit", setup.Deny
					s.Rules = append(s.Rules, entry)
				case !path.IsAbs(entry.Pattern) && grants:
					entry.Key = "edit"
					m.Paths = append(m.Paths, entry)
				case entry.Action == setup.Allow && grants && !strings.ContainsAny(entry.Pattern, `*?[{\`) && entry.Pattern != "/":
					s.Folders = append(s.Folders, setup.Value{Pos: entry.Pos, Text: entry.Pattern})
				}
			}
			r.network(s, profile.Get("network"), grants)
		}
	}
	if writable {
		m.Paths = nil
	}
	return writable
}

// entries lists a profile's paths. The action is deny for no access, allow for
// write, and ask for read only. An entry leaves out the narrower paths that are opened again.
func (r *reader) entries(filesystem *syntax.Node) (entries []setup.Rule) {
	open := map[string][]string{} // by the action that they make exceptions to
	add := func(n *syntax.Node, glob string) {
		action := map[string]string{"deny": setup.Deny, "none": setup.Deny, "read": setup.Ask, "write": setup.Allow}[n.Str()]
		if action == "" {
			r.Check(n.Errorf("write read, write or deny", "this is not a kind of access"))
		}
		if action != setup.Deny {
			open[setup.Deny] = append(open[setup.Deny], glob)
		}
		if action == setup.Allow {
			open[setup.Ask] = append(open[setup.Ask], glob)
		}
		entries = append(entries, setup.Rule{Pos: n.Pos, Pattern: glob, Action: action, Syntax: setup.Glob, Written: n.Key + " = " + n.Str()})
	}
	for _, n := range filesystem.Members() {
		base := r.at.Abs(r.at.Root, n.Key)
		switch {
		case n.Key == ":workspace_roots" || n.Key == ":project_roots" || n.Key == ":cwd":
			base = r.at.Root
		case n.Key == "glob_scan_max_depth":
			continue
		case strings.HasPrefix(n.Key, ":"): // the system's folders, which reeve's sandbox manages
			r.systemFolder(n)
			continue
		case !n.Is(syntax.Object):
			add(n, r.at.Path(r.at.Root, n.Key))
			continue
		}
		if !n.Is(syntax.Object) {
			add(n, "**")
		}
		for _, below := range n.Members() {
			add(below, r.at.Path(base, below.Key))
		}
	}
	for i, entry := range entries {
		entries[i].Unless = r.at.Inside(entry.Pattern, open[entry.Action])
	}
	return entries
}

// withoutCodex is the remedy for a restriction that reeve has no means to apply.
const withoutCodex = `remove it, or set "codex": false in your own reeve settings and write your restrictions there`

// systemFolder refuses an entry that closes what reeve's sandbox keeps open: the
// system's folders to reading, or the temp folders to writing.
func (r *reader) systemFolder(entry *syntax.Node) {
	temp := entry.Key == ":tmpdir" || entry.Key == ":slash_tmp"
	entry.Walk(func(n *syntax.Node) {
		if !n.Is(syntax.Object) && n.Str() != "write" && (temp || n.Str() != "read") {
			r.Check(n.Errorf(withoutCodex, "reeve cannot close %s, since its sandbox lets commands read the system's folders and write the temp folders", entry.Key))
		}
	})
}

// surrounds reports whether a glob names a folder that the project lies in.
func (r *reader) surrounds(glob string) bool { return r.at.Inside(glob, []string{"**"}) != "" }

func (r *reader) network(s *setup.Source, section *syntax.Node, grants bool) {
	if enabled := section.Get("enabled"); enabled.False() {
		r.Offline = &enabled.Pos
	}
	for _, n := range section.Get("domains").Members() {
		if n.Str() != setup.Allow {
			s.Rules = append(s.Rules, setup.DenyHost(n.Pos, "network.domains", n.Key)...)
		} else if grants {
			s.Hosts = append(s.Hosts, setup.Value{Pos: n.Pos, Text: n.Key})
		}
	}
	for _, n := range r.Strings(section.Get("denied_domains")) {
		s.Rules = append(s.Rules, setup.DenyHost(n.Pos, "network.denied_domains", n.Text)...)
	}
}

// workspace reads [sandbox_workspace_write].
func (r *reader) workspace(f file, s *setup.Source, section *syntax.Node) {
	r.misplaced(section)
	for _, n := range section.Members() {
		switch key := section.Key + "." + n.Key; {
		case n.Key == "network_access" && n.False() && r.setting(f, "sandbox_mode").Str() != "danger-full-access":
			r.Offline = &n.Pos
			r.Use(n.Pos, key, "commands have no network")
		case n.Key == "network_access" && !n.Is(syntax.Bool):
			r.Check(n.Errorf("write true or false, without quotes", "network_access would restrict nothing"))
		case n.Key == "network_access":
			r.Ignore(n.Pos, key, "reeve's own `sandbox.network` setting decides")
		case n.Key == "writable_roots":
			for _, dir := range r.Strings(n) {
				s.Folders = append(s.Folders, setup.Value{Pos: dir.Pos, Text: r.at.Abs(f.dir, dir.Text)})
			}
			r.Use(n.Pos, key, "opens %s", text.Count(len(n.Items), "outside folder"))
		case strings.HasPrefix(n.Key, "exclude_") && n.True() && r.setting(f, "sandbox_mode").Str() != "danger-full-access":
			r.Check(n.Errorf(withoutCodex, "reeve cannot apply %s, since its sandbox lets commands write the temp folders", n.Key))
		default:
			if n.False() {
				r.Check(setup.Slip(n, "network_access"))
			}
			r.Ignore(n.Pos, key, "reeve's sandbox has no such setting")
		}
	}
}

// environment reads [shell_environment_policy].
func (r *reader) environment(s *setup.Source, section *syntax.Node) {
	r.misplaced(section)
	// No command works without these, so they stay whatever is inherited.
	core := strings.Fields("HOME LOGNAME PATH SHELL USER USERNAME TMPDIR TEMP TMP LANG LC_*")
	for _, n := range section.Members() {
		key := section.Key + "." + n.Key
		switch {
		case n.Key == "set":
			s.Variables = n
			n.Filter(func(v *syntax.Node) bool {
				return !v.Is(syntax.Object) && !v.Is(syntax.Array) && !strings.ContainsAny(v.Key, "=\x00")
			})
			r.Use(n.Pos, key, "%s for commands, hooks and servers", text.Count(len(n.Items), "variable"))
			continue
		case n.Key == "exclude":
			s.Hidden = append(s.Hidden, setup.Hidden{Patterns: setup.Texts(r.Strings(n))})
		case n.Key == "include_only" && len(n.Items) > 0:
			s.Hidden = append(s.Hidden, setup.Hidden{Patterns: append(setup.Texts(r.Strings(n)), "PATH", "HOME"), Others: true})
		case n.Key == "inherit" && n.Str() != "all":
			s.Hidden = append(s.Hidden, setup.Hidden{Patterns: core, Others: true})
		case n.Key == "ignore_default_excludes" && n.False():
			s.Hidden = append(s.Hidden, setup.Hidden{Patterns: []string{"*KEY*", "*SECRET*", "*TOKEN*"}})
		case n.Key == "filters":
			r.filters(s, n)
		default:
			r.Check(setup.Slip(n, "exclude", "include_only", "inherit"))
			r.Ignore(n.Pos, key, "it hides no variable")
			continue
		}
		r.Use(n.Pos, key, "hides variables from commands")
	}
}

// filters reads the newer spelling of exclude and include_only.
func (r *reader) filters(s *setup.Source, table *syntax.Node) {
	var kept []string
	for _, n := range table.Members() {
		if n.Str() == "include" {
			kept = append(kept, n.Key)
		} else {
			s.Hidden = append(s.Hidden, setup.Hidden{Patterns: []string{n.Key}})
		}
	}
	if kept != nil {
		s.Hidden = append(s.Hidden, setup.Hidden{Patterns: append(kept, "PATH", "HOME"), Others: true})
	}
}

// switches reads the keys that take a tool away.
func (r *reader) switches(s *setup.Source, section *syntax.Node) {
	r.misplaced(section)
	members := section.Members()
	if section.Key == "web_search" {
		if section.Is(syntax.String) {
			r.oneOf(section, "disabled", "cached", "indexed", "live")
		}
		members = []*syntax.Node{section}
	}
	tools := map[string]string{"web_search": "websearch", "web_search_request": "websearch", "shell_tool": "bash"}
	for _, n := range members {
		key := strings.TrimPrefix(section.Key+"."+n.Key, "web_search.")
		if tool := tools[n.Key]; tool != "" && (n.Text == "false" || n.Str() == "disabled") {
			s.Rules = append(s.Rules, setup.Rule{Pos: n.Pos, Key: tool, Pattern: "*", Action: setup.Deny, Written: key + " = " + n.Text})
			r.Use(n.Pos, key, "denies %s", tool)
		} else {
			r.Ignore(n.Pos, key, "it switches a feature of Codex's own")
		}
	}
}
