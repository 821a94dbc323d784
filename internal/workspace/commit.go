package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/internal/tree"
)

var errReadOnly = errors.New("the file is read-only; if it is meant to change, make it writable first")

// commit puts the changed files on disk. All new content is written beside its
// target before any target is replaced, and a failure takes back what was done.
// If the error is [interrupted], every file is as it was, and the caller may try again.
// Nothing is synced: a rename is atomic against a crash of reeve, and the undo
// journal holds the old content.
func (w *Workspace) commit(files []*staged) error {
	files = slices.DeleteFunc(slices.Clone(files), func(f *staged) bool { return !f.changed() })
	t := transaction{folders: map[string]int{}, scratch: fmt.Sprintf(".reeve-%012x-", rand.Uint64()>>16)}
	done, err := w.announce(files, t.scratch)
	if err != nil {
		return err
	}
	defer done()
	defer t.close()
	for _, f := range files {
		if err := t.prepare(f); err != nil {
			return w.fail(f.path, err)
		}
	}
	for i, s := range t.swaps {
		err := s.apply()
		if err == nil {
			continue
		}
		stuck := w.rollBack(t.swaps[:i])
		if stuck != nil {
			return errors.Join(w.fail(s.path, errors.New(err.Error())), stuck) // no longer a mere interruption
		}
		return w.fail(s.path, err)
	}
	t.made = nil
	for _, f := range files {
		w.journal.Wrote(f.path)
	}
	return nil
}

// announce gives the undo journal what it needs to take back a commit that is cut off.
func (w *Workspace) announce(files []*staged, scratch string) (done func(), err error) {
	next := map[string]tree.Hash{}
	for _, f := range files {
		if err := w.journal.Save(f.path); err != nil {
			return nil, w.fail(f.path, fmt.Errorf("not changed, since the old content could not be saved for undo: %s", err.Error()))
		}
		if next[f.path] = (tree.Hash{}); f.now.exists {
			next[f.path] = tree.HashOf(f.now.content)
		}
	}
	if done, err = w.journal.Expect(next, scratch); err != nil {
		return nil, fmt.Errorf("nothing was changed, since it could not be recorded for undo: %s", err.Error())
	}
	return done, nil
}

func (w *Workspace) rollBack(done []*swap) error {
	var errs []error
	for _, s := range slices.Backward(done) {
		if err := s.revert(); err != nil {
			w.journal.Wrote(s.path)
			errs = append(errs, w.fail(s.path, fmt.Errorf("it was changed and could not be put back: %s", err.Error())))
		}
	}
	return errors.Join(errs...)
}

// transaction owns the descriptors and temporary files of one commit. It works
// through open folders, so a link that appears meanwhile redirects nothing.
type transaction struct {
	folders map[string]int
	made    []string // folders to remove again, outermost first
	swaps   []*swap
	scratch string // how the names of its temporary files begin
}

// folder opens the folder at a real path, making it if need be.
func (t *transaction) folder(path string) (int, error) {
	if fd, ok := t.folders[path]; ok {
		return fd, nil
	}
	fd, err := openNoLinks(path, folderFlags)
	if errors.Is(err, unix.ENOENT) {
		var parent int
		if parent, err = t.folder(filepath.Dir(path)); err != nil {
			return -1, err
		}
		if err = unix.Mkdirat(parent, filepath.Base(path), 0o777); err == nil {
			t.made = append(t.made, path)
		}
		if err == nil || errors.Is(err, unix.EEXIST) {
			fd, err = openNoLinks(path, folderFlags)
		}
	}
	if err == nil {
		t.folders[path] = fd
	}
	return fd, err
}

func (t *transaction) prepare(f *staged) error {
	dir, err := t.folder(filepath.Dir(f.path))
	if err != nil {
		return err
	}
	s := &swap{staged: f, dir: dir, name: filepath.Base(f.path), scratch: t.scratch}
	t.swaps = append(t.swaps, s)
	if !f.now.exists {
		return nil
	}
	if f.was.exists {
		// A rename would succeed whatever the file's own mode says.
		if errors.Is(unix.Faccessat(dir, s.name, unix.W_OK, 0), unix.EACCES) {
			return errReadOnly
		}
		if s.inPlace = f.sharesContent(); s.inPlace {
			return nil
		}
	}
	if err = s.writeTemp(f.now); f.was.exists && (errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS)) {
		s.inPlace, err = true, nil // the folder takes no new file, or the owner could not be kept
	}
	return err
}

func (t *transaction) close() {
	for _, s := range t.swaps {
		s.dropTemp()
	}
	for _, path := range slices.Backward(t.made) {
		_ = unix.Unlinkat(t.folders[filepath.Dir(path)], filepath.Base(path), unix.AT_REMOVEDIR)
	}
	for _, fd := range t.folders {
		_ = unix.Close(fd)
	}
}
