package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/text"
)

// otherProgram claims what a project's file for Claude Code or Codex grants.
// applyOthers leaves those things out unless the project is trusted.
func (r *reviewer) otherProgram() {
	s := r.layer.source
	if s == nil {
		return
	}
	add := func(label, content string, keys ...overruled) {
		r.claims = append(r.claims, claim{label: text.Line(label, 200), file: s.File, content: content, notes: keys})
	}
	whole := Pos{File: s.File}
	for _, rule := range s.Rules {
		if rule.Action == setup.Allow {
			add("the allow rules in "+r.relative(s.File), rule.Key+" "+rule.Pattern, overruled{whole, "allows"})
		}
	}
	for _, folder := range s.Folders {
		if !r.inProject(r.Paths.Root, folder.Text) {
			add("the outside folder "+folder.Text, "", overruled{whole, "folders"})
		}
	}
	for _, host := range s.Hosts {
		add("the hosts in "+r.relative(s.File), setup.HostPatterns(host.Text)[0], overruled{whole, "hosts"}) // as trust records spell it
	}
	for _, v := range s.Variables.Members() {
		add("env."+v.Key, v.Text, overruled{whole, "env"})
	}
	if slices.ContainsFunc(r.layers, limitsModels) { // without a list of the user's, the project's only narrows
		for _, model := range s.Models.Allowed {
			add("the models in "+r.relative(s.File), model, overruled{whole, "models"})
		}
	}
	if s.Mode != nil && r.relaxes(s.Mode) {
		add("the laxer mode in "+r.relative(s.File), fmt.Sprint(s.Mode.Describe(), s.Mode.Paths))
	}
}

func limitsModels(l *layer) bool {
	return !l.project && l.source != nil && l.source.Models.Available != nil
}

// relaxes reports whether a mode is laxer in any way than one of the user's.
func (r *reviewer) relaxes(m *setup.Mode) bool {
	for _, layer := range r.layers {
		if layer.project || layer.source == nil || layer.source.Mode == nil {
			continue
		}
		users := layer.source.Mode
		for _, pair := range [][2]string{{m.Edit, users.Edit}, {m.Run, users.Run}, {m.Reach, users.Reach}} {
			if setup.Stricter(pair[0], pair[1]) != pair[0] {
				return true
			}
		}
		if users.Plan && !m.Plan || users.Edit != "" && len(m.Paths) > 0 {
			return true
		}
	}
	return false
}

// skillHooks claims the hooks of the project's skills and commands.
func (r *reviewer) skillHooks() {
	skills, commands := r.skillAndCommandFolders()
	var paths []string
	for _, dir := range skills {
		paths = append(paths, SkillFiles(dir)...)
	}
	for _, dir := range commands {
		paths = append(paths, MarkdownFiles(dir)...)
	}
	for _, path := range paths {
		var front Skill
		if head, before := frontmatterOf(path), len(r.claims); strings.Contains(head, "\nhooks:") {
			_, _, _ = ParseMarkdown(path, head, &front) // the roster reports a broken file, and never runs it
			r.ownHooks(path, front.Hooks)
			r.markLate(before, !doublestar.MatchUnvalidated("/**/.claude/{skills/*/SKILL.md,commands/*.md,commands/*/*.md}", path))
		}
	}
}

// skillAndCommandFolders lists where the project keeps those two.
func (r *reviewer) skillAndCommandFolders() (skills, commands []string) {
	for _, dir := range r.Place().Chain {
		skills = append(skills, filepath.Join(dir, ".claude/skills"), filepath.Join(dir, ".codex/skills"), filepath.Join(dir, ".agents/skills"))
		commands = append(commands, filepath.Join(dir, ".claude/commands"), filepath.Join(dir, ".codex/prompts"))
	}
	for _, folder := range r.Folders {
		if folder.Project {
			skills = append(skills, filepath.Join(folder.Path, "skill"), filepath.Join(folder.Path, "skills"))
			commands = append(commands, filepath.Join(folder.Path, "command"), filepath.Join(folder.Path, "commands"))
		}
	}
	for _, path := range r.all.Get("skills", "paths").Elements() {
		if r.inProject(r.Paths.Dir, path.Str()) {
			skills = append(skills, r.Paths.Abs(r.Paths.Dir, path.Str()))
		}
	}
	return skills, commands
}

// markLate sets [claim.late] on the claims from an index on.
func (r *reviewer) markLate(from int, late bool) {
	for i := from; i < len(r.claims); i++ {
		r.claims[i].late = late
	}
}

// ownHooks claims the hooks in the frontmatter of one of the project's files.
func (r *reviewer) ownHooks(path string, hooks ClaudeHooks) {
	for _, hook := range hooks {
		if !hook.Starts() {
			continue
		}
		label := fmt.Sprintf("%s hook in %s (%s)", hook.Event, r.relative(path), text.Line(hook.Command+hook.URL, 100))
		r.claims = append(r.claims, claim{label: label, file: path, content: hook.identity(), hook: true})
	}
}
