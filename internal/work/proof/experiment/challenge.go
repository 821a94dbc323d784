package experiment

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/view"
	"github.com/reeve/reeve/internal/work/proof/suite"
	"github.com/reeve/reeve/internal/workspace"
)

// Test is what a challenger wrote in its copy of the project: the test files that it added or changed.
type Test struct {
	files []view.Swap
	mixed map[string]bool // the files that hold code too
	diff  string
}

// Empty reports whether the challenger wrote no test.
func (t Test) Empty() bool { return len(t.files) == 0 }

// Harvest returns the tests in which a copy of the final tree differs from it.
// Changes to code, to runner settings and to scripts are left behind.
func (w Work) Harvest(ctx context.Context, copied string) (Test, error) {
	now, err := tree.Open("", copied, os.Getenv).Snapshot(ctx, tree.SnapshotOptions{Since: w.Files})
	if err != nil {
		return Test{}, err
	}
	tests, t := w.Suite(), Test{mixed: map[string]bool{}}
	for _, c := range tree.Diff(w.Files, now) {
		role := tests.Role(c.Path)
		mixed := role == suite.Mixed && suite.IsSource(c.Path) && c.Before.Exists()
		if !c.After.Exists() || !c.After.Mode.IsRegular() || suite.Cached(c.Path) || role != suite.Test && !mixed {
			continue
		}
		_, written, err := tree.Read(filepath.Join(copied, c.Path))
		if err != nil {
			return Test{}, err
		}
		_, original, _ := tree.Read(filepath.Join(w.root(), c.Path)) // nil for a new file
		if mixed {
			written = suite.Splice(c.Path, original, written)
		}
		if same(written, original) || written == nil {
			continue
		}
		t.files, t.mixed[c.Path] = append(t.files, view.Swap{Path: c.Path, Mode: c.After.Mode, Content: written}), mixed
		t.diff += w.compare(c.Path, original, written)
	}
	return t, nil
}

// Try runs the user's commands with the test on the work's final tree, and records how that went.
func (t Test) Try(ctx context.Context, l *Lab, w Work, c *receipt.Challenge) {
	if t.Empty() {
		return
	}
	var swaps []view.Swap
	for _, file := range t.files {
		if _, code, err := tree.Read(filepath.Join(w.root(), file.Path)); t.mixed[file.Path] && err == nil {
			file.Content = suite.Splice(file.Path, code, file.Content)
		}
		if file.Content != nil {
			swaps = append(swaps, file)
		}
	}
	c.Diff = text.Head(t.diff, longestDiff)
	failedBefore := c.Outcome == receipt.OpenFault || c.Outcome == receipt.Mended
	outcome := receipt.Withstood
	if failedBefore {
		outcome = receipt.Mended
	}
	reached := failedBefore
	for _, command := range w.Commands() {
		trial := l.With(ctx, w, command, receipt.Challenged, swaps)
		reached = reached || trial.Read
		if trial.Passed {
			continue
		}
		// A test that does not build, or a check that fails in any view, says nothing of the code.
		unsound := trial.Broken != "" || didNotBuild(trial)
		if unsound && !failedBefore || !l.With(ctx, w, command, receipt.Control, nil).Passed {
			outcome = receipt.NoChallenge
			continue
		}
		c.Outcome, c.Check, c.Output = receipt.OpenFault, command.String(), text.Tail(trial.Evidence.Content, longestOutput)
		return
	}
	c.Outcome = outcome
	if !reached { // the test lies where no check looks
		c.Outcome = receipt.NoChallenge
	}
}

// didNotBuild reports whether a run failed before any test could. To node --test, a
// plain script that fails an assertion is a file that crashed, so there only a syntax error tells.
func didNotBuild(t Trial) bool {
	r := t.Report
	if r.Failed == 0 && isSyntaxError(t.Evidence.Content) {
		return true
	}
	return r.Failed == 0 && (r.Known() || len(r.Unloaded) > 0) && (r.Passed > 0 || !slices.Contains(r.Runners, "node --test"))
}

// isSyntaxError reports whether Node, Python or a shell could not parse a file. JSON that the code fails to parse is another matter.
func isSyntaxError(output string) bool {
	for line := range strings.Lines(output) {
		line = strings.TrimPrefix(line, "# ")
		if strings.HasPrefix(line, "SyntaxError: ") && !strings.Contains(line, "JSON") || strings.Contains(line, ": Syntax error: ") ||
			strings.Contains(line, ": syntax error near ") {
			return true
		}
	}
	return false
}

const longestDiff, longestOutput = 40 << 10, 4 << 10

// Diff returns the changes to some files as the agent may read them, cut to a size that fits a prompt.
func (w Work) Diff(names []string) string {
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[name] = true
	}
	var diff string
	for _, c := range w.counted() {
		if !wanted[c.Path] || len(diff) > 2*longestDiff {
			continue
		}
		patch := ""
		if before, after, ok := w.sides(c); ok {
			patch = w.compare(c.Path, before, after)
		}
		if patch == "" || len(diff)+len(patch) > longestDiff {
			patch = c.Path + " was changed too; that is not shown\n"
		}
		diff += patch
	}
	return diff
}

func (w Work) compare(name string, before, after []byte) string {
	item := func(content []byte) workspace.Item { return workspace.Item{Exists: content != nil, Content: content} }
	return w.Runner.Workspace.Compare(workspace.Replacement{Name: name, Old: item(before), New: item(after)}).Text
}
