package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/report"
	"github.com/reeve/reeve/internal/sys/text"
)

// This file compares runners' reports. Some runners name every test, and others
// only count those that pass, so each question has an answer for both.

// ran counts the tests that came to a result.
func ran(r report.Report) int { return r.Passed + r.Failed }

// incomplete reports whether a runner did not get to all of its tests.
func incomplete(r report.Report) bool { return r.Partial || len(r.Unloaded) > 0 }

// namesAll reports whether a report names the tests that passed too.
func namesAll(r report.Report) bool {
	named := r.Repeats
	for _, test := range r.Tests {
		if test.Outcome != report.Skipped {
			named++
		}
	}
	return !r.Coarse && named >= ran(r)
}

// families returns those of the tests that failed, each once.
func families(r report.Report) (names []string) {
	for _, test := range r.Tests {
		if test.Outcome == report.Failed {
			names = append(names, test.Family())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// shownPassing reports whether a report shows that a test passed.
func shownPassing(r report.Report, name string) bool {
	if i := slices.IndexFunc(r.Tests, func(t report.Test) bool { return t.Name == name }); i >= 0 {
		return r.Tests[i].Outcome == report.Passed
	}
	return r.Known() && !namesAll(r) && !incomplete(r)
}

// onlyNewlyBroken reports whether the new code mends each old test that failed at
// the start, so that those which fail now all passed then.
func onlyNewlyBroken(old, start report.Report) bool {
	mended, broken := start.Failing(), old.Failing()
	switch {
	case len(mended) == 0 || len(mended) < start.Failed || len(broken) == 0 || len(broken) < old.Failed:
		return false // a failure with no name could be either kind
	case len(old.Unloaded)+len(start.Unloaded) > 0 || ran(old) < ran(start):
		return false
	}
	return !slices.ContainsFunc(mended, func(name string) bool { return !shownPassing(old, name) }) &&
		!slices.ContainsFunc(broken, func(name string) bool { return !shownPassing(start, name) })
}

// hasNewVersion reports whether a test is still there, and fails without the change.
func hasNewVersion(family string, old, without, final report.Report) bool {
	if slices.Contains(families(without), family) {
		return true
	}
	stillRuns := slices.ContainsFunc(final.Tests, func(t report.Test) bool { return t.Family() == family && t.Outcome == report.Passed })
	return incomplete(without) && (stillRuns || !namesAll(final) && (final.Coarse || ran(final) >= ran(old)))
}

// lostBetween describes the tests that ran before and do not run after, or
// returns "". A test is not lost if it has moved to one of the reports elsewhere.
func lostBetween(before, after report.Report, elsewhere ...report.Report) string {
	if !before.Known() {
		return ""
	}
	if isVerboseGo(before) {
		before, after = withoutSilentPackages(before), withoutSilentPackages(after)
	}
	if before.Coarse || after.Coarse {
		if after.Passed < before.Passed {
			return "fewer packages run tests"
		}
		return ""
	}
	if namesAll(before) && namesAll(after) {
		return few(lostByName(before, after, elsewhere))
	}
	missing := ran(before) - ran(after)
	moved := after.Skipped <= before.Skipped && before.Failed == 0 &&
		slices.ContainsFunc(elsewhere, func(r report.Report) bool { return ran(r) >= ran(before) })
	if missing <= 0 || moved {
		return ""
	}
	description := fmt.Sprintf("%s ran on the old code, and %d on the new", text.Count(ran(before), "test"), ran(after))
	if names := few(before.Failing()); names != "" {
		description += "; on the old code these failed: " + names
	}
	return description
}

// isVerboseGo reports whether a report is that of go test -v alone.
func isVerboseGo(r report.Report) bool {
	return slices.Equal(r.Runners, []string{"go test"}) && slices.ContainsFunc(r.Tests, func(t report.Test) bool {
		return !isPackage(t) && (t.Outcome != report.Failed || !r.Coarse)
	})
}

func isPackage(t report.Test) bool { return !strings.Contains(t.Name, "::") }

// withoutSilentPackages takes out the Go packages that passed with no word of any test. Under -v, they ran none.
func withoutSilentPackages(r report.Report) report.Report {
	if !r.Coarse {
		return r
	}
	tests := slices.DeleteFunc(slices.Clone(r.Tests), func(t report.Test) bool { return isPackage(t) && t.Outcome == report.Passed })
	r.Passed, r.Tests, r.Coarse = r.Passed-(len(r.Tests)-len(tests)), tests, false
	return r
}

func lostByName(before, after report.Report, elsewhere []report.Report) (names []string) {
	outcomes, running := map[string]report.Outcome{}, map[string]bool{}
	for _, test := range after.Tests {
		outcomes[test.Name] = test.Outcome
	}
	for _, r := range append(elsewhere, after) {
		for _, test := range r.Tests {
			if test.Outcome != report.Skipped {
				running[ownName(test)] = true
			}
		}
	}
	// Names may be made from the code's own data, so a name that is gone counts only with a test that is gone.
	fewer := ran(after) < ran(before) || incomplete(before)
	for _, test := range before.Tests {
		outcome, listed := outcomes[test.Name]
		switch {
		case test.Outcome == report.Skipped, listed && outcome != report.Skipped:
		case test.Doc && test.Outcome == report.Passed: // it went with its code
		case !listed && (hasMoved(test, before, after) || passesWithin(test, after)):
		case listed, fewer && (test.Outcome == report.Failed || !running[ownName(test)]):
			names = append(names, test.Name)
		}
	}
	return names
}

// hasMoved reports whether a test that failed now passes in another module of the same test binary.
func hasMoved(test report.Test, before, after report.Report) bool {
	binary, _, _ := strings.Cut(test.Name, "::")
	return test.Outcome == report.Failed && slices.ContainsFunc(after.Tests, func(now report.Test) bool {
		return now.Outcome == report.Passed && strings.HasPrefix(now.Name, binary+"::") &&
			now.Family() != test.Family() && ownName(now) == ownName(test) &&
			!slices.ContainsFunc(before.Tests, func(t report.Test) bool { return t.Name == now.Name })
	})
}

// passesWithin reports whether a Go package, which failed outside any of its tests, now has one that passes.
func passesWithin(test report.Test, after report.Report) bool {
	return isPackage(test) && slices.ContainsFunc(after.Tests, func(now report.Test) bool {
		return now.Outcome == report.Passed && strings.HasPrefix(now.Name, test.Name+"::")
	})
}

// ownName returns a test's family without the package, file or module that it lies in.
func ownName(test report.Test) string {
	family := test.Family()
	return family[strings.LastIndexAny(family, ":.")+1:]
}

// inOneOf reports whether a file that a runner names, from wherever it started, is among some paths.
func inOneOf(file string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return path == file || strings.HasSuffix(path, "/"+file) })
}

// few lists the first of many names.
func few(names []string) string {
	const shown = 5
	return text.ListOf(lists.Map(names[:min(len(names), shown)], func(name string) string { return text.Line(name, 200) }), len(names))
}
