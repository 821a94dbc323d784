package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tools/files"
	"github.com/reeve/reeve/internal/tools/lsp/client"
	"github.com/reeve/reeve/internal/workspace"
	"github.com/reeve/reeve/internal/workspace/charset"
)

func (q *query) nothingToRename() error {
	return fmt.Errorf("there is nothing to rename at that position; point at the name itself. %s", q.aim.choices())
}

type textEdit struct {
	Range   client.Range
	NewText string
}

// fileChange is one entry of documentChanges: edits, or what Kind says.
type fileChange struct {
	TextDocument        struct{ URI string }
	Edits               []textEdit
	Kind                string
	URI, OldURI, NewURI string
}

// workspaceEdit has either of the protocol's two forms.
type workspaceEdit struct {
	Changes         map[string][]textEdit
	DocumentChanges []fileChange
}

func (e workspaceEdit) changes() []fileChange {
	if len(e.DocumentChanges) > 0 {
		return e.DocumentChanges
	}
	var changes []fileChange
	for _, uri := range slices.Sorted(maps.Keys(e.Changes)) {
		changes = append(changes, fileChange{TextDocument: struct{ URI string }{uri}, Edits: e.Changes[uri]})
	}
	return changes
}

func (s *Servers) prepareRename(ctx context.Context, call *tool.Call, a at) (tool.Result, error) {
	return s.askAt(ctx, call, a, "renameProvider", func(q *query, params map[string]any) (string, error) {
		var answer *struct {
			client.Range
			Named *client.Range `json:"range"`
		}
		if err := q.call(ctx, "textDocument/prepareRename", params, &answer); err != nil || answer == nil {
			return "", cmp.Or(err, q.nothingToRename())
		}
		r := cmp.Or(answer.Named, &answer.Range)
		start, end := q.file.Offset(r.Start), q.file.Offset(r.End)
		p, visible := q.locate(filesys.URI(q.file.path), r.Start)
		if !visible || start >= end || r.Start.Line != r.End.Line {
			return "It can be renamed.", nil
		}
		return fmt.Sprintf("%s  %s can be renamed.", p, text.Line(q.file.Content[start:end], 200)), nil
	})
}

func (s *Servers) rename(ctx context.Context, call *tool.Call, a renameArgs) (tool.Result, error) {
	if strings.TrimSpace(a.NewName) == "" {
		return tool.Result{}, errors.New("newName is empty; give the new name")
	}
	var changed []workspace.Changed
	result, err := s.askAt(ctx, call, a.at, "renameProvider", func(q *query, params map[string]any) (string, error) {
		if q.aim.missed { // a change is never made on a guess
			return "", q.nothingToRename()
		}
		var answer workspaceEdit
		params["newName"] = a.NewName
		if err := q.call(ctx, "textDocument/rename", params, &answer); err != nil {
			return "", err
		}
		edits, count, err := q.plan(answer.changes())
		if err == nil {
			changed, err = q.w.Apply(ctx, edits...)
		}
		if err != nil {
			return "", fmt.Errorf("nothing was renamed: %w", err)
		}
		return fmt.Sprintf("Renamed %s to %s with %s:", q.aim.name.text, a.NewName, text.Count(count, "edit")), nil
	})
	if err == nil {
		summary := files.Summarize(call.Workspace, changed)
		result.Text, result.Detail = result.Text+"\n"+summary.Text, summary.Detail
	}
	return result, err
}

// plan turns a server's changes into the workspace's, and counts the edits of text.
func (q *query) plan(changes []fileChange) (edits []workspace.Edit, count int, err error) {
	if len(changes) == 0 {
		return nil, 0, q.nothingToRename()
	}
	planned := map[string]bool{} // files that an earlier change has made or edited
	for _, c := range changes {
		path := client.Path(cmp.Or(c.TextDocument.URI, c.OldURI, c.URI))
		edit := workspace.Edit{Path: path, Delete: c.Kind == "delete", MoveTo: client.Path(c.NewURI)}
		switch {
		case path == "" || c.Kind == "rename" && edit.MoveTo == "":
			return nil, 0, errors.New("the server wants to change something that is not a file")
		case c.Kind == "rename" && q.w.Exists(edit.MoveTo):
			return nil, 0, fmt.Errorf("%s is in the way", q.w.Rel(edit.MoveTo))
		case c.Kind == "create":
			edit.Change = func(old []byte, _ bool) ([]byte, error) { return append([]byte{}, old...), nil }
		case c.Kind == "":
			edit.Change = q.rewriter(path, c.Edits, !planned[path])
		}
		planned[path], planned[edit.MoveTo] = true, true
		edits, count = append(edits, edit), count+len(c.Edits)
	}
	return edits, count, nil
}

// rewriter returns the change that makes edits in a file. If they are its first,
// the file must still be as the server saw it.
func (q *query) rewriter(path string, edits []textEdit, first bool) func([]byte, bool) ([]byte, error) {
	return func(old []byte, exists bool) ([]byte, error) {
		if !exists {
			return nil, workspace.ErrMissing
		}
		if seen, known := q.stamps[path]; known && first && filesys.StampOf(path) != seen.Stamp {
			return nil, errors.New("it changed in the meantime; try again")
		}
		if f := q.open(path); f != nil && slices.ContainsFunc(edits, f.touchesProtected) {
			return nil, errors.New("the name is also used in its protected lines")
		}
		content, encoding, err := charset.Decode(old)
		for _, e := range edits {
			err = cmp.Or(err, encoding.Accepts(e.NewText))
		}
		if err == nil {
			content, err = applyEdits(content, edits)
		}
		return encoding.Encode(content), err
	}
}

func (f *file) touchesProtected(e textEdit) bool {
	for i := text.LineAt(f.starts, f.Offset(e.Range.Start)); i <= text.LineAt(f.starts, f.Offset(e.Range.End)); i++ {
		if f.protected[i] {
			return true
		}
	}
	return false
}

// applyEdits makes edits whose ranges are all in the original text. New lines get its endings.
func applyEdits(content string, edits []textEdit) (string, error) {
	t := client.NewText(content)
	// A server may list one edit twice, as for a file that is in two projects.
	edits = slices.Compact(slices.SortedStableFunc(slices.Values(edits), func(a, b textEdit) int {
		return cmp.Or(a.Range.Start.Line-b.Range.Start.Line, a.Range.Start.Character-b.Range.Start.Character)
	}))
	var out strings.Builder
	done, crlf := 0, strings.Contains(content, "\r\n")
	for _, e := range edits {
		start, end := t.Offset(e.Range.Start), t.Offset(e.Range.End)
		if start < done || end < start {
			return "", errors.New("the server's edits overlap")
		}
		if crlf {
			e.NewText = strings.ReplaceAll(strings.ReplaceAll(e.NewText, "\r\n", "\n"), "\n", "\r\n")
		}
		out.WriteString(content[done:start])
		out.WriteString(e.NewText)
		done = end
	}
	return out.String() + content[done:], nil
}
