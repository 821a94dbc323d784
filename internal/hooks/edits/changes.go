package edits

import (
	"strings"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/tool"
	"github.com/reeve/reeve/internal/tools/files/textedit"
)

// Change is what a call means to do to one file.
type Change struct {
	Path     string
	Old, New string // the text that goes, and the text that comes
	Whole    bool   // New is all of the file
}

// Changes reads the arguments of write, edit or apply_patch. A file that moves has
// a change under each of its names. Any other call has none, nor has a broken patch.
func Changes(call *chat.Call) (changes []Change) {
	if call.Tool != "write" && call.Tool != "edit" && call.Tool != "apply_patch" {
		return nil
	}
	object, _ := tool.Object(call.Args)
	arg := func(name string) string { s, _ := object[name].(string); return s }
	switch call.Tool {
	case "write":
		return []Change{{Path: arg("filePath"), New: arg("content"), Whole: true}}
	case "edit":
		return []Change{{Path: arg("filePath"), Old: arg("oldString"), New: arg("newString")}}
	}
	files, _ := textedit.ParsePatch(arg("patchText"))
	for _, file := range files {
		var before, after []string
		for _, hunk := range file.Hunks {
			before, after = append(before, hunk.Old...), append(after, hunk.New...)
		}
		change := Change{Path: file.Path, Old: strings.Join(before, "\n"), New: file.Content + strings.Join(after, "\n"), Whole: file.Action == textedit.Add}
		if file.MoveTo != "" {
			changes, change.Path = append(changes, Change{Path: file.Path}), file.MoveTo
		}
		changes = append(changes, change)
	}
	return changes
}
