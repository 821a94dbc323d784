package rewind

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/workspace"
)

// Diff returns what a session's prompts did to files, sorted by path. With a
// message's id, it covers that message's prompt alone. With whole, no patch is cut short.
func (r *Rewinder) Diff(id, message string, whole bool) ([]opencode.FileDiff, error) {
	w, viewErr := r.Runtime.View(id)
	steps, err := r.steps(id)
	info, infoErr := r.Runtime.Store.Recall(id)
	if err := cmp.Or(viewErr, err, infoErr); err != nil {
		return nil, err
	}
	steps = slices.DeleteFunc(steps, func(s step) bool { return s.filesUndone(info.Undone) })
	net := map[string]tree.Change{}
	for _, s := range steps {
		if s.id == "" || message != "" && !slices.Contains(s.messages, message) {
			continue
		}
		changes, _ := r.Runtime.Undo.OwnChanges(s.id) // a prompt that changed nothing, or long ago, has no journal
		for _, c := range changes {
			if earlier, ok := net[c.Path]; ok {
				c.Before = earlier.Before
			}
			net[c.Path] = c
		}
	}
	diffs := []opencode.FileDiff{}
	changes := slices.SortedFunc(maps.Values(net), func(a, b tree.Change) int { return cmp.Compare(a.Path, b.Path) })
	changes = slices.DeleteFunc(changes, func(c tree.Change) bool { return c.Before == c.After || c.Before.Mode.IsDir() || c.After.Mode.IsDir() })
	renamed := renames(changes)
	for _, c := range changes {
		file := r.fileDiff(w, c, whole)
		if from, ok := renamed[c.Path]; ok {
			file.RenamedFrom, c.Before = from.Path, from.Before
		}
		if c.Before.Exists() && c.After.Exists() {
			file.SameContent = c.Before.Hash == c.After.Hash
			if was, is := c.Before.Mode.Perm(), c.After.Mode.Perm(); was != is {
				file.Mode = fmt.Sprintf("%o → %o", was, is)
			}
		}
		diffs = append(diffs, file)
	}
	return diffs, nil
}

// renames returns, by the path of an added file, the deleted one that had the same content. Empty files are never paired.
func renames(changes []tree.Change) map[string]tree.Change {
	renamed := map[string]tree.Change{}
	for _, r := range tree.Renames(changes, func(c tree.Change) (_, _ tree.Hash) { return c.Before.Hash, c.After.Hash }) {
		if r.From.Before.Size > 0 {
			renamed[r.To.Path] = r.From
		}
	}
	return renamed
}

// fileDiff leaves out the patch of a file that is not text, or that the rules hide.
func (r *Rewinder) fileDiff(w *workspace.Workspace, c tree.Change, whole bool) opencode.FileDiff {
	file := opencode.FileDiff{File: c.Path, Status: "modified"}
	if !c.Before.Exists() {
		file.Status = "added"
	} else if !c.After.Exists() {
		file.Status = "deleted"
	}
	before, beforeErr := r.Runtime.Undo.Content(c.Before)
	after, afterErr := r.Runtime.Undo.Content(c.After)
	if beforeErr == nil && afterErr == nil {
		d := w.Compare(workspace.Replacement{
			Whole: whole, Name: c.Path, Old: workspace.Item{Exists: c.Before.Exists(), Content: before}, New: workspace.Item{Exists: c.After.Exists(), Content: after},
		})
		file.Patch, file.Additions, file.Deletions = d.Text, d.Added, d.Removed
	}
	return file
}
