// Package diff draws unified diffs, with line numbers, coloured code, and the
// words that changed picked out.
package diff

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/reeve/reeve/api/hunks"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/front/tui/syntax"
)

// gutterWidth is the room before a line, its number aside.
const gutterWidth = 4

// File is one file's part of a diff.
type File struct {
	Path           string
	Added, Removed int
	Remark         string // for the caller's use, such as "added"
	lines          []line
}

// line has the sign '+', '-' or ' ', '@' between hunks, or '\\' for a remark.
type line struct {
	sign   byte
	number int
	text   string
}

// Of lays out the files of a diff.
func Of(files []hunks.File) (laid []*File) {
	for _, file := range files {
		f := &File{Path: file.Path, Added: file.Added, Removed: file.Removed}
		if strings.HasPrefix(f.Path, "a/") || strings.HasPrefix(f.Path, "b/") {
			f.Path = f.Path[len("a/"):]
		}
		for _, remark := range file.Remarks {
			f.lines = append(f.lines, line{sign: '\\', text: remark})
		}
		for _, hunk := range file.Hunks {
			if len(f.lines) > 0 {
				f.lines = append(f.lines, line{sign: '@'})
			}
			for _, l := range hunk.Lines {
				f.lines = append(f.lines, line{l.Sign[0], l.Number, strings.TrimSuffix(strings.TrimSuffix(l.Text, "\n"), "\r")})
			}
		}
		laid = append(laid, f)
	}
	return laid
}

// Parse lays out a diff that comes in the unified format.
func Parse(patch string) []*File { return Of(hunks.Decode(patch)) }

// Counts draws the numbers of lines added and removed.
func Counts(added, removed int) style.Line {
	return style.Good.Text(fmt.Sprint("+", added)).Add(style.Bad, fmt.Sprint(" -", removed))
}

// Draw returns all of the file's part.
func (f *File) Draw(width int) []style.Line {
	rows, _ := f.draw(width, math.MaxInt, false)
	return rows
}

// Sketch returns at most limit rows, and the number of lines that are not wholly among them.
// A line that did not change gets one row, however long it is.
func (f *File) Sketch(width, limit int) (rows []style.Line, hidden int) {
	return f.draw(width, limit, true)
}

func (f *File) draw(width, limit int, brief bool) (rows []style.Line, hidden int) {
	digits := 1
	for _, l := range f.lines {
		digits = max(digits, len(strconv.Itoa(l.number)))
	}
	fresh := syntax.For(f.Path)
	before, after := fresh, fresh
	for i, l := range f.lines {
		var code style.Line
		switch l.sign {
		case '@':
			before, after = fresh, fresh
		case '-':
			code = before.Line(l.text)
		case '+':
			code = after.Line(l.text)
		case ' ':
			before.Line(l.text)
			if code = after.Line(l.text); brief {
				code = code.Clip(width - digits - gutterWidth)
			}
		}
		if rows = append(rows, f.row(i, code, digits, width)...); len(rows) > limit {
			return rows[:limit], len(f.lines) - i
		}
	}
	return rows, 0
}

func (f *File) row(i int, code style.Line, digits, width int) []style.Line {
	l := f.lines[i]
	ink, ground, word := style.Faint, style.Plain, style.Plain
	switch l.sign {
	case '@':
		return []style.Line{style.Faint.Text(fmt.Sprintf("%*s", digits+1, "⋮"))}
	case '\\':
		return style.Muted.Text(l.text).Wrap(width)
	case '+':
		ink, ground, word = style.Good, style.OnAdded, style.OnAddedWord
	case '-':
		ink, ground, word = style.Bad, style.OnRemoved, style.OnRemovedWord
	}
	code = code.With(ground)
	if other, ok := f.partner(i); ok {
		code = pickOut(code, style.Plain.Text(other).String(), word)
	}
	rows := code.Break(width - digits - gutterWidth)
	gutter := fmt.Sprintf(" %*d %c ", digits, l.number, l.sign)
	for j, row := range rows {
		if rows[j] = style.Join((ink | ground).Text(gutter), row); ground != style.Plain {
			rows[j] = rows[j].Add(ground|style.Fill, "")
		}
		gutter = fmt.Sprintf(" %*s %c ", digits, "", l.sign)
	}
	return rows
}

// partner returns the line that line i replaces or is replaced by, where a few lines became as many others.
func (f *File) partner(i int) (string, bool) {
	const reach = 8
	run := func(from, step int, sign byte) (n int) {
		for ; n <= reach && from >= 0 && from < len(f.lines) && f.lines[from].sign == sign; from += step {
			n++
		}
		return n
	}
	border := i + run(i, 1, '-') - run(i-1, -1, '+') // the first added line
	removed, added := run(border-1, -1, '-'), run(border, 1, '+')
	switch {
	case f.lines[i].sign == ' ' || removed != added || added == 0 || added > reach:
		return "", false
	case i < border:
		return f.lines[i+added].text, true
	}
	return f.lines[i-added].text, true
}

// pickOut puts the part of code that differs from other on a ground, unless that is most of it.
func pickOut(code style.Line, other string, ground style.Style) style.Line {
	own := code.String()
	from, to := 0, len(own)
	for from < min(len(own), len(other)) && own[from] == other[from] {
		from++
	}
	for end := len(other); to > from && end > from && own[to-1] == other[end-1]; end-- {
		to--
	}
	for from > 0 && from < len(own) && !utf8.RuneStart(own[from]) {
		from--
	}
	for to < len(own) && !utf8.RuneStart(own[to]) {
		to++
	}
	if to-from > len(strings.TrimSpace(own))*3/4 {
		return code
	}
	head, tail := code.Cut(to)
	head, middle := head.Cut(from)
	return style.Join(head, middle.With(ground), tail)
}
