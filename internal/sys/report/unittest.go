package report

import (
	"slices"
	"strings"
)

type unittest struct {
	*run
	current  string // the test whose outcome is still to come
	problems int    // how many failures were described; a test with subtests can have several
	ran      int    // the total from the summary
	ranLine  int
	frames   int      // how many the traceback of the last problem has had
	absent   []string // the names on the command line that do not exist
}

func readUnittest(s *stream) {
	const id = `([\w.]+) \(([\w.]+)\)`
	const outcome = `(ok|FAIL|ERROR|skipped|expected|unexpected)(?: failure| success| ['"].*)?$`
	u := &unittest{run: s.newRun("unittest")}
	var pending bool
	s.on("test|runTest", `^`+id+`(?:$| \.\.\.)`, func(m []string) {
		u.current, pending = unittestName(m[1], m[2]), true
	})
	// A docstring or a print can put the outcome on a later line than the name.
	result := func(m []string) {
		if pending {
			u.result(u.current, outcomeOf(m[1]))
		}
		pending = false
	}
	s.while(&pending, `^(?:\S.* \.\.\. )?`+outcome, result)
	s.on("test|runTest", ` \.\.\. `+outcome, result)
	s.on("FAIL: |ERROR: ", `^\w+: `+id, func(m []string) {
		pending = false
		u.problems++
		u.frames = 0
		u.result(unittestName(m[1], m[2]), Failed)
	})
	s.on(`File "`, `^  File`, func([]string) { u.frames++ })
	// An error with no frame but the loader's own is about the test's name, and not about its code.
	s.on("ModuleNotFoundError: |AttributeError: ", `(?:No module named|has no attribute) '(?:.*\.)?(\w+)'`, func(m []string) {
		if u.frames <= 1 && len(u.Unloaded) > 0 && u.Unloaded[len(u.Unloaded)-1] == m[1] {
			u.absent = append(u.absent, m[1])
		}
	})
	s.on("Ran ", `^Ran (\d+) tests? in \d+\.\d{3}s$`, func(m []string) {
		u.ran, u.ranLine, pending = number(m[1]), s.line, false
	})
	s.on("OK|FAILED|NO TESTS RAN", `^(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$`, u.summary)
}

// unittestName joins a method and its class. Since Python 3.11 the class is followed by the method again.
func unittestName(method, class string) string {
	return strings.TrimSuffix(class, "."+method) + "::" + method
}

func (u *unittest) result(name string, outcome Outcome) {
	rest, unloaded := strings.CutPrefix(name, "unittest.loader._FailedTest")
	if unloaded {
		_, module, _ := strings.Cut(rest, "::")
		u.unloaded(module)
	} else {
		u.name(Test{Name: name, Outcome: outcome})
	}
}

func (u *unittest) summary(m []string) {
	if u.ranLine == 0 || u.s.line > u.ranLine+2 {
		return
	}
	for part := range strings.SplitSeq(m[1], ", ") {
		kind, count, _ := strings.Cut(part, "=")
		if kind == "skipped" || kind == "expected failures" {
			u.Skipped += number(count)
		} else {
			u.Failed += number(count)
		}
	}
	u.Report = u.distinct()
	// The summary counts each failed subtest, and each module that could not be imported.
	u.Failed = max(0, u.Failed-u.problems)
	for _, test := range u.Tests {
		if test.Outcome == Failed && u.problems > 0 {
			u.Failed++
		}
	}
	u.Passed = max(0, u.ran-u.Failed-u.Skipped-len(u.Unloaded))
	u.Unloaded = slices.DeleteFunc(u.Unloaded, func(name string) bool { return slices.Contains(u.absent, name) })
	u.finish()
	*u = unittest{run: u.run}
}
