package workspace

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/diff"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

// ErrStale means that a path does not hold what a [Replacement] expects there.
var ErrStale = errors.New("it is not as the merge expected: it has just changed, or is ignored or hidden")

// Item is what stands at a path. The zero Item is nothing.
type Item struct {
	Exists, Executable, Link bool
	Content                  []byte // a link's is its target
}

// Replacement is one path's part in a merge.
type Replacement struct {
	Name     string // from the root; for [Workspace.Compare] it may be absolute
	Old, New Item
	Whole    bool // its diff is not cut short, however long
}

// Install puts the result of a merge in place, through the gate and the undo
// journal. Unlike [Workspace.Apply] it takes content as it is on disk, with no
// redaction, and follows no link. Nothing is changed unless every path is allowed
// and holds its Old item, and a failure takes back what was done.
func (w *Workspace) Install(ctx context.Context, list []Replacement) error {
	var paths []string
	var requests []policy.Request
	for _, r := range list {
		path := filepath.Join(w.root, r.Name)
		paths = append(paths, path)
		requests = append(requests, policy.Request{Key: policy.Edit, Tool: w.tool, Target: path, Dir: w.dir, Preview: func() string {
			return w.Compare(r).Text
		}})
	}
	if err := w.rights.Check(ctx, w.callID, requests...); err != nil {
		return err
	}
	unlock, err := w.lock(ctx, paths)
	if err != nil {
		return err
	}
	defer unlock()
	removed := map[string]bool{}
	for i, r := range list {
		removed[paths[i]] = !r.New.Exists
	}
	for i, r := range list {
		if !holds(paths[i], r.Old, removed) {
			return w.fail(paths[i], ErrStale)
		}
		if err := w.rights.CheckChange(paths[i], narrow(r.Old.Content), narrow(r.New.Content)); err != nil {
			return err
		}
		if err := w.journal.Save(paths[i]); err != nil {
			return w.fail(paths[i], err)
		}
	}
	err = w.replace(list)
	if file, named := errors.AsType[*Error](err); named && interrupted(err) {
		file.Err = ErrStale
	}
	if err != nil {
		return errors.Join(err, w.replace(w.reverse(list)))
	}
	for _, path := range paths {
		w.touch(chat.Touch{Path: path, Changed: true})
	}
	return nil
}

// Compare returns a replacement's diff as this agent may see it. It has no text
// for a file that is binary, or that the agent may not read.
func (w *Workspace) Compare(r Replacement) diff.Diff {
	path := filesys.Abs(w.root, r.Name)
	for _, side := range []*Item{&r.Old, &r.New} {
		var err error
		if side.Content, err = w.redact(path, side.Content); err != nil || !w.rights.CanRead(path) || strings.ContainsRune(asText(side.Content), 0) {
			return diff.Diff{}
		}
	}
	unified := diff.Unified
	if r.Whole {
		unified = diff.Whole
	}
	return w.compare(unified, "a/"+r.Name, "b/"+r.Name, r.Old, r.New)
}

// holds reports whether path has the item. For nothing, it disregards what is about to be removed.
func holds(path string, want Item, removed map[string]bool) bool {
	if obstacle := tree.InTheWay(path); obstacle != "" {
		return !want.Exists && removed[obstacle]
	}
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return !want.Exists && errors.Is(err, fs.ErrNotExist)
	case info.IsDir():
		return !want.Exists && filepath.WalkDir(path, func(below string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !removed[below] {
				return ErrStale
			}
			return err
		}) == nil
	case want.Link:
		target, err := os.Readlink(path)
		return err == nil && target == string(want.Content)
	case !want.Exists || !info.Mode().IsRegular() || info.Size() != int64(len(want.Content)):
		return false
	}
	content, err := os.ReadFile(path)
	return err == nil && bytes.Equal(content, want.Content)
}

