// Package diff compares texts line by line, for tools, approvals and screens.
//
// Time and output are bounded on any input. A small change to a large text
// costs little more than one pass over its bytes.
package diff

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Diff is a unified diff and its line counts.
type Diff struct {
	Text           string // valid UTF-8; empty if nothing differs
	Added, Removed int    // of the whole change, even if Text is cut short
}

const (
	contextLines = 3
	maxText      = 256 << 10
	maxLine      = 16 << 10
	// maxCompared is the most lines that are compared one by one. Past it, the
	// differing stretch counts as replaced.
	maxCompared = 1_000_000
)

// Unified compares two versions of a file. The names go in the header; by
// convention a file that does not exist is "/dev/null".
func Unified(oldName, newName, before, after string) Diff {
	return unified(oldName, newName, before, after, maxText)
}

// Whole is [Unified] for a reader who can scroll, so its text is not cut short.
func Whole(oldName, newName, before, after string) Diff {
	return unified(oldName, newName, before, after, math.MaxInt)
}

func unified(oldName, newName, before, after string, room int) Diff {
	if before == after {
		return Diff{}
	}
	if isBinary(before) || isBinary(after) {
		return Diff{Text: fmt.Sprintf("Binary files %s and %s differ\n", oldName, newName)}
	}
	skipped, before, after := trimCommon(before, after)
	if n, m := countLines(before), countLines(after); n+m > maxCompared {
		return Diff{Text: fmt.Sprintf("Files %s and %s differ in too many lines to show\n", oldName, newName), Added: m, Removed: n}
	}
	p := printer{a: split(before), b: split(after), skipped: skipped, room: room}
	fmt.Fprintf(&p.out, "--- %s\n+++ %s\n", oldName, newName)
	var d Diff
	changes, start := Lines(p.a, p.b), 0
	for i, c := range changes {
		d.Added, d.Removed = d.Added+c.Added, d.Removed+c.Removed
		if i+1 == len(changes) || changes[i+1].Old-(c.Old+c.Removed) > 2*contextLines {
			p.hunk(changes[start : i+1])
			start = i + 1
		}
	}
	if p.cut {
		p.out.WriteString("\\ The rest of this diff is too long to show\n")
	}
	d.Text = strings.ToValidUTF8(p.out.String(), "\uFFFD")
	return d
}

// isBinary follows git's rule, so that a diff agrees with git's.
func isBinary(s string) bool { return strings.Contains(s[:min(len(s), 8000)], "\x00") }

func countLines(s string) int {
	n := strings.Count(s, "\n")
	if s != "" && !strings.HasSuffix(s, "\n") {
		n++
	}
	return n
}

func split(s string) []string {
	return slices.AppendSeq(make([]string, 0, countLines(s)), strings.Lines(s))
}

// trimCommon drops the lines that both texts start and end with, apart from
// those needed as context, and says how many it dropped from the start.
func trimCommon(a, b string) (skipped int, restA, restB string) {
	const block = 256
	n, head := min(len(a), len(b)), 0
	for head+block <= n && a[head:head+block] == b[head:head+block] {
		head += block
	}
	for head < n && a[head] == b[head] {
		head++
	}
	head = strings.LastIndexByte(a[:head], '\n') + 1
	tail := 0
	for head+tail+block <= n && a[len(a)-tail-block:len(a)-tail] == b[len(b)-tail-block:len(b)-tail] {
		tail += block
	}
	for i := 0; i < contextLines && head > 0; i++ {
		head = strings.LastIndexByte(a[:head-1], '\n') + 1
	}
	for range contextLines + 1 { // the first step only reaches the start of a line
		_, rest, _ := strings.Cut(a[len(a)-tail:], "\n")
		tail = len(rest)
	}
	return strings.Count(a[:head], "\n"), a[head : len(a)-tail], b[head : len(b)-tail]
}

type printer struct {
	a, b    []string
	skipped int // lines of the files before a and b
	room    int // bytes, past which it cuts
	out     strings.Builder
	cut     bool
}

// hunk prints changes that are close enough to share their context.
func (p *printer) hunk(changes []Edit) {
	if p.cut {
		return
	}
	first, last := changes[0], changes[len(changes)-1]
	lead := min(contextLines, first.Old)
	trail := min(contextLines, len(p.a)-last.Old-last.Removed)
	at, end := first.Old-lead, last.Old+last.Removed+trail
	fmt.Fprintf(&p.out, "@@ -%s +%s @@\n", p.span(at, end), p.span(first.New-lead, last.New+last.Added+trail))
	for _, c := range changes {
		p.lines(' ', p.a[at:c.Old])
		at = c.Old + c.Removed
		p.lines('-', p.a[c.Old:at])
		p.lines('+', p.b[c.New:c.New+c.Added])
	}
	p.lines(' ', p.a[at:end])
}

func (p *printer) span(from, to int) string {
	if from == to {
		return fmt.Sprintf("%d,0", p.skipped+from)
	}
	return fmt.Sprintf("%d,%d", p.skipped+from+1, to-from)
}

func (p *printer) lines(mark byte, lines []string) {
	for _, line := range lines {
		if p.cut = p.out.Len() > p.room; p.cut {
			return
		}
		p.out.WriteByte(mark)
		p.out.WriteString(line[:min(len(line), maxLine)])
		switch {
		case len(line) > maxLine:
			p.out.WriteString("\n\\ The rest of this line is too long to show\n")
		case !strings.HasSuffix(line, "\n"):
			p.out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
