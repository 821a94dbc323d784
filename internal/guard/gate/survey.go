package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/protect"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/wellknown"
)

// A survey matches an agent's rules against the files that exist, for where they cannot be applied call
// by call. It enters only the folders where a pattern could matter, and holds until one changes.
type survey struct {
	*Rights
	extent  extent
	spec    sandbox.Spec
	governs []string
	nested  []string // folders with a security file
	stamps  map[string]stamp
	err     error
}

// extent says which rules a survey is of.
type extent int

const (
	readsOnly extent = iota
	everything
)

func (r *Rights) survey(e extent) *survey {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.surveys[e] != nil && r.surveys[e].fresh() {
		return r.surveys[e]
	}
	s := &survey{Rights: r, extent: e, stamps: map[string]stamp{}}
	g, root := r.gate, r.scope.Root()
	folders := []string{root}
	if e == everything || g.guarded {
		found := g.notable(root)
		found.warn()
		folders = append(folders, found.folders...)
	}
	for _, dir := range folders {
		s.settings(dir)
		g.findEnvFiles(dir)
		if _, s.err = g.Security.Files(r.scope.Original(dir)); s.err != nil {
			return s
		}
	}
	for _, dir := range slices.Compact([]string{root, g.Config.Paths.Root}) {
		s.hide(dir)
	}
	if e == everything {
		s.lock(root, true)
		for _, path := range r.scope.Named(policy.Read) {
			s.hideEntry(path, filesys.IsDir(path))
		}
	}
	r.surveys[e] = s
	return s
}

func (s *survey) fresh() bool {
	for path, then := range s.stamps {
		if stampOf(path) != then {
			return false
		}
	}
	return s.err == nil
}

func (s *survey) list(dir string) []os.DirEntry {
	l := s.gate.disk.list(dir)
	s.stamps[dir] = l.stamp
	return l.entries
}

// settings notes the files in dir that govern reeve.
func (s *survey) settings(dir string) {
	for _, entry := range s.list(dir) {
		name := entry.Name()
		if name[0] != '.' && !strings.Contains(name, ".json") {
			continue
		}
		switch path := dir + "/" + name; {
		case name == ".git":
			git := findRepo(dir)
			s.governs = append(s.governs, slices.Concat(under(git.common, "config hooks"), under(git.dir, "config.worktree commondir"))...)
			if !entry.IsDir() {
				s.governs = append(s.governs, path)
			}
		case name == ".claude", name == ".omo": // agents keep their own work beside the settings
			s.governs = append(s.governs, under(path, wellknown.Deciding(name))...)
		case s.scope.Governs(path):
			s.governs = append(s.governs, path)
			if name == protect.FileName {
				s.nested = append(s.nested, dir)
			}
		}
	}
}

// uniform reports whether nothing below dir needs a look of its own.
func (s *survey) uniform(key, dir string) bool {
	if wellknown.Unsearched(filepath.Base(dir)) {
		return true
	}
	near := func(d string) bool { return filesys.Within(d, dir) || filesys.Within(dir, d) }
	return s.scope.Uniform(key, dir) && (!s.gate.Config.Security.Enabled || !slices.ContainsFunc(s.nested, near))
}

func (s *survey) hide(dir string) {
	if s.uniform(policy.Read, dir) && !s.scope.ClosedBelow(policy.Read, dir) {
		return
	}
	for _, entry := range s.list(dir) {
		if entry.Name() != ".git" && entry.Type()&os.ModeSymlink == 0 {
			s.hideEntry(dir+"/"+entry.Name(), entry.IsDir())
		}
	}
}

func (s *survey) hideEntry(path string, dir bool) {
	switch {
	case dir && (!s.scope.Uniform(policy.Read, path) || !s.scope.ClosedBelow(policy.Read, path) || s.allowlisted(path)):
		s.hide(path)
	case dir || s.scope.Closed(policy.Read, path):
		s.spec.Hidden = append(s.spec.Hidden, path)
	case s.extent == everything && s.Redacts(path):
		seg := s.segments(path, path)
		if s.stamps[path] = seg.stamp; seg.shown != nil {
			s.spec.Hidden = append(s.spec.Hidden, path)
		} else if seg.locked {
			s.spec.ReadOnly = append(s.spec.ReadOnly, path)
		}
	}
}

// allowlisted reports whether a security allowlist may open something below a closed folder.
func (r *Rights) allowlisted(dir string) bool {
	files, _ := r.gate.Security.Files(r.scope.Original(dir))
	return slices.ContainsFunc(files, func(f *protect.File) bool { return f.Allowlist != nil })
}

// lock lists the paths at which the right to edit differs from the parent's.
func (s *survey) lock(dir string, writable bool) {
	open := !s.scope.ClosedBelow(policy.Edit, dir)
	if open != writable {
		s.mark(dir, open)
	}
	if s.uniform(policy.Edit, dir) {
		return
	}
	for _, entry := range s.list(dir) {
		switch path := dir + "/" + entry.Name(); {
		case entry.Type()&os.ModeSymlink != 0 || entry.Name() == ".git":
		case entry.IsDir():
			s.lock(path, open)
		case s.scope.Closed(policy.Edit, path) == open:
			s.mark(path, !open)
		}
	}
}

func (s *survey) mark(path string, writable bool) {
	if writable {
		s.spec.Writable = append(s.spec.Writable, path)
	} else {
		s.spec.ReadOnly = append(s.spec.ReadOnly, path)
	}
}
