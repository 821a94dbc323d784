package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
)

// rulesOf returns the rules of a layer or an agent. Faults are left for decode to report.
func rulesOf(n *syntax.Node) Rules {
	var (
		d     bind.Decoder
		tools ToolRules
		rules Rules
	)
	_ = d.Decode(n.Get("tools"), &tools)
	_ = d.Decode(n.Get("permission"), &rules)
	return slices.Concat(Rules(tools), rules)
}

func onlyDenies(rules Rules) Rules {
	return slices.DeleteFunc(rules, func(r Rule) bool { return r.Action != Deny })
}

// rules lists the project's rules that would lift a deny of the user's or open
// an outside folder. They stay in the layer: [Rule.Untrusted] is what holds
// them back, and only as far as they conflict.
func (r *reviewer) rules() {
	r.lifts(rulesOf(r.layer.root), nil, r.denies, "permission")
	for _, agent := range r.get("agent").Members() {
		if rules := rulesOf(agent); len(rules) > 0 {
			r.lifts(rules, r.denies, r.agentDenies(agent.Key), "agent."+agent.Key+".permission")
		}
	}
}

// agentFolders lists where the project, or else the user, keeps Markdown agents.
func (r *reviewer) agentFolders(project bool) (dirs []string) {
	if !project {
		dirs = append(dirs, filepath.Join(r.Others.Claude.Home, "agents"))
	}
	for _, dir := range r.Place().Chain {
		if project {
			dirs = append(dirs, filepath.Join(dir, ".claude", "agents"))
		}
	}
	for _, folder := range r.Folders {
		for _, name := range []string{"agent", "agents", "mode", "modes"} {
			if folder.Project == project {
				dirs = append(dirs, filepath.Join(folder.Path, name))
			}
		}
	}
	return dirs
}

// agentDenies returns what the user denies one agent, in settings or in a file of its name.
func (r *reviewer) agentDenies(name string) Rules {
	rules := rulesOf(r.user.Get("agent", name))
	for _, dir := range r.agentFolders(false) {
		var agent Agent
		if source, err := ReadText(filepath.Join(dir, name+".md")); err == nil {
			_, _, _ = ParseMarkdown(name, source, &agent) // the roster reports a broken file
			rules = append(rules, agent.Permission...)
		}
	}
	return onlyDenies(rules)
}

// agentFiles does the same for the project's Markdown agents. Unless the user
// denies something, it parses only those that name outside folders or hooks.
func (r *reviewer) agentFiles() {
	for _, dir := range r.agentFolders(true) {
		for _, path := range MarkdownFiles(dir) {
			name, before := strings.TrimSuffix(path[len(dir)+1:], ".md"), len(r.claims)
			r.agentFile(path, name)
			if below := filepath.Dir(filepath.Join(filepath.Base(dir), name)); len(r.claims) > before {
				parent := filesys.Resolve(filepath.Dir(dir))
				r.markLate(before, filesys.ResolveBelow(parent, below) != filepath.Join(parent, below))
			}
		}
	}
}

func (r *reviewer) agentFile(path, name string) {
	own := r.agentDenies(name)
	source := frontmatterOf(path)
	if len(r.denies)+len(own) == 0 && !strings.Contains(source, "external_directory") && !strings.Contains(source, "hooks") && !strings.Contains(source, "network") {
		return
	}
	var agent Agent
	if _, _, err := ParseMarkdown(path, source, &agent); err == nil {
		r.lifts(agent.Permission, r.denies, own, r.relative(path))
		r.ownHooks(path, agent.Hooks)
	}
}

// lifts claims the rules that would outrank a deny below them, or take the place
// of one that they are merged with, as a pattern map does of a plain "deny".
func (r *reviewer) lifts(rules, below, merged Rules, where string) {
	denies := slices.Concat(below, merged)
	for _, rule := range rules {
		opens := (rule.Key == "external_directory" || rule.Key == "network") && rule.Action == Allow
		lifts := rule.Action != Deny && slices.ContainsFunc(denies, func(deny Rule) bool {
			return overlaps(rule.Key, deny.Key) && overlaps(rule.Pattern, deny.Pattern)
		})
		replaces := rule.Action == Deny && slices.ContainsFunc(merged, func(deny Rule) bool { return deny.Key == rule.Key && !deny.Mapped }) &&
			!slices.ContainsFunc(rules, func(other Rule) bool { return other.Key == rule.Key && other.Pattern == "*" })
		if !opens && !lifts && !replaces {
			continue
		}
		label := fmt.Sprintf("%s %s %q", rule.Action, rule.Key, rule.Pattern)
		if replaces {
			label += " (which replaces your wider deny)"
		}
		r.claims = append(r.claims, claim{label: text.Line(label+" in "+where, 200), file: rule.File, content: label})
	}
}

// overlaps reports whether two wildcard patterns may match the same text. It
// compares only their fixed beginnings and ends, so it errs towards yes.
func overlaps(a, b string) bool {
	ends := func(pattern string) (head, tail string, wild bool) {
		first, last := strings.IndexAny(pattern, "*?"), strings.LastIndexAny(pattern, "*?")
		if first < 0 {
			return pattern, pattern, false
		}
		return strings.TrimSuffix(pattern[:first], " "), pattern[last+1:], true
	}
	headA, tailA, wildA := ends(a)
	headB, tailB, wildB := ends(b)
	heads := wildB && strings.HasPrefix(headA, headB) || wildA && strings.HasPrefix(headB, headA)
	tails := wildB && strings.HasSuffix(tailA, tailB) || wildA && strings.HasSuffix(tailB, tailA)
	return a == b || heads && tails
}
