package undo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

// Drop forgets a prompt. Its content goes with the next collection.
func (s *Store) Drop(promptID string) error {
	return errors.Join(filesys.Remove(s.file(promptID, journalExt)), filesys.Remove(s.file(promptID, snapshotExt)), os.RemoveAll(s.file(promptID, keptExt)))
}

// Collect runs [Store.Collect] on every project in the data folder that has changed
// since its last collection and has no prompt running. It also sweeps the trees' remembered hashes.
func Collect(ctx context.Context, dataDir string) error {
	tree.Sweep(dataDir)
	projects, err := os.ReadDir(filepath.Join(dataDir, "undo"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, project := range projects {
		lock, _ := os.ReadFile(filepath.Join(dataDir, "undo", project.Name(), lockName))
		root, _, ok := strings.Cut(string(lock), "\x00")
		if !ok {
			continue
		}
		if s := Open(dataDir, root); !s.isCollected() {
			if failure := s.Collect(ctx); !errors.Is(failure, ErrBusy) {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

// isCollected reports whether no journal or pack has come or gone since the last
// collection, which gave the lock the modification time of the folder.
func (s *Store) isCollected() bool {
	return modifiedAt(filepath.Join(s.dir, lockName)).Equal(modifiedAt(s.dir))
}

func modifiedAt(path string) time.Time {
	s, _ := tree.Stat(path) // what is gone is as old as can be
	return s.Modified()
}

// Collect deletes the content that no journal refers to and what killed
// processes left behind, and merges small packs. If the project is over its
// quota, the oldest prompts lose their undo. It returns [ErrBusy] while a prompt
// is recording.
func (s *Store) Collect(ctx context.Context) error {
	lock, err := openLocked(filepath.Join(s.dir, lockName), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	// A private index, so that readers of the shared one never see it half moved.
	c := collector{Store: s, index: &blobs{dir: s.dir}, live: map[tree.Hash]place{}}
	if err := c.index.refresh(); err != nil {
		return err
	}
	if err := c.markLive(ctx); err != nil {
		return err
	}
	if err := c.repack(); err != nil {
		return err
	}
	if err := errors.Join(c.sweep(), s.blobs.refresh()); err != nil {
		return err
	}
	return os.Chtimes(lock.Name(), time.Time{}, modifiedAt(s.dir))
}

type collector struct {
	*Store
	index *blobs
	live  map[tree.Hash]place
	bytes int64 // of live

	keptBytes int64 // in the folders of the prompts so far
	snapshots bool  // one of them took a snapshot
}

func (c *collector) keep(e tree.Entry) {
	if _, known := c.live[e.Hash]; !known {
		if at, ok := c.index.find(e.Hash); ok {
			c.live[e.Hash] = at
			c.bytes += int64(at.size)
		}
	}
}

func (c *collector) keepTree(s *tree.Snapshot) {
	for _, e := range s.Files() {
		c.keep(e)
	}
}

// markLive goes from the newest prompt to the oldest. Over quota, it stops at
// half of it, so that the next prompt need not collect again.
func (c *collector) markLive(ctx context.Context) error {
	journals, err := c.journals()
	if err != nil {
		return err
	}
	for i, path := range journals {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		snapshotFile := strings.TrimSuffix(path, journalExt) + snapshotExt
		keptFolder := strings.TrimSuffix(path, journalExt) + keptExt
		if i > 0 && c.index.size() > c.quota && c.bytes > c.quota/2 {
			l, _ := parseLedger(nil)
			l.note("This prompt can no longer be undone: its saved files made way for those of newer prompts.")
			if err := errors.Join(overwrite(path, l.unsaved), filesys.Remove(snapshotFile), os.RemoveAll(keptFolder)); err != nil {
				return err
			}
			continue
		}
		data, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		recorded, err := parseLedger(data)
		if err != nil {
			return err // what a newer reeve needs cannot be told from garbage
		}
		if err := c.keepRecorded(recorded, keptFolder, i == 0); err != nil {
			return err
		}
		unsettled, _ := tree.ReadFile(snapshotFile) // most prompts have none
		c.keepTree(unsettled)
	}
	if c.snapshots {
		c.keepTree(c.tree.Last()) // or the next snapshot would store it all again
	}
	return nil
}

// keepRecorded marks what a journal needs. Past their own quota, it deletes the
// prompt's large and deleted files instead, unless it is the newest.
func (c *collector) keepRecorded(l *ledger, keptFolder string, newest bool) error {
	for _, change := range l.changes {
		for _, v := range [...]version{change.before, change.after, change.forced} {
			if c.keep(v.Entry); v.kept != 0 {
				c.keptBytes += v.Size
			}
		}
	}
	for _, v := range l.had {
		c.keep(v.Entry)
	}
	if len(l.spans) > 0 {
		c.snapshots = true
	}
	if c.keptBytes > c.keptQuota && !newest {
		return os.RemoveAll(keptFolder)
	}
	return nil
}

// overwrite keeps the file's place in the order of journals.
func overwrite(path string, data []byte) error {
	was, err := tree.Stat(path)
	if !was.Exists() {
		return err
	}
	return errors.Join(os.WriteFile(path, data, 0o600), os.Chtimes(path, time.Time{}, was.Modified()))
}

// journals returns their paths, newest first.
func (s *Store) journals() ([]string, error) {
	entries, err := os.ReadDir(s.dir)
	var paths []string
	written := map[string]time.Time{}
	for _, e := range entries {
		if path := filepath.Join(s.dir, e.Name()); filepath.Ext(path) == journalExt {
			written[path] = modifiedAt(path)
			paths = append(paths, path)
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return written[a].Compare(written[b]) })
	slices.Reverse(paths)
	return paths, err
}

// repack copies what is live out of the packs that are small or over an eighth
// garbage, and deletes them once the copy is on disk.
func (c *collector) repack() error {
	used := map[*packInfo]int64{}
	for _, at := range c.live {
		used[at.pack] += int64(at.size)
	}
	old := map[*packInfo]bool{}
	for _, p := range c.index.packs {
		if p.bytes < 1<<20 || used[p] < p.bytes-p.bytes/8 {
			old[p] = true
		}
	}
	merged := &packer{blobs: c.index, copying: true}
	for h, at := range c.live {
		if !old[at.pack] {
			continue
		}
		content, err := c.index.get(h)
		if err == nil {
			err = merged.Put(h, content)
		}
		if err != nil && !errors.Is(err, errDamaged) {
			return errors.Join(err, merged.close())
		}
	}
	err := merged.flush()
	if merged.info != nil {
		err = errors.Join(err, merged.data.Sync(), merged.index.Sync())
	}
	if err = errors.Join(err, merged.close()); err != nil {
		return err
	}
	for p := range old {
		err = errors.Join(err, filesys.Remove(p.path+indexExt))
	}
	return err
}

// sweep deletes temporary files, packs without an index, and what belongs to a journal that is gone.
func (c *collector) sweep() error {
	entries, err := os.ReadDir(c.dir)
	for _, e := range entries {
		path, ext := filepath.Join(c.dir, e.Name()), filepath.Ext(e.Name())
		lacks := func(partner string) bool {
			_, err := os.Lstat(strings.TrimSuffix(path, ext) + partner)
			return errors.Is(err, fs.ErrNotExist)
		}
		if ext == filesys.TempExt || ext == packExt && lacks(indexExt) || (ext == snapshotExt || ext == keptExt) && lacks(journalExt) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
