package claude

import (
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
)

// sandboxed reports whether any file switches Claude Code's sandbox on.
func (r *reader) sandboxed() bool {
	return slices.ContainsFunc(r.files, func(f file) bool { return f.root.Get("sandbox", "enabled").True() })
}

func (r *reader) sandbox(f file, s *setup.Source, section *syntax.Node) {
	if !r.sandboxed() {
		r.Ignore(section.Pos, "sandbox", "sandbox.enabled is not true; reeve's own sandbox is on all the same")
		return
	}
	for _, n := range section.Members() {
		if n.Key != "filesystem" && n.Key != "network" && n.Key != "credentials" {
			r.sandboxKey(f, s, n, n.Key)
			continue
		}
		for _, member := range n.Members() {
			r.sandboxKey(f, s, member, n.Key+"."+member.Key)
		}
	}
}

func (r *reader) sandboxKey(f file, s *setup.Source, n *syntax.Node, name string) {
	key, how := "sandbox."+name, ""
	deny := func(path *syntax.Node, keys ...string) {
		for _, k := range keys {
			s.Rules = append(s.Rules, setup.Rule{
				Pos: path.Pos, Key: k, Action: setup.Deny, Syntax: setup.Glob, Written: key + " " + path.Text, Pattern: r.at.Path(f.base, path.Text),
			})
		}
	}
	switch name {
	case "enabled", "autoAllowBashIfSandboxed":
		how = "with defaultMode, says whether commands ask"
	case "failIfUnavailable", "allowUnsandboxedCommands":
		if how = "says whether commands may run without a sandbox"; n.True() && name == "failIfUnavailable" {
			r.Confined = &n.Pos
		} else if name != "failIfUnavailable" {
			how = "a command leaves reeve's sandbox only if a person agrees"
		}
	case "filesystem.denyRead", "filesystem.denyWrite":
		for _, path := range r.Strings(n) {
			deny(path, map[string]string{"filesystem.denyRead": "read", "filesystem.denyWrite": "edit"}[name])
		}
		how = text.Count(len(n.Items), "deny rule")
		if name == "filesystem.denyRead" && r.last(anyFile, "sandbox", "filesystem", "allowRead") != nil {
			r.reopen(f, s, key)
		}
	case "filesystem.allowRead":
		how = "makes exceptions to denyRead"
	case "filesystem.allowWrite":
		for _, dir := range r.Strings(n) {
			s.Folders = append(s.Folders, setup.Value{Pos: dir.Pos, Text: r.at.Abs(f.base, strings.TrimRight(dir.Text, "*"))})
		}
		how = "opens outside folders"
	case "credentials.files":
		for _, entry := range n.Elements() {
			if path := entry.Get("path"); path.Str() != "" {
				deny(path, "read")
			}
		}
		how = "these files are denied, the masked ones too"
	case "credentials.envVars":
		for _, entry := range n.Elements() {
			s.Hidden = append(s.Hidden, setup.Hidden{Patterns: []string{entry.Get("name").Str()}})
		}
		how = "commands do not see these variables, the masked ones included"
	case "network.allowedDomains":
		for _, host := range r.Strings(n) {
			s.Hosts = append(s.Hosts, setup.Value{Pos: host.Pos, Text: host.Text})
		}
		how = "commands reach these hosts without asking"
	case "network.deniedDomains":
		for _, host := range r.Strings(n) {
			s.Rules = append(s.Rules, setup.DenyHost(host.Pos, key, host.Text)...)
		}
		how = text.Count(len(n.Items), "deny rule")
	default:
		r.Check(setup.Slip(n, "denyRead", "denyWrite", "deniedDomains"))
		r.Ignore(n.Pos, key, "reeve's sandbox has no such setting")
		return
	}
	r.Use(n.Pos, key, "%s", how)
}

// reopen gives the denyRead rules of a source the exceptions that allowRead makes.
// A project's file makes none to the user's rules.
func (r *reader) reopen(f file, s *setup.Source, key string) {
	var open []string
	for _, other := range r.files {
		if other.scope == f.scope || !other.isProjects() && f.scope != managed || other.isProjects() && f.isProjects() {
			for _, path := range r.Strings(other.root.Get("sandbox", "filesystem", "allowRead")) {
				open = append(open, r.at.Path(other.base, path.Text))
			}
		}
	}
	for i, rule := range s.Rules {
		if strings.HasPrefix(rule.Written, key+" ") {
			s.Rules[i].Unless = r.at.Inside(rule.Pattern, open)
		}
	}
}
