package syntax_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/reeve/reeve/internal/sys/syntax"
)

func FuzzParseTOML(f *testing.F) {
	f.Add("a = 1\nb.c = [1.5, 'x', {d = true}]\n[e.f]\ng = 2026-01-02\n[[h]]\n[[h]]\ni = \"\"\"\nj\"\"\"")
	f.Fuzz(func(t *testing.T, text string) {
		n, err := syntax.ParseTOML("f", text)
		if fault, ok := errors.AsType[*syntax.Error](err); err != nil && (!ok || fault.File != "f") {
			t.Fatalf("an error that names no file: %v", err)
		}
		if err == nil && !json.Valid(n.JSON()) {
			t.Fatalf("wrote %s", n.JSON())
		}
	})
}
