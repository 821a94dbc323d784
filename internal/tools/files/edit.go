package files

import (
	"context"
	_ "embed" // for the description
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/tools/files/textedit"
	"github.com/reeve/reeve/internal/workspace"
	"github.com/reeve/reeve/internal/workspace/charset"
)

//go:embed edit.md
var editDoc string

type editArgs struct {
	FilePath   string `json:"filePath"`
	OldString  string `json:"oldString"`
	NewString  string `json:"newString"`
	ReplaceAll bool   `json:"replaceAll,omitzero"`
}

func detailOf(c workspace.Changed) chat.EditDetail {
	file := chat.EditedFile{Path: c.Path, Patch: c.Diff.Text, Added: c.Diff.Added, Removed: c.Diff.Removed}
	return chat.EditDetail{Diff: c.Diff.Text, File: file, Diagnostics: chat.Diagnostics{}}
}

// Edit returns the edit tool. Its errors wrap those of [textedit.Replace].
func Edit() *tool.Tool {
	return tool.New(tool.Spec[editArgs]{
		Name: "edit", Effect: chat.Edits, Doc: editDoc, Offer: prefersEdits,
		Needs: tool.ThroughWorkspace[editArgs], Run: edit,
	})
}

func edit(ctx context.Context, call *tool.Call, a editArgs) (tool.Result, error) {
	if a.FilePath == "" {
		return tool.Result{}, errNoPath
	}
	w, e := call.Workspace, replacement{editArgs: a}
	if old, marked := strings.CutPrefix(a.OldString, charset.BOM); marked && old != "" {
		e.OldString, e.NewString = old, strings.TrimPrefix(a.NewString, charset.BOM)
	}
	spelling := respell(w, &a.FilePath)
	changes, err := w.Apply(ctx, workspace.Edit{Path: a.FilePath, Change: e.change})
	if errors.Is(err, fs.ErrNotExist) {
		return tool.Result{}, notFound(w, a.FilePath)
	} else if err != nil {
		return tool.Result{}, err
	}
	name, text := w.Rel(a.FilePath), "Edit applied successfully."
	if e.matches > 1 {
		text += fmt.Sprintf(" Replaced %d occurrences.", e.matches)
	}
	return tool.Result{Text: text + disclose(name, e.loose) + spelling, Title: name, Detail: detailOf(changes[0])}, nil
}

// replacement is an edit, and what came of the last time it was tried.
type replacement struct {
	editArgs
	matches int
	loose   []textedit.Loose
}

func (e *replacement) change(old []byte, exists bool) (content []byte, err error) {
	switch {
	case e.OldString == "" && len(old) > 0:
		return nil, errors.New("oldString is empty but the file has content; give the text to replace, or use write")
	case e.OldString == "":
		return []byte(e.NewString), nil
	case !exists:
		return nil, workspace.ErrMissing
	}
	content, e.loose, err = rewrite(old, e.NewString, func(text string) (textedit.Result, error) {
		result, err := textedit.Replace(text, e.OldString, e.NewString, e.ReplaceAll)
		e.matches = result.Matches
		return result, err
	})
	return content, err
}
