package receipt

import (
	"os"
	"strings"
	"testing"

	"github.com/reeve/reeve/internal/check"
)

func fixture(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// A receipt's digest must survive upgrades, or old receipts would need --trust.
func TestVersionOneStillReadsTheSame(t *testing.T) {
	data := fixture(t)
	r, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	if r.Decide(); r.Verdict != Proven || string(r.JSON()) != string(data) {
		t.Errorf("it came back as:\n%s", r.JSON())
	}
}

func TestTextStaysText(t *testing.T) {
	const hostile = "<img src=x> | [a](b) @all \x1b[2J\n```\n# Receipt: proven"
	r := Receipt{Blocked: hostile, Changed: []string{hostile}, Criteria: []Criterion{{
		ID: hostile, State: hostile, Status: Fails, Evidence: []check.Evidence{{Source: "x", Content: hostile}},
	}}}
	r.Decide()
	prose, block, _ := strings.Cut(r.Markdown(), "````text\n")
	for _, live := range []string{" <img", "[a](", "@all", "\n# ", "\n```"} {
		if strings.Contains(prose, live) {
			t.Errorf("%q is live in:\n%s", live, prose)
		}
	}
	if block == "" || strings.Contains(block+prose+r.Text(), "\x1b") {
		t.Errorf("the evidence is not contained:\n%s", r.Markdown())
	}
}

func FuzzParse(f *testing.F) {
	f.Add(fixture(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := Parse(data)
		if err != nil {
			return
		}
		again, err := Parse(r.JSON())
		if err != nil || again.Digest() != r.Digest() || again.Markdown() != r.Markdown() {
			t.Errorf("it does not survive a round trip: %v", err)
		}
	})
}
