package search

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/workspace"
)

var (
	//go:embed grep.md
	grepDoc string
	// Each line has a type's names, joined by commas, and then its globs.
	//go:embed filetypes.txt
	fileTypes string
)

type grepArgs struct {
	Pattern       string `json:"pattern"`
	Path          string `json:"path,omitempty"`
	Include       string `json:"include,omitempty" desc:"Glob; ! excludes"`
	Exclude       string `json:"exclude,omitempty" schema:"-"`
	FileType      string `json:"fileType,omitempty" schema:"-"`
	Context       int    `json:"context,omitempty" desc:"Lines"`
	CaseSensitive *bool  `json:"caseSensitive,omitempty" desc:"Default: smart case"`
	WholeWord     bool   `json:"wholeWord,omitempty" schema:"-"`
	FixedStrings  bool   `json:"fixedStrings,omitempty"`
	Multiline     bool   `json:"multiline,omitempty" schema:"-"`
	MaxCount      int    `json:"maxCount,omitempty"`
	MaxColumns    int    `json:"maxColumns,omitempty" schema:"-"`
}

// Grep returns the tool that searches the content of files.
func Grep() *tool.Tool { return grepThrough(newSieve(time.Now)) }

func grepThrough(known *sieve) *tool.Tool {
	return tool.New(tool.Spec[grepArgs]{
		Name: "grep", Doc: grepDoc, Effect: chat.Searches,
		Needs: func(a grepArgs) []policy.Request { return []policy.Request{{Key: "grep", Target: a.Pattern}} },
		Run: func(ctx context.Context, call *tool.Call, a grepArgs) (tool.Result, error) {
			return grep(ctx, call.Workspace, a, known)
		},
	})
}

// bounded returns n within its maximum, or the default if it was not given.
func bounded(n, byDefault, maximum int) int {
	if n <= 0 {
		return byDefault
	}
	return min(n, maximum)
}

// searcher runs one call of grep.
type searcher struct {
	ofType   *tree.Globs
	repeats  func(link string) bool // reports whether the link's target is searched under its own name
	sieve    *sieve
	literals [][]byte // nil if the sieve is of no use
	began    time.Time
	// met counts the files so far, of which the first so many as allowance go through the sieve.
	met       atomic.Int64
	allowance int64
	scanners  sync.Pool
	found     results
	missed    gaps
}

func grep(ctx context.Context, w *workspace.Workspace, a grepArgs, known *sieve) (tool.Result, error) {
	if a.Pattern == "" {
		return tool.Result{}, errors.New("pattern is empty; use . for every line, or glob to list files")
	}
	p, err := compile(a)
	if err != nil {
		return tool.Result{}, err
	}
	s := searcher{found: results{limit: bounded(a.MaxCount, 500, 10_000)}}
	if s.sieve, s.began = known, known.now(); !p.multiline { // a multiline search sees CRLF as LF
		s.literals = p.literals
	}
	s.allowance = known.allowance()
	defer func() { known.searched(s.met.Load()) }()
	s.scanners.New = func() any { return newScanner(p, a, w.Rights().Mask) }
	if s.ofType, err = globsOfType(a.FileType); err != nil {
		return tool.Result{}, err
	}
	o := workspace.WalkOptions{Path: a.Path}
	if err := selectFiles(w, &o, a.Include, a.Exclude); err != nil {
		return tool.Result{}, err
	}
	start := w.RealPath(o.Path)
	s.repeats = func(link string) bool {
		return a.Include == "" && a.FileType == "" && filesys.Within(start, w.RealPath(link))
	}
	if err := s.missed.walk(ctx, w, o, s.searchFile); err != nil {
		return tool.Result{}, err
	}
	s.found.trim()
	return tool.Result{
		Text: s.render(w), Title: a.Pattern,
		Detail: chat.GrepDetail{Matches: s.found.total, Truncated: s.found.total > s.found.count || s.missed.late, OwnLimit: a.MaxCount > 0},
	}, nil
}

func newScanner(p *pattern, a grepArgs, mask func(string) string) *scanner {
	return &scanner{
		finder: newFinder(p),
		rows:   rows{context: bounded(a.Context, 0, 200), columns: bounded(a.MaxColumns, 500, 20_000), locate: p.re, mask: mask},
	}
}

// globsOfType returns nil if no type is named.
func globsOfType(name string) (*tree.Globs, error) {
	if name == "" {
		return nil, nil
	}
	var known []string
	for line := range strings.Lines(fileTypes) {
		fields := strings.Fields(line)
		names := strings.Split(fields[0], ",")
		if slices.Contains(names, strings.ToLower(name)) {
			globs, err := tree.ParseGlobs(fields[1:]...)
			return &globs, err
		}
		known = append(known, names[0])
	}
	return nil, fmt.Errorf("unknown fileType %q. Use include with a glob, or one of: %s", name, strings.Join(known, " "))
}

func (s *searcher) searchFile(ctx context.Context, f workspace.WalkFile) error {
	if f.Link && s.repeats(f.Path) || s.ofType != nil && !s.ofType.Match(filepath.Base(f.Path)) {
		return nil
	}
	var key uint64
	if s.met.Add(1) <= s.allowance && s.literals != nil {
		var ruledOut bool
		if ruledOut, key = s.sieve.look(f, s.literals, s.began); ruledOut {
			return nil
		}
	}
	r, err := f.Open()
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			s.missed.add(f.Path, err)
		}
		return nil
	}
	defer r.Close()
	sc, _ := s.scanners.Get().(*scanner)
	defer s.scanners.Put(sc)
	switch err := sc.scan(ctx, r, s.found.room(f.Path)); {
	case err != nil && ctx.Err() == nil:
		s.missed.add(f.Path, err)
	case sc.binary:
		s.missed.passed.binary.add(f.Path)
	}
	if key != 0 && sc.whole != nil && !foldsToASCII(sc.whole) {
		s.sieve.learn(key, sc.whole)
	}
	if sc.total > 0 && !f.Withheld() {
		s.found.add(hit{path: f.Path, count: len(sc.starts), rows: string(sc.out), starts: slices.Clone(sc.starts)}, sc.total)
	}
	return nil
}

// render puts the warnings first, where no truncation reaches them.
func (s *searcher) render(w *workspace.Workspace) string {
	notes := s.missed.String() + s.missed.passed.notes(w, s.found.total > 0)
	if s.found.total == 0 {
		return noFiles + notes
	}
	var b strings.Builder
	fmt.Fprintf(&b, "Found %d matches%s", s.found.total, notes)
	for _, h := range s.found.hits {
		fmt.Fprintf(&b, "\n%s:\n%s", showPath(h.path), h.rows)
	}
	if s.found.total > s.found.count {
		return b.String() + moreMatches(s.found.count, s.found.total)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func moreMatches(shown, total int) string {
	return fmt.Sprintf("\n(Showing the first %d of %d matches. Narrow the search, or set a higher maxCount.)", shown, total)
}
