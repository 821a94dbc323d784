package policy

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
)

// Governs reports whether path is among the files that govern reeve: settings,
// agent and hook files, the security file, and git's hooks and settings.
func (s *Scope) Governs(path string) bool {
	if rel, inside := s.relative(path); inside && governingName(rel) {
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

func governingName(rel string) bool {
	if foldCase {
		rel = strings.ToLower(rel)
	}
	for rest := rel; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next, _, _ := strings.Cut(rest, "/")
		switch name {
		case ".opencode", ".reeve":
			return next != "plans"
		case ".claude":
			return next == "" || next == "agents" || next == "hooks" || strings.HasPrefix(next, "settings")
		case ".codex":
			return next == "" || next == "rules" || next == "config.toml" || strings.HasPrefix(next, "hooks")
		case ".git":
			return GovernsGit(cmp.Or(rest, "config"))
		case "opencode.json", "opencode.jsonc", "reeve.json", "reeve.jsonc", ".mcp.json",
			".opencode-security.json", ".opencode-role.token":
			return true
		}
	}
	return false
}

// GovernsGit reports whether a path below a git folder can make git run a program.
func GovernsGit(rel string) bool {
	if path := "/" + rel; strings.Contains(path, "/refs/") || strings.HasSuffix(path, ".sample") { // a branch may be called config
		return false
	}
	if named, ok := strings.CutPrefix(rel, "worktrees/"); ok { // and so may a work tree
		_, rel, _ = strings.Cut(named, "/")
	}
	switch strings.TrimSuffix(filepath.Base(rel), ".lock") {
	case "config", "config.worktree", "commondir", "hooks":
		return true
	}
	return strings.Contains("/"+rel, "/hooks/")
}
