// Package worktree keeps versions of a project in a private git repository,
// checks them out as worktrees, and merges them.
//
// It reads and writes git's formats itself and never runs git. So nobody's
// hooks, filters, attributes or settings come between a file and its copy, a
// project need not use git, and the user's repository is never written. Each
// worktree has a .git folder of its own for its agent's use, whose refs and
// objects this package never reads back. Only loose objects are read: whoever
// fetches into [Repo.Dir] must have git unpack what arrives.
//
// The package applies no permission rules, and changes no file in the project.
// A [Repo] is safe for concurrent use, also between processes.
package worktree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

// Folder is the folder in reeve's data folder that holds all private repositories.
// Each project has PROJECT/repo there, and its worktrees are PROJECT/work/ID/NAME.
const Folder = "worktrees"

// Repo is one project's private repository.
type Repo struct {
	home, root string
	env        func(string) string
	lock       *os.File // shared; keeps the collector from deleting objects
	packers    [2]sync.Pool
	unpackers  sync.Pool
	blobs      catalog
	project    *tree.Tree
}

// Open returns a project's repository, and makes it if need be. Env finds the user's global ignore file.
func Open(dataDir string, project *tree.Tree, env func(string) string) (*Repo, error) {
	r := &Repo{home: filepath.Join(dataDir, Folder, filesys.NameFor(project.Root())), root: project.Root(), env: env, project: project}
	var err error
	for _, dir := range []string{"repo/objects", "repo/refs", "work", "patches", "pins"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(r.home, dir), 0o700))
	}
	if _, missing := os.Stat(r.Dir() + "/HEAD"); err == nil && missing != nil {
		err = errors.Join(
			filesys.Replace(r.Dir()+"/config", []byte("[core]\n\trepositoryformatversion = 0\n\tbare = true\n[gc]\n\tauto = 0\n"), 0o600),
			filesys.Replace(r.Dir()+"/HEAD", []byte("ref: refs/heads/main\n"), 0o600))
	}
	if err == nil {
		r.lock, err = filesys.LockOrFail(r.home+"/lock", unix.LOCK_SH)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the private repository for worktrees: %w", err)
	}
	return r, nil
}

// Dir returns the bare git repository.
func (r *Repo) Dir() string { return r.home + "/repo" }

// Close lets go of the repository.
func (r *Repo) Close() error { return r.lock.Close() }
