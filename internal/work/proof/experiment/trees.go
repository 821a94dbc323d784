package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/view"
	"github.com/reeve/reeve/internal/work/proof/suite"
	"github.com/reeve/reeve/internal/work/proof/verdict"
)

// recipe says how a tree differs from the final one.
type recipe struct {
	swaps []view.Swap
	// lacks says which file's starting content cannot be had, and why. The tree cannot then be made.
	lacks string
	// muted says that the check's linters cannot fail it there.
	muted bool
}

// trees holds a list of changes as the recipes of the trees that they give.
type trees struct {
	verdict.Change
	suite   *suite.Suite
	recipes map[receipt.Tree]*recipe
}

// trees sorts changes into those to tests and those to code.
func (w Work) trees(changes []tree.Change, tests *suite.Suite) trees {
	t := trees{suite: tests, recipes: map[receipt.Tree]*recipe{
		receipt.Final: {}, receipt.Control: {}, receipt.OldTests: {}, receipt.Without: {}, receipt.Start: {}, receipt.NewDependencies: {},
	}}
	packages, lockFollowsTests := w.newPackages(changes, tests), w.lockFollowsTests(changes)
	for _, c := range changes {
		// A Python file is never kept apart, since pytest would collect it with the old tests.
		isNew := path.Ext(c.Path) != ".py" && slices.ContainsFunc(packages, func(dir string) bool { return strings.HasPrefix(c.Path, dir) })
		switch role := tests.Role(c.Path); {
		case role == suite.Code || role == suite.Mixed:
			if w.Files.Unknown(c.Path) { // ignored code is no part of the change
				continue
			}
			t.addCode(w, c, role == suite.Mixed, isNew)
			if lockFollowsTests && path.Base(c.Path) == "Cargo.lock" && c.Before.Exists() {
				t.restore(w, c, receipt.OldTests)
			}
		case isNew:
			t.NewTests = true
			t.restore(w, c, receipt.Start)
		case !c.Before.Exists() && w.mentions(c.Path):
			// The user asked for this file, so its absence at the start is no old test.
			t.NewTests = true
		default:
			t.Tests, t.Runner = append(t.Tests, c.Path), t.Runner || role != suite.Test
			t.restore(w, c, receipt.OldTests, receipt.Start)
		}
	}
	t.placeModules(w, changes)
	if len(t.Tests) > 0 {
		t.Untested = !hasTests(w.Files.Without(changes), tests)
	}
	return t
}

// newPackages returns the folders, each with a final slash, of the packages that are
// wholly new. Such a package has no old tests and cannot steer another's, so the old tests run beside all of it.
func (w Work) newPackages(changes []tree.Change, tests *suite.Suite) (folders []string) {
	for _, c := range changes {
		dir := path.Dir(c.Path)
		isCandidate := suite.Manifest(c.Path) && !c.Before.Exists() && dir != "." && !w.Files.Unknown(c.Path)
		if isCandidate && tests.Role(c.Path) != suite.Test && w.isNewFolder(dir) {
			folders = append(folders, dir+"/")
		}
	}
	return folders
}

// addCode takes in a change to a file that holds code and, if it is mixed, tests too.
func (t *trees) addCode(w Work, c tree.Change, mixed, inNewPackage bool) {
	withOldCode := []receipt.Tree{receipt.Without, receipt.NewDependencies}
	if suite.Dependencies(c.Path) {
		withOldCode = withOldCode[:1]
	}
	var before, after []byte
	readable := false
	if mixed || suite.IsSource(c.Path) {
		before, after, readable = w.sides(c)
	}
	if readable && suite.ExamplesChanged(c.Path, before, after) {
		t.Examples = append(t.Examples, c.Path)
	}
	oldTests, oldCode := after, before
	if mixed && readable {
		oldTests, oldCode = suite.Splice(c.Path, after, before), suite.Splice(c.Path, before, after)
	}
	t.restore(w, c, receipt.Start)
	if same(oldTests, after) { // the change is all code
		t.restore(w, c, withOldCode...)
	} else {
		if inNewPackage {
			t.NewTests = true
		} else {
			t.Tests, t.Runner = append(t.Tests, c.Path), t.Runner || suite.Dependencies(c.Path)
			t.put(spliced(c, oldTests), receipt.OldTests)
		}
		if same(oldCode, after) { // it is all tests
			return
		}
		t.put(spliced(c, oldCode), withOldCode...)
	}
	t.Code, t.Dependencies = true, t.Dependencies || suite.Dependencies(c.Path)
}

