package undo

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/internal/tree"
)

// shownBudget is how much new content a prompt stores only so that its diff can be shown later.
const shownBudget = 8 << 20

// Changes lists the files that a prompt has changed so far, sorted by path. It
// leaves out ignored files, unless a file tool wrote them. A path is relative to
// the project's root, or absolute if it lies outside. [Store.Content] reads the
// Before of a change, and mostly the After too.
func (s *Store) Changes(promptID string) ([]tree.Change, error) {
	return s.changes(promptID, func(*change) bool { return false })
}

// OwnChanges is [Store.Changes] without the changes that may be the user's.
func (s *Store) OwnChanges(promptID string) ([]tree.Change, error) {
	return s.changes(promptID, func(c *change) bool { return c.has(suspect | contested) })
}

// changes returns the net change of each path up to its last change that is not skipped, if that is listed.
func (s *Store) changes(promptID string, skipped func(*change) bool) (changes []tree.Change, err error) {
	err = s.read(promptID, func(j *Journal) {
		for _, name := range j.paths() {
			rest := slices.DeleteFunc(slices.Clone(j.byPath[name]), skipped)
			if len(rest) == 0 || !rest[len(rest)-1].has(listed) {
				continue
			}
			first, last := rest[0], rest[len(rest)-1]
			net := tree.Change{Path: name, Before: fileEntry(first.before), After: fileEntry(last.after)}
			if last.has(open) {
				net.After, _, _ = tree.Read(s.abs(name))
				net.After = fileEntry(version{Entry: net.After})
			}
			if net.Before != net.After {
				changes = append(changes, net)
			}
		}
	})
	return changes, err
}

// fileEntry returns a version as package tree would give it, and nothing for a folder.
func fileEntry(v version) tree.Entry {
	switch {
	case !v.isFile():
		return tree.Entry{}
	case v.Size == 0:
		v.Hash = tree.HashOf(nil)
	case !v.hashed(): // it is too large to read, or is gone
		v.Hash = tree.HashOf(v.appendTo(nil))
	}
	return v.Entry
}

// read calls use with a prompt's journal, as up to date as it can be made. It does nothing if there is none.
func (s *Store) read(promptID string, use func(*Journal)) error {
	if j := s.lockLive(promptID); j != nil {
		defer j.mu.Unlock()
		j.sweep()
		err := j.absorb(context.Background(), false)
		j.list()
		use(j)
		return errors.Join(err, j.commit())
	}
	data, err := os.ReadFile(s.file(promptID, journalExt))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	recorded, parseErr := parseLedger(data)
	if err = errors.Join(err, parseErr); err != nil {
		return err
	}
	j := s.Begin(promptID)
	if recorded.settled || errors.Is(j.open(), ErrBusy) || j.opened == nil { // opening settles it, if its process has died
		j.opened = &opened{ledger: recorded}
		use(j)
		return nil
	}
	use(j)
	return j.close()
}

// lockLive returns, locked, the journal that this process has open for a prompt, or nil.
func (s *Store) lockLive(promptID string) *Journal {
	found, ok := s.live.Load(promptID)
	if !ok {
		return nil
	}
	j, _ := found.(*Journal)
	j.mu.Lock()
	if j.opened == nil {
		j.mu.Unlock()
		return nil
	}
	return j
}

// list hashes both sides of each change that a reviewer would want to see.
func (j *Journal) list() {
	ignores := j.store.tree.Ignores()
	for _, c := range j.changes {
		if c.has(listed) || !c.before.isFile() && !c.after.isFile() && !c.has(open) {
			continue
		}
		if c.has(byTool) || !filepath.IsAbs(c.path) && !ignores.Covers(c.path, false) {
			c.flags |= listed
			j.hash(c)
		}
	}
}

// hash reads the sides of a change that have no hash yet, and puts them in the packs.
func (j *Journal) hash(c *change) {
	_, packed := j.store.blobs.find(c.before.Hash)
	if c.before.isFile() && c.before.Size > 0 && c.before.Size <= tree.MaxHashed && !packed {
		if hash, err := j.packOriginal(c); err == nil {
			stored := c.before
			c.before.Hash, c.before.kept = hash, 0
			if j.save(c); stored.kept != 0 && j.commit() == nil {
				j.release(&stored)
			}
		}
	}
	// What the change before it left is gone from the disk, and is known only from this one.
	if at := slices.Index(j.byPath[c.path], c); at > 0 && c.before.hashed() {
		if earlier := j.byPath[c.path][at-1]; !earlier.after.hashed() && earlier.after.looksLike(c.before) {
			earlier.after.Hash = c.before.Hash
			j.save(earlier)
		}
	}
	path := j.store.abs(c.path)
	if !c.has(open) && c.after.isFile() && !c.after.hashed() && c.after.Size <= tree.MaxHashed {
		entry, content, err := tree.ReadUpTo(path, shownBudget)
		// The status is taken afterwards, so that it vouches for what was read.
		if now, _ := look(path); err == nil && now.looksLike(c.after) && (int64(len(content)) == c.after.Size || c.after.Size > shownBudget) {
			c.after.Hash = entry.Hash
			if j.shown += c.after.Size; j.shown <= shownBudget {
				_ = j.pack.Put(entry.Hash, content) // without it, the diff shows only the name
			}
		}
	}
	j.save(c)
}

// packOriginal puts the content that a change began with in the packs.
func (j *Journal) packOriginal(c *change) (hash tree.Hash, err error) {
	source, err := j.original(c)
	if err != nil {
		return hash, err
	}
	defer source.Close()
	content := make([]byte, c.before.Size)
	if _, err := io.ReadFull(source, content); err != nil {
		return hash, err
	}
	hash = tree.HashOf(content)
	return hash, j.pack.Put(hash, content)
}

func readAll(r io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// Content returns one side of a change: a file's bytes, a link's target, or nil
// for the zero Entry. The error is [ErrNotKept] for content that is not stored.
// Read rules and redaction have not been applied.
func (s *Store) Content(e tree.Entry) ([]byte, error) {
	if content, err := s.blobs.content(e); err == nil {
		return content, nil
	}
	lock, err := s.share()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	return s.blobs.content(e)
}

// Holds reports whether a prompt may have a journal.
func (s *Store) Holds(promptID string) bool {
	_, err := os.Stat(s.file(promptID, journalExt))
	return !errors.Is(err, fs.ErrNotExist)
}
