// Package textedit changes text by replacement or by patch. It does no I/O.
//
// Matching ignores the style of line endings, and new lines take the style of
// the lines around them. Where the exact text is not found, whole lines are
// matched more loosely; such a match must be unique, its new lines take the
// file's indentation, and the result says so. Lines that an edit does not
// change keep their bytes, inside the match as well as outside it.
package textedit

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reeve/reeve/internal/sys/diff"
)

// Result is an edited text.
type Result struct {
	Text    string
	Matches int
	Loose   []Loose // the matches that were not exact
	// MaySplit says that a match began at a byte which, in an encoding such as GBK, could be the second of a character.
	MaySplit bool
}

// count notes a match that begins at an offset of the old text.
func (r *Result) count(text string, start int) {
	r.Matches++
	r.MaySplit = r.MaySplit || start > 0 && start < len(text) && text[start-1] >= utf8.RuneSelf && text[start] >= '@'
}

// Loose describes a match that was not exact.
type Loose struct {
	Line       int    // where it starts in the old text, from 1
	Ignoring   string // what differed
	Reindented bool
}

// Replace puts replacement in place of old, which must not be empty and must
// occur once unless all is set. It fails with [ErrNoChange], a [*NoMatchError]
// or an [*AmbiguousError].
func Replace(text, old, replacement string, all bool) (Result, error) {
	old, replacement = unix(old), unix(replacement)
	if old == replacement {
		return Result{}, ErrNoChange
	}
	flat := unix(text)
	starts := firstOf(occurrences(flat, old, all), maxListed)
	switch {
	case len(starts) == 0:
		result, err := replaceLookalikes(text, old, replacement, all)
		if errors.As(err, new(*NoMatchError)) {
			return replaceLoosely(text, old, replacement)
		}
		return result, err
	case len(starts) > 1 && !all:
		return Result{}, &AmbiguousError{Text: flat, Lines: lineNumbers(flat, starts)}
	case len(text)+strings.Count(flat, old)*(len(replacement)-len(old)) > maxText:
		return Result{}, errTooLarge
	case len(starts) == 1 && underIndented(flat, starts[0], old, replacement):
		return replaceLoosely(text, old, replacement)
	}
	return replaceAt(text, occurrences(flat, old, true), old, replacement), nil
}

// underIndented reports whether old, found at start, is one whole line with only
// part of its indentation, and the lines that replace it lack the same part.
func underIndented(text string, start int, old, replacement string) bool {
	old = strings.TrimSuffix(old, "\n")
	before := text[strings.LastIndexByte(text[:start], '\n')+1 : start]
	after, _, _ := strings.Cut(text[start+len(old):], "\n")
	if indentOf(old) == "" || !hasText(old) || strings.Contains(old, "\n") || before == "" || hasText(before) || hasText(after) {
		return false
	}
	indents := indentsOf(bodies(replacement))
	if len(indents) < 2 {
		return false
	}
	first, _, _ := strings.Cut(replacement, "\n")
	opens := strings.HasSuffix(first, ":") || strings.HasSuffix(first, "{")
	return slices.Contains(indents[1:], indentOf(old)) || opens && len(indents[1]) <= len(before+indentOf(old))
}

