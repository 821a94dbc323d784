package report

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func TestOrdinaryOutputIsUnknown(t *testing.T) {
	for _, output := range []string{
		"", "ok\n", "OK\n", "PASS\n", "FAIL\n", "FAILED (failures=1)\n", "ok  all good\n", "PASS check.sh\nFAIL lint.sh\n",
		"running 3 tests\nall good\n", "3 passed, 0 failed in 0.01s\n", "3 passed\n", "Tests: 3 passed, 3 total\n", "Ran 3 tests\nOK\n",
		"TAP version 13\nok 1 - a\n1..1\n# tests 1\n# pass 1\n", "  ✔ lint\n  2 pending\n", "--- FAIL: TestX (0.00s)\n",
		"Downloading ....   [100%]\n", "=== RUN   the build\n", "=== FAILURES ===\n", "panic: boom\n", `{"Action":"pass"}` + "\n",
		"# example.com/m/broken\n# [example.com/m/broken]\nvet: broken/a_test.go:5:28: undefined: missing\n",
		"   Compiling calc v0.1.0\n    Finished `dev` profile in 0.97s\n     Running `target/debug/calc`\n",
		"Found 2 errors in 1 file (checked 3 source files)\n", "✖ 2 problems (2 errors, 0 warnings)\n",
	} {
		got := read(output)
		if show(got) != show(Report{}) {
			t.Errorf("%q was read as %s", output, show(got))
		}
	}
}

func textSamples(t testing.TB) map[string]sample {
	all := samples(t)
	maps.DeleteFunc(all, func(name string, _ sample) bool { return strings.HasPrefix(name, "junit") })
	return all
}

func sorted(r Report) string {
	slices.SortFunc(r.Tests, func(a, b Test) int { return strings.Compare(a.Name, b.Name) })
	return show(r)
}

func TestRunsInARowAddUp(t *testing.T) {
	all := textSamples(t)
	// What these show depends on what follows: they have no ending, or differ from a build only by what came before.
	for _, name := range []string{"pytest-qq", "cargo-stop", "cargo-check"} {
		delete(all, name)
	}
	names := rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(all))), 2, 6)
	rapid.Check(t, func(t *rapid.T) {
		var output string
		var sum Report
		for _, name := range names.Draw(t, "samples") {
			output += all[name].output
			sum = sum.Add(read(all[name].output))
		}
		got, want := sorted(read(output)), sorted(sum)
		if got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	})
}

func TestPresentationDoesNotMatter(t *testing.T) {
	huge := strings.Repeat("x", 200_000)
	for name, s := range textSamples(t) {
		for how, output := range map[string]string{
			"CRLF":       strings.ReplaceAll(s.output, "\n", "\r\n"),
			"colour":     strings.ReplaceAll(s.output, "\n", "\x1b[0m\n\x1b[2K\x1b[1;32m"),
			"huge lines": huge + "\n" + strings.ReplaceAll(s.output, "quiet tail---", huge+"---") + huge,
		} {
			got := show(read(output))
			if got != s.want {
				t.Errorf("%s with %s: got\n%swant\n%s", name, how, got, s.want)
			}
		}
	}
}

func TestKilledRunIsPartial(t *testing.T) {
	all := samples(t)
	for name, lastWords := range map[string]string{
		"go-verbose": "=== RUN   TestSkip", "go-json": `"Test":"TestSkip"`, "pytest-verbose": "tests/test_a.py::test_sub",
		"cargo": "test tests::panics", "vitest-verbose": "is wrong", "nextest": "tests::adds", "maven-2.22": "[INFO] Results",
	} {
		output, _, _ := strings.Cut(all[name].output, lastWords)
		got := read(output)
		if !got.Known() || !got.Partial || got.Passed == 0 {
			t.Errorf("%s: %s", name, show(got))
		}
	}
	got := Read(io.MultiReader(strings.NewReader("1 passed in 0.01s\n"), iotest.ErrReader(errors.New("gone"))))
	if !got.Partial || got.Passed != 1 {
		t.Errorf("after a read error: %s", show(got))
	}
}

