package eval

import (
	"testing"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/internal/sys/report"
)

func TestAnAttemptNeedsNoneOfTheCommitsDoctests(t *testing.T) {
	commit := report.Report{Passed: 3, Repeats: 1, Tests: []report.Test{{Name: "adds"}, {Name: "lib.rs::add", Doc: true}}}
	x := examination{Passed: passedTests(commit)}
	var attempt check.Evidence
	if attempt.Passed = true; x.metBy(attempt) {
		t.Error("a run of no tests did as well")
	}
	if attempt.Report.Passed = 1; !x.metBy(attempt) {
		t.Error("a run without the examples fell short")
	}
}