// reverse returns what takes back the replacements that a failed replace had made.
// It leaves out a path that somebody else has changed.
func (w *Workspace) reverse(list []Replacement) (back []Replacement) {
	for _, r := range list {
		path := filepath.Join(w.root, r.Name)
		info, err := os.Lstat(path)
		removedFirst := !r.New.Exists || r.New.Link || r.Old.Link
		switch {
		case r.New.Exists && holds(path, r.New, nil):
			back = append(back, Replacement{Name: r.Name, Old: r.New, New: r.Old})
		case r.Old.Exists && removedFirst && (err != nil || info.IsDir()):
			back = append(back, Replacement{Name: r.Name, New: r.Old})
		}
	}
	return back
}

// replace changes all plain files in one commit. Only what takes the place of
// something of another kind has to wait until that is gone.
func (w *Workspace) replace(list []Replacement) error {
	var first []*staged
	var later []Replacement
	for _, r := range list {
		path := filepath.Join(w.root, r.Name)
		info, _ := os.Lstat(path) // nil if nothing is there
		f := &staged{path: path}
		if r.Old.Exists && info == nil {
			return w.fail(path, errChanged)
		}
		if r.Old.Exists {
			f.was = version{exists: true, content: r.Old.Content, info: info}
		}
		switch {
		case !r.New.Exists:
		case r.New.Link || r.Old.Link || !r.Old.Exists && (info != nil || !holds(path, Item{}, nil)):
			later = append(later, r)
		default:
			f.now = version{exists: true, content: r.New.Content, info: info}
		}
		first = append(first, f)
	}
	err := w.commit(first)
	for _, r := range list {
		if err == nil && !r.New.Exists {
			w.removeEmptyFolders(filepath.Dir(filepath.Join(w.root, r.Name)))
		}
	}
	for _, r := range later {
		if err == nil {
			err = w.create(filepath.Join(w.root, r.Name), r.New)
		}
	}
	for _, r := range slices.DeleteFunc(slices.Clone(list), func(r Replacement) bool { return !r.New.Exists || r.New.Link }) {
		if err == nil && r.Old.Executable != r.New.Executable {
			err = w.setExecutable(filepath.Join(w.root, r.Name), r.New.Executable)
		}
	}
	return err
}

func (w *Workspace) removeEmptyFolders(dir string) {
	for dir != w.root && dir != w.dir && unix.Rmdir(dir) == nil {
		dir = filepath.Dir(dir)
	}
}

func (w *Workspace) create(path string, item Item) error {
	_ = unix.Rmdir(path) // an empty folder may be in the way
	if !item.Link {
		return w.commit([]*staged{{path: path, now: version{exists: true, content: item.Content}}})
	}
	t := transaction{folders: map[string]int{}}
	defer t.close()
	dir, err := t.folder(filepath.Dir(path))
	if err == nil {
		err = unix.Symlinkat(string(item.Content), dir, filepath.Base(path))
	}
	if err != nil {
		return w.fail(path, err)
	}
	w.journal.Wrote(path)
	return nil
}

// setExecutable lets those run a file who may read it, or nobody.
func (w *Workspace) setExecutable(path string, on bool) error {
	file, info, err := openReal(path, unix.O_RDONLY)
	if err != nil {
		return w.fail(path, err)
	}
	defer file.Close()
	mode := info.Mode() &^ 0o111
	if on {
		mode |= mode & 0o444 >> 2
	}
	if err := file.Chmod(mode); err != nil {
		return w.fail(path, err)
	}
	w.journal.Wrote(path)
	return nil
}

// Tidy deletes the temporary files that a killed [Workspace.Install] may have
// left beside the files with these names.
func (w *Workspace) Tidy(names []string) {
	done := map[string]bool{}
	for _, name := range names {
		if dir := filepath.Dir(filepath.Join(w.root, name)); !done[dir] {
			done[dir] = true
			filesys.RemoveLeftovers(dir, ".reeve-*"+strings.Repeat("[0-9a-f]", 16)+".tmp")
		}
	}
}
