package syntax_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/reeve/reeve/internal/sys/syntax"
)

// Whatever encoding/json reads, ParseJSON reads alike, and what it reads it can write.
func FuzzParseJSON(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, true, null, "\u00e9\n"], "b": {}, "a": "again"}`)
	f.Add("// comment\n[1, /* two */ 2,]")
	f.Fuzz(func(t *testing.T, text string) {
		var want, again any
		strict := json.Unmarshal([]byte(text), &want) == nil
		n, err := syntax.ParseJSON("f", text)
		switch {
		case err != nil:
			if strict && utf8.ValidString(text) && !strings.Contains(err.Error(), "limit") {
				t.Fatalf("valid JSON refused: %v", err)
			}
		case !utf8.ValidString(text):
		case strict && !reflect.DeepEqual(n.Value(), want):
			t.Fatalf("got %#v, want %#v", n.Value(), want)
		case json.Unmarshal(n.JSON(), &again) != nil || !reflect.DeepEqual(n.Value(), again):
			t.Fatalf("wrote %s", n.JSON())
		}
	})
}
