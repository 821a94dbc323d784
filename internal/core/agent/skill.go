package agent

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/config"
)

const (
	builtinSkill  = "<built-in>"
	maxSkillFiles = 10 // listed with a loaded skill
)

// SkillEvent names a skill that a session has been given.
const SkillEvent chat.Kind[string] = "skill"

// Skill is a set of instructions that an agent loads when it needs them.
type Skill struct {
	api.SkillInfo

	front config.Skill
}

// Hooks returns the hooks that run in a session once it has loaded the skill.
func (s *Skill) Hooks() config.ClaudeHooks { return s.front.Hooks }

// Builtin reports whether the skill ships with reeve, and so has no folder.
func (s *Skill) Builtin() bool { return s.Location == builtinSkill }

// Dir returns the folder that holds the skill and its other files.
func (s *Skill) Dir() string { return filepath.Dir(s.Location) }

// Render returns the skill as a model is given it.
func (s *Skill) Render() string {
	if s.Builtin() {
		return fmt.Sprintf("<skill_content name=%q>\n%s\n</skill_content>", s.Name, s.Content)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "<skill_content name=%q>\n# Skill: %s\n\n%s\n\nPaths in this skill are relative to %s\n", s.Name, s.Name, s.Content, s.Dir())
	var files []string
	config.Walk(s.Dir(), func(dir string, entries []fs.DirEntry) bool {
		for _, e := range entries {
			if e.Type().IsRegular() && e.Name() != config.SkillFile && len(files) < maxSkillFiles {
				files = append(files, "<file>"+filepath.Join(dir, e.Name())+"</file>\n")
			}
		}
		return len(files) < maxSkillFiles
	})
	if len(files) > 0 {
		b.WriteString("<skill_files>\n" + strings.Join(files, "") + "</skill_files>\n")
	}
	return b.String() + "</skill_content>"
}

// Skill returns a skill by name, or an [*UnavailableError].
func (r *Roster) Skill(name string) (*Skill, error) { return r.skills().get(name) }

// SkillForModel is [Roster.Skill] for a name that a model chose.
func (r *Roster) SkillForModel(name string) (*Skill, error) {
	s, err := r.Skill(name)
	if err == nil && s.UserOnly {
		return nil, fmt.Errorf("only the user can start the skill %s, as a command; go on without it", s.Name)
	}
	return s, err
}

// Skills returns every skill, sorted by name.
func (r *Roster) Skills() []*Skill { return r.skills().all() }

func (r *Roster) loadSkills() *shelf[*Skill] {
	s := newShelf[*Skill]("skill")
	for name, text := range builtins("skills") {
		s.items[name] = &Skill{SkillInfo: api.SkillInfo{Name: name, Description: field(text, "description"), Location: builtinSkill, Content: body(text)}}
	}
	search := func(folder config.Folder, plugin *setup.Plugin) {
		for _, path := range config.SkillFiles(folder.Path) {
			r.readSkill(s, file{path: path, name: filepath.Base(filepath.Dir(path)), project: folder.Project, plugin: plugin})
		}
	}
	claude, codex := r.cfg.Others.Claude, r.cfg.Others.Codex
	for i, plugin := range claude.Plugins {
		for _, dir := range plugin.Skills {
			if r.cfg.ClaudeCode.Skills {
				search(config.Folder{Path: dir, Project: plugin.Project}, &claude.Plugins[i])
			}
		}
	}
	for _, folder := range r.skillFolders() {
		search(folder, nil)
	}
	for name, skill := range s.items {
		skill.UserOnly = skill.UserOnly || skillSwitch(skill, func(p *setup.Setup) []string { return p.SkillsUserOnly }, claude)
		if skillSwitch(skill, func(p *setup.Setup) []string { return p.SkillsOff }, claude, codex) {
			s.remove(name, errDisabled)
		}
	}
	s.disable(r.cfg.DisabledSkills...)
	return s
}

func (r *Roster) readSkill(s *shelf[*Skill], f file) {
	var front config.Skill
	content, name, err := r.parse(f, "skill", &front, &front.Hooks)
	if err != nil {
		s.missing[f.called(name)] = err
		return
	}
	name = f.called(front.Name)
	if other := s.items[name]; other != nil && !other.Builtin() && strings.ReplaceAll(other.Content, other.Dir(), filepath.Dir(f.path)) != content {
		r.warn(fmt.Sprintf("skill %s in %s replaces the one in %s", name, f.path, other.Location))
	}
	s.items[name] = &Skill{front: front, SkillInfo: api.SkillInfo{
		Name: name, Description: strings.TrimSpace(front.Description + " " + front.WhenToUse), Location: f.path, Content: content,
		UserOnly: front.DisableModelInvocation || explicitOnly(filepath.Dir(f.path)),
	}}
}

// skillFolders lists where skills are looked for, weakest first.
func (r *Roster) skillFolders() []config.Folder {
	var folders []config.Folder
	add := func(parents []config.Folder, subfolders ...string) {
		for _, parent := range parents {
			for _, sub := range subfolders {
				folders = append(folders, config.Folder{Path: filepath.Join(parent.Path, sub), Project: parent.Project})
			}
		}
	}
	if !r.cfg.Env.Flag("OPENCODE_DISABLE_EXTERNAL_SKILLS") {
		external := slices.Concat(r.codex(), r.claude(r.cfg.ClaudeCode.Skills), r.foreign(filepath.Join(r.cfg.Paths.Home, ".agents"), ".agents"))
		slices.SortStableFunc(external, func(a, b config.Folder) int { return cmp.Compare(rank(a), rank(b)) })
		add(external, "skills")
	}
	add(r.cfg.Folders, "skill", "skills")
	for _, path := range r.cfg.Skills.Paths {
		folders = append(folders, config.Folder{Path: r.cfg.Paths.Abs(r.cfg.Paths.Dir, path), Project: true})
	}
	return append(folders, r.remoteSkills()...)
}

// rank puts the user's folders before the project's.
func rank(f config.Folder) int {
	if f.Project {
		return 1
	}
	return 0
}

// ThinkingSkills names the built-in skills, which are methods for hard problems.
func ThinkingSkills() []string {
	return []string{"council", "red-team", "first-principles", "science", "be-creative", "prompting", "evals"}
}
