package editor

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reeve/reeve/api/chat"
)

func TestKeys(t *testing.T) {
	for _, c := range [][3]string{
		{"a 👩‍👩‍👧", "backspace", "a |"},
		{"one two.three", "alt+backspace", "one two.|"},
		{"one two.three", "ctrl+w ctrl+a ctrl+y", "two.three|one "},
		{"one\ntwo", "ctrl+u ctrl+u", "one|"},
		{"日本語\nabcd", "up", "日本|語\nabcd"},
		{"a long line that wraps", "up", "a lon|g line that wraps"},
		{"one two", "ctrl+w ctrl+w ctrl+_", "one |"},
	} {
		var e Editor
		e.Insert(c[0])
		e.View(18, 5)
		for key := range strings.FieldsSeq(c[1]) {
			e.Press(key, "")
		}
		if e.Insert("|"); e.Draft().Text() != c[2] {
			t.Errorf("%q after %s is %q, want %q", c[0], c[1], e.Draft().Text(), c[2])
		}
	}
}

func TestCursorStaysInView(t *testing.T) {
	keys := strings.Fields("left right up down home end backspace delete ctrl+w ctrl+k ctrl+u ctrl+y ctrl+_ alt+b alt+f alt+d")
	texts := []string{"word ", "\n", "日本語", "\t", "e\u0301", "\x1b", "\r\n", strings.Repeat("line\n", 20), strings.Repeat("x", 3000)}
	rapid.Check(t, func(t *rapid.T) {
		var e Editor
		width, height := rapid.IntRange(30, 60).Draw(t, "width"), rapid.IntRange(1, 5).Draw(t, "height")
		t.Repeat(map[string]func(*rapid.T){
			"press": func(t *rapid.T) { e.Press(rapid.SampledFrom(keys).Draw(t, "key"), "") },
			"paste": func(t *rapid.T) { e.Paste(rapid.SampledFrom(texts).Draw(t, "text")) },
			"unfold": func(t *rapid.T) {
				if before := e.Draft().Text(); e.AtFold() {
					if e.Unfold(); e.Draft().Text() != before {
						t.Fatal("unfolding changed the text")
					}
				}
			},
			"": func(t *rapid.T) {
				if rows, row, column := e.View(width, height); len(rows) > height || row < 0 || row >= len(rows) || column > width || rows[row].Width() > width {
					t.Fatalf("the cursor is at %d,%d in %q", row, column, rows)
				}
			},
		})
	})
}

func TestHistoryOutlivesTheProcessAndKeepsTheDraft(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state", "history")
	earlier := History{Path: path}
	for _, prompt := range []string{"one", "two\nlines", "one", strings.Repeat("x", maxEntry+1)} {
		if err := earlier.Add(prompt); err != nil {
			t.Fatal(err)
		}
	}
	h, e := History{Path: path}, Editor{}
	if got := h.Recent(); !slices.Equal(got, []string{"one", "two\nlines"}) {
		t.Errorf("Recent = %q", got)
	}
	e.Insert("draft")
	var seen []string
	for _, step := range []int{1, 1, -1, -1, -1} {
		h.Browse(&e, step)
		seen = append(seen, e.Draft().Text())
	}
	if want := []string{"one", "two\nlines", "one", "draft", "draft"}; !slices.Equal(seen, want) {
		t.Errorf("browsing showed %q, want %q", seen, want)
	}
}

func TestRewritingKeepsTheImagesThatAreStillNamed(t *testing.T) {
	var e Editor
	for _, name := range []string{"a.png", "b.png", "c.png"} {
		e.Attach(chat.File{Name: name})
	}
	const edited = "compare [image c.png] with [image a.png] please"
	d := e.Draft().Rewritten(edited)
	if files := d.Files(); d.Text() != edited || len(files) != 2 || files[0].Name != "c.png" || files[1].Name != "a.png" {
		t.Errorf("the draft is %q, with %v", d.Text(), files)
	}
}
