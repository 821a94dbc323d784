// Package style holds the styled lines that every pane draws, and the themes
// that turn them into colours.
//
// Text enters a [Line] only through [Line.Add], which makes it harmless, so
// nothing that a model, a file or a command wrote can reach the terminal as a
// control sequence.
package style

import (
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/text"
)

// Style says what a piece of text is, not what colour it has. One ink, one
// ground and any attributes can be combined with |.
type Style uint16

// The inks.
const (
	Plain Style = iota
	Muted
	Faint
	Accent
	Good
	Bad
	Warn
	Keyword
	String
	Number
	Name

	inks Style = 0x0f
)

// The grounds.
const (
	OnBand Style = (iota + 1) << 4
	OnAdded
	OnRemoved
	OnAddedWord
	OnRemovedWord

	grounds Style = 0xf0
)

// The attributes. Fill, on a line's last piece, carries its ground to the right edge.
const (
	Bold Style = 1 << (8 + iota)
	Italic
	Underline
	Strike
	Fill
)

// over returns s with its missing ink taken from base. The ground and the attributes of base win.
func (s Style) over(base Style) Style {
	if s&inks != 0 {
		base &^= inks
	}
	if base&grounds != 0 {
		s &^= grounds
	}
	return s | base
}

type span struct {
	text  string
	style Style
}

// Line is one row of styled text. The zero value is a blank row.
type Line []span

// Text returns a line that holds t in this style.
func (s Style) Text(t string) Line { return Line(nil).Add(s, t) }

// Add appends text, and like append may reuse the line's memory.
func (l Line) Add(s Style, t string) Line {
	if t == "" && s&Fill == 0 {
		return l
	}
	t = strings.ReplaceAll(text.Clean(t), "\t", "    ")
	return append(l, span{strings.ReplaceAll(t, "\n", "↵"), s})
}

// Join returns the lines side by side, as a new one.
func Join(lines ...Line) Line { return slices.Concat(lines...) }

// String returns the line's text.
func (l Line) String() string {
	var b strings.Builder
	for _, s := range l {
		b.WriteString(s.text)
	}
	return b.String()
}

// Width returns the number of columns that the line takes.
func (l Line) Width() (width int) {
	for _, s := range l {
		width += displaywidth.String(s.text)
	}
	return width
}

// With returns the line with base laid under each piece's own style.
func (l Line) With(base Style) Line {
	l = slices.Clone(l)
	for i := range l {
		l[i].style = l[i].style.over(base)
	}
	return l
}

// Filled returns the line on a ground that reaches the right edge.
func (l Line) Filled(ground Style) Line { return l.With(ground).Add(ground|Fill, "") }

// Cut splits the line at a byte offset of its text.
func (l Line) Cut(at int) (before, after Line) {
	for i, s := range l {
		switch {
		case at == 0:
			return slices.Clip(l[:i]), l[i:]
		case at < len(s.text):
			return append(slices.Clip(l[:i]), span{s.text[:at], s.style}), Join(Line{{s.text[at:], s.style}}, l[i+1:])
		}
		at -= len(s.text)
	}
	return l, nil
}

// fit returns how many bytes of the line fit in width columns, how many do up
// to the last place where a word ends, and whether that is the whole line.
func (l Line) fit(width int) (bytes, words int, all bool) {
	indent := true
	for _, s := range l {
		for g := displaywidth.StringGraphemes(s.text); g.Next(); {
			space := g.Value() == " "
			if indent = indent && space; !indent && (space || g.Width() > 1) {
				words = bytes
			}
			if width -= g.Width(); width < 0 && bytes > 0 {
				return bytes, words, false
			}
			bytes += len(g.Value())
		}
	}
	return bytes, bytes, true
}

// Clip returns the line cut to width columns, with an ellipsis if it was longer.
func (l Line) Clip(width int) Line {
	if _, _, all := l.fit(width); all {
		return l
	}
	n, _, _ := l.fit(width - 1)
	head, _ := l.Cut(n)
	if head.Width() >= width {
		head = nil
	}
	return head.Add(Muted, "…")
}

// Pad returns the line with spaces added, up to width columns.
func (l Line) Pad(width int) Line {
	return slices.Clip(l).Add(Plain, strings.Repeat(" ", max(width-l.Width(), 0)))
}

// Break splits the line into rows of at most width columns, keeping every character.
func (l Line) Break(width int) []Line { return l.split(width, false) }

// Wrap is like [Line.Break], but between words where it can.
func (l Line) Wrap(width int) []Line { return l.split(width, true) }

func (l Line) split(width int, byWord bool) (rows []Line) {
	for {
		n, words, all := l.fit(width)
		if all {
			return append(rows, l)
		}
		if byWord && words > 0 {
			n = words
		}
		var row Line
		row, l = l.Cut(n)
		for rows = append(rows, row); byWord && len(l) > 0 && strings.HasPrefix(l[0].text, " "); {
			_, l = l.Cut(1)
		}
		if len(l) == 0 {
			return rows
		}
	}
}

// Hang wraps body to width columns after lead, with later rows indented to match.
func Hang(lead, body Line, width int) []Line {
	return Lead(lead, body.Wrap(width-lead.Width()))
}

// Lead puts lead before the first of rows, and indents the others to match.
func Lead(lead Line, rows []Line) []Line {
	pad := Line(nil).Pad(lead.Width())
	for i := range rows {
		rows[i], lead = Join(lead, rows[i]), pad
	}
	return rows
}

// Prefix puts prefix before each of rows.
func Prefix(prefix Line, rows []Line) []Line {
	for i := range rows {
		rows[i] = Join(prefix, rows[i])
	}
	return rows
}

// Block wraps a text of several lines to width columns.
func (s Style) Block(t string, width int) (rows []Line) {
	for line := range strings.Lines(t) {
		rows = append(rows, s.Text(strings.TrimRight(line, "\r\n")).Wrap(width)...)
	}
	return rows
}

// Dotted joins the facts that are not empty with dots.
func Dotted(facts ...string) string {
	return strings.Join(lists.NonZero(facts), " · ")
}
