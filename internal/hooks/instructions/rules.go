package instructions

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/pathglob"
	"github.com/reeve/reeve/internal/sys/wellknown"
)

const (
	rulesHook = "rules-injector"
	// maxRuleFolders bounds the search below one folder of rules, where a link may lead anywhere.
	maxRuleFolders = 500
)

// rule is a rule file's frontmatter. Its body is read, under the agent's rights, when it is due.
type rule struct {
	Paths       config.List `json:"paths"`
	Globs       config.List `json:"globs"`
	ApplyTo     config.List `json:"applyTo"`
	AlwaysApply bool        `json:"alwaysApply"`

	file string
	read reader
	err  error
}

func (r *rule) patterns() []string { return slices.Concat(r.Paths, r.Globs, r.ApplyTo) }

func rules(cfg *config.Config) hook.Hook {
	all := sync.OnceValue(func() []*rule { return findRules(cfg) })
	return hook.Hook{
		Name: rulesHook,
		System: func(_ context.Context, s *tool.Scope) ([]chat.Section, error) {
			c := newCollector(cfg, s)
			for _, r := range all() {
				if r.AlwaysApply || r.err != nil { // a broken one gets its warning here
					c.add(r.file, r.body, !filesys.Within(cfg.Paths.Root, r.file))
				}
			}
			return c.sections, nil
		},
		Request: func(_ context.Context, in *hook.Request) (out hook.Outcome, _ error) {
			for _, r := range all() {
				key := "rule " + r.file
				if r.err != nil || r.AlwaysApply || in.Log.Marked(key) || !r.covers(in.Workspace.Root(), touched(in.Log)) {
					continue
				}
				out.Events = append(out.Events, chat.MarkEvent.New(key))
				c := newCollector(cfg, &in.Scope)
				c.add(r.file, r.body, !filesys.Within(cfg.Paths.Root, r.file))
				for _, s := range c.sections {
					out.Events = append(out.Events, chat.Reminder(rulesHook, s.Text))
				}
			}
			return out, nil
		},
	}
}

func findRules(cfg *config.Config) (found []*rule) {
	seen := map[string]bool{}
	addFile := func(path string, read reader, always bool) {
		r, real := &rule{file: path, read: read}, filesys.Resolve(path)
		if seen[real] || !filesys.IsFile(path) {
			return
		}
		seen[real] = true
		var content string
		if content, r.err = config.ReadMarkdown(r.file); r.err == nil {
			_, _, r.err = config.ParseMarkdown(r.file, content, r)
		}
		r.AlwaysApply = r.AlwaysApply || always && len(r.patterns()) == 0
		found = append(found, r)
	}
	add := func(dir string, read reader, always bool) {
		for _, path := range ruleFiles(dir, map[string]bool{}) {
			addFile(path, read, always)
		}
	}
	p := cfg.Paths
	for _, dir := range inEach([]string{cfg.Others.Claude.Home, p.Home + "/.opencode", p.OpenCodeConfig, p.Config}, "rules") {
		add(dir, readOwn, true)
	}
	if !projectFiles(cfg) {
		return found
	}
	for _, name := range []string{".claude/rules", ".opencode/rules", ".reeve/rules"} {
		for _, dir := range inEach(p.Chain(), name) {
			add(dir, linked(cfg), true)
		}
	}
	addFile(filepath.Join(p.Root, ".github", "copilot-instructions.md"), readShared, true)
	// In the folders that oh-my-opencode reads, a rule must say when it applies.
	for _, dir := range []string{".omo/rules", ".sisyphus/rules", ".cursor/rules", ".github/instructions"} {
		add(filepath.Join(p.Root, dir), readShared, false)
	}
	return found
}

// ruleFiles lists the rule files below a folder. It follows links, but enters no folder twice.
// A rule has no name, so a second way to it adds nothing. Agents and commands are named by the way to them.
func ruleFiles(dir string, entered map[string]bool) (paths []string) {
	entries, _ := os.ReadDir(dir) // what cannot be listed has no rules
	if len(entries) == 0 || entered[filesys.Resolve(dir)] || len(entered) >= maxRuleFolders {
		return nil
	}
	entered[filesys.Resolve(dir)] = true
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if ext := filepath.Ext(path); (ext == ".md" || ext == ".mdc") && !entry.IsDir() {
			paths = append(paths, path)
		} else if !entry.Type().IsRegular() && !wellknown.Unsearched(entry.Name()) {
			paths = append(paths, ruleFiles(path, entered)...)
		}
	}
	return paths
}

// body reads the rule without its frontmatter.
func (r *rule) body(s *tool.Scope, path string) (string, error) {
	if r.err != nil {
		return "", r.err
	}
	content, err := r.read(s, path)
	if err == nil {
		content, _, err = config.ParseMarkdown(path, content, &rule{})
	}
	return content, err
}

// covers reports whether one of the files, or a folder above it, matches a pattern, and none that starts with "!".
func (r *rule) covers(root string, files []string) bool {
	return slices.ContainsFunc(files, func(file string) (covered bool) {
		rel, inside := strings.CutPrefix(file, root+"/")
		for _, pattern := range r.patterns() {
			pattern, excludes := strings.CutPrefix(pattern, "!")
			if pathglob.Covers(pattern, rel) {
				if excludes {
					return false
				}
				covered = inside
			}
		}
		return covered
	})
}
