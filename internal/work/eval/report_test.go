package eval

import (
	"math"
	"testing"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/internal/sys/report"
)

func TestIntervals(t *testing.T) {
	share, mean := shareOf(8, 10), meanOf([]float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10})
	for name, pair := range map[string][2]float64{
		"low": {share.Low, 0.4902}, "high": {share.High, 0.9433}, "none": {shareOf(0, 5).High, 0.4345},
		"mean": {mean.Mean, 5.5}, "margin": {*mean.Margin, 2.166},
	} {
		if math.Abs(pair[0]-pair[1]) > 0.005 {
			t.Errorf("%s is %f, want %f", name, pair[0], pair[1])
		}
	}
}

func TestWorkMustDoAsWellAsTheCommit(t *testing.T) {
	commit := examination{Passed: 3, Failing: []string{"flaky"}}
	failing := func(name string) []report.Test { return []report.Test{{Name: name, Outcome: report.Failed}} }
	for name, c := range map[string]struct {
		evidence check.Evidence
		want     bool
	}{
		"all pass":           {check.Evidence{Passed: true, Report: report.Report{Passed: 4}}, true},
		"the same one fails": {check.Evidence{Report: report.Report{Passed: 3, Tests: failing("flaky")}}, true},
		"another fails":      {check.Evidence{Report: report.Report{Passed: 3, Tests: failing("new")}}, false},
		"an early exit":      {check.Evidence{Passed: true}, false},
		"a crash":            {check.Evidence{Report: report.Report{Passed: 3, Tests: failing("flaky"), Partial: true}}, false},
	} {
		if got := commit.metBy(c.evidence); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
