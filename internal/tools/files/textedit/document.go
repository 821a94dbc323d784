package textedit

import (
	"slices"
	"strings"
	"sync"

	"github.com/reeve/reeve/internal/sys/diff"
	"github.com/reeve/reeve/internal/sys/lists"
)

// document is a text being edited by whole lines, from top to bottom.
type document struct {
	text    string
	ended   string  // text, with an ending lent to a last line that had none
	offsets []int32 // of each line, and of the end

	places map[uint64][]int32 // by [sketch]
	// patience is the bytes that may still be compared. It runs out only on
	// many loose matches among repeated lines, which would take quadratic time.
	patience int
	style    func() style

	out    strings.Builder
	done   int    // lines dealt with
	anchor int    // the line of the latest one
	edited Result // without its text
}

// newDocument readies a text for these hunks, and no others.
func newDocument(text string, hunks []Hunk) *document {
	d := &document{text: text, ended: text, anchor: -1, patience: 64<<20 + 8*len(text)}
	if text != "" && !strings.HasSuffix(text, "\n") {
		_, ending := endingAt(text, len(text))
		d.ended += ending
	}
	d.offsets = make([]int32, 1, strings.Count(d.ended, "\n")+1)
	for line := range strings.Lines(d.ended) {
		d.offsets = append(d.offsets, d.offsets[d.length()]+int32(len(line)))
	}
	d.style = sync.OnceValue(func() style { return styleOf(indentsOf(d.lines(0, min(d.length(), 2000)))) })
	d.index(hunks)
	return d
}

func (d *document) length() int { return len(d.offsets) - 1 }

// line returns a line with its ending.
func (d *document) line(i int) string { return d.ended[d.offsets[i]:d.offsets[i+1]] }

func (d *document) lines(from, to int) []string {
	return slices.Collect(strings.Lines(d.ended[d.offsets[from]:d.offsets[to]]))
}

func body(line string) string { return line[:len(line)-len(endingOf(line, ""))] }

func (d *document) ambiguous(found []int, l level) error {
	numbers := lists.Map(found, func(line int) int { return line + 1 })
	return &AmbiguousError{Text: d.text, Lines: numbers, Ignoring: l.String()}
}

// keep copies the lines before this one.
func (d *document) keep(line int) {
	d.out.Grow(len(d.ended) - min(d.out.Len(), len(d.ended)))
	d.out.WriteString(d.ended[d.offsets[d.done]:d.offsets[line]])
	d.done = line
}

// replace applies a hunk that matched at this line, having ignored something if
// the match was loose.
func (d *document) replace(line int, h Hunk, ignoring string) {
	d.keep(line)
	d.edited.count(d.text, int(d.offsets[line]))
	changes := diff.Lines(h.Old, h.New)
	indents := newIndenter(h, changes, d.lines(line, line+len(h.Old)), d.style)
	for _, c := range changes {
		d.keep(line + c.Old)
		d.done += c.Removed
		for n, added := range h.New[c.New : c.New+c.Added] {
			near := counterpart(c, n)
			d.out.WriteString(indents.apply(added, near))
			d.out.WriteString(d.ending(line + near))
		}
	}
	d.keep(line + len(h.Old))
	if ignoring != "" {
		d.edited.Loose = append(d.edited.Loose, Loose{Line: line + 1, Ignoring: ignoring, Reindented: indents != nil})
	}
}

func (d *document) ending(line int) string {
	if d.length() == 0 {
		return "\n"
	}
	return endingOf(d.line(min(line, d.length()-1)), "\n")
}

func (d *document) result() (Result, error) {
	d.keep(d.length())
	text := d.out.String()
	if d.ended != d.text {
		text = body(text)
	}
	if text == d.text {
		return Result{}, ErrNoChange
	}
	d.edited.Text = text
	return d.edited, nil
}
