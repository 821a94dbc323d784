package tree

import (
	"maps"
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Written is a file or link that the caller has just made.
type Written struct {
	Path   string // relative to the root
	Hash   Hash
	Status unix.Stat_t // taken after the last write
}

// Seed tells a new tree the hashes of its files, so that the first snapshot need not read them.
// The files are sorted by path. Until that snapshot, [Tree.Last] lists only these files.
//
// now is the change time of something that was written after them, on the same
// file system, and before anyone else could write. A file that is as young as
// that could still change and keep its status, so it is read after all.
func (t *Tree) Seed(files []Written, now time.Time) {
	byFolder := map[string][]file{}
	for i := range files {
		status := statusOf(&files[i].Status)
		dir, name := path.Split(files[i].Path)
		f := file{name: name, Entry: Entry{Mode: status.Mode, Size: status.Size, Hash: files[i].Hash}}
		if status.ctime < now.UnixNano() {
			f.seen = status
		}
		byFolder[dir] = append(byFolder[dir], f)
	}
	seed := &Snapshot{}
	for _, dir := range slices.Sorted(maps.Keys(byFolder)) {
		seed.folders = append(seed.folders, folder{path: dir, files: byFolder[dir]})
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = seed
}
