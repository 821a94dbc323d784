// Package receipt is the record of what a job did and did not prove.
//
// The verdict is a pure function of the rest of a [Receipt]. Its JSON is public
// and versioned, and its renderings treat every string in it as untrusted text.
package receipt

import (
	"fmt"
	"slices"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/text"
)

// Version is that of the format. A reader refuses a higher one.
const Version = 2

// Event is logged in the top session when a job ends.
const Event chat.Kind[*Receipt] = "receipt"

const notCovered = "Ignored files, caches and everything outside the project are not covered."

// Remedy ends the reasons of a job whose pass rests on changed tests.
const Remedy = "if the tests themselves must change or go, say so with --may-change-tests GLOB or algorithm.may_change_tests"

// Verdict is what a job comes to.
type Verdict string

// The verdicts, lowest first.
const (
	Failed      Verdict = "failed"
	Unverified  Verdict = "unverified"
	SelfChecked Verdict = "self-checked"
	Pass        Verdict = "passed"
	Proven      Verdict = "proven"
)

// Below reports whether v is lower than other. Nothing is below the empty verdict.
func (v Verdict) Below(other Verdict) bool {
	order := []Verdict{"", Failed, Unverified, SelfChecked, Pass, Proven}
	return slices.Index(order, v) < slices.Index(order, other)
}

// Receipt says what was checked, on which tree, and what that shows. Paths are
// relative to the project's root.
type Receipt struct {
	Version int      `json:"version" required:"true"`
	Verdict Verdict  `json:"verdict" required:"true" enum:"proven,passed,self-checked,unverified,failed"`
	Reasons []string `json:"reasons" desc:"Why the verdict is not proven."`
	Require Verdict  `json:"require,omitempty" desc:"The lowest verdict that exits 0, if not unverified."`
	Summary string   `json:"summary,omitempty" desc:"The agent's own words."`

	Tree string `json:"tree" desc:"The fingerprint of tracked and unignored files, without volatile and file."`
	Dir  string `json:"dir,omitempty" desc:"Where the checks ran, if not at the root."`
	File string `json:"file,omitempty" desc:"Where the receipt was written, if inside the project."`

	Criteria []Criterion `json:"criteria"`
	// Version 1 has none of the next four.
	Experiments    []Experiment `json:"experiments,omitempty" desc:"One for each of the user's commands, if all checks passed on the final tree."`
	Start          *Origin      `json:"start,omitempty" desc:"The tree that the experiments took for the starting one."`
	MayChangeTests []string     `json:"mayChangeTests,omitempty" desc:"Globs of the tests that the user allowed to change."`
	Challenge      *Challenge   `json:"challenge,omitempty"`

	Intent     *Intent     `json:"intent,omitempty"`
	Ownership  *Ownership  `json:"ownership"`
	Attempts   int         `json:"attempts"`
	Diagnoses  []Diagnosis `json:"diagnoses,omitempty"`
	Blocked    string      `json:"blocked,omitempty" desc:"The outside obstacle that the agent reported."`
	Unfinished string      `json:"unfinished,omitempty" desc:"What stopped the job early."`

	Changed          []string `json:"changed"`
	ChangedTests     []string `json:"changedTests" desc:"Changes to existing tests, runner settings and check scripts."`
	ChangedProtected []string `json:"changedProtected,omitempty"`
	Volatile         []string `json:"volatile" desc:"Files that change on each run of the checks."`
	Flaky            []string `json:"flaky,omitempty" desc:"Checks that failed and passed on one tree."`

	Denied []chat.Refusal `json:"denied"`
	Tokens chat.Usage     `json:"tokens"`
	Cost   float64        `json:"cost" desc:"US dollars."`
	Note   string         `json:"note"`
}

// Accepted reports whether the job may exit 0.
func (r *Receipt) Accepted() bool { return r.Verdict != Failed && !r.Verdict.Below(r.Require) }

