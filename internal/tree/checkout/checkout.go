// Package checkout gives a session a git worktree of its own, on the branch reeve/NAME.
//
// Unlike the scratch trees of package worktree, these are real worktrees of the
// user's repository, which last until the user merges or discards them. Neither
// drops work: what is uncommitted is first committed on the worktree's branch, and
// a discarded branch is kept under another ref. Git runs no hook.
package checkout

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/gitcmd"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/history"
)

// prefix starts the name of each worktree's branch.
const prefix = "reeve/"

// Repo is a repository's named worktrees.
type Repo struct {
	main   string // the main checkout
	folder string // that holds the worktrees
}

// Open returns the worktrees of the repository whose main checkout is at main.
func Open(dataDir, main string) (*Repo, error) {
	if !tree.FindGit(main).Usable() {
		return nil, errors.New("a worktree needs a git repository; run git init and make a first commit")
	}
	return &Repo{main: main, folder: Folder(dataDir, main)}, nil
}

// Folder returns the folder that holds the worktrees of the repository at main.
func Folder(dataDir, main string) string {
	return filepath.Join(dataDir, "checkouts", fmt.Sprintf("%s-%.4x", filepath.Base(main), sha256.Sum256([]byte(main))))
}

func (r *Repo) git(ctx context.Context, dir string, args ...string) (string, error) {
	const everyCore = "checkout.workers=0"
	return gitcmd.Git{Dir: dir, AsUser: true, Settings: []string{everyCore}}.Run(ctx, "", args...)
}

// names runs a git command that lists paths, each ended by a NUL.
func (r *Repo) names(ctx context.Context, dir string, args ...string) ([]string, error) {
	output, err := r.git(ctx, dir, args...)
	return gitcmd.Records(output), err
}

func (r *Repo) has(ctx context.Context, ref string) bool {
	_, err := r.git(ctx, r.main, "rev-parse", "--quiet", "--verify", ref+"^{commit}")
	return err == nil
}

func (r *Repo) named(name string) (api.Worktree, error) {
	odd := func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("-_.", c)
	}
	if name == "" || len(name) > 100 || strings.ContainsFunc(name, odd) || strings.Contains(name, "..") || strings.Trim(name, "-.") != name {
		return api.Worktree{}, fmt.Errorf("%q cannot name a worktree; use letters, digits and dashes, as in fix-login", name)
	}
	return api.Worktree{Name: name, Branch: prefix + name, Root: filepath.Join(r.folder, name), Into: tree.FindGit(r.main).Branch()}, nil
}

// lock keeps two processes from making or removing the repository's worktrees at once.
func (r *Repo) lock() (*os.File, error) {
	if err := os.MkdirAll(r.folder, 0o700); err != nil {
		return nil, err
	}
	return filesys.Lock(filepath.Join(r.folder, ".lock"), syscall.LOCK_EX)
}

// Ensure returns the worktree with this name. If there is none, it makes one from the branch
// of that name or else from the main checkout's HEAD, links the ignored paths given, and calls setUp.
func (r *Repo) Ensure(ctx context.Context, name string, links []string, setUp func(root string) error) (api.Worktree, error) {
	w, err := r.named(name)
	if err != nil {
		return w, err
	}
	lock, err := r.lock()
	if err != nil {
		return w, err
	}
	defer lock.Close()
	// The mark outlasts a crash, so a worktree that is half furnished is finished before it is used.
	unfinished := filepath.Join(r.folder, "."+name+".unfinished")
	if !filesys.Exists(w.Root) {
		if err := cmp.Or(os.WriteFile(unfinished, nil, 0o600), r.add(ctx, w)); err != nil {
			return w, err
		}
	}
	if filesys.Exists(unfinished) {
		err := r.furnish(ctx, w, links)
		if err == nil {
			err = setUp(w.Root)
		}
		if err != nil {
			return w, fmt.Errorf("the worktree %s is not ready, and the next try goes on from here: %w", name, err)
		}
		_ = os.Remove(unfinished) // if it stays, that work is only done again
	}
	return r.Find(ctx, name)
}

func (r *Repo) add(ctx context.Context, w api.Worktree) error {
	if !r.has(ctx, "HEAD") {
		return errors.New("a worktree starts from a commit, and this repository has none yet; make one first")
	}
	args := []string{"worktree", "add", "--quiet", "-b", w.Branch, w.Root, "HEAD"}
	if r.has(ctx, "refs/heads/"+w.Branch) {
		_, _ = r.git(ctx, r.main, "worktree", "remove", w.Root) // git remembers one whose folder was deleted by hand
		args = []string{"worktree", "add", "--quiet", w.Root, w.Branch}
	}
	_, err := r.git(ctx, r.main, args...)
	return err
}

// Find returns an existing worktree, as it stands.
func (r *Repo) Find(ctx context.Context, name string) (api.Worktree, error) {
	w, err := r.named(name)
	if err != nil {
		return w, err
	}
	if !filesys.IsDir(w.Root) {
		return w, fmt.Errorf("there is no worktree named %s; `reeve worktree list` shows them", name)
	}
	// An agent can rewrite the .git file, and git would then take its settings from anywhere.
	if tree.FindGit(w.Root).Main() != r.main {
		return w, fmt.Errorf("%s is no longer a worktree of %s; see git worktree repair", w.Root, r.main)
	}
	changed, err := r.uncommitted(ctx, w)
	if err != nil {
		return w, err
	}
	count, err := r.git(ctx, r.main, "rev-list", "--count", "HEAD..refs/heads/"+w.Branch)
	w.Commits, _ = strconv.Atoi(strings.TrimSpace(count))
	w.Uncommitted = len(changed)
	return w, err
}

// List returns the worktrees, by name. One that git cannot read has no counts.
func (r *Repo) List(ctx context.Context) []api.Worktree {
	all := []api.Worktree{}
	entries, _ := os.ReadDir(r.folder) // there is no folder before the first
	for _, entry := range entries {
		if entry.IsDir() {
			w, _ := r.Find(ctx, entry.Name())
			all = append(all, w)
		}
	}
	return all
}

// uncommitted lists the files that git status does, apart from those that [Repo.furnish] put there.
// Unlike history.Status it runs the user's filters, since these files are to be committed.
func (r *Repo) uncommitted(ctx context.Context, w api.Worktree) (changed []history.Uncommitted, err error) {
	entries, err := r.names(ctx, w.Root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
	for _, entry := range entries {
		if name := entry[len("?? "):]; !strings.HasPrefix(entry, "??") || !r.furnished(w, name) {
			changed = append(changed, history.Uncommitted{Code: entry[:2], Path: name})
		}
	}
	return changed, err
}
