package tree

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
)

// Git says where git keeps the state of a work tree. The zero Git means that there is none.
type Git struct {
	// Top is the folder that holds .git.
	Top string
	// Dir has the work tree's own HEAD and index. It is empty if .git is a file that leads to no repository.
	Dir string
	// Common has the objects, refs and settings. It differs from Dir only in a linked worktree.
	Common string
}

// FindGit returns the nearest work tree at or above dir, an absolute path. It
// does not run git, and heeds none of git's environment variables.
//
// A command can write the files that point to Dir and Common, and the sandbox
// opens those folders. So a .git file counts only if its target has a HEAD, and
// a commondir file only if its target holds Dir, as in every worktree that git makes.
func FindGit(dir string) Git {
	top := filepath.Clean(dir)
	for !filesys.Exists(filepath.Join(top, ".git")) {
		if top == filepath.Dir(top) {
			return Git{}
		}
		top = filepath.Dir(top)
	}
	g := Git{Top: top, Dir: filepath.Join(top, ".git")}
	if !filesys.IsDir(g.Dir) {
		g.Dir = follow(top, ".git", "gitdir: ")
		if !g.Usable() {
			return Git{Top: top}
		}
	}
	g.Common = g.Dir
	common := follow(g.Dir, "commondir", "")
	if filesys.Within(common, g.Dir) {
		g.Common = common
	}
	return g
}

// Main returns the top of the repository's main checkout: Top, unless this is a linked worktree.
// Anybody can write a .git file, so a worktree counts only if the repository points back to it.
func (g Git) Main() string {
	if g.Dir == g.Common || filepath.Base(g.Common) != ".git" || follow(g.Dir, "gitdir", "") != filepath.Join(g.Top, ".git") {
		return g.Top
	}
	return filepath.Dir(g.Common)
}

// Usable reports whether git would take Dir for a repository. An empty .git folder is none yet.
func (g Git) Usable() bool {
	if g.Dir == "" {
		return false
	}
	_, err := os.Stat(filepath.Join(g.Dir, "HEAD"))
	return err == nil
}

// follow returns the real path that a file in dir holds after prefix, or "".
func follow(dir, name, prefix string) string {
	path, ok := strings.CutPrefix(strings.TrimSpace(readSmall(filepath.Join(dir, name))), prefix)
	if !ok || path == "" {
		return ""
	}
	resolved, _ := filepath.EvalSymlinks(filesys.Anchor(dir, path))
	return resolved
}

// Branch returns the branch that is checked out in the work tree, or "" if there is none.
func (g Git) Branch() string {
	if g.Dir == "" {
		return ""
	}
	name, attached := strings.CutPrefix(strings.TrimSpace(readSmall(filepath.Join(g.Dir, "HEAD"))), "ref: refs/heads/")
	if !attached || name == ".invalid" { // which stands in for refs that are kept in a table
		return ""
	}
	return name
}

// MayBeSet reports whether git's settings for the work tree may have a word, given in lower case, in
// them. It errs towards yes. Asking git takes as long as a whole turn, and mostly finds nothing.
func (g Git) MayBeSet(word string) bool {
	home := os.Getenv("HOME")
	files := []string{
		g.Common + "/config", g.Dir + "/config.worktree",
		home + "/.gitconfig", cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config") + "/git/config", os.Getenv("GIT_CONFIG_GLOBAL"),
		"/etc/gitconfig", "/usr/local/etc/gitconfig", "/opt/homebrew/etc/gitconfig", os.Getenv("GIT_CONFIG_SYSTEM"),
	}
	return os.Getenv("GIT_CONFIG_COUNT")+os.Getenv("GIT_CONFIG_PARAMETERS") != "" || slices.ContainsFunc(files, func(file string) bool {
		content, _ := os.ReadFile(file) // git passes over one that it cannot read, too
		settings := strings.ToLower(string(content))
		return strings.Contains(settings, word) || strings.Contains(settings, "[include")
	})
}
