package delegate

import (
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

// ranWhenChanged reports whether one of the child's commands may have made a file's last change, or its deletion.
func (k *child) ranWhenChanged(path string) bool {
	changed, exists := tree.LastChange(path)
	return slices.ContainsFunc(k.commands, func(s span) bool {
		return !tree.Predates(changed, s.from) && (!exists || !changed.After(s.to))
	})
}
