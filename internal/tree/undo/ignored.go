package undo

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
)

// A snapshot leaves out ignored files and git's folders. For commands that cannot be
// observed, the small ones among them are saved too, and the rest are missed if they go.

// The bounds on the ignored files that are saved.
const maxIgnoredFiles, maxIgnoredSize = 1000, 1 << 20

// keepIgnored saves the small files that a snapshot left out, those that lie beside the project's
// own first, and notes the status of the large ones. It returns the paths that it did not look into.
func (j *Journal) keepIgnored(snapshot *tree.Snapshot) (uncovered []string, err error) {
	queue := append(j.gitEntries(snapshot), slices.Collect(snapshot.Ignored())...)
	for seen := 0; len(queue) > 0 && seen < maxIgnoredFiles; seen, queue = seen+1, queue[1:] {
		name := queue[0]
		abs := j.store.abs(name)
		now, _ := look(abs) // what cannot be looked at cannot be saved
		switch {
		case now.Mode.IsDir() && (j.rebuilt.folderOf(name+"/x") != "" || path.Base(name) == ".git"):
			uncovered = append(uncovered, name)
		case now.Mode.IsDir():
			entries, _ := os.ReadDir(abs)
			for _, entry := range entries[:min(len(entries), maxIgnoredFiles+1)] {
				queue = append(queue, name+"/"+entry.Name())
			}
			j.setHad(name, now.version)
		case !now.isFile() || now.Mode&fs.ModeIrregular != 0:
		case now.Size > maxIgnoredSize:
			j.setHad(name, now.version)
		default:
			err := j.keep(&now.version, abs, now, false)
			if err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			j.setHad(name, now.version)
		}
	}
	return append(uncovered, queue...), nil
}

// gitEntries lists what is named .git in the project's root and in the folders of a snapshot.
func (j *Journal) gitEntries(snapshot *tree.Snapshot) []string {
	names := []string{".git"}
	for folder := range snapshot.Folders() {
		if name := folder + "/.git"; filesys.Exists(j.store.abs(name)) {
			names = append(names, name)
		}
	}
	return names
}

// noteVanished has undo name the paths that are gone since the snapshot, and of which nothing was saved.
func (j *Journal) noteVanished() {
	const named = 5
	var lost []string
	j.baseline.uncovered = slices.DeleteFunc(j.baseline.uncovered, func(name string) bool {
		if now, err := look(j.store.abs(name)); err != nil || now.Exists() || j.last(name) != nil {
			return false
		}
		if folder := j.rebuilt.folderOf(name + "/x"); folder == "" {
			lost = append(lost, name)
		} else if !slices.Contains(j.unkept, folder) {
			j.abandon(folder)
		}
		return true
	})
	if len(lost) > 0 {
		j.note("These were moved or deleted, and the snapshot has no copy of them: " + text.List(lost, named) + ".")
	}
}
