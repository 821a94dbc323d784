package receipt

import (
	"slices"

	"github.com/reeve/reeve/api/check"
)

// Owner says who wrote a criterion's checks.
type Owner string

// The owners. No agent can change or drop what is the user's.
const (
	User  Owner = "user"
	Model Owner = "model"
)

// Status is what is known of a criterion.
type Status string

// The statuses.
const (
	Pending   Status = "pending"   // it has checks that have not run on the tree as it is
	Unchecked Status = "unchecked" // there is no evidence, and none is due
	Passed    Status = "passed"
	Attested  Status = "attested" // a quote or a judge vouches for it
	Flaky     Status = "flaky"    // it passed, but a check also failed on the same tree
	Fails     Status = "failed"
	Dropped   Status = "dropped" // withdrawn while it was not failing
)

// Holds reports whether the latest evidence is in the criterion's favour.
func (s Status) Holds() bool { return s == Passed || s == Attested || s == Flaky }

// Mark returns the character that stands for the status in a checklist.
func (s Status) Mark() string {
	switch s {
	case Passed:
		return "✓"
	case Attested, Flaky:
		return "~"
	case Fails:
		return "✗"
	case Dropped:
		return "-"
	case Pending, Unchecked:
	}
	return "?"
}

// Criterion is one state of the world that is either so or not.
type Criterion struct {
	ID        string        `json:"id"`
	State     string        `json:"state"`
	Owner     Owner         `json:"owner" enum:"user,model"`
	Status    Status        `json:"status" enum:"pending,unchecked,passed,attested,flaky,failed,dropped"`
	Baseline  Status        `json:"baseline,omitempty" desc:"How its checks came out when they were declared."`
	Checks    []check.Check `json:"checks"`
	BlockedBy []string      `json:"blocked_by,omitempty"`

	// Evidence has one entry for each check, in order, or else the quotes.
	Evidence   []check.Evidence `json:"evidence"`
	Amendments []Amendment      `json:"amendments"`
}

// Amendment keeps the version of a criterion that a model replaced or dropped.
type Amendment struct {
	Reason   string        `json:"reason"`
	State    string        `json:"state"`
	Checks   []check.Check `json:"checks"`
	Dropped  bool          `json:"dropped,omitempty"`
	Failing  bool          `json:"failing,omitempty" desc:"It was failing, so the criterion counts as failed."`
	Repaired bool          `json:"repaired,omitempty" desc:"It was failing, but the check that replaced it fails without the change."`
}

// Forfeited reports whether the criterion was dropped, or lost a check, while it failed.
func (c *Criterion) Forfeited() bool {
	return slices.ContainsFunc(c.Amendments, func(a Amendment) bool { return a.Failing })
}

// Ownership is an agent's account of its own approach.
type Ownership struct {
	Approach     string `json:"approach,omitempty"`
	Alternatives string `json:"alternatives,omitempty"`
	StandBy      *bool  `json:"stand_by,omitempty"`
}

// Disowned reports whether the agent said that it does not stand by its approach.
func (o *Ownership) Disowned() bool { return o != nil && o.StandBy != nil && !*o.StandBy }

// Diagnosis is an agent's answer to a failed attempt.
type Diagnosis struct {
	Cause  string `json:"cause,omitempty"`
	Change string `json:"change,omitempty"`
}

// Intent is how an agent understood the request.
type Intent struct {
	Wanted   string `json:"wanted,omitempty"`
	Implied  string `json:"implied,omitempty"`
	Unwanted string `json:"unwanted,omitempty"`
	Pitfalls string `json:"pitfalls,omitempty"`
}
