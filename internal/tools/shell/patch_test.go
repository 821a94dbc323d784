package shell

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// A here-document gives just its text as the patch, unless it ends early: other commands then follow it.
func FuzzAsPatch(f *testing.F) {
	f.Add("*** Begin Patch\n*** Add File: a\n+$HOME \"a\"\n*** End Patch")
	f.Add("a\nEOF\nmake\ncat <<EOF")
	f.Add("EOF\nmake")
	f.Add("a\nEOF")
	f.Add(`{"command": "applypatch <<-END\na\n\tEND", "workdir": "sub"}`)
	f.Fuzz(func(t *testing.T, patch string) {
		if got, ok := asPatch(patch); ok && !json.Valid([]byte(got)) {
			t.Errorf("as a call's arguments, it gave %q", got)
		}
		args, _ := json.Marshal(map[string]string{"command": "apply_patch <<'EOF'\n" + patch + "\nEOF\n"})
		got, ok := asPatch(string(args))
		if endsEarly := slices.Contains(strings.Split(patch, "\n"), "EOF"); ok == endsEarly {
			t.Fatalf("taken for a patch: %v; ends early: %v", ok, endsEarly)
		}
		want, _ := json.Marshal(map[string]string{"patchText": patch})
		if ok && utf8.ValidString(patch) && got != string(want) {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
