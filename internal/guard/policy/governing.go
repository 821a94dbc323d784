package policy

import (
	"path/filepath"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/wellknown"
)

// Governs reports whether path is among the files that govern reeve: settings,
// agent and hook files, the security file, and git's hooks and settings.
func (s *Scope) Governs(path string) bool {
	if rel, inside := s.relative(path); inside && governingName(path, rel) {
		return true
	}
	if filepath.Base(path) == "SKILL.md" && filesys.WithinAny(s.policy.Free, path) && !filesys.Within(s.root, path) {
		return true // the hooks in a skill of the user's own run without trust
	}
	for _, governing := range s.policy.Governing {
		if filesys.Within(governing, path) && (!filesys.Within(s.root, path) || !filesys.Within(governing, s.root)) {
			return !filesys.WithinAny(s.policy.Working, path)
		}
	}
	return s.policy.RunByGit != nil && s.policy.RunByGit(s.Original(path))
}

func governingName(path, rel string) bool {
	if foldCase {
		rel = strings.ToLower(rel)
	}
	for rest := rel; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next, _, _ := strings.Cut(rest, "/")
		switch deciding := wellknown.Deciding(name); {
		case deciding != "":
			if next == "" || text.Among(next, deciding) {
				return true
			}
			if name != ".omo" { // in which a folder of work may have settings of its own
				return false
			}
		case name == ".opencode", name == ".reeve":
			return next != "plans"
		case name == ".git":
			return rest == "" || GovernsGit(strings.TrimSuffix(path, rest), rest)
		case name == ".opencode-role.token", text.Among(name, wellknown.Settings):
			return true
		}
	}
	return false
}

// GovernsGit reports whether a path below a git folder can make git run a program.
func GovernsGit(gitDir, rel string) bool {
	if path := "/" + rel; strings.Contains(path, "/refs/") || strings.HasSuffix(path, ".sample") { // a branch may be called config
		return false
	}
	if named, ok := strings.CutPrefix(rel, "worktrees/"); ok { // and so may a work tree
		named, rel, _ = strings.Cut(named, "/")
		gitDir = filepath.Join(gitDir, "worktrees", named)
	}
	switch strings.TrimSuffix(filepath.Base(rel), ".lock") {
	case "config", "config.worktree", "commondir", "hooks":
		return true
	}
	if !strings.HasPrefix(rel, "modules/") {
		return strings.Contains("/"+rel, "/hooks/")
	}
	// A submodule's git folder is named after its path, in which "hooks" may be any folder. One that
	// lies in a git folder holds hooks, and so may one that has a file named as they are.
	name, parent := filepath.Base(rel), filepath.Dir(rel)
	if filepath.Base(parent) == "hooks" && (name == "update" || strings.Contains(name, "-") && !strings.HasPrefix(name, "packed-refs")) {
		return true
	}
	for ; parent != "."; parent = filepath.Dir(parent) {
		if filepath.Base(parent) == "hooks" && filesys.Exists(filepath.Join(gitDir, parent, "../HEAD")) {
			return true
		}
	}
	return false
}
