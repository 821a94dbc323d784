package plugin

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// keepAsGuard reports whether a plugin that did not load was meant to judge calls.
// If so it keeps those hooks, which then refuse: a slip in a guard must not open
// what it guards.
func (h *Host) keepAsGuard(u *unit, cause error) bool {
	if u.ToolsOnly {
		return false
	}
	hooks := namedIn(u.Path, beforeTool, onAsk)
	if hooks == nil {
		return false
	}
	u.has, u.broken = exports{Hooks: hooks}, cause
	h.report("plugin %s names %s, so what it would judge is refused; mend or remove it, or use --pure", u.Name, strings.Join(hooks, " and "))
	return true
}

// namedIn returns the hooks that the code in a file, or in a package's own folder, mentions.
func namedIn(root string, hooks ...string) (named []string) {
	root, _ = filepath.EvalSymlinks(root) // what cannot be read names nothing
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if path != root && entry.IsDir() && entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		if path != root && !slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts"}, filepath.Ext(path)) {
			return nil
		}
		code, _ := os.ReadFile(path)
		for _, hook := range hooks {
			whole := regexp.MustCompile(regexp.QuoteMeta(hook) + `\b`) // permission.asked is only an event
			if whole.Match(code) && !slices.Contains(named, hook) {
				named = append(named, hook)
			}
		}
		return nil
	})
	return named
}
