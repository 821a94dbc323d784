package experiment

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/view"
	"github.com/reeve/reeve/internal/work/proof/suite"
)

// module is a Rust file with tests in it that only one side of a change has.
type module struct {
	path   string
	source []byte
	tests  []string
}

// placeModules finds a place for the tests of Rust files that were added or deleted,
// which would otherwise come and go with their code. Those of a file that has moved
// follow it. The others stay without their code, as a test file of any other language does.
func (t *trees) placeModules(w Work, changes []tree.Change) {
	var added, deleted []module
	for _, c := range changes {
		oneSided := c.Before.Exists() != c.After.Exists()
		if path.Ext(c.Path) != ".rs" || !oneSided || w.Files.Unknown(c.Path) || t.suite.Role(c.Path) != suite.Mixed {
			continue
		}
		before, after, _ := w.sides(c) // what cannot be read has no tests
		m := module{path: c.Path, source: slices.Concat(before, after)}
		m.tests = suite.RustTests(m.source)
		switch {
		case len(m.tests) == 0:
		case c.After.Exists():
			added = append(added, m)
		default:
			deleted = append(deleted, m)
		}
	}
	oldTests := t.recipes[receipt.OldTests]
	oldCode := []*recipe{t.recipes[receipt.Without], t.recipes[receipt.NewDependencies]}
	var gone []module
	for _, from := range deleted {
		i := slices.IndexFunc(added, func(to module) bool {
			return !slices.ContainsFunc(from.tests, func(name string) bool { return !slices.Contains(to.tests, name) })
		})
		if i < 0 {
			gone = append(gone, from)
			continue
		}
		to := added[i]
		added = slices.Delete(added, i, i+1)
		oldTests.write(to.path, suite.Splice(to.path, to.source, from.source))
		for _, r := range oldCode {
			r.write(from.path, suite.Splice(from.path, from.source, to.source))
		}
	}
	for _, m := range gone {
		t.Tests = append(t.Tests, m.path)
		t.keepTests(w, oldTests, m)
	}
	for _, m := range added {
		for _, r := range oldCode {
			t.keepTests(w, r, m)
		}
	}
}

// keepTests gives a tree that lacks a module's code the module's tests.
func (t *trees) keepTests(w Work, r *recipe, m module) {
	if t.declare(w, r, m.path) {
		r.write(m.path, slices.Concat(suite.Splice(m.path, []byte{}, m.source), r.read(w, m.path)))
	}
}

// declare makes sure that a tree has a module, if only an empty one. It cannot if the tree lacks the crate.
func (t *trees) declare(w Work, r *recipe, name string) bool {
	if r.read(w, name) != nil {
		return true
	}
	parent, line := t.suite.RustDeclaration(name)
	if parent == "" || !t.declare(w, r, parent) {
		return false
	}
	r.write(parent, slices.Concat(r.read(w, parent), []byte(line)))
	r.write(name, nil)
	return true
}

// lockFollowsTests reports whether Cargo.lock changed only because the tests' own
// dependencies did. Under --locked it must then come from the same side as they do.
func (w Work) lockFollowsTests(changes []tree.Change) (follows bool) {
	for _, c := range changes {
		if path.Base(c.Path) != "Cargo.toml" {
			continue
		}
		before, after, ok := w.sides(c)
		if !ok || !same(suite.Splice(c.Path, after, before), before) {
			return false
		}
		follows = true
	}
	return follows
}

// read returns a file of the recipe's tree, or nil if it has none.
func (r *recipe) read(w Work, name string) []byte {
	for _, s := range r.swaps {
		if s.Path == name && s.Mode == 0 {
			return nil
		} else if s.Path == name {
			return append([]byte{}, s.Content...)
		}
	}
	entry, content, err := tree.Read(filepath.Join(w.root(), name))
	if err != nil || !entry.Exists() {
		return nil
	}
	return append([]byte{}, content...)
}

// write gives the recipe's tree a source file, in place of any other of that name.
func (r *recipe) write(name string, content []byte) {
	r.swaps = slices.DeleteFunc(r.swaps, func(s view.Swap) bool { return s.Path == name })
	r.swaps = append(r.swaps, view.Swap{Path: name, Mode: 0o644, Content: content})
}
