// Package pathglob is the one rule for the globs with which users name files in a
// project: in --protect, --may-change-tests, the security file and rule files.
//
// Names are relative to the project's root and use slashes. As in .gitignore, a
// glob without a slash matches at any depth, and any other matches from the root.
// ** spans folders, and {a,b} is a choice. A glob also matches its own spelling, so
// that a file such as [id].tsx can be named without escapes.
package pathglob

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Match reports whether glob matches name itself.
func Match(glob, name string) bool {
	glob = strings.TrimSuffix(glob, "/")
	if !strings.Contains(glob, "/") && spells(glob, path.Base(name)) {
		return true
	}
	return spells(strings.TrimPrefix(path.Clean(glob), "/"), name)
}

// Covers reports whether glob matches name or a folder above it.
func Covers(glob, name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if Match(glob, name) {
			return true
		}
	}
	return glob != "" && path.Clean(glob) == "."
}

// Valid reports whether a text is a glob.
func Valid(glob string) bool { return glob != "" && doublestar.ValidatePattern(glob) }

func spells(glob, name string) bool { return glob == name || doublestar.MatchUnvalidated(glob, name) }

// Escape keeps a path from being read as a glob.
func Escape(name string) string {
	var out strings.Builder
	for i := range len(name) {
		if strings.IndexByte(`\*?[]{}`, name[i]) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(name[i])
	}
	return out.String()
}
