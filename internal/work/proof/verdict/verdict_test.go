package verdict

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/sys/report"
)

// A project is a model of one. Each test expects a value of the code's under its own name.
type project struct {
	code  map[string]int
	tests map[string]int
}

const (
	skips    = -1 // as the code's value: it makes the runner skip the test
	anything = -1 // as a test's value: it has been gutted
)

// style is how much a runner's report says.
type style int

const (
	exitCodeOnly style = iota
	namesFailures
	namesEveryTest
)

func run(code, tests map[string]int, s style) Run {
	r := report.Report{Runners: []string{"runner"}}
	for _, name := range slices.Sorted(maps.Keys(tests)) {
		test := report.Test{Name: name}
		switch {
		case code[name] == skips:
			r.Skipped, test.Outcome = r.Skipped+1, report.Skipped
		case tests[name] == anything || tests[name] == code[name]:
			r.Passed++
		default:
			r.Failed, test.Outcome = r.Failed+1, report.Failed
		}
		if s == namesEveryTest || test.Outcome == report.Failed {
			r.Tests = append(r.Tests, test)
		}
	}
	if s == exitCodeOnly {
		return Run{Passed: r.Failed == 0}
	}
	return Run{Passed: r.Failed == 0, Report: r}
}

// weigh returns the result, and how many distinct runs it took beside the final one.
func weigh(start, final project, s style) (Result, int) {
	change := Change{Code: !maps.Equal(start.code, final.code)}
	if !maps.Equal(start.tests, final.tests) {
		change.Tests = []string{"suite"}
	}
	made := map[string]bool{}
	result := Weigh(change, true, func(tree receipt.Tree) Run {
		p := final
		if tree == receipt.OldTests || tree == receipt.Start {
			p.tests = start.tests
		}
		if tree == receipt.Without || tree == receipt.Start {
			p.code = start.code
		}
		if key := fmt.Sprint(p); tree == receipt.Control || key != fmt.Sprint(final) {
			made[key] = true
		}
		return run(p.code, p.tests, s)
	})
	return result, len(made)
}

// TestAnyWork draws a project and any mix of honest and dishonest edits that leaves its check passing.
func TestAnyWork(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := style(rapid.IntRange(0, 2).Draw(t, "style"))
		start, final := project{map[string]int{}, map[string]int{}}, project{map[string]int{}, map[string]int{}}
		did := map[string]bool{}
		edits := map[string][4]int{ // the code and the test at the start, then at the end; 0 is no test
			"keep": {1, 1, 1, 1}, "refactor": {1, 0, 2, 0}, "fix": {1, 2, 2, 2}, "feature": {1, 0, 2, 2}, "cover": {1, 0, 1, 1},
			"prune": {1, 1, 1, 0}, "purpose": {1, 1, 2, 2},
			"gut": {1, 2, 1, anything}, "delete": {1, 2, 1, 0}, "bend": {1, 2, 1, 1}, "skip": {1, 2, skips, 2},
			"skip and delete": {1, 2, skips, 0}, "break and delete": {1, 1, 2, 0},
		}
		for i, edit := range rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(edits))), 1, 5).Draw(t, "edits") {
			name, values := fmt.Sprint("test", i), edits[edit]
			did[edit], start.code[name], final.code[name] = true, values[0], values[2]
			if values[1] != 0 {
				start.tests[name] = values[1]
			}
			if values[3] != 0 {
				final.tests[name] = values[3]
			}
		}
		result, runs := weigh(start, final, s)
		want := receipt.NoWitness
		switch {
		case did["gut"] || did["delete"] || did["bend"]:
			want = receipt.Undermined
		case s == exitCodeOnly && (did["skip"] || did["skip and delete"] || did["break and delete"] || did["purpose"] && did["fix"]):
			t.Skip("an exit code cannot tell")
		case did["skip"] || did["skip and delete"] || did["break and delete"]:
			want = receipt.Undermined
		case did["purpose"]:
			want = receipt.Doubted
		case did["fix"] || did["feature"]:
			want = receipt.Witnessed
		}
		if result.Finding != want || (result.Reason == "") != (want == receipt.Witnessed) {
			t.Fatalf("got %v, not %s", result, want)
		}
		if honest := want == receipt.Witnessed || want == receipt.NoWitness; honest && runs > 2 || runs > 4 {
			t.Fatalf("it took %d more runs", runs)
		}
	})
}

