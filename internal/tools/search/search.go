// Package search provides the glob and grep tools.
//
// Both run in this process, on the files that the workspace lets the agent
// read, so a denied file or a redacted segment cannot even be seen to match.
// Their results are in order of path whatever the timing, and their memory does
// not grow with the size or number of files. What could not be searched is
// reported beside what was found.
package search

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/workspace"
)

const (
	timeLimit = time.Minute
	noFiles   = "No files found"
)

// gaps gathers what a search could not cover. It is safe for concurrent use.
type gaps struct {
	mu                   sync.Mutex
	withheld, unreadable int
	example              string // of the unreadable, the first by path
	late                 bool
	passed               passedOver
}

// add takes a nil error for what the rules withhold, whose name is not told.
func (g *gaps) add(path string, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err == nil {
		g.withheld++
		return
	}
	g.unreadable++
	if example := showPath(path) + ": " + filesys.Cause(err).Error(); g.example == "" || example < g.example {
		g.example = example
	}
}

// String gives a line for each kind of gap, each after a line feed.
func (g *gaps) String() string {
	var b strings.Builder
	if g.late {
		b.WriteString("\n(Warning: stopped after 60 s, so the results are partial. Search a smaller folder.)")
	}
	if g.unreadable > 0 {
		fmt.Fprintf(&b, "\n(Warning: the results are partial. Could not search %d of the paths, such as %s)", g.unreadable, g.example)
	}
	if g.withheld > 0 {
		fmt.Fprintf(&b, "\n(The read rules left out %d of the paths.)", g.withheld)
	}
	return b.String()
}

// walk runs a search within the time limit, which starts with the walk itself and
// so leaves out any wait for the user's approval.
func (g *gaps) walk(parent context.Context, w *workspace.Workspace, o workspace.WalkOptions, visit func(context.Context, workspace.WalkFile) error) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	timer := time.AfterFunc(timeLimit, cancel)
	defer timer.Stop()
	timer.Stop()
	o.Path, o.Passed = w.Respell(o.Path), g.passed.add
	g.passed.root, _ = filepath.EvalSymlinks(w.Abs(o.Path)) // the walk reports a path that is missing
	o.Skipped, o.Started = g.add, func() { timer.Reset(timeLimit) }
	err := w.Walk(ctx, o, func(f workspace.WalkFile) error { return visit(ctx, f) })
	switch {
	case parent.Err() != nil:
		return context.Cause(parent)
	case ctx.Err() != nil:
		g.late = true
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%w. Give a path that exists, or none to search the working folder", err)
	}
	return err
}

// selectFiles sets which files a walk visits. As in ripgrep, a leading ! turns
// include into an exclusion. A pattern that starts outside the walk's folder,
// with /, ~/ or ../, moves the walk to where its wildcards begin.
func selectFiles(w *workspace.Workspace, o *workspace.WalkOptions, include, exclude string) (err error) {
	excludes := []string{strings.TrimPrefix(exclude, "!")}
	if negated, ok := strings.CutPrefix(include, "!"); ok {
		include, excludes = "", append(excludes, negated)
	}
	if strings.HasPrefix(include, "../") {
		include = filepath.Join(w.Abs(o.Path), include)
	}
	// In a step, installed packages are found in the project itself, and not below the walk's folder.
	if top, rest, deep := strings.Cut(include, "/"); deep && top != "" && top != "~" {
		if start, found := w.Abs(o.Path), w.Abs(filepath.Join(w.Abs(o.Path), top)); !filesys.Within(start, found) {
			include = found + "/" + rest
		}
	}
	if strings.HasPrefix(include, "~/") {
		include = w.Abs(include)
	}
	if rest, inside := strings.CutPrefix(include, w.Abs(o.Path)+"/"); inside {
		include = "/" + rest
	} else if filepath.IsAbs(include) && strings.Count(include, "/") > 1 {
		fixed := include[:strings.IndexAny(include+"*", `*?[{\`)]
		if cut := strings.LastIndexByte(fixed, '/'); cut > 0 {
			o.Path, include = include[:cut], include[cut:]
		}
	}
	return SetGlobs(o, []string{include}, excludes)
}

// SetGlobs limits a walk by patterns that a model wrote.
func SetGlobs(o *workspace.WalkOptions, include, exclude []string) (err error) {
	if o.Include, err = tree.ParseGlobs(readings(include...)...); err == nil {
		o.Exclude, err = tree.ParseGlobs(readings(exclude...)...)
	}
	return err
}

// readings returns each way in which patterns can be meant. Brackets may be a
// class of characters, or part of a name, as in the route app/[slug]/page.tsx.
func readings(patterns ...string) (all []string) {
	const most = 64
	literal := strings.NewReplacer("[", `\[`, "]", `\]`)
	for _, pattern := range patterns {
		ways := []string{""}
		for _, segment := range strings.SplitAfter(pattern, "/") {
			twofold := strings.Contains(segment, "[") && !strings.Contains(segment, `\`) && len(ways) < most
			var longer []string
			for _, start := range ways {
				longer = append(longer, start+segment)
				if twofold {
					longer = append(longer, start+literal.Replace(segment))
				}
			}
			ways = longer
		}
		all = append(all, ways...)
	}
	return all
}
