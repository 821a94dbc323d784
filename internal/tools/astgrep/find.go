package astgrep

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/internal/sys/text"
	grep "github.com/reeve/reeve/internal/tools/search"
	"github.com/reeve/reeve/internal/workspace"
)

const (
	timeout    = 60 * time.Second
	batchBytes = 96 << 10 // of paths on one command line
	maxMatches = 20_000
)

type query struct {
	Pattern string   `json:"pattern"`
	Lang    string   `json:"lang"`
	Paths   []string `json:"paths,omitempty"`
	Globs   []string `json:"globs,omitempty" schema:"-"`
}

// file is a file with matches, in order.
type file struct {
	path      string
	content   []byte // unredacted
	starts    []int  // of its lines
	protected map[int]bool
	matches   []match
}

// findings are the matches of a query that the agent may see.
type findings struct {
	files []*file
	count int
	notes []string
	cut   bool // there are more than the limit
}

// find runs a query, with more arguments for ast-grep.
func find(ctx context.Context, w *workspace.Workspace, q query, extra ...string) (*findings, error) {
	lang, endings, err := language(q.Lang)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(q.Pattern) == "" {
		return nil, errors.New("the pattern is empty; give a piece of code, such as f($A)")
	}
	found := &findings{}
	paths, err := found.candidates(ctx, w, q, lang, endings)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errors.New("the search took more than a minute; narrow it with paths or globs"))
	defer cancel()
	args := slices.Concat([]string{"run", "--json=stream", "--lang=" + lang}, patternArgs(lang, q.Pattern), extra, []string{"--"})
	if slices.ContainsFunc(paths, w.Rights().Redacts) {
		found.note("Protected segments are skipped.")
	}
	for batch := range batches(paths) {
		matches, warning, err := run(ctx, w, append(args, batch...), nil)
		if err != nil {
			return nil, err
		}
		if strings.Contains(warning, "ERROR node") {
			found.note("The pattern does not parse as " + lang + "; it must be one whole expression, statement or declaration.")
		}
		if found.add(w, matches); found.cut {
			break
		}
	}
	return found, nil
}

func (f *findings) note(note string) {
	if !slices.Contains(f.notes, note) {
		f.notes = append(f.notes, note)
	}
}

// patternArgs puts a Go call in a function. Alone, f($A) parses as a conversion and matches no call.
func patternArgs(lang, pattern string) []string {
	pattern = strings.TrimSpace(pattern)
	if lang == "go" && isCall(pattern) {
		return []string{"--pattern=func _() { " + pattern + " }", "--selector=call_expression"}
	}
	return []string{"--pattern=" + pattern}
}

// isCall reports whether a pattern is a dotted name and one pair of brackets.
func isCall(pattern string) bool {
	name, rest, _ := strings.Cut(pattern, "(")
	depth := 1
	for i, c := range rest {
		switch c {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return i == len(rest)-1 && name != "" && name != "func" && !strings.ContainsAny(name, " \t\n=:+-*/&|!<>[{,")
			}
		}
	}
	return false
}

// candidates lists the files to search, and notes those that the model would wrongly take for searched.
func (f *findings) candidates(ctx context.Context, w *workspace.Workspace, q query, lang string, endings []string) (paths []string, err error) {
	var include, exclude []string
	for _, glob := range q.Globs {
		if rest, negated := strings.CutPrefix(glob, "!"); negated {
			exclude = append(exclude, rest)
		} else {
			include = append(include, glob)
		}
	}
	var mu sync.Mutex
	seen, withheld := map[string]bool{}, 0
	wanted := func(path string) bool { return slices.Contains(endings, strings.TrimPrefix(filepath.Ext(path), ".")) }
	o := workspace.WalkOptions{Skipped: func(path string, err error) {
		mu.Lock()
		defer mu.Unlock()
		if err == nil && wanted(path) {
			withheld++
		}
	}}
	err = grep.SetGlobs(&o, include, exclude)
	for i := 0; err == nil && i < max(len(q.Paths), 1); i++ {
		if len(q.Paths) > 0 {
			o.Path = w.Respell(q.Paths[i])
		}
		named := w.RealPath(o.Path)
		err = w.Walk(ctx, o, func(file workspace.WalkFile) error {
			// A link is left out: its target is searched under its own name, and changed once.
			mu.Lock()
			defer mu.Unlock()
			if !file.Link && (wanted(file.Path) || file.Path == named) && !file.Withheld() {
				seen[file.Path] = true
			} else if lang == "typescript" && filepath.Ext(file.Path) == ".tsx" {
				f.note("There are also .tsx files, which need lang tsx.")
			}
			return nil
		})
	}
	if withheld > 0 {
		f.note("Skipped " + text.Count(withheld, "file") + " that you may not read.")
	} else if len(seen) == 0 {
		f.note("No file there ends in ." + strings.Join(endings, ", .") + ".")
	}
	return slices.Sorted(maps.Keys(seen)), err
}

func batches(paths []string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for len(paths) > 0 {
			n := 0
			for size := 0; n < len(paths) && size < batchBytes; n++ {
				size += len(paths[n]) + 1
			}
			if !yield(paths[:n]) {
				return
			}
			paths = paths[n:]
		}
	}
}

// add keeps the matches that the agent may see, outermost first.
func (f *findings) add(w *workspace.Workspace, matches []match) {
	slices.SortFunc(matches, func(a, b match) int {
		at, bt := a.Range.ByteOffset, b.Range.ByteOffset
		return cmp.Or(strings.Compare(a.File, b.File), at.Start-bt.Start, bt.End-at.End)
	})
	var current *file
	for _, m := range matches {
		if current == nil || current.path != m.File {
			current = load(w, m.File)
		}
		if !current.shows(m) {
			continue
		}
		if f.cut = f.count == maxMatches; f.cut {
			return
		}
		if len(current.matches) == 0 {
			f.files = append(f.files, current)
		}
		current.matches, f.count = append(current.matches, m), f.count+1
	}
}

// load reads a file. One that cannot be read, or is blocked whole, has no content.
func load(w *workspace.Workspace, path string) *file {
	f := &file{path: path}
	content, err := w.Unredacted(path)
	if err == nil && w.Rights().Redacts(path) {
		f.protected, err = w.Rights().ProtectedLines(path, content)
	}
	if err == nil {
		f.content, f.starts = content, lineStarts(content)
	}
	return f
}

func lineStarts(content []byte) (starts []int) {
	at := 0
	for line := range bytes.Lines(content) {
		starts, at = append(starts, at), at+len(line)
	}
	return starts
}

// shows reports whether a match is still in the file, and clear of protected lines.
func (f *file) shows(m match) bool {
	at := m.Range.ByteOffset
	if at.Start >= at.End || at.End > len(f.content) || string(f.content[at.Start:at.End]) != m.Text {
		return false
	}
	for i := text.LineAt(f.starts, at.Start); i <= text.LineAt(f.starts, at.End-1) && f.protected != nil; i++ {
		if f.protected[i] {
			return false
		}
	}
	return true
}
