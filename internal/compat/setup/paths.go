package setup

import (
	"path"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/pathglob"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// Anchor returns a [Glob] for a pattern that starts at dir. It is relative if it
// lies in the project, so that it holds in a worktree too.
func (p Place) Anchor(dir, pattern string) string {
	glob := path.Join(pathglob.Escape(dir), pattern)
	if root := pathglob.Escape(p.Root); glob == root {
		return "**"
	} else if rel, inside := strings.CutPrefix(glob, root+"/"); inside && root != "" {
		return rel
	}
	return glob
}

// CutHome is [filesys.CutHome] for other programs' settings, which may also say ${HOME}.
func CutHome(name string) (rest string, found bool) {
	if strings.HasPrefix(name+"/", "${HOME}/") {
		return name[len("${HOME}"):], true
	}
	return filesys.CutHome(name)
}

// Abs makes a path absolute: ~ and $HOME are the home folder, and a relative path starts at base.
func (p Place) Abs(base, name string) string {
	if rest, found := CutHome(name); found {
		return path.Join(p.Home, rest)
	}
	return filesys.Abs(base, name)
}

// Path returns a [Glob] for a pattern that is anchored as [Place.Abs] anchors a path.
func (p Place) Path(base, pattern string) string {
	if rest, found := CutHome(pattern); found {
		return p.Anchor(p.Home, rest)
	}
	if path.IsAbs(pattern) {
		return p.Anchor("/", pattern)
	}
	return p.Anchor(base, pattern)
}

// Folder returns a program's own folder: the one that a variable names, or else the usual one in the home folder.
func (p Place) Folder(variable, usual string) string {
	if dir := p.Env(variable); dir != "" {
		return p.Abs(p.Dir, dir)
	}
	return path.Join(p.Home, usual)
}

// Holds reports whether a folder is the project's root or lies in it.
func (p Place) Holds(dir string) bool { return filesys.Within(p.Root, dir) }

// Inside returns, as a [Rule]'s Unless, those of the globs that are narrower than a glob of a folder.
func (p Place) Inside(folder string, globs []string) string {
	abs := func(glob string) string {
		if !path.IsAbs(glob) {
			glob = path.Join(pathglob.Escape(p.Root), glob)
		}
		return strings.TrimRight(glob, "/*") + "/"
	}
	var inside []string
	for _, glob := range globs {
		if abs(glob) != abs(folder) && strings.HasPrefix(abs(glob), abs(folder)) {
			inside = append(inside, glob)
		}
	}
	return strings.Join(inside, "\n")
}

// HostPatterns returns the [Host] patterns for a domain. **.example.com stands for *.example.com, and for example.com itself.
func HostPatterns(domain string) []string {
	if bare, ok := strings.CutPrefix(domain, "**."); ok {
		return []string{"*." + bare, bare}
	}
	return []string{domain}
}

// DenyHost returns the rules that keep commands and the web tool from a host.
func DenyHost(at syntax.Pos, key, host string) (rules []Rule) {
	for _, restricted := range []string{"webfetch", Network} {
		for _, pattern := range HostPatterns(host) {
			rules = append(rules, Rule{Pos: at, Key: restricted, Pattern: pattern, Action: Deny, Syntax: Host, Written: key + " " + host})
		}
	}
	return rules
}
