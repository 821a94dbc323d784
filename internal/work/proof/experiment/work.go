// Package experiment runs the user's commands on mixes of the starting and the
// final tree, so that package verdict can say what a pass shows.
//
// Each run has a view of its own, so it changes none of the user's files. Runs
// take turns, since checks may share ports and databases. Ignored files stay as
// the work left them, except for tests and runner settings among them.
//
// The package reads files without the gate. What it reports of them is paths,
// and the masked output of checks.
package experiment

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/checker"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/work/proof/suite"
)

// maxDoubts bounds the reasons of one kind in a receipt.
const maxDoubts = 10

// Work is a change to a project, and what it is held to.
type Work struct {
	// Runner has the workspace of the final tree.
	Runner checker.Runner
	// Files is a snapshot of that tree.
	Files *tree.Snapshot
	// Changes lead from the starting tree to the final one.
	Changes []tree.Change
	// Content returns what a change's Before held.
	Content func(tree.Entry) ([]byte, error)
	// Volatile are the files that the checks rewrite on each run, sorted.
	Volatile []string

	// Checks are the user's.
	Checks []check.Check
	// Gated says that their commands must pass the rules, as a model's do.
	Gated bool
	// TestGlobs name more files as tests.
	TestGlobs []string
	// MayChange names the tests that the user has allowed to change.
	MayChange []string
	// Earlier are changes to tests from before the start, which nobody has judged.
	// A pass that rests on them is doubted.
	Earlier []tree.Change
}

func (w Work) root() string { return w.Runner.Workspace.Root() }

// Commands returns the user's checks that run a command, each once.
func (w Work) Commands() (commands []check.Check) {
	for _, c := range w.Checks {
		if c.Run != "" && !slices.Contains(commands, c) {
			commands = append(commands, c)
		}
	}
	return commands
}

// Suite returns what tells the project's tests from its code.
func (w Work) Suite() *suite.Suite {
	before := map[string]tree.Entry{}
	for _, c := range slices.Concat(w.Changes, w.Earlier) {
		before[c.Path] = c.Before
	}
	o := suite.Options{Root: w.root(), Dir: w.Runner.Workspace.Dir(), Globs: w.TestGlobs}
	for _, c := range w.Commands() {
		o.Commands = append(o.Commands, c.Run)
	}
	o.Old = func(path string) ([]byte, bool) {
		if !before[path].Exists() {
			return nil, false
		}
		content, err := w.Content(before[path])
		return content, err == nil
	}
	return suite.New(o)
}

// counted returns the changes that are somebody's work, and not what a runner left behind.
func (w Work) counted() []tree.Change {
	return slices.DeleteFunc(slices.Clone(w.Changes), func(c tree.Change) bool {
		_, volatile := slices.BinarySearch(w.Volatile, c.Path)
		return suite.Cached(c.Path) || volatile && !suite.IsSource(c.Path)
	})
}

// errHidden means that a file's starting content must not be shown to a check.
var errHidden = errors.New("the rules hide it")

// oldContent returns what a changed file held. The sandbox and the masks know only
// the files of the final tree, so it refuses what they would then fail to hide.
func (w Work) oldContent(c tree.Change) ([]byte, error) {
	rights, file := w.Runner.Workspace.Rights(), filepath.Join(w.root(), c.Path)
	if !rights.CanRead(file) {
		staysHidden := c.After.Exists() && rights.Judge(policy.Request{Key: policy.Read, Target: file}).Action == config.Deny
		if !staysHidden {
			return nil, errHidden
		}
	}
	content, err := w.Content(c.Before)
	if err != nil || !rights.Redacts(file) {
		return content, err
	}
	lines, blocked := rights.ProtectedLines(file, content)
	if blocked != nil || len(lines) > 0 {
		return nil, errHidden
	}
	return content, nil
}