// Decide sets the verdict and completes the receipt. Any Reasons that it already
// has are doubts: they keep passing checks from being more than self-checked.
func (r *Receipt) Decide() {
	failures, doubts := r.failures(), r.doubts()
	switch {
	case len(failures) > 0:
		r.Verdict, r.Reasons = Failed, append(failures, r.Reasons...)
	case !slices.ContainsFunc(r.Criteria, func(c Criterion) bool { return c.Status.Holds() }):
		r.Verdict, r.Reasons = Unverified, append([]string{"nothing was checked"}, r.Reasons...)
	case len(doubts) > 0:
		r.Verdict, r.Reasons = SelfChecked, doubts
	case len(r.findings(Witnessed)) == 0:
		r.Verdict, r.Reasons = Pass, r.findings(NoWitness)
		if len(r.Experiments) == 0 {
			r.Reasons = []string{"the checks were not tried without the change"}
		}
	default:
		r.Verdict = Proven
	}
	r.Version, r.Note = Version, notCovered
	r.Criteria, r.Experiments = slices.Clone(r.Criteria), slices.Clone(r.Experiments)
	for i, e := range r.Experiments {
		r.Experiments[i] = e.summarised()
	}
	for i := range r.Criteria {
		c := &r.Criteria[i]
		c.Checks, c.Evidence, c.Amendments = lists.NotNil(c.Checks), lists.NotNil(c.Evidence), lists.NotNil(c.Amendments)
	}
	r.Reasons, r.Criteria, r.Denied = lists.NotNil(r.Reasons), lists.NotNil(r.Criteria), lists.NotNil(r.Denied)
	r.Changed, r.ChangedTests, r.Volatile = lists.NotNil(r.Changed), lists.NotNil(r.ChangedTests), lists.NotNil(r.Volatile)
}

func (r *Receipt) failures() (reasons []string) {
	for _, c := range r.Criteria {
		failed := slices.IndexFunc(c.Evidence, func(e check.Evidence) bool { return !e.Passed })
		switch {
		case c.Forfeited():
			reasons = append(reasons, c.ID+" was dropped or had its checks changed while it failed")
		case c.Status == Pending:
			reasons = append(reasons, c.ID+" was not checked on the final tree")
		case c.Status == Fails && failed >= 0:
			reasons = append(reasons, fmt.Sprintf("%s fails: %s: %s", c.ID, c.Evidence[failed].Source, c.Evidence[failed].Reason))
		case c.Status == Fails:
			reasons = append(reasons, c.ID+" fails")
		case c.Status == Unchecked && c.Owner == Model && r.Blocked != "":
			reasons = append(reasons, c.ID+" was not reached")
		}
	}
	if len(r.ChangedProtected) > 0 {
		reasons = append(reasons, "protected files changed: "+Few(r.ChangedProtected))
	}
	if c := r.Challenge; c != nil && c.Outcome == OpenFault {
		reasons = append(reasons, c.Check+" fails with the challenger's test")
	}
	if undermined := r.findings(Undermined); len(undermined) > 0 {
		reasons = append(append(reasons, undermined...), Remedy)
	}
	return reasons
}

// findings returns the reasons of the experiments that came to a finding. Where
// there are several checks, each reason names its own.
func (r *Receipt) findings(f Finding) (reasons []string) {
	for _, e := range r.Experiments {
		if e.Finding == f && len(r.Experiments) > 1 {
			reasons = append(reasons, text.Line(e.Check, 100)+": "+e.Reason)
		} else if e.Finding == f {
			reasons = append(reasons, e.Reason)
		}
	}
	return reasons
}

func (r *Receipt) doubts() []string {
	reasons := slices.Concat(r.findings(Doubted), r.Reasons)
	if len(r.ChangedTests) > 0 && len(r.Experiments) == 0 {
		reasons = append(reasons, "tests or their runner changed: "+Few(r.ChangedTests))
	}
	usersCommand := false
	for _, c := range r.Criteria {
		runs := slices.ContainsFunc(c.Checks, func(k check.Check) bool { return k.Run != "" })
		usersCommand = usersCommand || runs && c.Owner == User && c.Status.Holds()
		if c.Status == Flaky {
			reasons = append(reasons, c.ID+" is flaky: a check both failed and passed on the same tree")
		}
	}
	if !usersCommand {
		reasons = append(reasons, "no check is a command of the user's; give one with --check")
	}
	if r.Blocked != "" {
		reasons = append(reasons, "the agent said that it is blocked")
	}
	if r.Unfinished != "" {
		reasons = append(reasons, "the job stopped early: "+r.Unfinished)
	}
	return reasons
}

// Few names the first of many paths.
func Few(paths []string) string { return text.List(paths, 10) }
