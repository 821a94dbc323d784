package textedit

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func update(hunks string) string {
	return "*** Begin Patch\n*** Update File: f\n" + hunks + "\n*** End Patch"
}

func TestPatch(t *testing.T) {
	for name, c := range map[string]struct{ text, hunks, want, fails string }{
		"CRLF":                          {text: "a\r\nb\r\nc\r\n", hunks: "@@\n a\n-b\n+x\n+y\n c", want: "a\r\nx\r\ny\r\nc\r\n"},
		"forward only":                  {text: "x\nm\nx\n", hunks: "@@\n-m\n+M\n@@\n-x\n+X", want: "x\nM\nX\n"},
		"anchor":                        {text: "f():\n x\ng():\n x\n", hunks: "@@ g():\n- x\n+ y", want: "f():\n x\ng():\n y\n"},
		"nested anchors":                {text: "A\n f\n  x\nB\n f\n  x\n", hunks: "@@ B\n@@ f\n-  x\n+  y", want: "A\n f\n  x\nB\n f\n  y\n"},
		"anchor as context":             {text: "f():\n x\n", hunks: "@@ f():\n f():\n- x\n+ y", want: "f():\n y\n"},
		"anchor used twice":             {text: "def f(a):\n x\n y\n", hunks: "@@ def f\n- x\n+ X\n@@ def f\n- y\n+ Y", want: "def f(a):\n X\n Y\n"},
		"unified header":                {text: "a\nb\n", hunks: "@@ -1,2 +1,2 @@ label\n a\n-b\n+c", want: "a\nc\n"},
		"end of file":                   {text: "x\nm\nx\n", hunks: "@@\n-x\n+y\n*** End of File", want: "x\nm\ny\n"},
		"only additions":                {text: "a\r\nb", hunks: "@@\n+c", want: "a\r\nb\r\nc"},
		"empty file":                    {text: "", hunks: "+a", want: "a\n"},
		"bare empty context":            {text: "a\n\nb\n", hunks: "@@\n a\n\n-b\n+c\n", want: "a\n\nc\n"},
		"loose keeps bytes":             {text: "\t“a”  \n\tb\n", hunks: "@@\n   \"a\"\n-  b\n+  c", want: "\t“a”  \n\tc\n"},
		"loose twice":                   {text: "\ta\n\t\ta\n", hunks: "@@\n-a\n+b", fails: "matches 2 places"},
		"out of order":                  {text: "a\nb\n", hunks: "@@\n-b\n+B\n@@\n-a\n+A", fails: "hunk 2: the text to change was not found"},
		"not at the end":                {text: "a\nb\n", hunks: "@@\n-a\n+A\n*** End of File", fails: "not found"},
		"anchors reversed":              {text: "f:\n x\ng:\n y\n x\n", hunks: "@@ g:\n- y\n+ Y\n@@ f:\n- x\n+ X", fails: "order of the file"},
		"anchor passed":                 {text: "f:\n y\n x\n", hunks: "@@\n- y\n+ Y\n@@ f:\n- x\n+ X", want: "f:\n Y\n X\n"},
		"flat, and passed":              {text: "[a]\nx\ny\n", hunks: "@@\n [a]\n-x\n+X\n@@ [a]\n-y\n+Y", want: "[a]\nX\nY\n"},
		"exact after the block":         {text: "f:\n run\nrun\n", hunks: "@@ f:\n-run\n+f", want: "f:\n run\nf\n"},
		"aligned comment":               {text: "A\n  a\n", hunks: "@@\n  a\n+  /**\n+   */", want: "A\n  a\n  /**\n   */\n"},
		"heading used twice":            {text: "# A\nx\ny\n", hunks: "@@ # A\n-x\n+X\n@@ # A\n-y\n+Y", want: "# A\nX\nY\n"},
		"repeated, with twin":           {text: "f:\n x\nB\nf:\n x\n", hunks: "@@ f:\n f:\n- x\n+ y", want: "f:\n y\nB\nf:\n x\n"},
		"loose in the block":            {text: "f(\n a\n):\n x \ng:\n x\n", hunks: "@@ f(\n- x\n+ y", want: "f(\n a\n):\n y\ng:\n x\n"},
		"anchor is a word":              {text: "def get_all():\n x\ndef get():\n x\n", hunks: "@@ def get\n- x\n+ y", want: "def get_all():\n x\ndef get():\n y\n"},
		"unmarked context":              {text: "    if a:\n        b\n", hunks: "@@\n    if a:\n-        b\n+        if c:\n+            b", want: "    if a:\n        if c:\n            b\n"},
		"added after a name used twice": {text: "def f(a):\n x\ndef f(b):\n x\n", hunks: "@@ def f\n+ y", fails: "fits both"},
		"a blank among added lines":     {text: "a\n\nb\n", hunks: "@@\n+c\n\n+d", want: "a\n\nb\nc\n\nd\n"},
		"missing anchor":                {text: "a\n", hunks: "@@ nowhere\n-a\n+b", fails: "not found"},
	} {
		files, err := ParsePatch(update(c.hunks))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got, err := Patch(c.text, files[0].Hunks)
		if got.Text != c.want || err != nil && (c.fails == "" || !strings.Contains(err.Error(), c.fails)) {
			t.Errorf("%s: got %q, %v", name, got.Text, err)
		}
	}
}

