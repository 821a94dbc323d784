package hunks

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reeve/reeve/internal/sys/diff"
)

func TestHunksRebuildTheFile(t *testing.T) {
	lines := rapid.SliceOf(rapid.SampledFrom([]string{"a\n", "b\r\n", "\n", "-- x\n", "++ y\n", "@@ -1 +1 @@\n", "\\ z\n", "end"}))
	rapid.Check(t, func(t *rapid.T) {
		before, after := strings.Join(lines.Draw(t, "before"), ""), strings.Join(lines.Draw(t, "after"), "")
		rebuilt := before
		for _, file := range Decode(diff.Unified("f", "f", before, after).Text) {
			for _, h := range file.Hunks {
				head := strings.Join(strings.SplitAfter(rebuilt, "\n")[:max(h.Start-1, 0)], "")
				tail, found := strings.CutPrefix(rebuilt[len(head):], h.Before())
				if !found || file.Path != "f" {
					t.Fatalf("%+v does not fit %q", h, rebuilt)
				}
				rebuilt = head + h.After() + tail
			}
		}
		if rebuilt != after {
			t.Fatalf("got %q, want %q", rebuilt, after)
		}
	})
}

func FuzzDecodeReadsWhatIsWritten(f *testing.F) {
	f.Add("a\n-- b\n@@ c\n", "a\n++ b\n\n\\ d")
	f.Add("@@ -1,2 +1,2 @@\n--- x\n\\ y\n+z", "")
	f.Fuzz(func(t *testing.T, before, after string) {
		Decode(before)
		d := diff.Unified("a/x.go", "b/x.go", before, after)
		if files := Decode(d.Text); d.Text != "" && (len(files) != 1 || files[0].Added != d.Added || files[0].Removed != d.Removed) {
			t.Errorf("%q was read as %+v", d.Text, files)
		}
	})
}
