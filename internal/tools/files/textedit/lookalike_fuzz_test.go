package textedit

import (
	"testing"
	"unicode/utf8"
)

func FuzzReplace(f *testing.F) {
	f.Add("say \u201ccafe\u0301\u201d\u00a0now\r\n", `"café" now`, `"café" later`, false)
	f.Fuzz(func(t *testing.T, text, old, replacement string, all bool) {
		if old == "" || !utf8.ValidString(old) || !utf8.ValidString(replacement) {
			return
		}
		got, err := Replace(text, old, replacement, all)
		if err == nil && (got.Matches == 0 || got.Matches > 1 && !all || utf8.ValidString(text) && !utf8.ValidString(got.Text)) {
			t.Fatalf("%d matches gave %q", got.Matches, got.Text)
		}
	})
}