const everyAction = "apply_patch <<'EOF'\r\n*** Begin Patch\r\n*** Add File: a b.txt\r\n+one\r\n+*** End Patch\r\n\r\n" +
	"*** Update File: old\r\n*** Move to: new\r\n*** Delete File: gone\r\n*** End Patch\r\nEOF\r\n"

func TestParsePatch(t *testing.T) {
	got, err := ParsePatch(everyAction)
	want := []FilePatch{
		{Action: Add, Path: "a b.txt", Content: "one\n*** End Patch\n"},
		{Action: Update, Path: "old", MoveTo: "new"},
		{Action: Delete, Path: "gone"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for patch, problem := range map[string]string{
		"--- a\n+++ b\n":                                "must start with",
		"*** Begin Patch\n*** Add File: a\n+x":          "must end with",
		"*** Begin Patch\n*** End Patch":                "is empty",
		update("@@\n-a\nstray"):                         "line 5 of the patch: every line of a hunk",
		update("@@"):                                    "has no hunks",
		"*** Begin Patch\n*** Add File:\n*** End Patch": "line 2 of the patch: expected",
	} {
		if _, err := ParsePatch(patch); err == nil || !strings.Contains(err.Error(), problem) {
			t.Errorf("%q: %v", patch, err)
		}
	}
}

func FuzzPatch(f *testing.F) {
	f.Add(everyAction, "")
	f.Add(update("@@ a\n b\n\n-\tc\n+  d\n*** End of File\n@@\n+e"), "a\r\nb\n\n c")
	f.Fuzz(func(t *testing.T, patch, text string) {
		files, err := ParsePatch(patch)
		if (err == nil) == (len(files) == 0) {
			t.Fatalf("%d files and error %v", len(files), err)
		}
		for _, file := range files {
			if file.Path == "" {
				t.Fatal("a section has no path")
			}
			if got, err := Patch(text, file.Hunks); err != nil && got.Text != "" || err == nil && got.Text == text {
				t.Fatalf("got %q, %v", got.Text, err)
			}
		}
	})
}

// Each of these would take minutes if a hunk cost a pass over the file.
func TestManyHunksInALongFile(t *testing.T) {
	const lines = 200_000
	var text strings.Builder
	var hunks []Hunk
	for i := range lines {
		fmt.Fprintf(&text, "line %d\n", i)
		if i%10 == 0 {
			hunks = append(hunks, Hunk{Old: []string{fmt.Sprint("line  ", i)}, New: []string{"new"}})
		}
	}
	if got, err := Patch(text.String(), hunks); err != nil || strings.Count(got.Text, "new\n") != len(hunks) {
		t.Errorf("%d loose matches, error %v", len(got.Loose), err)
	}
	line := strings.Repeat("a", 100)
	vague := slices.Repeat([]Hunk{{Anchors: []string{line + " "}, Old: []string{line}, New: []string{"b"}}}, 10_000)
	if _, err := Patch(strings.Repeat(line+"\n", 30_000), vague); !errors.Is(err, errTooVague) {
		t.Errorf("loose anchors among equal lines: %v", err)
	}
}
