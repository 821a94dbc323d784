package filesys

import (
	"slices"
	"strings"
)

// Within reports whether path is dir, or lies below it. It goes by the text alone,
// so both must be clean, and both absolute or both relative. Nothing is within "".
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || rest[0] == '/' || dir == "/")
}

// WithinAny is [Within] for any of several folders.
func WithinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(dir, path) })
}

// WithinSorted is [WithinAny] for a long list, which must be sorted.
func WithinSorted(dirs []string, path string) bool {
	for {
		if _, found := slices.BinarySearch(dirs, path); found {
			return true
		}
		slash := strings.LastIndexByte(path, '/')
		if slash < 0 {
			return false
		}
		path = path[:slash]
	}
}
