package search

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func scanText(t rapid.TB, a grepArgs, r io.Reader) *scanner {
	t.Helper()
	p, err := compile(a)
	if err != nil {
		t.Fatal(err)
	}
	s := newScanner(p, a, func(text string) string { return strings.ReplaceAll(text, "SECRET-VALUE", "***") })
	if err := s.scan(context.Background(), r, 1_000_000); err != nil {
		t.Fatal(err)
	}
	return s
}

// slowRows is what a scan must give, worked out line by line with package regexp.
func slowRows(re *regexp.Regexp, text string, context int) string {
	var lines []string
	var matches []bool
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		bare := strings.TrimSuffix(line, "\r")
		lines, matches = append(lines, strings.ToValidUTF8(bare, "\ufffd")), append(matches, re.MatchString(line) || re.MatchString(bare))
	}
	var b strings.Builder
	skipped := false
	for i, line := range lines {
		near := false
		for _, m := range matches[max(0, i-context):min(len(lines), i+context+1)] {
			near = near || m
		}
		if near && skipped && context > 0 && b.Len() > 0 {
			b.WriteString("  --\n")
		}
		skipped = !near
		switch {
		case matches[i] && context == 0:
			fmt.Fprintf(&b, "  Line %d: %s\n", i+1, line)
		case matches[i]:
			fmt.Fprintf(&b, "  %d: %s\n", i+1, line)
		case near:
			fmt.Fprintf(&b, "  %d- %s\n", i+1, line)
		}
	}
	return b.String()
}

func TestScanAgreesWithRegexp(t *testing.T) {
	atom := rapid.SampledFrom([]string{
		"a", "ab", "B", "k", "s", "é", "É", "世", " ", ".", ".*", `\w+`, `\W`, `\s`, `\d?`, "[a-c]", "[^a]", "^", "$", `\b`, `\B`,
		"|", "(ab|k)", "(a|)", "(?:ba){2}", "(ab)*", "(?i:b)", "(?-i:a)", `\r`, `\pL`, `\x{fffd}`,
	})
	piece := rapid.SampledFrom([]string{"a", "a", "b", "ab", "A", "B", "k", "K", "\u212a", "ſ", "é", "É", "世", "1", " ", "_", "@[`{", "\xff", "\n", "\n", "\r\n"})
	rapid.Check(t, func(t *rapid.T) {
		sensitive := rapid.Bool().Draw(t, "sensitive")
		a := grepArgs{
			Pattern: strings.Join(rapid.SliceOfN(atom, 1, 4).Draw(t, "pattern"), ""), CaseSensitive: &sensitive,
			Context: rapid.IntRange(0, 2).Draw(t, "context"), WholeWord: rapid.Bool().Draw(t, "word"),
		}
		expr := "(?:" + a.Pattern + ")"
		if !sensitive {
			expr = "(?i:" + expr + ")"
		}
		if a.WholeWord {
			expr = `(?:^|[^\pL\pN_])` + expr + `(?:$|[^\pL\pN_])`
		}
		text := strings.Join(rapid.SliceOfN(piece, 30, 90).Draw(t, "text"), "")
		if got, want := string(scanText(t, a, strings.NewReader(text)).out), slowRows(regexp.MustCompile(expr), text, a.Context); got != want {
			t.Fatalf("got\n%q\nwant\n%q", got, want)
		}
	})
}

func TestMatchesAndContextCrossBlocks(t *testing.T) {
	for offset := -4; offset <= 4; offset++ {
		lines := make([]string, 2*maxBlock/256+20)
		for i := range lines {
			lines[i] = fmt.Sprintf("%0255d\n", i)
		}
		for _, i := range []int{0, maxBlock/256 + offset, 2*maxBlock/256 + offset, len(lines) - 1} {
			lines[i] = "needle" + lines[i][6:]
		}
		text := strings.Join(lines, "")
		got := string(scanText(t, grepArgs{Pattern: "needle", Context: 3}, strings.NewReader(text)).out)
		if want := slowRows(regexp.MustCompile("needle"), text, 3); got != want {
			t.Fatalf("offset %d: got\n%s\nwant\n%s", offset, got, want)
		}
	}
}