func spliced(c tree.Change, content []byte) view.Swap {
	if content == nil {
		return view.Swap{Path: c.Path}
	}
	return view.Swap{Path: c.Path, Mode: cmp.Or(c.After.Mode, c.Before.Mode), Content: content}
}

// restore gives some trees a changed file as it was at the start.
func (t *trees) restore(w Work, c tree.Change, in ...receipt.Tree) {
	swap := view.Swap{Path: c.Path, Mode: c.Before.Mode}
	if c.Before.Exists() {
		var err error
		swap.Content, err = w.oldContent(c)
		hidden := errors.Is(err, errHidden)
		if hidden && t.suite.Role(c.Path) == suite.Code && !suite.IsSource(c.Path) {
			return // a secret stays as it is now, like an ignored file
		}
		if err != nil {
			lacks := c.Path + " was not kept"
			if hidden {
				lacks = c.Path + " is hidden by the rules"
			}
			for _, name := range in {
				t.recipes[name].lacks = lacks
			}
			return
		}
	}
	t.put(swap, in...)
}

func (t *trees) put(swap view.Swap, in ...receipt.Tree) {
	for _, name := range in {
		t.recipes[name].swaps = append(t.recipes[name].swaps, swap)
	}
}

// key is the same for recipes that give the same tree.
func (r *recipe) key() string {
	var b strings.Builder
	for _, s := range slices.SortedFunc(slices.Values(r.swaps), func(a, b view.Swap) int { return strings.Compare(a.Path, b.Path) }) {
		fmt.Fprintf(&b, "%q %o %x\n", s.Path, s.Mode, tree.HashOf(s.Content))
	}
	if r.muted {
		b.WriteString("muted\n")
	}
	return b.String() + r.lacks
}

func hasTests(files *tree.Snapshot, tests *suite.Suite) bool {
	for name := range files.Files() {
		if role := tests.Role(name); role == suite.Test || role == suite.Script {
			return true
		}
	}
	return false
}

// mentions reports whether one of the commands has a new file among its words, or a new folder that holds it.
func (w Work) mentions(name string) bool {
	dir, _ := filepath.Rel(w.root(), w.Runner.Workspace.Dir())
	separates := func(r rune) bool { return strings.ContainsRune(" \t\n;&|()<>'\"=:", r) }
	for _, c := range w.Commands() {
		for word := range strings.FieldsFuncSeq(c.Run, separates) {
			named := path.Join(dir, word)
			if inside, ok := strings.CutPrefix(word, w.root()+"/"); ok {
				named = path.Clean(inside)
			}
			if named == name || strings.HasPrefix(name, named+"/") && w.isNewFolder(named) {
				return true
			}
		}
	}
	return false
}

// isNewFolder reports whether the starting tree had no file below a folder.
func (w Work) isNewFolder(dir string) bool {
	for name := range w.Files.Without(w.Changes).Files() {
		if strings.HasPrefix(name, dir+"/") {
			return false
		}
	}
	return true
}

// strictAndLenient returns every change that the experiments may take back, and those that are not excused.
func (w Work) strictAndLenient() (strict, lenient []tree.Change) {
	own := w.counted()
	strict = slices.DeleteFunc(slices.Clone(own), func(c tree.Change) bool {
		return slices.ContainsFunc(w.Earlier, func(earlier tree.Change) bool { return earlier.Path == c.Path })
	})
	lenient = slices.DeleteFunc(own, func(c tree.Change) bool { return suite.Matches(w.MayChange, c.Path) })
	return append(strict, w.Earlier...), lenient
}
