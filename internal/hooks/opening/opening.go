// Package opening has the hook that shows an agent where it stands before its first
// request: the branch, what is uncommitted, the latest commits, the top of the tree
// and how the tests are run. It says so again after the history has been summarised.
//
// It names only files that the agent may read, and waits for git no longer than its deadline.
package opening

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/history"
	"github.com/reeve/reeve/internal/workspace"
)

const (
	name = chat.OpeningSource

	maxEntries     = 40
	maxUncommitted = 15
	maxCommits     = 4
	// maxIndex is the size of git's index at 7,000 to 13,000 files, by the length of their paths.
	// Past that, git status takes longer than all else before the first request.
	maxIndex = 1 << 20
	maxLine  = 100 // characters of a name or a subject
)

// Hook returns the hook. testCommands finds how a folder's tests are run.
func Hook(testCommands func(root fs.FS, dir string) []string) hook.Hook {
	o := &struct {
		TimeoutMs int `json:"timeout_ms" min:"1"`
	}{TimeoutMs: 400}
	tell := func(ctx context.Context, s *tool.Scope) hook.Outcome {
		return describe(ctx, s, time.Duration(o.TimeoutMs)*time.Millisecond, testCommands)
	}
	return hook.Hook{
		Name: name, Options: o,
		// In a new session it comes before the prompt, so that the task is the last thing read.
		Created: func(ctx context.Context, in *hook.Created) (hook.Outcome, error) { return tell(ctx, &in.Scope), nil },
		Request: func(ctx context.Context, in *hook.Request) (hook.Outcome, error) { return tell(ctx, &in.Scope), nil },
	}
}

// describe says nothing if the model still has an earlier description.
func describe(ctx context.Context, in *tool.Scope, timeout time.Duration, testCommands func(root fs.FS, dir string) []string) hook.Outcome {
	w := in.Workspace
	if in.Log.Marked(name) {
		return hook.Outcome{}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var lines []string
	var parts []func() string
	// A child's task says what it needs of the history, and twenty of them should not each run git.
	if paths := w.Config().Paths; in.Level == 1 && paths.Git && w.Root() == paths.Root {
		lines = append(lines, "Branch: "+cmp.Or(text.Line(tree.FindGit(w.Root()).Branch(), maxLine), "none"))
		parts = append(parts,
			begin(ctx, "Uncommitted: not known, since git status was slow", func() string { return uncommitted(ctx, w) }),
			begin(ctx, "", func() string { return commits(ctx, w) }))
	}
	parts = append(parts, begin(ctx, "", func() string { return top(w) }), begin(ctx, "", func() string { return tests(in, testCommands) }))
	for _, part := range parts {
		if line := part(); line != "" {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return hook.Emit(chat.MarkEvent.New(name))
	}
	return hook.Emit(hook.Once(in.Log, name, name, w.Rights().Mask("The project at this point:\n"+strings.Join(lines, "\n")))...)
}

// begin starts some work, and returns a function that waits for its text, or gives late once ctx has ended.
func begin(ctx context.Context, late string, work func() string) func() string {
	done := make(chan string, 1)
	go func() { done <- work() }()
	return func() string {
		select {
		case result := <-done:
			return result
		case <-ctx.Done():
		}
		select {
		case result := <-done:
			return cmp.Or(result, late)
		default:
			return late
		}
	}
}

func uncommitted(ctx context.Context, w *workspace.Workspace) string {
	if index, err := os.Stat(filepath.Join(tree.FindGit(w.Root()).Dir, "index")); err == nil && index.Size() > maxIndex {
		return "Uncommitted: not listed, since the repository is large"
	}
	changes, err := history.Status(ctx, w.Root())
	switch {
	case err != nil:
		return ""
	case len(changes) == 0:
		return "Uncommitted: nothing"
	}
	var shown []string
	for _, c := range changes {
		if path := filepath.Join(w.Root(), c.Path); len(shown) < maxUncommitted && w.Rights().CanRead(path) {
			shown = append(shown, strings.TrimSpace(c.Code)+" "+entry(w.Rel(path), strings.HasSuffix(c.Path, "/")))
		}
	}
	return "Uncommitted: " + list(shown, len(changes))
}

func commits(ctx context.Context, w *workspace.Workspace) string {
	recent, _ := history.Recent(ctx, w.Root(), maxCommits) // a new repository has none
	if len(recent) == 0 {
		return ""
	}
	said := "Latest commits:"
	for _, commit := range recent {
		said += "\n  " + text.Line(commit, maxLine)
	}
	return said
}

// top lists the working folder. Where that is too long, folders come before files and hidden names last.
func top(w *workspace.Workspace) string {
	entries, _ := w.PeekDir(w.Dir()) // what may not be read is left out
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" })
	if len(entries) == 0 {
		return ""
	}
	rank := func(e fs.DirEntry) int {
		switch {
		case e.Name()[0] == '.':
			return 2
		case e.IsDir():
			return 0
		}
		return 1
	}
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return rank(a) - rank(b) })
	var shown []string
	for _, e := range entries[:min(len(entries), maxEntries)] {
		shown = append(shown, entry(e.Name(), e.IsDir()))
	}
	return "In the working folder: " + list(shown, len(entries))
}

// tests guesses a command only if the user has given none.
func tests(in *tool.Scope, find func(root fs.FS, dir string) []string) string {
	switch {
	case len(in.Checks) > 0 && in.Level == 1:
		return "" // the terms of the proof name them
	case len(in.Checks) > 0:
		return "The user checks the whole work with: " + strings.Join(in.Checks, "; ")
	}
	paths := in.Workspace.Config().Paths // a step's own folders lack what is mounted in them
	if commands := find(os.DirFS(paths.Root), paths.Below(paths.Dir)); len(commands) > 0 {
		return "Tests seem to run with: " + direct(paths.Dir, commands)
	}
	if paths.Root == paths.Dir {
		return ""
	}
	if commands := find(os.DirFS(paths.Root), "."); len(commands) > 0 {
		return "Tests seem to run, from the project's root, with: " + direct(paths.Root, commands)
	}
	return ""
}

// direct joins commands. It prefers the Python environment that dir has to a
// manager of environments, which may be absent, or want the network.
func direct(dir string, commands []string) string {
	const python = ".venv/bin/python"
	line := strings.Join(commands, "; ")
	if !filesys.Exists(filepath.Join(dir, python)) {
		return line
	}
	return strings.NewReplacer("uv run python", python, "poetry run python", python).Replace(line)
}

func entry(name string, isDir bool) string {
	if isDir {
		return text.Line(name, maxLine) + "/"
	}
	return text.Line(name, maxLine)
}

func list(shown []string, total int) string {
	if total > len(shown) {
		shown = append(shown, fmt.Sprintf("%d not shown", total-len(shown)))
	}
	return strings.Join(shown, ", ")
}
