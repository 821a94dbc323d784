package delegate

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

// span is a time during which a child's command ran.
type span struct{ from, to time.Time }

// changedByCommands returns the files, other than those known, that the prompt last
// changed while one of the child's commands ran. It returns nil if there is no record.
func (k *child) changedByCommands(known []string) []string {
	rt, root := k.handle.crew.rt, k.workspace.Root()
	changes, err := rt.Undo.OwnChanges(k.promptID)
	if err != nil || !rt.Config.Snapshot || root != rt.Config.Paths.Root {
		return nil
	}
	files := []string{}
	for _, change := range changes {
		path := filesys.Abs(root, change.Path)
		if name := k.workspace.Rel(path); !slices.Contains(known, name) && k.ranWhenChanged(path) {
			files = append(files, name)
		}
	}
	return files
}

// ranWhenChanged judges a file that is gone by the nearest folder above it, whose
// time tells only that the file went no later.
func (k *child) ranWhenChanged(path string) bool {
	_, changed, err := tree.Times(path)
	gone := err != nil
	for err != nil && path != filepath.Dir(path) {
		path = filepath.Dir(path)
		_, changed, err = tree.Times(path)
	}
	return slices.ContainsFunc(k.commands, func(s span) bool {
		return !changed.Before(s.from.Add(-tree.Tick(changed))) && (gone || !changed.After(s.to))
	})
}
