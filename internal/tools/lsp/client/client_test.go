package client

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPositionsRoundTrip(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"a", "é", "😀", "\xff", "\n", "\r\n", "\rx"}))
	rapid.Check(t, func(t *rapid.T) {
		all := pieces.Draw(t, "pieces")
		text, offset := NewText(strings.Join(all, "")), 0
		for _, piece := range all {
			offset += len(piece)
			if got := text.Offset(text.Position(offset)); got != offset {
				t.Fatalf("byte %d came back as %d", offset, got)
			}
		}
	})
}

func TestPositionsCountUTF16(t *testing.T) {
	text := NewText("a\r\n😀é=1\r\n")
	if got := text.Position(strings.Index(text.Content, "=")); got != (Position{1, 3}) {
		t.Errorf("got %v", got)
	}
	if got := text.Offset(Position{0, 99}); got != 1 {
		t.Errorf("a position past its line's end is byte %d", got)
	}
}
