// Package report reads what a test runner says about its own run: how many tests passed, failed and were
// skipped, and which. It knows go test, pytest, unittest, cargo test, nextest, jest, vitest, node --test,
// mocha, ava, Maven's surefire and JUnit XML. Any other output is unknown.
//
// A report is only as honest as the program that printed it. Code under test can imitate a runner.
package report

import (
	"slices"
	"strings"
)

// Outcome is how a test ended.
type Outcome uint8

// A test that ends in an error has Failed. An expected failure and a todo, pending or ignored test are Skipped.
const (
	Passed Outcome = iota
	Failed
	Skipped
)

// Test is one test that a report names.
type Test struct {
	// Name is "package::TestX/case", "file.py::test_x[1]", "binary(file.rs)::module::test", "class::method" or
	// "file.js > group > title". It stays the same between runs of one command, in any copy of the project.
	Name    string
	Outcome Outcome
	// Doc marks a doctest, which lies in the comments of the source. File is that source, if the report says.
	Doc  bool
	File string
}

// Family returns the name without its subtest or parameters. A JavaScript title is free text, and stays whole.
func (t Test) Family() string {
	suite, test, qualified := strings.Cut(t.Name, "::")
	if !qualified {
		test = t.Name
	}
	bareFunction := strings.HasPrefix(test, "Test") || strings.HasPrefix(test, "test_")
	end := strings.IndexAny(test, "/[({")
	if end < 0 || t.Doc || strings.Contains(suite, " > ") || !qualified && !bareFunction {
		return t.Name
	}
	return strings.TrimSuffix(t.Name, test[end:])
}

// Report is the sum of the runs that some output describes.
type Report struct {
	// Runners is empty if no runner's report was recognised.
	Runners []string
	// The totals are true even where the runner names only the failures.
	Passed, Failed, Skipped int
	// Tests holds the tests that the report names, each name once. Where several results share a name,
	// a failure outweighs a pass, and a pass outweighs a skip.
	Tests []Test
	// Repeats counts the results that Tests lacks because one Rust item has several examples.
	Repeats int
	// Unloaded names the suites that did not compile, import or get collected. They are not counted in Failed.
	// It can be set with no runner, because cargo and Maven report broken source alike when building and testing.
	Unloaded []string
	// Scripts counts the files that passed without declaring a test, as node --test lets a plain script do.
	Scripts int
	// Partial is set if a runner crashed or stopped early, where its output shows that.
	Partial bool
	// TimedOut is set if the runner's own time limit ended a run, and no test is to blame.
	TimedOut bool
	// Uncovered is set if a coverage tool said that its threshold was missed.
	Uncovered bool
	// Coarse is set if go test ran without -v. Passed then counts the packages that passed with at least one
	// test, and Tests names the packages that ran tests, and the tests that failed.
	Coarse bool
}

// Known reports whether any runner was recognised, even one that ran no tests.
func (r Report) Known() bool { return len(r.Runners) > 0 }

// Add returns the sum of two reports, and changes neither.
func (r Report) Add(other Report) Report {
	var sum Report
	sum.append(r)
	sum.append(other)
	return sum.distinct()
}

// append adds other in place, and leaves repeated names for distinct to remove.
func (r *Report) append(other Report) {
	r.Runners = unique(append(r.Runners, other.Runners...))
	r.Passed += other.Passed
	r.Failed += other.Failed
	r.Skipped += other.Skipped
	r.Scripts += other.Scripts
	r.Repeats += other.Repeats
	r.Tests = append(r.Tests, other.Tests...)
	r.Unloaded = append(r.Unloaded, other.Unloaded...)
	r.Partial = r.Partial || other.Partial
	r.TimedOut = r.TimedOut || other.TimedOut
	r.Uncovered = r.Uncovered || other.Uncovered
	r.Coarse = r.Coarse || other.Coarse
}

// distinct returns the report with each name once.
func (r Report) distinct() Report {
	var tests []Test
	position := map[string]int{}
	for _, test := range r.Tests {
		i, seen := position[test.Name]
		if !seen {
			position[test.Name] = len(tests)
			tests = append(tests, test)
		} else if test.Outcome == Failed || tests[i].Outcome == Skipped {
			tests[i].Outcome = test.Outcome
		}
	}
	r.Tests, r.Unloaded = tests, unique(r.Unloaded)
	return r
}

func unique(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (r *Report) count(outcome Outcome, n int) {
	switch outcome {
	case Passed:
		r.Passed += n
	case Failed:
		r.Failed += n
	case Skipped:
		r.Skipped += n
	}
}

func (r *Report) total() int { return r.Passed + r.Failed + r.Skipped }

// Failing returns the names of the tests that failed.
func (r Report) Failing() (names []string) {
	for _, test := range r.Tests {
		if test.Outcome == Failed {
			names = append(names, test.Name)
		}
	}
	return names
}
