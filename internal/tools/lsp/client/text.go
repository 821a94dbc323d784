package client

import (
	"strings"
	"unicode/utf16"

	"github.com/reeve/reeve/internal/sys/text"
)

// Text converts between byte offsets and the protocol's positions.
type Text struct {
	Content string
	starts  []int // of the protocol's lines, which a lone CR also ends
}

// NewText indexes a document.
func NewText(content string) *Text {
	t := &Text{Content: content, starts: []int{0}}
	for i := range len(content) {
		if content[i] == '\n' || content[i] == '\r' && !strings.HasPrefix(content[i+1:], "\n") {
			t.starts = append(t.starts, i+1)
		}
	}
	return t
}

// Offset returns the byte at a position. One past the end of its line, or of the text, is that end.
func (t *Text) Offset(p Position) int {
	if p.Line >= len(t.starts) {
		return len(t.Content)
	}
	start, units := t.starts[max(p.Line, 0)], 0
	for i, c := range t.Content[start:] {
		if units >= p.Character || c == '\r' || c == '\n' {
			return start + i
		}
		units += utf16.RuneLen(c)
	}
	return len(t.Content)
}

// Position returns the position of a byte.
func (t *Text) Position(offset int) Position {
	line := text.LineAt(t.starts, offset)
	p := Position{Line: line}
	for _, c := range t.Content[t.starts[line]:offset] {
		p.Character += utf16.RuneLen(c)
	}
	return p
}
