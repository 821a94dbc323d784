package report

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// The lines of go test. The first group of goStep and goResult is indentation, or a print that lacked a newline.
// It is never the start of a -json event, which quotes these lines.
const (
	goStep     = `^(|[^{].*?)=== (RUN|PAUSE|CONT|NAME) +(\S*)$`
	goResult   = `^(.*?)--- (PASS|FAIL|SKIP): (\S+) \(\d+\.\d+s\)$`
	goVerdict  = `^(ok  |FAIL|\?   )\t(\S+)(\t\d+\.\d+s.*|\t\(cached\).*|\t\[no test files\]| \[(?:build|setup) failed\])$`
	goTestName = `^(?:Test|Example|Fuzz)`
	goIndent   = "    "
)

// goPackage gathers the tests of one package. In text, the package's name comes only after them.
type goPackage struct {
	*run
	unfinished map[string]bool // the tests that have started; false while one is paused
	parent     string          // the last top-level test with a result, which its subtests' results follow
	verbose    bool
	empty      bool // it warned that it has no tests to run
}

func readGo(s *stream) {
	fresh := func(r *run) goPackage { return goPackage{run: r, unfinished: map[string]bool{}} }
	p := fresh(s.newRun("go test"))
	// A verdict amid unfinished tests means a crash, or that a test printed it. If one of those tests
	// then has a result, it was printed, and the package goes on from where it was.
	var interrupted goPackage

	s.anywhere("=== ", goStep, func(m []string) {
		if !strings.HasPrefix(m[1], goIndent) && s.match(goTestName, m[3]) != nil {
			p.begin()
			p.step(strings.ToLower(m[2]), m[3])
		}
	})
	s.anywhere("--- ", goResult, func(m []string) {
		if !ownResult(m, &p.parent) {
			return
		}
		if interrupted.unfinished[m[3]] && !p.unfinished[m[3]] {
			*p.run = *interrupted.run
			p.unfinished, p.verbose, interrupted = interrupted.unfinished, true, goPackage{}
		}
		if p.unfinished[m[3]] || m[2] == "FAIL" || s.room == 0 {
			p.begin()
			p.result(m[3], outcomeOf(m[2]))
		}
	})
	s.on("testing: warning: no tests to run", `^\S`, func([]string) { p.empty = true })
	s.on("panic: |fatal error: ", `^\S.*`, func(m []string) { p.crash(m[0]) })
	s.on("ok  \t|FAIL\t|?   \t", goVerdict, func(m []string) {
		if len(p.unfinished) > 0 {
			before := *p.run
			before.Tests = slices.Clone(before.Tests)
			interrupted = goPackage{run: &before, unfinished: p.unfinished}
		}
		p.end(m)
		p = fresh(p.run)
	})
	s.on("\t", `^\t\S+\t\tcoverage: 0\.0% of statements$`, func([]string) { (&run{s: s, runner: p.runner}).finish() })

	// With -json the packages interleave, and each event names its own.
	packages := map[string]*goPackage{}
	s.on(`{"Time":|{"Action":`, `^\{`, func([]string) {
		var event struct{ Action, Package, Test, Output string }
		if json.Unmarshal([]byte(s.text), &event) != nil || event.Package == "" {
			return
		}
		if packages[event.Package] == nil {
			if !s.afford(event.Package) {
				return
			}
			packages[event.Package] = new(fresh(&run{s: s, runner: p.runner}))
		}
		p := packages[event.Package]
		p.verbose = true
		p.crash(event.Output)
		switch {
		case event.Test == "":
			verdict := s.match(goVerdict, strings.TrimSpace(event.Output))
			if verdict != nil {
				p.end(verdict)
				delete(packages, event.Package)
			}
		case outcomeOf(event.Action) != noOutcome:
			p.result(event.Test, outcomeOf(event.Action))
		default:
			p.step(event.Action, event.Test)
		}
	})

	s.atEnd = append(s.atEnd, func() {
		if p.verbose {
			p.abandon()
		}
		for _, name := range slices.Sorted(maps.Keys(packages)) {
			if packages[name].total()+len(packages[name].unfinished) > 0 {
				packages[name].qualify(name)
				packages[name].begin()
				packages[name].abandon()
			}
		}
	})
}

// ownResult reports whether a match of goResult is a result, rather than text in a test's log, which is indented.
// It keeps the name of the last top-level test in parent.
func ownResult(m []string, parent *string) bool {
	if strings.HasPrefix(m[1], goIndent) {
		return strings.TrimSpace(m[1]) == "" && strings.HasPrefix(m[3], *parent+"/")
	}
	*parent, _, _ = strings.Cut(m[3], "/")
	return true
}

func (p *goPackage) step(action, test string) {
	_, started := p.unfinished[test]
	if action == "run" && p.s.afford(test) || started && (action == "pause" || action == "cont") {
		p.verbose = true
		p.unfinished[strings.Clone(test)] = action != "pause"
	}
}

func (p *goPackage) result(test string, outcome Outcome) {
	delete(p.unfinished, test)
	p.count(outcome, 1)
	p.name(Test{Name: test, Outcome: outcome})
}

// crash notes a line that says that the test binary is dying. It counts only if the package then fails.
func (p *goPackage) crash(line string) {
	p.Partial = p.Partial || strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
	p.TimedOut = p.TimedOut || strings.HasPrefix(line, "panic: test timed out")
}

func (p *goPackage) qualify(name string) {
	for i := range p.Tests {
		if !p.s.afford(name) {
			p.Tests = p.Tests[:i]
			return
		}
		p.Tests[i].Name = name + "::" + p.Tests[i].Name
	}
}

// end takes a match of goVerdict.
func (p *goPackage) end(m []string) {
	failed, name, note := m[1] == "FAIL", m[2], m[3]
	if strings.HasSuffix(note, " failed]") {
		p.unloaded(name)
		p.finish()
		return
	}
	p.Partial = p.Partial && failed || len(p.unfinished) > 0
	p.Coarse = !p.verbose && !p.empty && !strings.Contains(note, "[no test") && (!failed || p.Failed > 0)
	if !failed {
		p.Failed = 0
	}
	// A crash is the failure of the tests that were running, or else of the package. A timeout is nobody's.
	p.TimedOut = p.TimedOut && failed
	crashed := failed && !p.TimedOut
	for _, test := range slices.Sorted(maps.Keys(p.unfinished)) {
		if crashed && p.unfinished[test] {
			p.count(Failed, 1)
			p.name(Test{Name: test, Outcome: Failed})
		}
	}
	p.qualify(name)
	switch {
	case crashed && p.Failed == 0:
		p.Partial = p.Partial || p.total() == 0
		p.result(name, Failed)
	case p.Coarse && failed:
		p.name(Test{Name: name, Outcome: Failed})
	case p.Coarse:
		p.result(name, Passed)
	}
	p.finish()
}