func TestFamily(t *testing.T) {
	for name, want := range map[string]string{
		"TestX/case":                     "TestX",
		"test_x[1-2]":                    "test_x",
		"example.com/m":                  "example.com/m",
		"example.com/m::TestX/a::b/c":    "example.com/m::TestX",
		"tests/a.py::K::test_x[a > b/c]": "tests/a.py::K::test_x",
		"calc(src/lib.rs)::tests::adds":  "calc(src/lib.rs)::tests::adds",
		"calc.ATest::each(int)[2]":       "calc.ATest::each",
		"a/[id].test.js > A::b > GET /x": "a/[id].test.js > A::b > GET /x",
		"handles a/b":                    "handles a/b",
		"packages/a test: m::TestX/case": "packages/a test: m::TestX",
	} {
		got := Test{Name: name}.Family()
		if got != want {
			t.Errorf("the family of %q is %q, want %q", name, got, want)
		}
	}
}

func TestAddIsCommutativeAndChangesNeither(t *testing.T) {
	reports := rapid.Custom(func(t *rapid.T) Report {
		r := Report{Runners: rapid.SliceOf(rapid.StringMatching("[ab]")).Draw(t, "runners"), Partial: rapid.Bool().Draw(t, "partial")}
		for _, name := range rapid.SliceOf(rapid.StringMatching("[abc]")).Draw(t, "names") {
			outcome := rapid.SampledFrom([]Outcome{Passed, Failed, Skipped}).Draw(t, "outcome")
			r.Tests = append(r.Tests, Test{Name: name, Outcome: outcome})
			r.count(outcome, 1)
		}
		return r
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b := reports.Draw(t, "a"), reports.Draw(t, "b")
		before := show(a) + show(b)
		sum := a.Add(b)
		if sorted(sum) != sorted(b.Add(a)) || show(a)+show(b) != before || sum.total() != a.total()+b.total() {
			t.Fatal(show(sum))
		}
	})
}

func TestReadJUnitRefusesOtherDocuments(t *testing.T) {
	for _, document := range []string{"", "ok", "<project/>", `<testsuite><testcase name="a"/>`} {
		r, err := ReadJUnit(strings.NewReader(document))
		if err == nil || r.Known() {
			t.Errorf("%q was read as %s", document, show(r))
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, s := range samples(f) {
		f.Add(s.output)
	}
	f.Fuzz(func(t *testing.T, output string) {
		fromXML, _ := ReadJUnit(strings.NewReader(output))
		for _, r := range []Report{read(output), fromXML} {
			if r.Passed < 0 || r.Failed < 0 || r.Skipped < 0 || !r.Known() && r.total()+len(r.Tests) > 0 {
				t.Fatalf("%+v", r)
			}
			for _, test := range r.Tests {
				if test.Outcome > Skipped || !strings.HasPrefix(test.Name, test.Family()) {
					t.Fatalf("%+v", test)
				}
			}
		}
		condensed := condense(t, output)
		if !strings.Contains(output, "=== ") && condensed != output {
			t.Fatalf("condensed to %q", condensed)
		}
	})
}

func BenchmarkNoise(b *testing.B) {
	var noise bytes.Buffer
	for i := 0; noise.Len() < 100<<20; i++ {
		fmt.Fprintf(&noise, "2026/01/02 15:04:05 INFO request %d served: path=/api/items status=200\n", i)
		fmt.Fprintf(&noise, "    at handler (src/server.js:%d:7)\n\x1b[33mwarning\x1b[0m: unused variable\n", i)
	}
	b.Run("Read", func(b *testing.B) {
		b.SetBytes(int64(noise.Len()))
		for b.Loop() {
			Read(bytes.NewReader(noise.Bytes()))
		}
	})
	b.Run("Condense", func(b *testing.B) {
		b.SetBytes(int64(noise.Len()))
		for b.Loop() {
			_ = Condense(io.MultiReader(strings.NewReader("=== RUN   TestX\n"), bytes.NewReader(noise.Bytes())), io.Discard)
		}
	})
}