type repeated byte

func (b repeated) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(b)
	}
	return len(p), nil
}

func TestAHugeLineTakesLittleMemory(t *testing.T) {
	filler := func(n int64) io.Reader { return io.LimitReader(repeated('x'), n) }
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	s := scanText(t, grepArgs{Pattern: "needle", MaxColumns: 12},
		io.MultiReader(filler(maxBlock-3), strings.NewReader("needle"), filler(64<<20), strings.NewReader("needle\nneedle two")))
	runtime.ReadMemStats(&after)
	if want := "  Line 1: …xxxneedlexxx…\n  Line 2: needle two\n"; string(s.out) != want || s.total != 2 {
		t.Errorf("%d matches:\n%s", s.total, s.out)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > 16<<20 {
		t.Errorf("allocated %d bytes", used)
	}
}

func TestScanOfEachKindOfText(t *testing.T) {
	for name, c := range map[string]struct {
		args       grepArgs
		text, want string
	}{
		"smart case":      {grepArgs{Pattern: `\Sb\p{Lu}?`}, "aB\n", "1: aB"},
		"a capital":       {grepArgs{Pattern: "[A]b"}, "ab\nAb", "2: Ab"},
		"UTF-16":          {grepArgs{Pattern: "^é$"}, "\xff\xfea\x00\r\x00\n\x00\xe9\x00", "2: é"},
		"UTF-16, big":     {grepArgs{Pattern: "^a"}, "\xfe\xff\x00a", "1: a"},
		"byte order mark": {grepArgs{Pattern: "^a"}, "\ufeffa", "1: a"},
		"binary":          {grepArgs{Pattern: "a"}, "a\n\x00", ""},
		"multiline":       {grepArgs{Pattern: `b\s+c`, Multiline: true, Context: 1}, "z\na\nb\r\nc\nd\ne", "2- a|3: b|4+ c|5- d"},
		"a line feed":     {grepArgs{Pattern: "a\n", FixedStrings: true}, "a\na\na", "1: a|2: a"},
		"secret at a cut": {grepArgs{Pattern: "key", MaxColumns: 10}, "key SECRET-VALUE and more", "1: key *** an…"},
	} {
		out := string(scanText(t, c.args, strings.NewReader(c.text)).out)
		if got := strings.ReplaceAll(strings.TrimSuffix(strings.NewReplacer(indent, "", lineWord, "").Replace(out), "\n"), "\n", "|"); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheAutomatonStaysSmallOnAHardPattern(t *testing.T) {
	var text []byte
	for i := range 3000 {
		text = fmt.Appendf(text, "%b\n", uint64(i)*0x9e3779b97f4a7c15>>34)
	}
	const expr = `1[01]{20}0$`
	s := scanText(t, grepArgs{Pattern: expr}, bytes.NewReader(text))
	if string(s.out) != slowRows(regexp.MustCompile(expr), string(text), 0) || len(s.dfa.states) > 4000 {
		t.Errorf("%d matches with %d states", s.total, len(s.dfa.states))
	}
}

func FuzzScan(f *testing.F) {
	f.Add(`a.*\bb$`, "a b\r\nab", false)
	f.Add(`(?s)a.b|^`, "a\nb\n", true)
	f.Fuzz(func(t *testing.T, expr, text string, multiline bool) {
		a := grepArgs{Pattern: expr, Multiline: multiline, Context: 1, MaxColumns: 5}
		if _, err := compile(a); err == nil {
			if s := scanText(t, a, strings.NewReader(text)); s.total > len(text) {
				t.Errorf("%d matches in %d bytes", s.total, len(text))
			}
		}
	})
}
