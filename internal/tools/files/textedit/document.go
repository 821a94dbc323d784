package textedit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/diff"
)

// A level is one way to compare lines. Each forgives more than the one before.
type level int

const (
	exactly level = iota
	butTrailingSpace
	butIndentation
	butSpacing
	butPunctuation
	levels
)

func (l level) String() string {
	return [...]string{"", "trailing whitespace", "indentation", "whitespace", "whitespace and typographic punctuation"}[l]
}

// andAlso says what a match at this level ignored, given what else was ignored.
func (l level) andAlso(other string) string {
	if l != exactly && other != "" {
		return l.String() + " and " + other
	}
	return cmp.Or(l.String(), other, "the final newline")
}

// key returns what this level compares of a line that has no ending.
func (l level) key(line string) string {
	switch l {
	case exactly:
		return line
	case butTrailingSpace:
		return strings.TrimRight(line, " \t\r")
	case butIndentation:
		return strings.TrimSpace(line)
	case butSpacing:
		return strings.Join(strings.Fields(line), " ")
	default:
		return butSpacing.key(strings.Map(plainPunctuation, line))
	}
}

func plainPunctuation(r rune) rune {
	switch {
	case r >= '‐' && r <= '―', r == '−':
		return '-'
	case r >= '‘' && r <= '‛':
		return '\''
	case r >= '“' && r <= '‟':
		return '"'
	}
	return r
}

// document is a text being edited by whole lines, from top to bottom.
type document struct {
	text    string
	lines   []string // each with an ending
	unended string   // the ending that the last line was lent, if it had none
	keyed   [levels]*keyedLines

	out    strings.Builder
	done   int // lines dealt with
	offset int // their length in bytes
	starts []int
	loose  []Loose
}

// keyedLines is every line's key, each between two newlines, so that a search
// for lines is a search for a string.
type keyedLines struct {
	text   string
	starts []int // of the newline before each line, and of the last newline
}

func newDocument(text string) *document {
	d := &document{text: text, lines: slices.Collect(strings.Lines(text))}
	if text != "" && !strings.HasSuffix(text, "\n") {
		_, d.unended = endingAt(text, len(text))
		d.lines[len(d.lines)-1] += d.unended
	}
	return d
}

func body(line string) string { return line[:len(line)-len(endingOf(line, ""))] }

func keyLines(l level, lines []string) *keyedLines {
	var text strings.Builder
	starts := make([]int, 0, len(lines)+1)
	for _, line := range lines {
		starts = append(starts, text.Len())
		text.WriteByte('\n')
		text.WriteString(l.key(body(line)))
	}
	starts = append(starts, text.Len())
	text.WriteByte('\n')
	return &keyedLines{text: text.String(), starts: starts}
}

// find returns where want starts, from a line on, at the strictest level that
// has any match.
func (d *document) find(want []string, from int) ([]int, level) {
	for l := range levels {
		if found := d.findAt(l, want, from); len(found) > 0 {
			return found, l
		}
	}
	return nil, exactly
}

func (d *document) findAt(l level, want []string, from int) (found []int) {
	if d.keyed[l] == nil {
		d.keyed[l] = keyLines(l, d.lines)
	}
	keyed, needle := d.keyed[l], keyLines(l, want).text
	for from < len(d.lines) && len(found) < maxListed {
		i := strings.Index(keyed.text[keyed.starts[from]:], needle)
		if i < 0 {
			break
		}
		line, _ := slices.BinarySearch(keyed.starts, keyed.starts[from]+i)
		found, from = append(found, line), line+1
	}
	return found
}

func (d *document) ambiguous(found []int, l level) error {
	numbers := make([]int, len(found))
	for i, line := range found {
		numbers[i] = line + 1
	}
	return &AmbiguousError{Text: d.text, Lines: numbers, Ignoring: l.String()}
}

// keep copies the lines before this one.
func (d *document) keep(line int) {
	for ; d.done < line; d.done++ {
		d.out.WriteString(d.lines[d.done])
		d.offset += len(d.lines[d.done])
	}
}

// replace applies a hunk that matched at this line, having ignored something if
// the match was loose.
func (d *document) replace(line int, h Hunk, ignoring string) {
	d.keep(line)
	d.starts = append(d.starts, d.offset)
	found := d.lines[line : line+len(h.Old)]
	indents := newIndenter(h, found, d.lines)
	for _, c := range diff.Lines(h.Old, h.New) {
		d.keep(line + c.Old)
		for _, removed := range found[c.Old : c.Old+c.Removed] {
			d.done, d.offset = d.done+1, d.offset+len(removed)
		}
		for n, added := range h.New[c.New : c.New+c.Added] {
			near := counterpart(c, n)
			d.out.WriteString(indents.apply(added, near))
			d.out.WriteString(d.ending(line + near))
		}
	}
	d.keep(line + len(h.Old))
	if ignoring != "" {
		d.loose = append(d.loose, Loose{Line: line + 1, Ignoring: ignoring, Reindented: indents != nil})
	}
}

func (d *document) ending(line int) string {
	if len(d.lines) == 0 {
		return "\n"
	}
	return endingOf(d.lines[min(line, len(d.lines)-1)], "\n")
}

func (d *document) result() (Result, error) {
	d.keep(len(d.lines))
	text := d.out.String()
	if d.unended != "" {
		text = body(text)
	}
	if text == d.text {
		return Result{}, ErrNoChange
	}
	return Result{Text: text, Starts: d.starts, Loose: d.loose}, nil
}
