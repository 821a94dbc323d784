// Package hunks reads the unified diffs in which changes are stored and sent.
package hunks

import (
	"cmp"
	"strconv"
	"strings"
)

// File is one file's part of a diff.
type File struct {
	// Path is the name that the file has afterwards, or had before it was deleted.
	Path    string `json:"path"`
	Added   int    `json:"additions"`
	Removed int    `json:"deletions"`
	// Remarks stand in for content that is not shown, such as a binary file's.
	Remarks []string `json:"remarks,omitempty"`
	Hunks   []Hunk   `json:"hunks,omitempty"`
}

// Hunk is one changed stretch of a file, with the lines around it.
type Hunk struct {
	Start int    `json:"start"` // the number of its first line afterwards
	Lines []Line `json:"lines"`
}

// Line is one line of a hunk.
type Line struct {
	Sign Sign `json:"sign"`
	// Number is the line's place in the new file, or in the old one if it was removed.
	Number int `json:"number,omitempty"`
	// Text includes the line's ending, if it has one.
	Text string `json:"text"`
}

// Sign says what became of a line.
type Sign string

// The signs, as a unified diff writes them.
const (
	Kept    Sign = " "
	Added   Sign = "+"
	Removed Sign = "-"
	Remark  Sign = `\` // not a line of the file, but a note about the one before
)

// Before returns the hunk's text as it was.
func (h Hunk) Before() string { return h.side(Removed) }

// After returns the hunk's text as it is now.
func (h Hunk) After() string { return h.side(Added) }

func (h Hunk) side(own Sign) string {
	var text strings.Builder
	for _, line := range h.Lines {
		if line.Sign == Kept || line.Sign == own {
			text.WriteString(line.Text)
		}
	}
	return text.String()
}

// Decode reads the unified format, in which diffs are stored and sent. Text that
// is no part of a diff is kept as remarks, so nothing is hidden.
func Decode(patch string) []File {
	var d decoder
	for line := range strings.Lines(patch) {
		d.read(line)
	}
	return d.files
}

type decoder struct {
	files            []File
	old, new         int // the next line's numbers
	oldLeft, newLeft int // lines that the hunk still has
}

// read goes by the hunk's counts first, because a changed line may look like a header.
func (d *decoder) read(line string) {
	if (d.oldLeft > 0 || d.newLeft > 0) && strings.ContainsAny(line[:1], "+- ") {
		d.change(Sign(line[:1]), line[1:])
		return
	}
	line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
	word, rest, _ := strings.Cut(line, " ")
	name, _, _ := strings.Cut(rest, "\t")
	switch {
	case word == "---":
		d.files = append(d.files, File{Path: name})
	case word == "+++" && len(d.files) > 0:
		if name != "/dev/null" {
			d.file().Path = name
		}
	case word == "@@":
		before, after, _ := strings.Cut(rest, " ")
		after, _, _ = strings.Cut(after, " ")
		d.old, d.oldLeft = span(before)
		d.new, d.newLeft = span(after)
		d.file().Hunks = append(d.file().Hunks, Hunk{Start: d.new})
	case word == "Index:", word == "diff", word == "index", strings.Trim(line, "=") == "":
	default:
		d.remark(line)
	}
}

func (d *decoder) file() *File {
	if len(d.files) == 0 {
		d.files = []File{{}}
	}
	return &d.files[len(d.files)-1]
}

func (d *decoder) change(sign Sign, text string) {
	f, number := d.file(), d.new
	switch sign {
	case Removed:
		f.Removed, number = f.Removed+1, d.old
	case Added:
		f.Added++
	}
	if sign != Added {
		d.old, d.oldLeft = d.old+1, d.oldLeft-1
	}
	if sign != Removed {
		d.new, d.newLeft = d.new+1, d.newLeft-1
	}
	hunk := &f.Hunks[len(f.Hunks)-1]
	hunk.Lines = append(hunk.Lines, Line{sign, number, text})
}

func (d *decoder) remark(line string) {
	f := d.file()
	text, aboutLast := strings.CutPrefix(line, `\ `)
	if len(f.Hunks) == 0 {
		f.Remarks = append(f.Remarks, text)
		return
	}
	hunk := &f.Hunks[len(f.Hunks)-1]
	if n := len(hunk.Lines); aboutLast && n > 0 {
		hunk.Lines[n-1].Text = strings.TrimSuffix(hunk.Lines[n-1].Text, "\n")
	}
	hunk.Lines = append(hunk.Lines, Line{Sign: Remark, Text: text})
}

// span reads "-12,3" or "+12".
func span(field string) (start, count int) {
	first, length, _ := strings.Cut(strings.TrimLeft(field, "+-"), ",")
	start, _ = strconv.Atoi(first)
	count, _ = strconv.Atoi(cmp.Or(length, "1"))
	return start, count
}
