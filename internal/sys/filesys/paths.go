package filesys

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// MaxPath is the length of the longest path that the kernel opens.
const MaxPath = 4096

// Anchor makes a path start at dir unless it is absolute. It does not clean it, since ".." after a link is not a matter of text.
func Anchor(dir, path string) string {
	switch {
	case path == "":
		return dir
	case filepath.IsAbs(path):
		return path
	}
	return dir + "/" + path
}

// Abs returns a clean path, which starts at dir unless it is absolute already.
func Abs(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// CutHome returns what follows ~ or $HOME, if that is the first name of a path. The rest keeps its slash.
func CutHome(path string) (rest string, found bool) {
	if first, _, _ := strings.Cut(path, "/"); first == "~" || first == "$HOME" {
		return path[len(first):], true
	}
	return path, false
}

// Resolve returns the absolute path with every link and ".." followed as the
// kernel would. The path need not exist: a dangling link leads to its target.
// Where it must exist, use [filepath.EvalSymlinks].
func Resolve(path string) string { return ResolveBelow("/", path) }

// ResolveBelow is [Resolve] for a path that starts at dir, which is resolved already.
func ResolveBelow(dir, path string) string {
	resolved, _ := Follow(dir, path, func(path string, _ bool) (string, error) { return os.Readlink(path) })
	return resolved
}

// MaxLinks is the most links that one path may pass through, as on Linux.
const MaxLinks = 40

// Follow is [ResolveBelow] with another way to read a link. readLink is given each real path on the way, and told
// whether that is the last. Like [os.Readlink], it fails with EINVAL for what is no link. After any other
// failure the names are taken as they stand, and the first such failure comes with the result.
func Follow(dir, path string, readLink func(path string, last bool) (string, error)) (resolved string, failure error) {
	done := strings.TrimSuffix(dir, "/")
	links, missing := 0, 0 // missing counts the last names of done that do not exist
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if name == ".." {
			done, missing = done[:max(0, strings.LastIndexByte(done, '/'))], max(0, missing-1)
		}
		if name == "" || name == "." || name == ".." {
			continue
		}
		parent := done
		if done += "/" + name; missing > 0 {
			missing++
			continue
		}
		target, err := readLink(done, rest == "")
		if err == nil && links == MaxLinks {
			err = syscall.ELOOP
		}
		switch {
		case err == nil:
			if filepath.IsAbs(target) {
				parent = ""
			}
			done, rest, links = parent, strings.TrimSuffix(target+"/"+rest, "/"), links+1
		case !errors.Is(err, syscall.EINVAL):
			missing, failure = 1, cmp.Or(failure, err)
		}
	}
	return cmp.Or(done, "/"), failure
}

// Above yields the folders that hold path, from its own up to root. It yields none for a path outside root.
func Above(root, path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		dir := filepath.Dir(path)
		for Within(root, dir) && yield(dir) && dir != root {
			dir = filepath.Dir(dir)
		}
	}
}

// Within reports whether path is dir, or lies below it. It goes by the text alone,
// so both must be clean, and both absolute or both relative. Nothing is within "".
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || rest[0] == '/' || dir == "/")
}

// Rebase returns the same place below another folder, or path itself if it is not below the first.
func Rebase(path, from, to string) string {
	if from == to || !Within(from, path) {
		return path
	}
	return to + path[len(from):]
}

// NameFor returns the name under which reeve keeps its files about something, such as a project's root.
func NameFor(subject string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(subject))) }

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

// ByDepth orders paths with the shallowest first, and those of one depth by name.
func ByDepth(a, b string) int {
	return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
}
