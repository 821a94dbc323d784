package config

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/config/bind"
	"github.com/reeve/reeve/internal/config/syntax"
	"github.com/reeve/reeve/internal/text"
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

func deniesOf(n *syntax.Node) Rules {
	return slices.DeleteFunc(rulesOf(n), func(r Rule) bool { return r.Action != Deny })
}

// rules lists the project's rules that would lift a deny of the user's or open
// an outside folder. They stay in the layer: [Rule.Untrusted] is what holds
// them back, and only as far as they conflict.
func (r *reviewer) rules() {
	r.lifts(rulesOf(r.layer.root), r.denies, "permission")
	for _, agent := range r.get("agent").Members() {
		denies := slices.Concat(r.denies, deniesOf(r.user.Get("agent", agent.Key)))
		r.lifts(rulesOf(agent), denies, "agent."+agent.Key+".permission")
	}
}

// agentFiles does the same for the project's Markdown agents. Unless the user
// denies something, it parses only those that name outside folders.
func (r *reviewer) agentFiles() {
	var dirs []string
	if r.projectChain() != nil && r.Paths.Root != r.Paths.Home {
		dirs = append(dirs, filepath.Join(r.Paths.Root, ".claude", "agents"))
	}
	for _, folder := range r.Folders {
		for _, name := range []string{"agent", "agents", "mode", "modes"} {
			if folder.Project {
				dirs = append(dirs, filepath.Join(folder.Path, name))
			}
		}
	}
	for _, dir := range dirs {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && filepath.Ext(path) == ".md" {
				r.agentFile(path)
			}
			return nil
		})
	}
}

func (r *reviewer) agentFile(path string) {
	denies := slices.Concat(r.denies, deniesOf(r.user.Get("agent", strings.TrimSuffix(filepath.Base(path), ".md"))))
	source, _ := ReadText(path) // the roster reports a broken file, and never runs it
	if len(denies) == 0 && !strings.Contains(source, "external_directory") {
		return
	}
	var agent Agent
	if _, _, err := ParseMarkdown(path, source, &agent); err == nil {
		r.lifts(agent.Permission, denies, r.relative(path))
	}
}

func (r *reviewer) lifts(rules, denies Rules, where string) {
	for _, rule := range rules {
		opens := rule.Key == "external_directory" && rule.Action == Allow
		lifts := rule.Action != Deny && slices.ContainsFunc(denies, func(deny Rule) bool {
			return overlaps(rule.Key, deny.Key) && overlaps(rule.Pattern, deny.Pattern)
		})
		if opens || lifts {
			label := fmt.Sprintf("%s %s %q", rule.Action, rule.Key, rule.Pattern)
			r.claims = append(r.claims, claim{label: text.Line(label+" in "+where, 200), file: rule.File, content: label})
		}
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
