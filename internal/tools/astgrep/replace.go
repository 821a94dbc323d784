package astgrep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tools/files"
	"github.com/reeve/reeve/internal/workspace"
)

type replaceArgs struct {
	query
	Rewrite string `json:"rewrite"`
	DryRun  *bool  `json:"dryRun,omitempty"`
}

func replace(ctx context.Context, call *tool.Call, a replaceArgs) (tool.Result, error) {
	w := call.Workspace
	if missing := unbound(a.Pattern, a.Rewrite); missing != "" {
		return tool.Result{}, fmt.Errorf("the rewrite uses %s, which the pattern does not capture, so code would be lost; write $NAME or $$$NAME alike in both", missing)
	}
	found, err := find(ctx, w, a.query, "--rewrite="+a.Rewrite)
	if err != nil {
		return tool.Result{}, err
	}
	if found.cut {
		return tool.Result{}, fmt.Errorf("nothing was changed: there are more than %d matches; narrow it with paths or globs", maxMatches)
	}
	found.keepEditable(w)
	if a.DryRun == nil || *a.DryRun || found.count == 0 {
		return tool.Result{Title: a.Pattern, Text: found.preview(w)}, nil
	}
	edits := make([]workspace.Edit, len(found.files))
	for i, f := range found.files {
		edits[i] = workspace.Edit{Path: f.path, Change: func(old []byte, _ bool) ([]byte, error) {
			if w.HashOf(f.path) != workspace.Hash(f.content) {
				return nil, errors.New("it changed in the meantime; try again")
			}
			return f.rewrite(old, f.matches), nil
		}}
	}
	changed, err := w.Apply(ctx, edits...)
	if err != nil {
		return tool.Result{}, fmt.Errorf("nothing was changed: %w", err)
	}
	result := files.Summarize(w, changed)
	result.Text = found.report(found.tally("Replaced"), result.Text+"\n")
	return result, nil
}

// variables finds what ast-grep takes for metavariables: a list, or a single node.
var variables = text.Pattern(`\$\$\$[A-Z_0-9]*|\$[A-Z_][A-Z_0-9]*`)

// unbound returns a metavariable of the rewrite that the pattern does not
// capture. One with no name, or whose name starts with _, captures nothing.
func unbound(pattern, rewrite string) string {
	captured := variables().FindAllString(pattern, -1)
	for _, variable := range variables().FindAllString(rewrite, -1) {
		if name := strings.TrimLeft(variable, "$"); name == "" || name[0] == '_' || !slices.Contains(captured, variable) {
			return variable
		}
	}
	return ""
}

// keepEditable drops the matches that cannot be replaced, and says which.
func (f *findings) keepEditable(w *workspace.Workspace) {
	f.count = 0
	f.files = slices.DeleteFunc(f.files, func(file *file) bool {
		if d := w.Rights().Judge(policy.Request{Key: policy.Edit, Tool: "ast_grep_replace", Target: file.path}); d.Action == config.Deny {
			f.note(fmt.Sprintf("Skipped %s, which is protected: %s.", w.Rel(file.path), d.Reason()))
			return true
		}
		guarded, end := w.HasSegments(file.path), 0
		file.matches = slices.DeleteFunc(file.matches, func(m match) bool {
			switch {
			case m.ReplacementOffsets.Start < end:
				f.note("Matches inside other matches are left; run it again to replace them.")
			case guarded && w.Rights().AltersSegments(file.path, file.content, file.rewrite(file.content, []match{m})):
				f.note(fmt.Sprintf("Skipped %s, which is in a protected segment.", file.place(w, m.Range.ByteOffset.Start)))
			default:
				end = m.ReplacementOffsets.End
				return false
			}
			return true
		})
		f.count += len(file.matches)
		return len(file.matches) == 0
	})
}

// rewrite makes replacements in the file's content or in its redacted copy, whose other lines are the same.
func (f *file) rewrite(content []byte, matches []match) []byte {
	starts, out, done := lineStarts(content), []byte{}, 0
	for _, m := range matches {
		at := m.ReplacementOffsets
		line := text.LineAt(f.starts, at.Start)
		start := starts[line] + at.Start - f.starts[line]
		replacement := m.Replacement
		if own, _, _ := bytes.Cut(content[start:], []byte("\n")); bytes.HasSuffix(own, []byte("\r")) {
			replacement = strings.ReplaceAll(strings.ReplaceAll(replacement, "\r\n", "\n"), "\n", "\r\n")
		}
		out, done = append(append(out, content[done:start]...), replacement...), start+at.End-at.Start
	}
	return append(out, content[done:]...)
}

func (f *findings) preview(w *workspace.Workspace) string {
	var b strings.Builder
	shown := 0
	lines := func(sign, code string) {
		fmt.Fprintf(&b, "  %s %s\n", sign, strings.ReplaceAll(clip(w, code), "\n", "\n  "+sign+" "))
	}
	for _, file := range f.files {
		for _, m := range file.matches[:min(len(file.matches), maxShown-shown)] {
			b.WriteString(file.place(w, m.Range.ByteOffset.Start) + "\n")
			lines("-", m.Text)
			lines("+", m.Replacement)
			shown++
		}
	}
	if shown < f.count {
		f.note(text.Count(f.count-shown, "more change") + " are not shown.")
	}
	if f.count > 0 {
		f.note("This was a dry run. To make the changes, call again with dryRun false.")
	}
	return f.report(f.tally("Would replace"), b.String())
}
