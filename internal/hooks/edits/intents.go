package edits

import (
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/tools/files/textedit"
)

// Intent is what a call means to do to one file.
type Intent struct {
	Path       string
	Old, New   string // the text that goes, and the text that comes
	Whole      bool   // New is all of the file
	From       string // the name that the file moves from, if it does
	Overwrites bool   // whatever is at Path before the call is lost
}

// Intents reads the arguments of write, edit or apply_patch. A file that moves has
// an intent under each of its names. Any other call has none, nor has a broken patch.
func Intents(call *chat.Call) (intents []Intent) {
	if call.Tool != "write" && call.Tool != "edit" && call.Tool != "apply_patch" {
		return nil
	}
	object, _ := tool.Object(call.Args)
	arg := func(name string) string { s, _ := object[name].(string); return s }
	switch call.Tool {
	case "write":
		return []Intent{{Path: arg("filePath"), New: arg("content"), Whole: true, Overwrites: true}}
	case "edit":
		return []Intent{{Path: arg("filePath"), Old: arg("oldString"), New: arg("newString")}}
	}
	files, _ := textedit.ParsePatch(arg("patchText"))
	vacated := map[string]bool{}
	for _, file := range files {
		var before, after []string
		for _, hunk := range file.Hunks {
			before, after = append(before, hunk.Old...), append(after, hunk.New...)
		}
		intent := Intent{Path: file.Path, Old: strings.Join(before, "\n"), New: file.Content + strings.Join(after, "\n"), Whole: file.Action == textedit.Add}
		if file.MoveTo != "" {
			intents, intent.From, intent.Path = append(intents, Intent{Path: file.Path}), file.Path, file.MoveTo
		}
		vacated[file.Path] = vacated[file.Path] || file.MoveTo != "" || file.Action == textedit.Delete
		intent.Overwrites = (intent.Whole || intent.From != "") && !vacated[intent.Path]
		intents = append(intents, intent)
	}
	return intents
}
