package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/wellknown"
)

// Closed reports whether programs must be kept from reading or editing a real path.
func (s *Scope) Closed(key, path string) bool {
	return s.opening(key, path).Action == config.Deny
}

// opening judges a real path that a program opens by itself.
func (s *Scope) opening(key, path string) Decision {
	sub := s.pathSubject(path)
	sub.exact, sub.program = key == Read, true
	return s.judgePath(key, path, sub)
}

// ClosedBelow is Closed for a file in dir that no pattern singles out.
func (s *Scope) ClosedBelow(key, dir string) bool { return s.Closed(key, dir+"/\x00") }

// Even is [Scope.Uniform] apart from protected globs, which open nothing.
func (s Scope) Even(key, dir string) bool {
	s.protect = nil
	return s.Uniform(key, dir)
}

// Uniform reports whether the rules for key treat everything below dir alike, so that nobody need look inside.
func (s *Scope) Uniform(key, dir string) bool {
	sub := s.pathSubject(dir)
	prefixes := append([]string{sub.abs + "/"}, strings.TrimPrefix(sub.texts[0]+"/", "./"))
	uniform, restricts := true, false
	s.eachRule(key, func(r *rule) {
		if r.Direct {
			return
		}
		for _, glob := range r.globs {
			prefix := prefixes[1]
			if filepath.IsAbs(glob) {
				prefix = prefixes[0]
			}
			whole := r.Unless == "" && globCovers(glob, sub.texts[0], sub.abs)
			outside := !filepath.IsAbs(glob) && strings.HasPrefix(prefix, "../")
			uniform = uniform && (whole || outside || !reaches(fixedPart(glob), prefix))
		}
		restricts = restricts || r.Action == config.Deny || r.Mapped
		for _, form := range r.forms {
			prefix := prefixes[1]
			if filepath.IsAbs(form) {
				prefix = prefixes[0]
			}
			whole := strings.HasSuffix(form, "*") && Match(form, prefix)
			uniform = uniform && (whole || !reaches(literal(form), prefix))
		}
	})
	if key == Edit && slices.ContainsFunc(s.protect, func(glob string) bool {
		return reaches(fixedPart(glob), prefixes[1])
	}) {
		return false
	}
	return uniform || !restricts
}

func reaches(fixed, prefix string) bool {
	return strings.HasPrefix(fixed, prefix) || strings.HasPrefix(prefix, fixed)
}

// Program judges a program's reading or changing a real path in the project. What a package manager
// or git keeps in its own folder is not the user's, so there only a rule that names that folder singles a file out.
func (s *Scope) Program(key, path string) Decision {
	d := s.opening(key, path)
	if d.Action != config.Deny {
		return d
	}
	if dir := s.Installed(path); dir != "" && !strings.Contains(d.Reason(), filepath.Base(dir)) {
		if folder := s.opening(key, dir+"/\x00"); folder.Action != config.Deny {
			return Decision{Action: config.Allow, Insist: key == Edit && s.Governs(path)}
		}
	}
	return d
}

// Installed returns the folder of a package manager or of git that a path in the project lies in, or "".
func (s *Scope) Installed(path string) string {
	rel, _ := s.relative(path)
	for rest := rel; ; {
		name, below, deeper := strings.Cut(rest, "/")
		switch {
		case !deeper:
			return ""
		case wellknown.Installed(name), name == ".git":
			return path[:len(path)-len(below)-1]
		}
		rest = below
	}
}

// Restricts reports whether any rule could close a path to reading or editing.
func (s *Scope) Restricts(key string) bool {
	restricts := key == Edit && len(s.protect) > 0
	s.eachRule(key, func(r *rule) {
		restricts = restricts || (key == Edit || r.Key == key) && (r.Action == config.Deny || r.Mapped && r.Action == config.Allow && !blanket(r.Pattern))
	})
	return restricts
}

// Named lists the paths outside the project at which the patterns for key start.
func (s *Scope) Named(key string) []string {
	return slices.DeleteFunc(s.starts(key, func(config.Action) bool { return true }, true), func(path string) bool {
		_, inside := s.relative(path)
		return inside || path == "/"
	})
}

// Starts lists the paths in the project at which the patterns for key start that deny, or else at which the others do.
func (s *Scope) Starts(key string, denies bool) []string {
	paths := s.starts(key, func(a config.Action) bool { return (a == config.Deny) == denies }, false)
	if key == Edit && denies {
		for _, glob := range s.protect {
			paths = append(paths, filepath.Join(s.root, FixedStart(glob)))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filesys.Within(s.root, path) })
}

func (s *Scope) starts(key string, wanted func(config.Action) bool, onlyAbsolute bool) (paths []string) {
	s.eachRule(key, func(r *rule) {
		for _, form := range slices.Concat(r.forms, r.globs) {
			if wanted(r.Action) && (filepath.IsAbs(form) || !onlyAbsolute && !blanket(form)) {
				paths = append(paths, filepath.Clean(filesys.Anchor(s.root, FixedStart(form))))
			}
		}
	})
	slices.Sort(paths)
	return slices.Compact(paths)
}

// FixedStart returns the names of a pattern that come before the first with a wildcard.
func FixedStart(pattern string) string {
	if fixed := fixedPart(pattern); fixed != pattern {
		return filepath.Dir(fixed + "x")
	}
	return pattern
}

// OwnGit reports whether a line only runs commands that are allowed by name in
// the own rules of every agent in the chain that may not edit.
func (s *Scope) OwnGit(line shell.Line) bool {
	probe := s.pathSubject(s.root + "/\x00")
	named := s.capped(Edit, func(rs *ruleset) Decision {
		d := rs.decide(Edit, probe)
		unnamed := func(c shell.Command) bool {
			own := rs.decide(Bash, plain(shell.Join(c.Words)))
			return !c.Wrapper && !onlyPrints(c) && (own.Source != FromAgent || own.Action == config.Deny || !own.Specific())
		}
		if !slices.ContainsFunc(line.Commands, unnamed) {
			d.Action = config.Allow
		}
		return d
	})
	return named.Action != config.Deny && slices.ContainsFunc(line.Commands, func(c shell.Command) bool { return c.Name() == "git" })
}

// onlyPrints reports whether c is one of the programs that surround git in a line, and write no file of their own.
func onlyPrints(c shell.Command) bool {
	return len(c.Env) == 0 && len(c.Words) > 0 &&
		slices.Contains([]string{"cat", "echo", "printf", "head", "tail", "wc", "grep", "ls", "pwd", "true"}, c.Words[0].Text)
}

// SinglesOut reports whether editing in dir is denied by name, and not just along with everything else.
func (s *Scope) SinglesOut(dir string) bool {
	d := s.opening(Edit, dir+"/\x00")
	return d.Action == config.Deny && d.Specific()
}
