package report

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestVerbose(t *testing.T) {
	// A caret marks each place where -v belongs.
	for _, marked := range []string{
		"go test^", "go  test^  ./... # é", "é=1; CGO_ENABLED=0 /usr/bin/go test^ -race $(go list ./...) 2>&1",
		"go vet ./... && go test^ ./a || (cd b; time go test^ -vet=off)", "for d in a b; do\n\tgo test^ ./$d <in\ndone",
		"go -C dir test^", "go test -C 'a b'^ .", `go test -C="a"^ .`, "yes | go test^", "go test^ >&2 2>/dev/null",
		"go test -v", "go test . -json", "go test -v=false", "go test --v", "go test | tail", "go test |& tail", "go test >log",
		"go test &>log", "go test 1>>log", "{ go test; } >log", "(go test; go test) | cat", "x=$(go test)", "echo `go test`",
		"cat <(go test)", "f() { go test; }; f", "go test^; exec >log; go test", "go test & wait", "echo go test", "sh -c 'go test'",
		"cargo test", "go", "go -C", "go build", "x=1", "go test 'unclosed", "",
	} {
		line, want := strings.ReplaceAll(marked, "^", ""), strings.ReplaceAll(marked, "^", " -v")
		got, changed := Verbose(line)
		if got != want || changed != (line != want) {
			t.Errorf("Verbose(%q) = %q, %v; want %q", line, got, changed, want)
		}
	}
}

func condense(t *testing.T, output string) string {
	var b strings.Builder
	err := Condense(strings.NewReader(output), &b)
	if err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// In the samples, what a passing or skipped test says is "quiet", and what any other test says is "loud".
func TestCondense(t *testing.T) {
	for name, s := range samples(t) {
		got := condense(t, s.output)
		switch name {
		case "go-verbose", "go-crash":
			if strings.Contains(got, "quiet") || strings.Count(got, "loud") != strings.Count(s.output, "loud") ||
				strings.Contains(got, "\n--- PASS") || strings.Contains(got, "=== CONT") {
				t.Errorf("%s:\n%s", name, got)
			}
		case "go-nested", "junit-gotestsum":
		default:
			if got != s.output {
				t.Errorf("%s was changed:\n%s", name, got)
			}
		}
	}
}

func TestCondenseLosesNothingThatMatters(t *testing.T) {
	const run, pass, ok = "=== RUN   TestA\n", "--- PASS: TestA (0.00s)\nPASS\n", "ok  \tm\t0.001s\n"
	const compiler, fail = "# m/b\nb.go:1:1: undefined: x\n", "--- FAIL: TestA (0.00s)\n"
	long := "    a_test.go:1: " + strings.Repeat("x", 200_000) + "\n"
	flood := strings.Repeat(long, maxHeld/len(long)+2)
	for name, c := range map[string]struct{ output, want string }{
		"another package's errors": {run + compiler + pass + ok, compiler + ok},
		"killed":                   {run + "    a_test.go:1: log\nprint", run + "    a_test.go:1: log\nprint"},
		"a benchmark":              {run + "--- PASS: TestA (0.00s)\nBenchmarkA 1 2 ns/op\n" + ok, "BenchmarkA 1 2 ns/op\n" + ok},
		"a long line that passes":  {run + long + pass + ok, ok},
		"a long line that fails":   {run + long + fail, fail + long},
		"too much to hold":         {run + flood + fail, run + flood + fail},
	} {
		got := condense(t, c.output)
		if got != c.want {
			t.Errorf("%s: got %.200q, want %.200q", name, got, c.want)
		}
	}
	gone := errors.New("gone")
	err := Condense(iotest.ErrReader(gone), io.Discard)
	if !errors.Is(err, gone) {
		t.Errorf("a read error became %v", err)
	}
}
