package undo

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/reeve/reeve/internal/tree"
)

// Save keeps what stands at realPath, or the fact that nothing does. A file tool
// calls it before each write, deletion or move, and before making the parent
// folders. If it fails, the change could not be undone and should not be made.
func (j *Journal) Save(realPath string) error {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.saveForTool(realPath); err != nil {
		return fmt.Errorf("cannot save %s for undo: %w", realPath, err)
	}
	return nil
}

func (j *Journal) saveForTool(realPath string) error {
	if err := j.open(); err != nil {
		return err
	}
	for path := realPath; ; path = filepath.Dir(path) {
		now, err := lookDirect(path)
		if err != nil {
			return err
		}
		if path == realPath || !now.Exists() {
			if err := j.beginForTool(path, now); err != nil {
				return err
			}
		}
		if now.Exists() {
			return j.commit()
		}
	}
}

// beginForTool leaves the path's change ending with what is there now, so that nothing is claimed until the tool has written.
func (j *Journal) beginForTool(path string, now status) error {
	c := j.begin(j.store.name(path), now)
	delete(j.pending, c)
	found := now.version
	if err := errors.Join(j.unlink(c, now), j.keep(&found, path, now, false)); err != nil {
		return err
	}
	for _, exposed := range j.uncopied(now) {
		if found.hashed() && found.Size == exposed.before.Size {
			exposed.before.Hash = found.Hash
		} else if err := j.keep(&exposed.before, path, now, false); err != nil {
			return err
		}
		j.save(exposed)
	}
	delete(j.exposed, now.inode)
	c.flags, c.after = c.flags&^open|byTool, found
	j.save(c)
	return nil
}

// Wrote records how the agent left a file that it saved. Call it again after a
// formatter has rewritten the file.
func (j *Journal) Wrote(realPath string) {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.opened == nil {
		return
	}
	for path := realPath; ; path = filepath.Dir(path) {
		c := j.last(j.store.name(path))
		now, err := lookDirect(path)
		if err != nil || c == nil || path != realPath && (c.after.Exists() || !c.has(byTool)) {
			break
		}
		j.leftAs(c, now)
	}
	_ = j.commit() // what is not written now stays queued
}

// leftAs ends a tool's change with what stands at its path, which has the status now.
func (j *Journal) leftAs(c *change, now status) {
	path := j.store.abs(c.path)
	_ = j.keep(&now.version, path, now, false) // without its content, the file is still known by its status
	if in, announced := j.next[c.path]; announced && now.hashed() && now.Hash != in.hash {
		now.Hash, now.modified = in.hash, 0 // somebody has replaced it already
	}
	j.release(&c.after)
	c.flags, c.after, j.byInode = c.flags&^(open|listed), now.version, nil
	j.save(c)
	// The file keeps this time if an unobserved command later moves its folder.
	if changed, exists := tree.LastChange(path); exists && j.baseline != nil {
		j.mark(span{changed.UnixNano(), changed.UnixNano()})
	}
}
