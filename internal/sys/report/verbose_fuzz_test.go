package report

import (
	"strings"
	"testing"
)

func FuzzVerbose(f *testing.F) {
	f.Add("cd a && CI=1 go -C b test -run X ./... 2>&1; go test | cat")
	f.Fuzz(func(t *testing.T, line string) {
		got, changed := Verbose(line)
		if changed == (got == line) || strings.ReplaceAll(got, " -v", "") != strings.ReplaceAll(line, " -v", "") {
			t.Fatalf("got %q", got)
		}
	})
}
