package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
)

// spellings lists the names that a path stands for, the real one first. A
// caller may open it as written or cleaned, and a rule may name the link.
func spellings(path string) []string {
	clean := filepath.Clean(path)
	names := []string{filesys.Resolve(path)}
	add := func(name string) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if clean != path {
		add(filesys.Resolve(clean))
	}
	if clean != names[0] {
		add(clean)
		add(filepath.Join(filesys.Resolve(filepath.Dir(clean)), filepath.Base(clean)))
	}
	return names
}

// relative returns path as seen from the project, in whichever copy it lies.
func (s *Scope) relative(path string) (rel string, inside bool) {
	for _, root := range [...]string{s.root, s.policy.Root} {
		if path == root {
			return ".", true
		}
		if filesys.Within(root, path) {
			return strings.TrimPrefix(path[len(root):], "/"), true
		}
	}
	rel, _ = filepath.Rel(s.policy.Root, path) // both are absolute
	return rel, false
}

// Original maps a path in the scope's copy of the project to the project itself.
func (s *Scope) Original(path string) string { return filesys.Rebase(path, s.root, s.policy.Root) }

func (s *Scope) pathSubject(path string) subject {
	rel, inside := s.relative(path)
	if inside {
		return subject{texts: []string{rel}, abs: s.Original(path)}
	}
	return subject{texts: []string{rel, path}, abs: path}
}

// temp reports whether path is scratch space, which the project and the home folder never are.
func (s *Scope) temp(path string) bool {
	if _, inside := s.relative(path); inside {
		return false
	}
	return slices.ContainsFunc(s.policy.Temp, func(dir string) bool {
		home := s.policy.Home
		return filesys.Within(dir, path) && (!filesys.Within(home, path) || (dir != home && filesys.Within(home, dir)))
	})
}
