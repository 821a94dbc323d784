package workspace

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func maskDummy(s string) string { return strings.ReplaceAll(s, "dummy-secret", "[masked]") }

func TestCaptureKeepsBothEndsAndNoSecretHoweverOutputIsSplit(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		unit := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"dummy-secret", "é✓", "\n", "x"}), 1, 6).Draw(t, "unit"), "")
		whole := "first" + strings.Repeat(unit, rapid.IntRange(0, 200_000/len(unit)).Draw(t, "times")) + "last"
		c := &capture{mask: maskDummy, createSpill: func() (*os.File, error) { return os.Create(dir + "/spill") }}
		for rest, size := whole, rapid.IntRange(5, 40_000).Draw(t, "chunk"); rest != ""; rest = rest[min(size, len(rest)):] {
			_, _ = c.Write([]byte(rest[:min(size, len(rest))]))
		}
		_ = c.Close()
		got, want := c.outcome(), maskDummy(whole)
		full := got.Output
		if got.Truncated {
			saved, _ := os.ReadFile(got.OutputPath)
			full = string(saved)
		}
		if full != want {
			t.Fatalf("kept %d bytes, want %d", len(full), len(want))
		}
		if !strings.HasPrefix(got.Output, "first") || !strings.HasSuffix(got.Output, "last") || len(got.Output) > 49_000 ||
			strings.ContainsRune(got.Output, utf8.RuneError) || strings.Contains(got.Output, "secret") {
			t.Fatalf("shown: %d bytes, %q ... %q", len(got.Output), got.Output[:9], got.Output[len(got.Output)-9:])
		}
	})
}

func TestCaptureStaysSmallAndSurvivesAFullDisk(t *testing.T) {
	shown := 0
	c := &capture{
		mask: maskDummy, live: func(s string) { shown += len(s) },
		createSpill: func() (*os.File, error) { return nil, errors.New("disk full") },
	}
	for _, unit := range []string{"x", "x\n"} {
		for range 300 {
			_, _ = c.Write(bytes.Repeat([]byte(unit), 16<<10))
		}
	}
	if held := cap(c.head) + cap(c.tail) + cap(c.partial); held > 512<<10 {
		t.Errorf("holds %d bytes", held)
	}
	if output := c.outcome().Output; !strings.Contains(output, "disk full") || shown == 0 || shown > int(c.size/2) {
		t.Errorf("%d of %d bytes went live; the note is %q", shown, c.size, output[headSize-10:headSize+100])
	}
}

func TestPlainOutput(t *testing.T) {
	if got := plain("\x1b[1;31mFAIL\x1b[0m a\x00b \xff\xfe\x1b[?25l\x1b["); got != "FAIL a b \uFFFD" {
		t.Errorf("got %q", got)
	}
}

func FuzzHiddenHunksStayOutHoweverOutputIsSplit(f *testing.F) {
	f.Add("x", uint8(7))
	f.Add("a\rb", uint8(0))
	f.Fuzz(func(t *testing.T, line string, size uint8) {
		if strings.Contains(line, "\n") || strings.Contains(line, diffHeader) || len(line) > 1000 {
			return
		}
		output := "diff --git \"a/cl\\303\\251\" b/moved\n--- a\n@@ -1 +1 @@\n-" + line + "secret\n+secret\n\ncommit 2\n" +
			"diff --git a/open file b/open file\n@@ -1 +1 @@\n+shown\n"
		c := &capture{mask: func(s string) string { return s }, diffs: diffFilter{canRead: func(name string) bool { return name != "clé" }}}
		for piece := range slices.Chunk([]byte(output), int(size)+1) {
			_, _ = c.Write(piece)
		}
		if got := c.outcome().Output; strings.Contains(got, "secret") || !strings.Contains(got, "commit 2") || !strings.Contains(got, "+shown") {
			t.Errorf("got %q", got)
		}
	})
}

func TestHiddenHunksStayOutUnderGitsOtherSettings(t *testing.T) {
	for _, header := range []string{
		"--git a/keys/# b/keys/#", "--git i/keys/# w/keys/#", "--git b/keys/# a/keys/#", "--git keys/# keys/#", "--git keys/# moved", "--cc keys/#",
		"--git old/keys/# new/keys/#", "--git a/keys/# b/moved",
	} {
		for name, shown := range map[string]bool{"prod": false, "open": true} {
			f := diffFilter{canRead: func(name string) bool { return name == "keys/open" || name == "moved" }}
			got := f.filter("diff " + strings.ReplaceAll(header, "#", name) + "\n@@ -1,2 +1,2 @@\n\n+content\n\ncommit 2\n")
			if strings.Contains(got, "content\n") != shown || !strings.Contains(got, "commit 2") {
				t.Errorf("got %q", got)
			}
		}
	}
}

func TestHiddenHunksStayOutWhateverTheFolderIsCalled(t *testing.T) {
	for _, name := range []string{"Phase 1/keys", "plan b/keys", "x a/y b/keys"} {
		for _, to := range []string{name, "moved"} {
			f := diffFilter{canRead: func(other string) bool { return other != name }}
			if got := f.filter("diff --git a/" + name + " b/" + to + "\n@@ -1 +1 @@\n-old\n+secret\n"); strings.Contains(got, "secret") {
				t.Errorf("got %q", got)
			}
		}
	}
}

func TestWhatFollowsHiddenHunksIsShown(t *testing.T) {
	const after = "\n--- status ---\n M other.txt\n"
	f := diffFilter{canRead: func(string) bool { return false }}
	got := f.filter("diff --git a/keys b/keys\n@@ -1,2 +1,2 @@\n secret\n-secret\n+secret\n@@ -9 +8,0 @@ secret\n-secret\n\\ No newline at end of file\n" + after)
	if strings.Contains(got, "secret") || !strings.HasSuffix(got, "from you]\n"+after) {
		t.Errorf("got %q", got)
	}
}
