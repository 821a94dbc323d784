package search

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestADigestHoldsEveryPartOfItsText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SliceOfN(rapid.Byte(), 0, 300).Draw(t, "text")
		from := rapid.IntRange(0, len(text)).Draw(t, "from")
		part := text[from:rapid.IntRange(from, len(text)).Draw(t, "to")]
		s := newSieve(time.Now)
		s.learn(1, text)
		if lowered, _ := lower(nil, part); !s.digests[1].mayHold(part) || !s.digests[1].mayHold(lowered) {
			t.Fatalf("%q was ruled out", part)
		}
		if got, want := index(text, part), bytes.Index(text, part); len(part) > 0 && got != want {
			t.Fatalf("found at %d, not %d", got, want)
		}
	})
}

func TestRepeatedSearchesFindWhatFirstOnesDo(t *testing.T) {
	p := newProject(t, map[string]string{
		"plain": "Walrus\n", "kelvin": "20 \u212aelvin\n", "wide": "\xff\xfew\x00i\x00d\x00e\x00\n\x00", "dos": "one\r\ntwo\r\n", "other": "nothing\n",
	}, false)
	s := newSieve(func() time.Time { return time.Now().Add(time.Hour) })
	remembering := grepThrough(s)
	compare := func(queries ...string) {
		for _, args := range append(queries, queries...) {
			if got, want := p.call(remembering, args), p.call(Grep(), args); got != want || !strings.HasPrefix(want, "Found") {
				t.Errorf("%s: got %q, want %q", args, got, want)
			}
		}
	}
	if p.call(remembering, `{"pattern":"walrus"}`); len(s.digests) != 0 {
		t.Errorf("a first search learned %d files", len(s.digests))
	}
	compare(`{"pattern":"walrus"}`, `{"pattern":"Walrus|nothing"}`, `{"pattern":"kelvin"}`, `{"pattern":"wide"}`, `{"pattern":"one\\ntwo","multiline":true}`)
	if len(s.digests) != 3 {
		t.Errorf("the sieve knows %d files", len(s.digests))
	}
	p.must(os.WriteFile(filepath.Join(p.w.Root(), "other"), []byte("a new walrus\n"), 0o644))
	compare(`{"pattern":"walrus"}`)
}
