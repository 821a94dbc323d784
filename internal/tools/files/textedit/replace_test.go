package textedit

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestReplace(t *testing.T) {
	for name, c := range map[string]struct{ text, old, new, want, ignoring string }{
		"CRLF":                             {"a\r\nb\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\n", ""},
		"CRLF in the arguments":            {"a\nb\n", "a\r\nb", "a\r\nx\r\nb", "a\nx\nb\n", ""},
		"mixed inside the match":           {"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nB\nc\nD", "a\r\nB\nc\r\nD\n", ""},
		"one line becomes two":             {"a\nb\r\nc\n", "b", "b\nx", "a\nb\r\nx\r\nc\n", ""},
		"last line, no ending":             {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc", ""},
		"starts at an ending":              {"a\r\nb\r\n", "\nb", "", "a\r\n", ""},
		"dollars":                          {"x", "x", "$$ $& $1 ${x} \\1", "$$ $& $1 ${x} \\1", ""},
		"trailing space kept":              {"a  \nb\t\nc\n", "a\nb\nc", "a\nB\nc", "a  \nB\nc\n", "trailing whitespace"},
		"spaces for tabs":                  {"f:\n\tif x:\n\t\ta\n", "    if x:\n        a", "    if x:\n        if y:\n            a\n    b", "f:\n\tif x:\n\t\tif y:\n\t\t\ta\n\tb\n", "indentation"},
		"two spaces for tabs":              {"f {\n\ta\n}\n", "  a", "  if x {\n    a\n  }", "f {\n\tif x {\n\t\ta\n\t}\n}\n", "indentation"},
		"tabs for two spaces":              {"f {\n  if {\n    a\n  }\n}\n", "\tif {\n\t\ta", "\tif {\n\t\tdo {\n\t\t\ta", "f {\n  if {\n    do {\n      a\n  }\n}\n", "indentation"},
		"common indent missing":            {"c:\n    f:\n        a\n        b\n", "a\nb", "a\nif x:\n    b", "c:\n    f:\n        a\n        if x:\n            b\n", "indentation"},
		"new text in file style":           {"f {\n\ta\n}\n", "    a", "\tb", "f {\n\tb\n}\n", "indentation"},
		"part of an indent":                {"f:\n    g:\n        a\n", "    a", "    if x:\n        a", "f:\n    g:\n        if x:\n            a\n", "indentation"},
		"part of one indent":               {"f:\n    g:\n        a\n", "    a", "    a\n        b", "f:\n    g:\n        a\n        b\n", ""},
		"first line cut":                   {"    if x: \n        a\n", "if x:\n        a", "if y:\n        if z:\n            if w:\n                a\n    b\nc", "    if y:\n        if z:\n            if w:\n                a\n    b\nc\n", "indentation"},
		"a space short":                    {"    a\n    b\n", "   a\n   b", "   a\n   if x:\n       b", "    a\n    if x:\n        b\n", "indentation"},
		"inner spacing":                    {"x   = 1\ny   = 2", "x = 1\ny = 2\n", "x = 1\ny = 3\n", "x   = 1\ny = 3", "whitespace"},
		"a quote that is shared by chance": {"<p>We’re done</p>\n", "<p>We're done</p>", "<p>{t('ready')}</p>", "<p>{t('ready')}</p>\n", lookalikes},
		"quotes around changed words":      {"“a”, “b”\n", `"a", "b"`, `"x", "y"`, "“x”, “y”\n", lookalikes},
		"typographic quotes":               {"say “hi”\nend\n“far”\n", "say \"hi\"\nend", "say \"hi\"\nstop", "say “hi”\nstop\n“far”\n", lookalikes},
		"blank ends":                       {"a\nb\n", "\na\nb\n\n", "\na\nc\n\n", "a\nc\n", "blank lines at its ends"},
		"escaped twice":                    {"p(\"a\")\nb\n", `p(\"a\")\nb`, `p(\"a\")\nc`, "p(\"a\")\nc\n", "backslash escapes"},
		"loose removal":                    {"a\n\tb\nc\n", "  b\n", "", "a\nc\n", "indentation"},
	} {
		got, err := Replace(c.text, c.old, c.new, false)
		ignoring := ""
		if len(got.Loose) > 0 {
			ignoring = got.Loose[0].Ignoring
		}
		if err != nil || got.Text != c.want || ignoring != c.ignoring {
			t.Errorf("%s: got %q ignoring %q, %v; want %q", name, got.Text, ignoring, err, c.want)
		}
	}
}

func TestAmbiguityIsAnError(t *testing.T) {
	for name, c := range map[string]struct {
		text, old string
		all       bool
		lines     []int
	}{
		"exact":                  {"same\nx\nsame\n", "same", false, []int{1, 3}},
		"overlapping":            {"a\na\na\n", "a\na", false, []int{1, 2}},
		"loose":                  {"\ta\n\tb\n\t\ta\n\t\tb\n", "a\nb", false, []int{1, 3}},
		"loose, even with `all`": {"\ta\n\tb\n\t\ta\n\t\tb\n", "a\nb", true, []int{1, 3}},
	} {
		_, err := Replace(c.text, c.old, "new", c.all)
		if e, ok := errors.AsType[*AmbiguousError](err); !ok || !slices.Equal(e.Lines, c.lines) {
			t.Errorf("%s: %#v", name, err)
		}
	}
}

func TestNoMatchFindsTheClosestLines(t *testing.T) {
	_, err := Replace("package a\n\nfunc add(a, b int) int {\n\treturn a + b\n}\n", "func add(x, y int) int {\n\treturn x + y\n}", "", false)
	e, ok := errors.AsType[*NoMatchError](err)
	if !ok {
		t.Fatal(err)
	}
	if first, count := e.Closest(); first != 3 || count != 3 {
		t.Errorf("closest is %d lines from %d", count, first)
	}
}

func textOf(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12), func(p []string) string { return strings.Join(p, "") })
}

