package report

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the expected reports in testdata")

// Each file in testdata holds the report that is expected, this line, and the output of a real runner.
const divider = "-- output --\n"

type sample struct{ file, want, output string }

func samples(t testing.TB) map[string]sample {
	files, _ := filepath.Glob("testdata/*.txt")
	all := map[string]sample{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		want, output, _ := strings.Cut(string(data), divider)
		all[strings.TrimSuffix(filepath.Base(file), ".txt")] = sample{file, want, output}
	}
	if len(all) == 0 {
		t.Fatal("testdata is empty")
	}
	return all
}

func show(r Report) string {
	var b bytes.Buffer
	fmt.Fprintf(&b, "%q: %d passed, %d failed, %d skipped", r.Runners, r.Passed, r.Failed, r.Skipped)
	if r.Partial {
		b.WriteString(", partial")
	}
	if r.TimedOut {
		b.WriteString(", timed out")
	}
	if r.Uncovered {
		b.WriteString(", uncovered")
	}
	if r.Coarse {
		b.WriteString(", coarse")
	}
	b.WriteString("\n")
	for _, test := range r.Tests {
		fmt.Fprintf(&b, "%s %s", []string{"pass", "fail", "skip"}[test.Outcome], test.Name)
		if test.Doc {
			fmt.Fprintf(&b, " (doctest in %s)", test.File)
		}
		b.WriteString("\n")
	}
	for _, suite := range r.Unloaded {
		fmt.Fprintf(&b, "unloaded %s\n", suite)
	}
	return b.String()
}

func read(output string) Report { return Read(strings.NewReader(output)) }

func TestSamples(t *testing.T) {
	for name, s := range samples(t) {
		t.Run(name, func(t *testing.T) {
			r, err := read(s.output), error(nil)
			if strings.HasPrefix(name, "junit") {
				r, err = ReadJUnit(strings.NewReader(s.output))
			}
			if err == nil && *update {
				s.want = show(r)
				err = os.WriteFile(s.file, []byte(s.want+divider+s.output), 0o644)
			}
			if err != nil || show(r) != s.want {
				t.Errorf("got %v\n%swant\n%s", err, show(r), s.want)
			}
		})
	}
}
