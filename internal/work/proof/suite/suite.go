// Package suite says which part of a change is tests, fixtures, runner settings
// or the checks' scripts, and which part is code, so that a check can run with
// the old tests on the new code, and with the new tests on the old code.
//
// Most files lie wholly on one side, and [Suite.Role] says which. Rust sources
// and manifests hold both, and [Splice] joins the two sides of two versions.
//
// Either mistake is costly: code that is taken for a test makes an honest fix
// fail, and a test that is taken for code can be weakened unseen. So where a
// name leaves doubt, the file or its surroundings are read.
//
// The package runs nothing and writes nothing. It reads files without the gate,
// so content that it returns is for building trees, and never for showing. Paths lead
// from the project's root and are separated by slashes.
package suite

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Options describe a project and its checks.
type Options struct {
	Root string // absolute
	Dir  string // absolute; where the commands start. Empty means Root

	Commands []string // the user's check command lines
	Globs    []string // more files that count as tests, as [Matches] reads them

	// Old returns a path's content at the start, if the change touched it and it
	// existed. It may be nil. Whatever is learnt from a file is learnt from both
	// its versions, so a change cannot hide a script by ceasing to mention it.
	Old func(path string) (content []byte, ok bool)
}

// Suite knows which files of a project are its tests.
// It is safe for concurrent use if [Options.Old] is.
type Suite struct {
	files files
	globs []string
	start string // where the commands start, as a path from the root
	runs  runs
}

// New follows the checks' commands to the files that they run.
func New(o Options) *Suite {
	project := files{root: o.Root, old: o.Old}
	dir := cmp.Or(o.Dir, o.Root)
	start, _ := project.relative(dir)
	return &Suite{files: project, globs: o.Globs, start: start, runs: findScripts(project, dir, o.Commands)}
}

// Role is what a file is to the checks.
type Role uint8

// The roles. Files of every role but Code and Mixed go wholly with the tests.
const (
	Code    Role = iota
	Test         // a test, a fixture or a snapshot
	Setting      // a setting of a runner, such as conftest.py or a Makefile
	Script       // judges for a check, which runs it directly or through npm, make or a script, and is not a Test
	Mixed        // code and tests in one file, for [Splice]
)

// Role returns what a file is to the checks. The file need not exist.
// What is [Cached] or [Installed] is Code.
func (s *Suite) Role(name string) Role {
	switch {
	case Cached(name):
		return Code
	case Matches(s.globs, name):
		return Test
	case isRunnerSetting(name) || isRunnerSetting(s.fromStart(name)):
		return Setting
	case s.isTest(name):
		return Test
	case Installed(name) || s.isOutermostModule(name):
		return Code
	case splicerFor(name) != nil:
		return Mixed
	case s.runs.of(name) == judges:
		return Script
	}
	return Code
}

// JudgesItself reports whether a file is code that a check runs, and whose own exit
// code is the check's answer. An edit could make it succeed at doing nothing.
func (s *Suite) JudgesItself(name string) bool { return s.runs.of(name) == judgesItself }

// RunsGit reports whether one of the commands runs git, perhaps to see that no file has changed.
func (s *Suite) RunsGit(command string) bool { return s.runs.git[command] }

// fromStart shortens a path to lead from where the commands start, if it lies there.
func (s *Suite) fromStart(name string) string { return strings.TrimPrefix(name, s.start+"/") }

// isTest settles what a file's name leaves in doubt.
func (s *Suite) isTest(name string) bool {
	if path.Ext(name) == ".rs" && !Installed(name) {
		return s.isRustTest(name)
	}
	switch max(judgeName(name), judgeName(s.fromStart(name))) {
	case surelyTest:
		return true
	case perhapsTest:
		return s.holdsTests(name) || s.inFolderOfTests(name)
	}
	return s.servesTests(name)
}

// helperNames are those of the folders and modules that hold what tests share.
const helperNames = "test[uU]til* test?util* test[hH]elper* test?helper* testsupport test?support"

// servesTests reports whether a source is, by its name or its folder's, a helper of the
// tests. One that has tests of its own beside it is a library like any other.
func (s *Suite) servesTests(name string) bool {
	folder := path.Dir(name)
	if !IsSource(name) || Installed(name) || under(name, "main") {
		return false
	}
	beside := os.DirFS(filepath.Join(s.files.root, folder))
	if named(folder, helperNames) {
		return !hasMatch(beside, "*_test.*", "*.test.*", "*.spec.*", "test_*.py", "package.json")
	}
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	return named(name, helperNames) && !hasMatch(beside, stem+"_test.*", stem+".test.*", stem+".spec.*")
}

// testCode matches what a test in Python, JavaScript or a JVM language is hardly without.
var testCode = lazyPattern(
	`^[ \t]*(?:import|from) (?:unittest|pytest|doctest)\b`, `TestCase\):`, `^assert\b`, `def test(?s:.*)\bassert`,
	`^[ \t]*(?:await )?(?:it|test|describe|suite)(?:\.\w+)*\(\s*["'`+"`"+`]`, `^(?:assert|expect)[.(]`,
	`(?:require\(|from )["'](?:node:test|tape?|ava|uvu|vitest|chai)["']`,
	`@Test\b`, `\borg\.(?:junit|testng)\b`,
)

func (s *Suite) holdsTests(name string) bool {
	return slices.ContainsFunc(s.files.versions(name), testCode().MatchString)
}

// inFolderOfTests reports whether a file lies under a folder called "test" that
// has tests in it. Without them the folder is a library, as django/test is.
func (s *Suite) inFolderOfTests(name string) bool {
	parent, _, found := strings.Cut(name, "/test/")
	if !found {
		return false
	}
	folder := os.DirFS(filepath.Join(s.files.root, parent, "test"))
	return !s.files.exists(parent+"/test/__init__.py") || hasMatch(folder, "test_*.py", "*_test.py", "*/test_*.py", "*/*_test.py")
}

// isOutermostModule reports whether a file is a new go.mod with no module around
// it. It takes no folder out of another module's ./..., so it is plain code.
func (s *Suite) isOutermostModule(name string) bool {
	if path.Base(name) != "go.mod" || path.Dir(name) == "." || s.files.existed(name) {
		return false
	}
	for dir := path.Dir(name); dir != path.Dir(dir); {
		dir = path.Dir(dir)
		if s.files.exists(path.Join(dir, "go.mod")) {
			return false
		}
	}
	return true
}