func TestOnlyTheMatchedBytesChange(t *testing.T) {
	mixed := textOf("a", " ", "\t", "é", "\xff", "$1", "\n", "\r\n")
	rapid.Check(t, func(t *rapid.T) {
		before, inside, after := mixed.Draw(t, "before"), "<"+mixed.Draw(t, "inside")+">", mixed.Draw(t, "after")
		replacement := unix(mixed.Draw(t, "replacement"))
		got, err := Replace(before+inside+after, unix(inside), replacement, false)
		rest, kept := strings.CutPrefix(got.Text, before)
		rest, keptEnd := strings.CutSuffix(rest, after)
		if err != nil || !kept || !keptEnd || unix(rest) != replacement {
			t.Fatalf("got %q, %v", got.Text, err)
		}
	})
}

func TestACRLFFileBehavesAsItsLFTwin(t *testing.T) {
	plain := textOf("a", "b", " ", "\t", "\n")
	dos := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	rapid.Check(t, func(t *rapid.T) {
		text, replacement := "top\n"+plain.Draw(t, "text"), plain.Draw(t, "new")
		old, all := rapid.StringMatching(`[ab \n]{1,3}`).Draw(t, "old"), rapid.Bool().Draw(t, "all")
		want, wantErr := Replace(text, old, replacement, all)
		got, err := Replace(dos(text), old, replacement, all)
		if (err == nil) != (wantErr == nil) || got.Text != dos(want.Text) {
			t.Fatalf("got %q, %v; the twin got %q, %v", got.Text, err, want.Text, wantErr)
		}
		if err == nil && want.Loose == nil && want.Text != strings.ReplaceAll(text, old, replacement) {
			t.Fatalf("got %q", want.Text)
		}
		if got := Overwrite(dos(text), replacement); got != dos(replacement) {
			t.Fatalf("overwritten as %q", got)
		}
	})
}