func unix(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

// occurrences yields where old begins. Unless they are to be separate, it yields overlapping ones too, which are just as ambiguous.
func occurrences(text, old string, separate bool) iter.Seq[int] {
	step := 1
	if separate {
		step = len(old)
	}
	return func(yield func(int) bool) {
		for at := 0; ; at += step {
			i := strings.Index(text[at:], old)
			if at += i; i < 0 || !yield(at) {
				return
			}
		}
	}
}

// firstOf returns up to so many offsets.
func firstOf(offsets iter.Seq[int], most int) (first []int) {
	for offset := range offsets {
		if first = append(first, offset); len(first) == most {
			break
		}
	}
	return first
}

// lineNumbers turns ascending offsets into line numbers, from 1.
func lineNumbers(text string, offsets []int) []int {
	numbers, line, at := make([]int, len(offsets)), 1, 0
	for i, offset := range offsets {
		line += strings.Count(text[at:offset], "\n")
		numbers[i], at = line, offset
	}
	return numbers
}

// replaceAt replaces the matches at starts, which are offsets in unix(text).
func replaceAt(text string, starts iter.Seq[int], old, replacement string) (result Result) {
	oldLines, newLines := strings.SplitAfter(old, "\n"), strings.SplitAfter(replacement, "\n")
	changes := diff.Lines(oldLines, newLines)
	var out strings.Builder
	out.Grow(len(text) + len(replacement) + strings.Count(text, old)*max(0, len(replacement)-len(old)))
	var found []string // the lines of a match
	at, flatAt := 0, 0
	lineEnd, ending := -1, "" // of the line that the latest match ends on
	for flatStart := range starts {
		start := skip(text, at, flatStart-flatAt)
		end := skip(text, start, len(old))
		if end > lineEnd {
			lineEnd, ending = endingAt(text, end-1)
		}
		out.WriteString(text[at:start])
		if found = append(found[:0], text[start:end]); len(oldLines) > 1 {
			found = strings.SplitAfter(found[0], "\n")
		}
		kept := 0
		for _, c := range changes {
			writeAll(&out, found[kept:c.Old])
			kept = c.Old + c.Removed
			for j, line := range newLines[c.New : c.New+c.Added] {
				body, ended := strings.CutSuffix(line, "\n")
				out.WriteString(body)
				if ended {
					out.WriteString(endingNear(found, c, j, ending))
				}
			}
		}
		writeAll(&out, found[kept:])
		result.count(text, start)
		at, flatAt = end, flatStart+len(old)
	}
	out.WriteString(text[at:])
	result.Text = out.String()
	return result
}

func writeAll(out *strings.Builder, lines []string) {
	for _, line := range lines {
		out.WriteString(line)
	}
}

// skip returns the offset n bytes after at, counting CRLF as one byte.
func skip(text string, at, n int) int {
	for {
		i := strings.Index(text[at:min(at+n+1, len(text))], "\r\n")
		if i < 0 {
			return at + n
		}
		at, n = at+i+2, n-i-1
	}
}

// endingAt returns where and how the line at this offset ends. A last line with
// no ending borrows that of the line before.
func endingAt(text string, offset int) (end int, ending string) {
	if i := strings.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i, endingOf(text[:offset+i+1], "\n")
	}
	return len(text), endingOf(text[:strings.LastIndexByte(text, '\n')+1], "\n")
}

func endingOf(line, otherwise string) string {
	switch {
	case strings.HasSuffix(line, "\r\n"):
		return "\r\n"
	case strings.HasSuffix(line, "\n"):
		return "\n"
	}
	return otherwise
}

// counterpart is the old line that the change's nth added line replaces, or else
// the one that it follows.
func counterpart(c diff.Edit, n int) int { return max(0, c.Old+min(n, c.Removed-1)) }

func endingNear(found []string, c diff.Edit, n int, otherwise string) string {
	return endingOf(found[counterpart(c, n)], otherwise)
}

// replaceLoosely tries old as whole lines: as given, without the blank lines at
// its ends, and with one level of backslash escapes removed.
func replaceLoosely(text, old, replacement string) (Result, error) {
	given := Hunk{Old: bodies(old), New: bodies(replacement)}
	unescape := strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t", `\"`, `"`, `\'`, `'`, "\\`", "`")
	tries := []Hunk{given, given.withoutBlankEnds(), {Old: bodies(unescape.Replace(old)), New: bodies(unescape.Replace(replacement))}}
	doc := newDocument(text, tries)
	for i, ignoring := range []string{"", "blank lines at its ends", "backslash escapes"} {
		h := tries[i]
		if !slices.ContainsFunc(h.Old, hasText) || i > 0 && slices.Equal(h.Old, given.Old) {
			continue
		}
		switch lines, level := doc.find(h.Old, 0, doc.length(), maxListed); {
		case doc.patience < 0:
			return Result{}, errTooVague
		case len(lines) > 1:
			return Result{}, doc.ambiguous(lines, level)
		case len(lines) == 1:
			doc.replace(lines[0], h, level.andAlso(ignoring))
			return doc.result()
		}
	}
	return Result{}, &NoMatchError{Text: text, Want: old}
}

func hasText(line string) bool { return strings.TrimSpace(line) != "" }

// bodies splits text into lines without their endings.
func bodies(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// withoutBlankEnds drops the blank lines at the ends of Old, and as many from New.
func (h Hunk) withoutBlankEnds() Hunk {
	for len(h.Old) > 0 && !hasText(h.Old[0]) {
		if h.Old = h.Old[1:]; len(h.New) > 0 && !hasText(h.New[0]) {
			h.New = h.New[1:]
		}
	}
	for len(h.Old) > 0 && !hasText(h.Old[len(h.Old)-1]) {
		if h.Old = h.Old[:len(h.Old)-1]; len(h.New) > 0 && !hasText(h.New[len(h.New)-1]) {
			h.New = h.New[:len(h.New)-1]
		}
	}
	return h
}

// Overwrite returns content as the new text of a file. If content has only LF
// endings, the lines that stay keep their old endings and the others take those
// of their neighbours.
func Overwrite(text, content string) string {
	if !strings.Contains(text, "\r\n") || strings.Contains(content, "\r\n") {
		return content
	}
	return replaceAt(text, slices.Values([]int{0}), unix(text), content).Text
}