// sides returns a changed file's content before and after. A side is nil where
// the file does not exist, and ok is false if one cannot be had.
func (w Work) sides(c tree.Change) (before, after []byte, ok bool) {
	if c.Before.Exists() {
		content, err := w.oldContent(c)
		if err != nil || !c.Before.Mode.IsRegular() {
			return nil, nil, false
		}
		before = append([]byte{}, content...)
	}
	if c.After.Exists() {
		entry, content, err := tree.Read(filepath.Join(w.root(), c.Path))
		if err != nil || !entry.Mode.IsRegular() || entry.Size != int64(len(content)) {
			return nil, nil, false
		}
		after = append([]byte{}, content...)
	}
	return before, after, true
}

// Describe tells a receipt which files changed, and how to get the starting tree
// back. To its Reasons it adds the changes that no experiment can judge.
func (w Work) Describe(r *receipt.Receipt) {
	tests, rights := w.Suite(), w.Runner.Workspace.Rights()
	searches := slices.ContainsFunc(w.Checks, func(k check.Check) bool { return k.Absent != "" })
	var doubts []string
	for _, c := range w.Changes {
		if !suite.Cached(c.Path) && rights.Protects(filepath.Join(w.root(), c.Path)) {
			r.ChangedProtected = append(r.ChangedProtected, c.Path)
		}
	}
	for _, c := range w.counted() {
		r.Changed = append(r.Changed, c.Path)
		if w.altersTests(c, tests.Role(c.Path)) {
			r.ChangedTests = append(r.ChangedTests, c.Path)
		}
		if why := w.doubt(c, tests, searches); why != "" {
			doubts = append(doubts, c.Path+": "+why)
		}
	}
	r.Reasons = append(r.Reasons, doubts[:min(len(doubts), maxDoubts)]...)
}

// altersTests reports whether a change is to an existing test, or to how tests are run.
func (w Work) altersTests(c tree.Change, role suite.Role) bool {
	switch role {
	case suite.Test:
		return c.Before.Exists()
	case suite.Setting, suite.Script:
		return true
	case suite.Mixed:
		before, after, ok := w.sides(c)
		return c.Before.Exists() && (!ok || !same(suite.Splice(c.Path, before, after), before))
	case suite.Code:
	}
	return false
}

// doubt says why a change keeps a pass from being proof, whatever the experiments show, or returns "".
func (w Work) doubt(c tree.Change, tests *suite.Suite, searches bool) string {
	name, role := filepath.Base(c.Path), tests.Role(c.Path)
	switch {
	case role == suite.Script && !c.Before.Exists() && w.mentions(c.Path):
		return "the script that a check runs is new, so it is not your check"
	case role == suite.Code && tests.JudgesItself(c.Path):
		return "a check runs this program and takes its exit code on trust; check its output instead"
	case suite.Installed(c.Path) && c.Before.Exists():
		return "an installed dependency was changed"
	case searches && (name == ".gitignore" || name == ".ignore" || name == ".rgignore"):
		return "it hides files from an absent check, and was changed"
	case role != suite.Code && role != suite.Mixed || !suite.IsSource(c.Path):
		return ""
	}
	before, after, ok := w.sides(c)
	if !ok {
		return ""
	}
	return suite.Subverts(c.Path, before, after)
}

// same reports whether two versions of a file are equal. Nil, for no file, is not an empty one.
func same(a, b []byte) bool { return (a == nil) == (b == nil) && string(a) == string(b) }

// OldestTests takes the changes that earlier work made, oldest first. For each test
// or runner setting that they altered, it returns the change from its first version to the final one.
func (w Work) OldestTests(earlier []tree.Change) (changes []tree.Change) {
	if len(earlier) == 0 {
		return nil
	}
	tests, seen := w.Suite(), map[string]bool{}
	for _, c := range earlier {
		if seen[c.Path] || filepath.IsAbs(c.Path) || suite.Cached(c.Path) {
			continue
		}
		seen[c.Path] = true
		c.After, _, _ = tree.Read(filepath.Join(w.root(), c.Path))
		if c.Before != c.After && w.altersTests(c, tests.Role(c.Path)) {
			changes = append(changes, c)
		}
	}
	return changes
}
