package undo

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/reeve/reeve/internal/sys/filesys"
)

// apply makes moves, which are sorted by path. What they replace is saved and
// recorded first, so that they can be reversed wherever they stop. Then the way is
// cleared from the leaves up and built from the root down, so that a file can
// take the place of a folder and the other way round.
func (r *restorer) apply(moves []move) {
	moves = slices.DeleteFunc(moves, func(m move) bool { return !r.possible(m) })
	if r.Rehearsal != nil {
		for _, m := range moves {
			r.Rehearsal[m.name] = m.to
			r.record(m)
		}
		return
	}
	for _, m := range moves {
		if m.now.Mode.IsDir() && m.now.Mode&0o700 != 0o700 {
			_ = os.Chmod(m.path, m.now.Mode|0o700) // what this leaves in the way is reported below
		}
	}
	moves = slices.DeleteFunc(moves, func(m move) bool { return !r.secure(m) })
	if err := r.commit(); err != nil {
		for _, m := range moves {
			r.fail(m, "what it holds now could not be saved for redo: "+err.Error())
		}
		return
	}
	failed := map[string]bool{}
	attempt := func(m move, step func(move) error) {
		if failed[m.name] {
			return
		}
		if err := step(m); err != nil {
			failed[m.name] = true
			r.fail(m, reason(err))
		}
	}
	for _, m := range slices.Backward(moves) {
		attempt(m, clearAway)
	}
	for _, m := range moves {
		attempt(m, r.build)
	}
	for _, m := range slices.Backward(moves) {
		attempt(m, setFolderMode)
		if failed[m.name] {
			continue
		}
		if r.record(m); r.redo { // only now, so that a redo which is cut short can be tried again
			m.latest.flags &^= undone | wasForced
			r.save(m.latest)
		}
	}
}

// reason leaves out the names of temporary files.
func reason(err error) string { return filesys.Cause(err).Error() }

// source opens the content that a move is to write.
func (r *restorer) source(m move) (io.ReadCloser, error) {
	if r.redo {
		return r.content(m.to)
	}
	return r.original(m.earliest)
}

// possible reports whether the content that a move needs can be had.
func (r *restorer) possible(m move) bool {
	if m.to.Mode&fs.ModeIrregular != 0 {
		r.fail(m, "it was a pipe or a device, which reeve does not make")
		return false
	}
	if !m.to.isFile() || r.has(m.to) {
		return true
	}
	content, err := r.source(m)
	if err != nil {
		r.fail(m, reason(err))
		return false
	}
	return content.Close() == nil
}

// secure saves what an undo is about to replace, and marks its change. What cannot be brought back is not destroyed.
func (r *restorer) secure(m move) bool {
	c := m.latest
	if r.redo {
		return true
	}
	replaced := &c.after
	// What an earlier undo left there is kept already, and redo is to go past it.
	if c.has(undone) && slices.ContainsFunc(r.inRange(m.name), func(c *change) bool { return r.has(c.before) && holds(m.path, m.now, c.before) }) {
		return true
	}
	if !holds(m.path, m.now, c.after) {
		r.release(&c.forced)
		c.flags, c.forced, replaced = c.flags|wasForced, m.now.version, &c.forced
	}
	if !r.has(*replaced) {
		if err := r.keep(replaced, m.path, m.now, true); err != nil {
			r.fail(m, "what it holds now could not be saved for redo: "+reason(err))
			return false
		}
	}
	c.flags |= undone
	r.save(c)
	return true
}

// clearAway removes what a move does not replace in one step.
func clearAway(m move) error {
	if !m.now.Exists() || m.now.isFile() && m.to.isFile() || m.now.Mode.IsDir() && m.to.Mode.IsDir() {
		return nil
	}
	err := os.Remove(m.path)
	if errors.Is(err, syscall.ENOTEMPTY) || errors.Is(err, syscall.EEXIST) {
		return errors.New("a folder with somebody else's files stands in its place")
	}
	return err
}

func (r *restorer) build(m move) error {
	if !m.to.Exists() || m.now.Mode.IsDir() && m.to.Mode.IsDir() {
		return nil
	}
	if !direct(m.path) {
		return errors.New("a link or a file now stands where its folder was")
	}
	if err := os.MkdirAll(filepath.Dir(m.path), 0o777); err != nil {
		return err
	}
	if m.to.Mode.IsDir() {
		return os.Mkdir(m.path, 0o700)
	}
	content, err := r.source(m)
	if err != nil {
		return err
	}
	defer content.Close()
	// A build tool must see that a source has changed. Any other file keeps its time, by which undo knows it.
	var modified time.Time
	if m.to.modified != 0 && (!m.latest.has(listed) || !m.to.hashed() || r.isIgnored(m.name)) {
		modified = time.Unix(0, m.to.modified)
	}
	return replace(m, content, modified)
}

// isIgnored reports whether a file is one that an earlier prompt's command would have recorded by its status alone.
func (r *restorer) isIgnored(name string) bool {
	if r.ignores == nil {
		r.ignores = r.store.tree.Ignores()
	}
	return filepath.IsAbs(name) || r.ignores.Covers(name, false)
}

func setFolderMode(m move) error {
	if !m.to.Mode.IsDir() {
		return nil
	}
	return os.Chmod(m.path, m.to.Mode)
}

// replace puts a file or link in place in one step. A file that had several
// names before the prompt too is rewritten in place, so that its other names follow.
func replace(m move, content io.Reader, modified time.Time) (err error) {
	// The name is the same at each try, so that an undo clears up after one that was killed.
	temp := filepath.Join(filepath.Dir(m.path), fmt.Sprintf(".reeve-undo-%.8x.tmp", sha256.Sum256([]byte(m.name))))
	_ = os.Remove(temp)
	if m.to.Mode&fs.ModeSymlink != 0 {
		var target []byte
		if target, err = io.ReadAll(content); err == nil {
			err = os.Symlink(string(target), temp)
		}
	} else {
		err = fill(temp, os.O_CREATE|os.O_EXCL, m.to.Mode, content, modified)
	}
	defer os.Remove(temp)
	if err != nil {
		return err
	}
	if m.to.isRegular() && m.now.isRegular() && m.now.links > 1 && (m.to.inode == m.now.inode || m.to.inode == 0) {
		return rewrite(m, temp, modified)
	}
	inheritOwner(temp, m)
	return os.Rename(temp, m.path)
}

// rewrite fills a file in place from a copy, since the content may have come from that very file.
func rewrite(m move, temp string, modified time.Time) error {
	content, err := openStart(temp, m.to.Size)
	if err != nil {
		return err
	}
	defer content.Close()
	_ = os.Chmod(m.path, m.now.Mode|0o200) // if that is refused, so is the write
	return fill(m.path, os.O_TRUNC, m.to.Mode, content, modified)
}

func fill(path string, flags int, mode fs.FileMode, content io.Reader, modified time.Time) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flags, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode), file.Close(), os.Chtimes(path, time.Time{}, modified))
}

// inheritOwner gives a new file to the owner of the one that it replaces, or else of its folder. Only root can.
func inheritOwner(temp string, m move) {
	if os.Geteuid() != 0 {
		return
	}
	info, err := os.Lstat(m.path)
	if err != nil {
		info, err = os.Lstat(filepath.Dir(m.path))
	}
	if err != nil {
		return
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && (owner.Uid != 0 || owner.Gid != 0) {
		_ = os.Lchown(temp, int(owner.Uid), int(owner.Gid))
		if m.to.Mode&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
			_ = os.Chmod(temp, m.to.Mode) // a new owner clears those bits
		}
	}
}
