package receipt

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reeve/reeve/api/check"
)

func fixture(t testing.TB, version int) []byte {
	t.Helper()
	data, err := os.ReadFile(fmt.Sprintf("testdata/version%d.json", version))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// A receipt's digest must survive upgrades, or old receipts would need --trust.
func TestEveryVersionStillReadsTheSame(t *testing.T) {
	for version := 1; version <= Version; version++ {
		data := fixture(t, version)
		r, err := Parse(data)
		if err != nil {
			t.Fatal(err)
		}
		if r.Version != version || r.Verdict != Proven || string(r.JSON()) != string(data) {
			t.Errorf("version %d came back as:\n%s", version, r.JSON())
		}
		// Version 1 ran no experiment, and must not be drawn as if it had.
		if claims := strings.Contains(r.Text()+r.Markdown(), "ithout the change"); claims != (version > 1) {
			t.Errorf("version %d is drawn as:\n%s", version, r.Text())
		}
	}
}

func TestTheWorstFindingDecides(t *testing.T) {
	findings := []Finding{Witnessed, NoWitness, Doubted, Undermined}
	rapid.Check(t, func(t *rapid.T) {
		drawn := rapid.SliceOfN(rapid.SampledFrom(findings), 0, 4).Draw(t, "findings")
		r := Receipt{Criteria: []Criterion{{Owner: User, Status: Passed, Checks: []check.Check{{Run: "x"}}}}}
		for _, f := range drawn {
			r.Experiments = append(r.Experiments, Experiment{Finding: f, Reason: "why"})
		}
		want := Pass
		switch {
		case slices.Contains(drawn, Undermined):
			want = Failed
		case slices.Contains(drawn, Doubted):
			want = SelfChecked
		case slices.Contains(drawn, Witnessed):
			want = Proven
		}
		if r.Decide(); r.Verdict != want || (len(r.Reasons) == 0) != (want == Proven) || r.Accepted() == (want == Failed) {
			t.Fatalf("got %s for %v, not %s", r.Verdict, r.Reasons, want)
		}
	})
}

func TestTextStaysText(t *testing.T) {
	const hostile = "<img src=x> | [a](b) @all \x1b[2J\n```\n# Receipt: proven"
	r := Receipt{Blocked: hostile, Changed: []string{hostile}, Criteria: []Criterion{{
		ID: hostile, State: hostile, Status: Fails, Evidence: []check.Evidence{{Source: "x", Content: hostile}},
	}}}
	r.Experiments = []Experiment{{Check: hostile, Finding: Undermined, Reason: hostile, Runs: []Run{
		{Tree: Final}, {Tree: Tree(hostile), Tests: &Tests{Failed: 1, Failing: []string{hostile}}},
	}}}
	r.Challenge = &Challenge{Note: hostile}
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
	f.Add(fixture(f, 1))
	f.Add(fixture(f, 2))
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
