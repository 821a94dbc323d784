package report

import (
	"path"
	"slices"
	"strings"
)

type pytest struct {
	*run
	pytestState
}

type pytestState struct {
	banner   bool   // the run opened with a banner, as it does without -q
	captured bool   // the lines are a test's own output
	recap    bool   // the lines are the short summary, which names tests
	complete bool   // progress has reached 100%
	nested   int    // how many runs inside a test's output are open
	current  string // the test whose outcome is still to come
	ignored  string // the last summary that was taken for a nested run's
	// teardowns counts the errors after a test's own result, and failures has the words with which the recap names each test.
	teardowns int
	failures  map[string][]string
}

func readPytest(s *stream) {
	const (
		outcome = `(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)`
		id      = `(\S+?(?:\[.*?\])?)`
		counts  = `(?:no tests ran|[1-9]\d* (?:failed|passed|skipped|deselected|xfailed|xpassed|warnings?|errors?)(?:, [1-9]\d* [a-z ]+)*)`
		summary = `^(=+ )?(` + counts + `) in \d+\.\d\d(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$`
	)
	p := &pytest{run: s.newRun("pytest")}
	// own wraps a rule that must not act on the output of a test.
	own := func(do func([]string)) func([]string) {
		return func(m []string) {
			if p.nested == 0 && !p.captured {
				do(m)
			}
		}
	}
	s.on("=", `^=+ (test session starts|FAILURES|ERRORS|PASSES|short test summary info) =+$`, p.section)
	s.on("-", `^-+ Captured .* -+$`, func([]string) { p.captured = p.start != 0 })
	s.anywhere("%]", `^(?:\S+\.py )?([.FEsxX]+) +\[ *(\d+)%\]$`, p.progress)
	s.while(&p.banner, `^(\S+::\S+?(?:\[.*?\])?)(?: <- \S+)?(?: `+outcome+`\b.*| [^\]]*)?$`, own(func(m []string) {
		p.current = m[1]
		p.result(m[1], m[2])
	}))
	s.while(&p.banner, `^`+outcome+`(?: \(.*\))?(?: +\[.*\])?$`, own(func(m []string) { p.result(p.current, m[1]) }))
	s.on("[gw", `^\[gw\d+\](?: \[.*?\])? `+outcome+` `+id+`$`, own(func(m []string) { p.result(m[2], m[1]) }))
	s.while(&p.recap, `^(?:`+outcome+`|(SUBFAILED)[(\[].*?[)\]]) `+id+`(?: - .*)?$`, own(func(m []string) {
		if m[1] == "ERROR" && !strings.Contains(m[3], "::") {
			p.unloaded(m[3])
		}
		p.result(m[3], m[1]+m[2])
		if p.failures == nil {
			p.failures = map[string][]string{}
		}
		if m[1] != "PASSED" && s.afford(m[0]) {
			p.failures[strings.Clone(m[3])] = append(p.failures[m[3]], m[1]+m[2])
		}
	}))
	s.on("_", `^_+ ERROR at teardown of .* _+$`, func([]string) {
		if p.nested == 0 && p.start != 0 {
			p.teardowns++
		}
	})
	s.on("_", `^_+ ERROR collecting (\S+) _+$`, func(m []string) {
		if p.nested == 0 && p.start != 0 {
			p.unloaded(m[1])
		}
	})
	s.on("!", `^!+ (?:stopping after|Interrupted|KeyboardInterrupt|xdist|_pytest)`, func([]string) {
		p.Partial = p.Partial || p.nested == 0
	})
	s.on("ImportError while loading conftest", `^\S.* '(.*)'\.$`, own(func(m []string) {
		p.unloaded(path.Base(m[1]))
		p.finish()
	}))
	s.on("=|no tests ran|"+digits, summary, p.summary)
	s.on("=", `^(=+ )(?:no|[\d/]+) tests? collected.* in \d+\.\d\ds =+$()`, p.summary)
	s.atEnd = append(s.atEnd, p.stop)
}

func (p *pytest) section(m []string) {
	if p.start == 0 {
		p.pytestState = pytestState{}
	}
	opening := m[1] == "test session starts"
	switch {
	case opening && (p.banner || p.captured):
		p.nested++
	case opening:
		p.stop()
		p.begin()
		p.banner = true
	case p.nested == 0 && (p.start != 0 || strings.HasPrefix(m[1], "short")):
		p.begin()
		p.captured, p.recap = false, strings.HasPrefix(m[1], "short")
	}
}

// progress counts the marks, which are all that there is if the run ends with no summary.
func (p *pytest) progress(m []string) {
	if p.captured {
		// A quiet run inside a test has no banner to show where it began.
		p.nested = max(p.nested, 1)
	}
	if p.nested > 0 {
		return
	}
	p.begin()
	p.complete = m[2] == "100"
	for _, mark := range m[1] {
		p.count([]Outcome{Passed, Passed, Failed, Failed, Skipped, Skipped}[strings.IndexRune(".XFEsx", mark)], 1)
	}
}

func (p *pytest) result(id, outcome string) {
	file, name, isTest := strings.Cut(id, "::")
	if !isTest || outcome == "" {
		return
	}
	test := Test{Name: id, Outcome: outcomeOf(outcome)}
	// A doctest is named by the dotted path of what it documents, which no function's name can be.
	name, _, _ = strings.Cut(name, "[")
	wholeModule := !strings.HasPrefix(name, "test") && (path.Base(file) == name+".py" || path.Base(file) == "__init__.py")
	if strings.HasSuffix(file, ".py") && (strings.Contains(name, ".") || wholeModule) {
		test.Doc, test.File = true, file
	}
	p.name(test)
}

func (p *pytest) summary(m []string) {
	if p.nested > 0 || p.banner && m[1] == "" {
		p.nested = max(0, p.nested-1)
		p.ignored = m[2]
		return
	}
	p.tally(m[2])
	// pytest counts a file that it could not collect as an error.
	p.Failed = max(0, p.Failed-len(unique(p.Unloaded)))
	p.countEachOnce()
	p.finish()
	p.pytestState = pytestState{}
}

// countEachOnce corrects the totals, which have each failed subtest and teardown beside its test's own result.
func (p *pytest) countEachOnce() {
	extra, takenForPassed := p.teardowns, p.teardowns
	for _, words := range p.failures {
		subtests := len(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word != "SUBFAILED" }))
		extra += subtests
		switch failed := slices.Contains(words, "FAILED"); {
		case failed && slices.Contains(words, "ERROR"):
			takenForPassed--
		case !failed && subtests > 0:
			takenForPassed++
		}
	}
	takenForPassed = min(max(takenForPassed, 0), p.Passed)
	p.Passed, p.Failed = p.Passed-takenForPassed, max(p.Failed-extra, 0)+takenForPassed
}

// stop ends a run that printed no summary: one that died, or one with -qq.
func (p *pytest) stop() {
	if p.nested == 0 && p.ignored != "" && p.banner {
		p.tally(p.ignored)
	}
	if p.start != 0 && p.complete && !p.banner {
		p.keep()
	}
	p.abandon()
	p.pytestState = pytestState{}
}
