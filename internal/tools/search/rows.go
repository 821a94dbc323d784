package search

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/reeve/reeve/internal/sys/text"
)

// The character after a row's line number says what the row is.
const (
	markMatch   = ':'
	markMore    = '+' // a further line of a multiline match
	markContext = '-'
)

const (
	indent = "  "
	// lineWord comes before each number, as in OpenCode, unless the call asks for context.
	lineWord = "Line "
	// gap stands between excerpts that do not adjoin.
	gap = indent + "--\n"

	maxMatchLines = 40
	maxOutput     = 1 << 20
)

// rows renders the matches of one file.
type rows struct {
	context, columns int
	locate           *regexp.Regexp
	mask             func(string) string

	out      []byte
	starts   []int // where in out each kept match begins, with its leading context
	total    int
	limit    int
	line     int // number of the line that the search is at
	shown    int // number of the last line in out
	matched  int // number of the last line that matched
	trailing int // lines of context still owed
}

func (r *rows) reset(limit int) {
	r.out, r.starts, r.limit = r.out[:0], r.starts[:0], limit
	r.total, r.line, r.shown, r.matched, r.trailing = 0, 1, 0, 0, 0
}

// addMatch takes the lines text[start:end], the first of which is r.line.
func (r *rows) addMatch(text []byte, start, end int) {
	first, repeated := r.line, r.line == r.matched // as in a further piece of a very long line
	r.matched = first + bytes.Count(text[start:end], []byte("\n"))
	r.line, r.trailing = r.matched+1, 0
	if repeated {
		return
	}
	if r.total++; len(r.starts) >= r.limit || len(r.out) > maxOutput {
		return
	}
	r.starts = append(r.starts, len(r.out))
	from, number := start, first
	for from > 0 && number > max(first-r.context, r.shown+1) {
		from, number = lineStart(text, from-1), number-1
	}
	for line := range bytes.SplitSeq(text[from:end], []byte("\n")) {
		switch {
		case number < first:
			r.add(number, markContext, line)
		case number == first:
			r.add(number, markMatch, line)
		case number-first < maxMatchLines || number == r.matched:
			r.add(number, markMore, line)
		}
		number++
	}
	r.trailing = r.context
}

// addTrailing adds the context owed from text[from:], and returns where it stopped.
func (r *rows) addTrailing(text []byte, from int) int {
	for r.trailing > 0 && from < len(text) {
		end := lineEnd(text, from)
		if r.line > r.shown {
			r.add(r.line, markContext, text[from:end])
			r.trailing--
		}
		from, r.line = min(end+1, len(text)), r.line+1
	}
	return from
}

func (r *rows) add(number int, mark byte, line []byte) {
	word := lineWord
	if r.context > 0 {
		word = ""
		if r.shown > 0 && number > r.shown+1 {
			r.out = append(r.out, gap...)
		}
	}
	r.shown = number
	shown := strings.ReplaceAll(r.clip(bytes.TrimSuffix(line, []byte("\r"))), "\x00", "\ufffd")
	r.out = fmt.Appendf(r.out, "%s%s%d%c %s\n", indent, word, number, mark, shown)
}

// clip cuts a long line down to the part around its first match. Secrets are
// masked first, since a secret that was cut in two would not be recognised.
func (r *rows) clip(line []byte) string {
	if len(line) <= r.columns || utf8.RuneCount(line) <= r.columns {
		return strings.ToValidUTF8(string(line), "\ufffd")
	}
	shown, before, after := r.mask(string(line)), "", ""
	if at := r.locate.FindStringSubmatchIndex(shown); at != nil && utf8.RuneCountInString(shown[:at[3]]) > r.columns {
		from := at[2]
		for range r.columns / 4 {
			_, width := utf8.DecodeLastRuneInString(shown[:from])
			from -= width
		}
		if from > 0 {
			shown, before = shown[from:], "…"
		}
	}
	if head, cut := text.Chars(shown, r.columns); cut {
		shown, after = head, "…"
	}
	return before + strings.ToValidUTF8(shown, "\ufffd") + after
}
