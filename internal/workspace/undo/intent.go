package undo

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/reeve/reeve/internal/workspace/tree"
)

// intent is a write that was announced and is not known to have ended.
type intent struct {
	hash    tree.Hash // of the new content; zero for a deletion
	scratch string    // how the names of its temporary files begin
}

// Expect announces what saved files are about to hold, by real path, with the zero
// hash for a deletion. If the process dies half-way, that tells its writes from the
// user's later ones. Files beside them whose names begin with scratch are then removed.
func (j *Journal) Expect(next map[string]tree.Hash, scratch string) error {
	if j == nil || len(next) == 0 {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.open(); err != nil {
		return err
	}
	for path, hash := range next {
		j.expect(j.store.name(path), intent{hash, scratch})
	}
	return j.commit()
}

// claimWrites marks as the agent's the announced writes that a dead process made,
// with the folders that it made for them.
func (j *Journal) claimWrites() {
	swept := map[string]bool{}
	for name, in := range j.next {
		path := j.store.abs(name)
		if now, _, err := read(path); err == nil && now.Hash == in.hash && !now.Mode.IsDir() {
			j.writing[name] = true
		}
		dir := filepath.Dir(path)
		if key := filepath.Join(dir, in.scratch); !swept[key] && in.scratch != "" && direct(path) {
			swept[key] = true
			sweep(dir, in.scratch)
		}
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			c, known := j.files[j.store.name(dir)]
			if now, _, _ := read(dir); known && !c.After.Exists() && now.Mode.IsDir() {
				j.writing[c.Path] = true
			}
		}
	}
}

func sweep(dir, prefix string) {
	entries, _ := os.ReadDir(dir) // what cannot be removed does no harm
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), prefix) {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
}
