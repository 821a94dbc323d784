package api

import (
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/internal/sys/filesys"
)

// AuthFile is where reeve stores credentials.
func (p Paths) AuthFile() string { return filepath.Join(p.Data, "auth.json") }

// Paths holds the folders that a run works with. All are absolute, with
// symlinks resolved; only Dir and Root are sure to exist.
type Paths struct {
	Home string
	Dir  string // where reeve was started
	Root string // the git root, or Dir outside git
	Git  bool
	// Checkout is the main checkout if Root is a linked worktree, and otherwise Root.
	Checkout string
	// System holds an administrator's files for other programs. It is / if empty.
	System string

	Config, Data, State, Cache                  string // reeve's
	OpenCodeConfig, OpenCodeData, OpenCodeState string
}

// Chain returns the folders from Root down to Dir.
func (p Paths) Chain() []string {
	chain := []string{p.Dir}
	for dir := p.Dir; dir != p.Root && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		chain = append(chain, dir)
	}
	slices.Reverse(chain)
	return chain
}

// Below returns a path of the project as seen from its root, which is ".".
func (p Paths) Below(path string) string {
	rel, _ := filepath.Rel(p.Root, path) // both are absolute
	return rel
}

// Abs makes a path from the settings absolute: ~ and $HOME are the home folder,
// and a relative path starts at base.
func (p Paths) Abs(base, path string) string {
	if rest, found := filesys.CutHome(path); found {
		return filepath.Join(p.Home, rest)
	}
	return filesys.Abs(base, path)
}
