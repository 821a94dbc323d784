package worktree

import (
	"fmt"
	"io/fs"
	"sync"

	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/tree"
)

// Paths returns the sorted paths at which two trees differ. It reads no file's content.
func (r *Repo) Paths(before, after plan.ObjectID) ([]string, error) {
	found, err := r.differences(before, after)
	paths := make([]string, len(found))
	for i, d := range found {
		paths[i] = d.Path
	}
	return paths, err
}

// Changes returns the files that differ between two trees, sorted by path. Of a
// file's permissions a tree knows only whether it can be run, so they are 0644 or 0755.
func (r *Repo) Changes(before, after plan.ObjectID) ([]tree.Change, error) {
	found, err := r.differences(before, after)
	if err != nil {
		return nil, err
	}
	changes := make([]tree.Change, len(found))
	for i, d := range found {
		was, err := r.entry(d.Before)
		if err != nil {
			return nil, err
		}
		now, err := r.entry(d.After)
		if err != nil {
			return nil, err
		}
		changes[i] = tree.Change{Path: d.Path, Before: was, After: now}
	}
	return changes, nil
}

// Content returns the bytes or the link's target of either side of a change that
// this Repo returned, and nil for the zero Entry.
func (r *Repo) Content(e tree.Entry) ([]byte, error) {
	if !e.Exists() {
		return nil, nil
	}
	id, known := r.blobs.id(e.Hash)
	if !known {
		return nil, fmt.Errorf("no change that was read from %s has the content %s", r.Dir(), e.Hash)
	}
	return r.content(node{modeRegular, id})
}

// entry describes a stored file as a snapshot would.
func (r *Repo) entry(f node) (tree.Entry, error) {
	if !f.Exists() {
		return tree.Entry{}, nil
	}
	sum, known := r.blobs.digest(f.ID)
	if !known {
		err := r.view("blob", f.ID, func(content []byte) error {
			sum = r.blobs.learn(f.ID, content)
			return nil
		})
		if err != nil {
			return tree.Entry{}, err
		}
	}
	entry := tree.Entry{Mode: 0o644, Size: sum.size, Hash: sum.hash}
	switch f.Mode {
	case modeExecutable:
		entry.Mode = 0o755
	case modeLink:
		entry.Mode = fs.ModeSymlink | fs.ModePerm
	}
	return entry, nil
}

// digest is what a snapshot knows of a file's content.
type digest struct {
	hash tree.Hash
	size int64
}

// catalog translates between a snapshot's name for some content and git's. It
// lists only blobs that are stored, which they stay while the repository is open.
type catalog struct {
	mu      sync.RWMutex
	ids     map[tree.Hash]plan.ObjectID
	digests map[plan.ObjectID]digest
}

func (c *catalog) id(hash tree.Hash) (plan.ObjectID, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	id, known := c.ids[hash]
	return id, known
}

func (c *catalog) digest(id plan.ObjectID) (digest, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	sum, known := c.digests[id]
	return sum, known
}

// learn returns the digest of a stored blob, and hashes its content only the first time.
func (c *catalog) learn(id plan.ObjectID, content []byte) digest {
	sum, known := c.digest(id)
	if !known {
		sum = digest{tree.HashOf(content), int64(len(content))}
		c.add(id, sum)
	}
	return sum
}

func (c *catalog) add(id plan.ObjectID, sum digest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ids == nil {
		c.ids, c.digests = map[tree.Hash]plan.ObjectID{}, map[plan.ObjectID]digest{}
	}
	c.ids[sum.hash], c.digests[id] = id, sum
}