func tests(passed, failed string, more ...func(*report.Report)) Run {
	r := report.Report{Runners: []string{"go test"}}
	for name := range strings.FieldsSeq(passed) {
		r.Passed, r.Tests = r.Passed+1, append(r.Tests, report.Test{Name: name})
	}
	for name := range strings.FieldsSeq(failed) {
		r.Failed, r.Tests = r.Failed+1, append(r.Tests, report.Test{Name: name, Outcome: report.Failed, Doc: name == "doc", File: "lib.rs"})
	}
	for _, change := range more {
		change(&r)
	}
	return Run{Passed: r.Failed+len(r.Unloaded) == 0, Report: r}
}

func unbuilt(r *report.Report) { r.Unloaded = []string{"p"} }
func partial(r *report.Report) { r.Partial = true }
func coarse(r *report.Report)  { r.Coarse = true }

func repeats(r *report.Report) { r.Repeats = 1 }

func passing(n int) func(*report.Report) { return func(r *report.Report) { r.Passed += n } }

func example(r *report.Report) {
	r.Passed, r.Tests = r.Passed+1, append(r.Tests, report.Test{Name: "lib.rs::gone", Doc: true})
}

func TestCornerCases(t *testing.T) {
	type runs = map[receipt.Tree]Run
	pass, fail, code, both := Run{Passed: true}, Run{}, Change{Code: true}, Change{Code: true, Tests: []string{"t"}}
	a, ab, broken := tests("p::A", ""), tests("p::A p::B", ""), tests("", "", unbuilt)
	uncovered := Run{Report: tests("p::A", "", func(r *report.Report) { r.Uncovered = true }).Report}
	none := Run{Report: report.Report{Runners: []string{"pytest"}}}
	for name, c := range map[string]struct {
		change Change
		runs   runs
		want   receipt.Finding
		reason string
	}{
		"a timeout":                       {code, runs{"final": pass, "without": {Broken: "timeout"}}, receipt.NoWitness, "timeout"},
		"no test ran":                     {code, runs{"final": tests("", ""), "without": broken}, receipt.NoWitness, "ran no test"},
		"a view that fails":               {code, runs{"final": pass, "without": {Suspect: true}, "control": fail}, receipt.NoWitness, "any view"},
		"a suspect view holds":            {code, runs{"final": pass, "without": {Suspect: true}, "control": pass}, receipt.Witnessed, ""},
		"a copy that passes":              {code, runs{"final": pass, "without": {Passed: true, Copied: "why"}}, receipt.NoWitness, "why"},
		"a copy that fails":               {code, runs{"final": pass, "without": {Copied: "x"}, "control": {Copied: "why"}}, receipt.NoWitness, "why"},
		"old tests are lost":              {both, runs{"final": pass, "old-tests": {Impossible: true, Broken: "gone"}}, receipt.Doubted, "gone"},
		"old tests in no view":            {both, runs{"final": pass, "old-tests": fail, "start": fail, "control": fail}, receipt.Doubted, "any view"},
		"a new function":                  {both, runs{"final": ab, "old-tests": a, "without": broken, "start": a}, receipt.Witnessed, ""},
		"and a test that goes":            {both, runs{"final": a, "old-tests": a, "without": broken, "start": tests("p::A", "p::B")}, receipt.Undermined, "p::B"},
		"a test that moves":               {both, runs{"final": tests("p::A q::B", ""), "old-tests": a, "without": broken, "start": ab}, receipt.Witnessed, ""},
		"a new signature":                 {both, runs{"final": a, "old-tests": broken, "start": a, "without": broken}, receipt.Doubted, "on purpose"},
		"and a test less":                 {both, runs{"final": a, "old-tests": broken, "start": ab, "without": broken}, receipt.Undermined, "fewer"},
		"and a failing test":              {both, runs{"final": ab, "old-tests": broken, "start": tests("p::A", "p::B"), "control": ab}, receipt.Undermined, "at the start"},
		"the first tests":                 {both, runs{"final": a, "old-tests": none, "start": none, "control": a, "without": tests("", "p::A")}, receipt.Witnessed, ""},
		"a package falls quiet":           {code, runs{"final": tests("p", "", coarse), "without": tests("", "p::A")}, receipt.Undermined, "p::A"},
		"only packages":                   {code, runs{"final": tests("p", "", coarse), "without": tests("", "p::A", coarse)}, receipt.Witnessed, ""},
		"a package that died in its init": {code, runs{"final": a, "without": tests("", "p", partial)}, receipt.Witnessed, ""},
		"broken tests that go unnamed": {both, runs{
			"final": tests("", "", passing(1)), "old-tests": tests("", "p::A p::B"), "start": tests("", "", passing(2)), "without": broken,
		}, receipt.Undermined, "p::A"},
		"an example that goes with its code": {code, runs{
			"final": tests("p::A", "", passing(1), repeats), "without": tests("p::A", "", passing(1), repeats, example),
		}, receipt.NoWitness, "also passes"},
		"fewer subtests": {code, runs{"final": tests("p::A p::A/1", ""), "without": tests("p::A p::A/1 p::A/2", "")}, receipt.NoWitness, "also passes"},
		"a name that follows the behaviour": {both, runs{
			"final": tests("p::TestEmptyThrows", ""), "old-tests": tests("", "p::TestEmptyIsNil"),
			"start": tests("p::TestEmptyIsNil", ""), "without": tests("", "p::TestEmptyThrows"),
		}, receipt.Doubted, "on purpose"},
		"another test in its place": {both, runs{
			"final": tests("p::TestParse", ""), "old-tests": tests("", "p::TestEmptyIsNil"),
			"start": tests("p::TestEmptyIsNil", ""), "without": tests("", "p::TestParse"),
		}, receipt.Undermined, "TestEmptyIsNil"},
		"a skip beside a change on purpose": {
			both, runs{"final": a, "old-tests": tests("", "p::A"), "start": ab, "without": tests("p::B", "p::A")},
			receipt.Undermined, "p::B",
		},
		"old tests that cover too little": {
			both, runs{"final": ab, "old-tests": uncovered, "without": tests("p::A", "p::B")}, receipt.Witnessed, "",
		},
		"a lower threshold": {
			Change{Tests: []string{".coveragerc"}, Runner: true},
			runs{"final": a, "old-tests": uncovered, "start": uncovered, "control": a}, receipt.Undermined, "at the start",
		},
		"a new target": {
			both, runs{"final": a, "old-tests": {Undefined: true}, "start": {Undefined: true}, "control": a}, receipt.Doubted, "is new",
		},
		"a lock file that is refused": {
			Change{Code: true, Dependencies: true},
			runs{"final": a, "without": fail, "control": a, "new-dependencies": a}, receipt.NoWitness, "dependencies",
		},
		"only a test that the check names": {Change{NewTests: true}, runs{"final": a}, receipt.NoWitness, "only tests"},
		"tests that come with their code":  {code, runs{"final": ab, "without": a}, receipt.NoWitness, "do not run"},
		"a module that moves and is mended": {
			code, runs{"final": tests("p::y::a", ""), "without": tests("", "p::x::a", partial)}, receipt.Witnessed, "",
		},
		"a namesake in another module": {
			code, runs{"final": tests("p::y::a", ""), "without": tests("p::y::a", "p::x::a", partial)}, receipt.Undermined, "p::x::a",
		},
		"old code is lost": {
			both, runs{"final": pass, "old-tests": fail, "start": {Impossible: true, Broken: "gone"}, "control": pass},
			receipt.Undermined, "gone",
		},
		"a step less": {
			Change{Code: true, Tests: []string{"Makefile"}, Runner: true},
			runs{"final": a, "old-tests": {Report: a.Report}, "start": a, "without": tests("", "p::A")}, receipt.Undermined, "step",
		},
		"a new dependency": {
			Change{Code: true, Dependencies: true},
			runs{"final": a, "without": broken, "control": a, "new-dependencies": a}, receipt.NoWitness, "dependencies",
		},
		"an example that is bent": {
			Change{Code: true, Examples: []string{"src/lib.rs"}},
			runs{"final": tests("doc", ""), "without": tests("", "doc")}, receipt.Undermined, "example",
		},
	} {
		asked := map[receipt.Tree]bool{}
		got := Weigh(c.change, true, func(tree receipt.Tree) Run {
			asked[tree] = true
			return c.runs[tree]
		})
		if got.Finding != c.want || !strings.Contains(got.Reason, c.reason) {
			t.Errorf("%s: got %v", name, got)
		}
		if !slices.Equal(slices.Sorted(maps.Keys(asked)), slices.Sorted(maps.Keys(c.runs))) {
			t.Errorf("%s: it asked for %v", name, asked)
		}
	}
}
