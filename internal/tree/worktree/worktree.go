package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/view"
)

// Options describe a new worktree.
type Options struct {
	Base plan.ObjectID `json:"base"`
	// Links are paths or globs, from the project's root, of files and folders that
	// the worktree is to borrow, beside those that the project ignores.
	Links []string `json:"links,omitempty"`
	// Origin goes into the patch that is saved if the worktree's owner dies.
	Origin plan.Origin `json:"origin"`
}

// Worktree is a copy of the project. It belongs to this process until it is removed.
type Worktree struct {
	Root string
	// Files takes snapshots of the worktree. It knows the hashes of what was checked out.
	Files *tree.Tree

	repo    *Repo
	options Options // with Links as the names that it borrows
	base    listing
	owner   *os.File
}

// Checkout makes a worktree that holds the base tree.
func (r *Repo) Checkout(ctx context.Context, o Options) (*Worktree, error) {
	base, err := r.list(o.Base)
	if err != nil {
		return nil, err
	}
	w := &Worktree{repo: r, options: o, base: base}
	if err := w.claim(); err != nil {
		return nil, fmt.Errorf("cannot make a worktree: %w", err)
	}
	if err := w.furnish(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot make a worktree: %w", err), w.Remove())
	}
	return w, nil
}

// claim makes the worktree's folder and locks it, before any collector can see it.
func (w *Worktree) claim() error {
	turn, err := filesys.LockOrFail(w.repo.home+"/claiming", unix.LOCK_SH)
	if err != nil {
		return err
	}
	defer turn.Close()
	dir, err := os.MkdirTemp(w.repo.home+"/work", "")
	if err != nil {
		return err
	}
	// Some tools name things after the project's folder.
	w.Root = filepath.Join(dir, strings.Replace(filepath.Base(w.repo.root), "/", "root", 1))
	w.Files = tree.Open("", w.Root, w.repo.env)
	w.owner, err = filesys.LockOrFail(dir+"/"+ownerFile, unix.LOCK_EX)
	return err
}

// ownerFile is locked by the owner. It holds a [record] from when the worktree is whole until it is retired.
const ownerFile = ".reeve-owner"

type record struct {
	Options
	Name string `json:"name"`
}

func (w *Worktree) furnish(ctx context.Context) error {
	written, err := w.fill(ctx)
	if err == nil {
		err = w.reserve(ctx)
	}
	if err == nil {
		err = w.initGit(written)
	}
	if err == nil {
		err = json.NewEncoder(w.owner).Encode(record{w.options, filepath.Base(w.Root)})
	}
	if err != nil {
		return err
	}
	// The record was written last, so its change time is a reading of the file system's clock.
	owner, err := tree.Stat(w.owner.Name())
	if err == nil {
		w.Files.Seed(written, owner.Changed())
	}
	return err
}

// reserve settles what the worktree borrows. It passes over what does not exist, and what the base has.
func (w *Worktree) reserve(ctx context.Context) error {
	project, err := w.repo.project.Snapshot(ctx, tree.SnapshotOptions{})
	if err != nil {
		return err
	}
	names := view.Borrowable(project)
	for _, pattern := range w.options.Links {
		matches, err := fs.Glob(os.DirFS(w.repo.root), filepath.Clean(pattern))
		if err != nil || !filepath.IsLocal(pattern) {
			return fmt.Errorf("worktree.link has %q; give a path or glob inside the project", pattern)
		}
		names = append(names, matches...)
	}
	slices.Sort(names) // a folder comes before what is in it
	w.options.Links = nil
	for _, name := range names {
		_, missing := os.Lstat(filepath.Join(w.Root, name))
		if missing != nil && name != ".git" && w.base.fileAbove(name) == "" && !w.linked(name) {
			w.options.Links = append(w.options.Links, name)
		}
	}
	return nil
}

// Borrowed returns the project's files and folders that the worktree's owner is to put in
// place, such as installed packages. Git ignores them there, and they are never captured.
func (w *Worktree) Borrowed() []string { return w.options.Links }

func (w *Worktree) linked(name string) bool { return filesys.WithinSorted(w.options.Links, name) }

// Capture stores the worktree's files as a tree: those of its base that are
// still there, and new ones that are not ignored.
func (w *Worktree) Capture(ctx context.Context) (plan.ObjectID, error) {
	return capture{repo: w.repo, files: w.Files, covered: w.base, skip: w.linked}.run(ctx)
}

// Restore makes a file what it is in the base, which may be nothing.
func (w *Worktree) Restore(name string) error {
	root, err := os.OpenRoot(w.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	f := w.base[name]
	if err := root.RemoveAll(name); err != nil || !f.Exists() {
		return err
	}
	return w.repo.writeFile(root, name, f)
}

// Extract writes the files of a tree below root, where none of them may exist yet.
func (r *Repo) Extract(root *os.Root, id plan.ObjectID) error {
	files, err := r.list(id)
	if err != nil {
		return err
	}
	for _, name := range files.paths() {
		if err := r.writeFile(root, name, files[name]); err != nil {
			return err
		}
	}
	return nil
}

// writeFile makes a stored file or link below root, with the folders that it needs.
func (r *Repo) writeFile(root *os.Root, name string, f node) error {
	content, err := r.content(f)
	if err = errors.Join(err, root.MkdirAll(filepath.Dir(name), 0o777)); err != nil {
		return err
	}
	if f.Mode == modeLink {
		return root.Symlink(string(content), name)
	}
	return root.WriteFile(name, content, fs.FileMode(f.Mode&0o111|0o666))
}

// Abandon leaves the worktree as a crash would, for [Repo.Salvage].
func (w *Worktree) Abandon() error { return w.owner.Close() }

// Retire says that the worktree holds no more work, so that nothing of it is salvaged after a crash.
func (w *Worktree) Retire() error { return w.owner.Truncate(0) }

// Remove deletes the worktree.
func (w *Worktree) Remove() error {
	// Otherwise what a crash leaves of it would be taken for an agent's deletions.
	if err := w.Retire(); err != nil {
		return errors.Join(err, w.owner.Close())
	}
	return errors.Join(filesys.RemoveAll(filepath.Dir(w.Root)), w.owner.Close())
}
