package search

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/workspace"
)

//go:embed glob.md
var globDoc string

const globLimit = 100

type globArgs struct {
	Pattern  string `json:"pattern" desc:"e.g. src/**/*.{ts,tsx}; with no slash, any depth"`
	Path     string `json:"path,omitempty"`
	MaxDepth int    `json:"maxDepth,omitempty" schema:"-"`
	Hidden   *bool  `json:"hidden,omitempty" schema:"-"`
	Follow   bool   `json:"follow,omitempty" schema:"-"`
	NoIgnore bool   `json:"noIgnore,omitempty"`
}

// Glob returns the tool that finds files by name.
func Glob() *tool.Tool {
	return tool.New(tool.Spec[globArgs]{
		Name: "glob", Doc: globDoc, Effect: chat.Searches,
		Needs: func(a globArgs) []policy.Request { return []policy.Request{{Key: "glob", Target: a.Pattern}} },
		Run: func(ctx context.Context, call *tool.Call, a globArgs) (tool.Result, error) {
			return glob(ctx, call.Workspace, a)
		},
	})
}

func glob(ctx context.Context, w *workspace.Workspace, a globArgs) (tool.Result, error) {
	if a.Pattern == "" {
		return tool.Result{}, errors.New("pattern is empty; use * for every file")
	}
	if strings.HasSuffix(a.Pattern, "/") {
		a.Pattern += "**"
	}
	o := workspace.WalkOptions{Path: a.Path, MaxDepth: max(a.MaxDepth, 0), SkipHidden: a.Hidden != nil && !*a.Hidden, Follow: a.Follow, NoIgnore: a.NoIgnore}
	if err := selectFiles(w, &o, a.Pattern, ""); err != nil {
		return tool.Result{}, err
	}
	found, missed, folders := results{limit: globLimit}, gaps{}, spread{}
	err := missed.walk(ctx, w, o, func(_ context.Context, f workspace.WalkFile) error {
		found.add(hit{path: f.Path, count: 1}, 1)
		folders.add(f.Path)
		return nil
	})
	if err != nil {
		return tool.Result{}, err
	}
	found.trim()
	var lines []string
	for _, h := range found.hits {
		lines = append(lines, showPath(h.path))
	}
	if found.total == 0 {
		lines = append(lines, noFiles+nearMisses(ctx, w, o, a.Pattern))
	} else if found.total > found.count {
		lines = append(lines, "", fmt.Sprintf("(Showing the first %d of %d files. Narrow the pattern or the path.)%s", found.count, found.total, &folders))
	}
	return tool.Result{
		Text: strings.Join(lines, "\n") + missed.String() + missed.passed.notes(w, found.total > 0), Title: a.Pattern,
		Detail: chat.GlobDetail{Count: found.count, Truncated: found.total > found.count || missed.late},
	}, nil
}

// nearMisses says what a pattern that found nothing may have been meant for: a
// folder, or names that are spelt with look-alike characters.
func nearMisses(ctx context.Context, w *workspace.Workspace, o workspace.WalkOptions, pattern string) string {
	if entries, err := w.PeekDir(path.Join(w.Abs(o.Path), pattern)); err == nil && len(entries) > 0 {
		return fmt.Sprintf("\n(That is a folder. Use %s/** for the files in it.)", pattern)
	}
	name := path.Base(pattern)
	mayMislead := func(r rune) bool { return r >= utf8.RuneSelf || strings.ContainsRune(` '"`, r) }
	alike, err := tree.ParseGlobs(text.Fold(name))
	if err != nil || !strings.ContainsFunc(name, mayMislead) {
		return ""
	}
	var names sample
	o.Include = tree.Globs{}
	_ = new(gaps).walk(ctx, w, o, func(_ context.Context, f workspace.WalkFile) error { // the first walk has reported any fault
		if alike.Match(text.Fold(path.Base(f.Path))) {
			names.add(f.Path)
		}
		return nil
	})
	return names.note(w, "These names match but for look-alike characters, such as a no-break space or a decomposed accent: %s")
}
