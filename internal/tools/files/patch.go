package files

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"errors"
	"fmt"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tools/files/textedit"
	"github.com/reeve/reeve/internal/workspace"
)

//go:embed patch.md
var patchDoc string

type patchArgs struct {
	PatchText string `json:"patchText"`
}

// ApplyPatch returns the apply_patch tool. Its errors wrap those of [textedit.Patch].
func ApplyPatch() *tool.Tool {
	return tool.New(tool.Spec[patchArgs]{
		Name: "apply_patch", Effect: chat.Edits, Key: "edit", Doc: patchDoc, Offer: prefersPatches,
		Needs: tool.ThroughWorkspace[patchArgs], Run: applyPatch,
	})
}

func applyPatch(ctx context.Context, call *tool.Call, a patchArgs) (tool.Result, error) {
	files, err := textedit.ParsePatch(a.PatchText)
	if err != nil {
		return tool.Result{}, err
	}
	edits, loose := make([]workspace.Edit, len(files)), make([][]textedit.Loose, len(files))
	w, spellings := call.Workspace, ""
	for i, file := range files {
		spellings += respell(w, &file.Path)
		if file.MoveTo != "" && w.Abs(w.Respell(file.MoveTo)) != w.Abs(file.Path) { // a move may be meant to mend the name
			spellings += respell(w, &file.MoveTo)
		}
		edits[i] = editOf(file, &loose[i])
	}
	changes, err := w.Apply(ctx, edits...)
	if err != nil {
		return tool.Result{}, fmt.Errorf("the patch was not applied: %w", err)
	}
	result := Summarize(w, changes)
	result.Text = "Success. Updated the following files:\n" + result.Text + spellings
	for i, c := range changes {
		result.Text += disclose(w.Rel(cmp.Or(c.MoveTo, c.Path)), loose[i])
	}
	return result, nil
}

// Summarize lists changed files for a model, one a line, with their diffs as the detail.
func Summarize(w *workspace.Workspace, changes []workspace.Changed) tool.Result {
	detail := chat.PatchDetail{Diagnostics: chat.Diagnostics{}}
	var list []string
	var diffs strings.Builder
	for _, c := range changes {
		letter, kind := classify(c)
		name := w.Rel(cmp.Or(c.MoveTo, c.Path))
		list = append(list, letter+" "+name)
		diffs.WriteString(c.Diff.Text)
		detail.Files = append(detail.Files, chat.PatchedFile{
			Path: c.Path, Relative: name, Type: kind, MovedTo: c.MoveTo,
			Patch: c.Diff.Text, Added: c.Diff.Added, Removed: c.Diff.Removed,
		})
	}
	detail.Diff = diffs.String()
	title := text.Count(len(changes), "file")
	if len(changes) == 1 {
		title = detail.Files[0].Relative
	}
	return tool.Result{Text: strings.Join(list, "\n"), Title: title, Detail: detail}
}

func classify(c workspace.Changed) (letter, kind string) {
	switch {
	case c.Created:
		return "A", "add"
	case c.Deleted:
		return "D", "delete"
	case c.MoveTo != "":
		return "M", "move"
	}
	return "M", "update"
}

// editOf turns a section of a patch into an edit, which reports its loose matches.
func editOf(file textedit.FilePatch, loose *[]textedit.Loose) workspace.Edit {
	if file.Action == textedit.Add {
		return overwrite(file.Path, file.Content)
	}
	e := workspace.Edit{Path: file.Path, MoveTo: file.MoveTo, Delete: file.Action == textedit.Delete}
	if len(file.Hunks) == 0 {
		return e
	}
	var added strings.Builder
	for _, h := range file.Hunks {
		added.WriteString(strings.Join(h.New, ""))
	}
	e.Change = func(old []byte, exists bool) (content []byte, err error) {
		if !exists {
			return nil, workspace.ErrMissing
		}
		content, *loose, err = rewrite(old, added.String(), func(text string) (textedit.Result, error) {
			return textedit.Patch(text, file.Hunks)
		})
		if errors.Is(err, textedit.ErrNoChange) && file.MoveTo != "" {
			return old, nil
		}
		return content, err
	}
	return e
}
