package astgrep

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/protect"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/workspace"
	"github.com/reeve/reeve/internal/workspace/charset"
)

const (
	maxShown      = 200 // matches
	maxMatchLines = 8
	maxContext    = 20
	maxLine       = 300
)

type searchArgs struct {
	query
	Context int `json:"context,omitempty" schema:"-"`
}

// Tools returns ast_grep_search and ast_grep_replace, which are offered if ast-grep is installed.
func Tools(w *workspace.Workspace) []*tool.Tool {
	installed := sync.OnceValue(func() bool { return w.Find(Program) != "" })
	return []*tool.Tool{
		tool.New(tool.Spec[searchArgs]{
			Name: "ast_grep_search", Effect: chat.Searches, Run: search,
			Doc:   "Find code by syntax. In f($A, $$$B), $A is any node and $$$B any list.",
			Offer: func(*tool.Scope) bool { return installed() },
		}),
		tool.New(tool.Spec[replaceArgs]{
			Name: "ast_grep_replace", Effect: chat.Edits, Run: replace,
			Doc: "Rewrite each match of an ast_grep_search pattern. Only previews unless dryRun is false.",
			Offer: func(s *tool.Scope) bool {
				return installed() && s.Workspace.Rights().Offers("ast_grep_replace", policy.Edit)
			},
		}),
	}
}

func search(ctx context.Context, call *tool.Call, a searchArgs) (tool.Result, error) {
	found, err := find(ctx, call.Workspace, a.query)
	if err != nil {
		return tool.Result{}, err
	}
	var b strings.Builder
	shown := 0
	for _, f := range found.files {
		for _, m := range f.matches[:min(len(f.matches), maxShown-shown)] {
			f.show(&b, call.Workspace, m, min(max(a.Context, 0), maxContext))
			shown++
		}
	}
	heading := found.tally("Found")
	if shown < found.count {
		found.note(fmt.Sprintf("Only the first %d are shown; narrow the search with paths or globs.", shown))
	}
	return tool.Result{Title: a.Pattern, Text: found.report(heading, b.String()), Detail: chat.SyntaxDetail{Matches: found.count}}, nil
}

func (f *findings) tally(verb string) string {
	count := fmt.Sprintf("%d matches", f.count)
	switch {
	case f.count == 0:
		return "No matches."
	case f.count == 1:
		count = "1 match"
	case f.cut:
		count = "more than " + count
	}
	return fmt.Sprintf("%s %s in %s.", verb, count, text.Count(len(f.files), "file"))
}

func (f *findings) report(heading, body string) string {
	return strings.TrimSpace(heading + "\n" + body + strings.Join(f.notes, "\n"))
}

// place returns a byte's path:line:column, in characters from 1.
func (f *file) place(w *workspace.Workspace, offset int) string {
	line := text.LineAt(f.starts, offset)
	lead := bytes.TrimPrefix(f.content[f.starts[line]:offset], []byte(charset.BOM))
	return fmt.Sprintf("%s:%d:%d", w.Rel(f.path), line+1, utf8.RuneCount(lead)+1)
}

func (f *file) show(b *strings.Builder, w *workspace.Workspace, m match, around int) {
	at := m.Range.ByteOffset
	first, last := text.LineAt(f.starts, at.Start), text.LineAt(f.starts, at.End-1)
	if first == last && around == 0 {
		fmt.Fprintf(b, "%s  %s\n", f.place(w, at.Start), strings.TrimSpace(f.text(w, first)))
		return
	}
	b.WriteString(f.place(w, at.Start) + "\n")
	for i := max(first-around, 0); i <= min(last+around, len(f.starts)-1); i++ {
		if i == first+maxMatchLines && i < last {
			b.WriteString("  ...\n")
			i = last
		}
		fmt.Fprintf(b, "  %d: %s\n", i+1, f.text(w, i))
	}
}

// text returns a line for showing. It is masked before it is cut, which could split a secret.
func (f *file) text(w *workspace.Workspace, line int) string {
	if f.protected[line] {
		return protect.Marker
	}
	content, _, _ := bytes.Cut(f.content[f.starts[line]:], []byte("\n"))
	return clip(w, strings.TrimSuffix(strings.TrimPrefix(string(content[:min(len(content), 8*maxLine)]), charset.BOM), "\r"))
}

func clip(w *workspace.Workspace, s string) string {
	if len(s) <= maxLine {
		return s
	}
	return text.Head(w.Rights().Mask(s), maxLine) + "..."
}
