package undo

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

// intent is a write that was announced and is not known to have ended.
type intent struct {
	hash    tree.Hash // of the new content; zero for a deletion
	scratch string    // how the names of its temporary files begin, which the writes of one change share
}

// Expect announces what saved files are about to hold, by real path, with the zero
// hash for a deletion; call done when they do, or never will. If the process dies
// half-way, [Store.Mend] takes back the part that was made, and removes the files
// beside them whose names begin with scratch.
func (j *Journal) Expect(next map[string]tree.Hash, scratch string) (done func(), err error) {
	done = func() {}
	if j == nil || len(next) == 0 {
		return done, nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.open(); err != nil {
		return nil, err
	}
	for path, hash := range next {
		j.expect(j.store.name(path), intent{hash, scratch})
	}
	if err := j.commit(); err != nil || len(next) == 1 { // one rename needs no mending
		return done, err
	}
	flag := filepath.Join(j.store.dir, writingName, scratch)
	return func() { _ = os.Remove(flag) }, errors.Join(os.MkdirAll(filepath.Dir(flag), 0o700), os.WriteFile(flag, []byte(j.id), 0o600))
}

// Mend takes back each change to several files that a dead process left half
// made, and returns the files that it put back. If there is none, it only lists an empty folder.
func (s *Store) Mend() (names []string, err error) {
	dir := filepath.Join(s.dir, writingName)
	flags, _ := os.ReadDir(dir)
	for _, flag := range flags {
		path := filepath.Join(dir, flag.Name())
		id, _ := os.ReadFile(path) // its change may just have ended, or just begun
		if len(id) == 0 {
			continue
		}
		var failure error
		if j := s.Begin(string(id)); s.Holds(j.id) {
			if failure = j.open(); failure == nil {
				names, failure = append(names, j.mended...), j.close()
			}
		}
		if failure == nil {
			failure = filesys.Remove(path)
		}
		if !errors.Is(failure, ErrBusy) {
			err = errors.Join(err, failure)
		}
	}
	return names, err
}

// isAt reports whether the announced content is at a path, which has the status now.
func (in intent) isAt(path string, now status) bool {
	if !now.Exists() {
		return in.hash == tree.Hash{}
	}
	entry, _, err := tree.ReadUpTo(path, packedSize)
	return err == nil && now.isFile() && entry.Hash == in.hash
}

// finishWrites deals with the announced writes of a dead process. A change
// that has files still to write is taken back. What then holds its announced
// content is the agent's, with the folders that were made for it, and anything else is not.
func (j *Journal) finishWrites() {
	cutOff, swept := map[string]bool{}, map[string]bool{}
	announced := maps.Clone(j.next)
	for name, in := range announced {
		path := j.store.abs(name)
		now, err := lookDirect(path)
		if c := j.last(name); err == nil && c != nil && holds(path, now, c.after) && !in.isAt(path, now) {
			cutOff[in.scratch] = true
		}
		if prefix := filepath.Join(filepath.Dir(path), in.scratch); !swept[prefix] && in.scratch != "" && direct(path) {
			swept[prefix] = true
			filesys.RemoveLeftovers(filepath.Dir(path), in.scratch+"*")
		}
	}
	back := map[string]move{}
	for name, in := range announced {
		for path := j.store.abs(name); ; path = filepath.Dir(path) {
			c := j.last(j.store.name(path))
			if c == nil || c.path != name && c.after.Exists() {
				break
			}
			now, err := lookDirect(path)
			switch made := c.path == name && in.isAt(path, now) || c.path != name && now.Mode.IsDir(); {
			case err != nil || !made:
			case cutOff[in.scratch]:
				back[c.path] = move{name: c.path, path: path, now: now, earliest: c, latest: c, to: c.after}
			default:
				j.leftAs(c, now)
			}
		}
	}
	r := restorer{Journal: j, redo: true} // which moves files to the versions that their changes end with
	r.apply(slices.SortedFunc(maps.Values(back), func(a, b move) int { return strings.Compare(a.name, b.name) }))
	j.mended = slices.Sorted(slices.Values(slices.Concat(r.Restored, r.Removed)))
}
