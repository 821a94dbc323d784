package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/tree"
)

// ErrTooLarge means that a worktree has a file over [tree.MaxHashed], which no tree holds.
var ErrTooLarge = errors.New("it is over the limit of 64 MiB for a file that is merged; delete it or have git ignore it")

// Snapshot stores the tracked and unignored files of the project, or of a worktree,
// at root as they are now, those of submodules too. It leaves out the files whose absolute path hidden
// accepts, and those that are unreadable or over [tree.MaxHashed]. Files of the tree
// since, which may be empty, stay covered even if they are ignored by now.
func (r *Repo) Snapshot(ctx context.Context, root string, since plan.ObjectID, hidden func(path string) bool) (plan.ObjectID, error) {
	covered, err := r.list(since)
	if err != nil {
		return "", err
	}
	files := r.project
	if root != r.root {
		files = tree.Open("", root, r.env)
	}
	skip := func(name string) bool { return hidden(filepath.Join(root, name)) }
	return capture{repo: r, files: files, covered: covered, skip: skip, lenient: true}.run(ctx)
}

// capture turns a snapshot into a stored tree. It reads only the files whose content the catalog lacks.
type capture struct {
	repo  *Repo
	files *tree.Tree
	// covered are files that count even where the snapshot leaves them out.
	covered listing
	// skip names files whose content must not reach the repository. It is called from several goroutines.
	skip func(name string) bool
	// lenient leaves out files that cannot be stored, instead of failing.
	lenient bool
}

// candidate is a file that may go into the tree.
type candidate struct {
	name   string
	entry  tree.Entry // zero if the snapshot does not know the file
	stored node       // zero if the file is left out
}

func (c capture) run(ctx context.Context) (plan.ObjectID, error) {
	snapshot, err := c.files.Snapshot(ctx, tree.SnapshotOptions{})
	if err != nil {
		return "", err
	}
	found := c.candidates(snapshot)
	err = tree.InParallel(ctx, len(found), neighbours, func(_, i int) error { return c.add(&found[i]) })
	if err != nil {
		return "", err
	}
	files := make(listing, len(found))
	for _, f := range found {
		if f.stored.Exists() {
			files[f.name] = f.stored
		}
	}
	return c.repo.putTree(files)
}

func (c capture) candidates(snapshot *tree.Snapshot) []candidate {
	found := make([]candidate, 0, len(c.covered))
	for name, entry := range snapshot.Files() {
		found = append(found, candidate{name: name, entry: entry})
	}
	for name := range c.covered {
		if !snapshot.Lookup(name).Exists() && snapshot.Unknown(name) && !tree.BehindLink(c.files.Root(), name) {
			found = append(found, candidate{name: name})
		}
	}
	return found
}

func (c capture) add(f *candidate) error {
	if c.skip(f.name) || !plainName(filepath.Base(f.name)) {
		return nil
	}
	id, known := c.repo.blobs.id(f.entry.Hash)
	if known {
		f.stored = node{modeOf(f.entry), id}
		return nil
	}
	stored, err := c.repo.putFile(filepath.Join(c.files.Root(), f.name))
	switch {
	case err == nil:
		f.stored = stored
	case !c.lenient || !errors.Is(err, ErrTooLarge) && !errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("cannot keep %s: %w", f.name, err)
	}
	return nil
}

// putFile stores the file or link at path. For anything else, or nothing, it returns the zero node.
func (r *Repo) putFile(path string) (node, error) {
	entry, content, err := tree.Read(path)
	switch {
	case err != nil:
		return node{}, err
	case content != nil:
	case !entry.Exists() || !entry.Mode.IsRegular():
		return node{}, nil
	case entry.Size > tree.MaxHashed:
		return node{}, ErrTooLarge
	default:
		return node{}, fs.ErrPermission
	}
	id, err := r.put("blob", content)
	if err != nil {
		return node{}, err
	}
	r.blobs.add(id, digest{entry.Hash, entry.Size})
	return node{modeOf(entry), id}, nil
}

func modeOf(e tree.Entry) gitMode {
	switch {
	case e.Mode&fs.ModeSymlink != 0:
		return modeLink
	case e.Mode&0o100 != 0:
		return modeExecutable
	}
	return modeRegular
}

// neighbours is how many files a worker takes at a time, since creating a file locks its folder.
const neighbours = 200
