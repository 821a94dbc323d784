package report

import (
	"cmp"
	"path"
	"strings"
)

type cargo struct {
	*run
	binary   string // the test binary's name and "::", or empty under -q
	planned  int    // how many tests the binary said that it would run
	nested   int    // how many runs inside a test's output are open
	recap    string // "failures" or "successes", once the lines are the tests' own output
	current  string // the test whose outcome is still to come
	stopped  bool   // a binary failed, and cargo has not shown that it went on to the rest
	checking bool   // this is cargo check or clippy, which compile tests without running them
	// examples has the doctests that have run, both by their item and by their full name.
	examples map[string]bool
}

func readCargo(s *stream) {
	c := &cargo{run: s.newRun("cargo test"), examples: map[string]bool{}}
	// own wraps a rule that must not act on the output of a test.
	own := func(do func([]string)) func([]string) {
		return func(m []string) {
			if c.start == 0 || c.nested == 0 && c.recap == "" {
				do(m)
			}
		}
	}
	s.on("Running ", "^ {5}Running (?:unittests )?(?:(\\S+) \\(|`).*/([^/ ]+)-[0-9a-f]{16}\\b", own(func(m []string) {
		c.abandon()
		c.binary = m[2] + "(" + m[1] + ")::"
	}))
	s.on("running ", `^running (\d+) tests?$`, func(m []string) {
		if c.start != 0 {
			c.nested++
			return
		}
		c.reset()
		c.begin()
		c.planned, c.nested, c.recap, c.current = number(m[1]), 0, "", ""
		c.examples = map[string]bool{}
	})
	s.on("test ", `^test (.+?) \.\.\.(?: (ok|FAILED|ignored)\b.*| .*)?$`, own(func(m []string) { c.result(m[1], m[2]) }))
	s.on("ok|FAILED", `^(ok|FAILED)$`, own(func(m []string) { c.result(c.current, m[1]) }))
	s.anywhere("--- ", `^(.+) --- (FAILED)$`, own(func(m []string) { c.result(m[1], m[2]) }))
	s.on("failures:|successes:", `^(\w+):$`, func(m []string) {
		if c.nested == 0 {
			c.recap = m[1]
		}
	})
	s.on("---- ", `^---- (.+) stdout ----$`, func(m []string) {
		if c.nested == 0 && c.recap == "failures" {
			c.result(m[1], "FAILED")
		}
	})
	s.on("test result: ", `^test result: \w+\. (\d+ passed; \d+ failed; \d+ ignored); (\d+) measured;`, c.summary)
	s.anywhere("error: ", `^(?:test (.+?) \.\.\. .*)?error: (doc)?test failed, to rerun pass`, own(func(m []string) {
		// If the binary printed no summary, it died in the current test.
		c.result(cmp.Or(m[1], c.current), "FAILED")
		c.abandon()
		c.binary, c.stopped = "", m[2] == ""
	}))
	s.on("error: ", `^error: \d+ targets? failed:$`, own(func([]string) { c.stopped = false }))
	s.on("error: no test target named", `^\S`, own(func([]string) { (&run{s: s, runner: c.runner}).finish() }))
	s.on("Checking |Finished ", `^ {4}(\w+) `, func(m []string) { c.checking = m[1] == "Checking" })
	s.on("error: could not compile", "^error: could not compile `(.+?)`(?: \\((.+?)\\))?", own(c.uncompiled))
	s.atEnd = append(s.atEnd, func() {
		// Any script might print "running 3 tests".
		if c.binary != "" || len(c.Tests) > 0 {
			c.abandon()
		}
		s.settled.Partial = s.settled.Partial || c.stopped
	})
	readNextest(s)
}

func (c *cargo) result(name, outcome string) {
	c.current = ""
	if name == "" || c.start == 0 {
		return
	}
	if outcome == "" {
		c.current = name
		return
	}
	test := Test{Name: c.binary + strings.TrimSuffix(name, " - should panic"), Outcome: outcomeOf(outcome)}
	doc := c.s.match(`^(.+?) - (.*?) ?\(line \d+\)`, name)
	if doc != nil {
		test.Doc, test.File = true, path.Clean(doc[1])
		test.Name = test.File + "::" + doc[2]
		c.countExample(doc[0], test)
	}
	c.name(test)
}

func (c *cargo) countExample(full string, test Test) {
	if test.Outcome == Skipped || c.examples[full] || !c.s.afford(full+test.Name) {
		return
	}
	if c.examples[test.Name] {
		c.Repeats++
	}
	c.examples[strings.Clone(full)], c.examples[test.Name] = true, true
}

func (c *cargo) summary(m []string) {
	if c.start != 0 && c.nested > 0 {
		c.nested--
		return
	}
	c.tally(m[1])
	if c.start != 0 && c.total()+number(m[2]) != c.planned {
		c.tally("") // a test printed this line
		return
	}
	c.finish()
	c.binary = ""
}

func (c *cargo) uncompiled(m []string) {
	crate, target := m[1], m[2]
	failure := &run{s: c.s}
	if !c.checking && (strings.HasPrefix(target, "test ") || strings.HasSuffix(target, " test")) {
		failure.runner = c.runner
	}
	// A library is compiled with and without its tests at once, and either may fail first.
	if target != "" && !strings.HasPrefix(target, "lib") {
		crate += " (" + strings.TrimSuffix(target, " test") + ")"
	}
	failure.unloaded(crate)
	failure.finish()
}

func readNextest(s *stream) {
	r := s.newRun("cargo nextest")
	s.on("Starting ", `^ {4}Starting \d+ tests? across \d+ binar`, func([]string) { r.begin() })
	const result = `^ *(?:TRY \d+ )?([A-Z]+) \[[ \d.s]+\] (?:\(.*?\) )?(\S+) (\S+)$`
	s.on("PASS [|LEAK [|SKIP [|FAIL [|TIMEOUT [|SIG|TRY ", result, func(m []string) {
		test := Test{Name: strings.ReplaceAll(m[2], "::", "/") + "::" + m[3], Outcome: outcomeOf(m[1])}
		if test.Outcome == noOutcome {
			test.Outcome = Failed
		}
		if r.start != 0 {
			r.name(test)
		}
	})
	s.on("Summary [", `^ +Summary \[.*?\] \d+(/\d+)? tests? run: (.*)`, func(m []string) {
		r.tally(m[2])
		r.Partial = m[1] != ""
		r.finish()
	})
	s.atEnd = append(s.atEnd, r.abandon)
}
