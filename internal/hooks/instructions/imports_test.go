package instructions

import (
	"strings"
	"testing"
)

func FuzzImports(f *testing.F) {
	f.Add("See @docs/a\\ b.md, not `@c.md` <!-- @d.md -->\n~~~\n@e.md\n~~~\n")
	f.Fuzz(func(t *testing.T, text string) {
		if names := imports(text); len(names) > strings.Count(text, "@") {
			t.Fatalf("found %q", names)
		}
		fence := strings.Repeat("~", len(text)+3)
		if names := imports(fence + "\n" + text + "\n" + fence); names != nil {
			t.Fatalf("found %q in code", names)
		}
	})
}
