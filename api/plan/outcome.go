package plan

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/internal/sys/lists"
)

// Attempt is what one agent, or one line of agents, came to in one worktree.
type Attempt struct {
	Label  string `json:"label,omitempty"` // names a tournament's candidate
	Rounds int    `json:"rounds"`

	Passed bool   `json:"passed"`
	Reason string `json:"reason,omitempty"` // why not, in a line
	// Broken says that it failed by an error, such as a provider's, and not on its merits.
	Broken bool `json:"broken,omitempty"`
	// Unanswered says that it lacks only the user's approval, which nobody refused.
	Unanswered bool `json:"unanswered,omitempty"`
	// Evidence is the last round's: one for each check that ran, then any review or approval.
	Evidence []check.Evidence `json:"evidence,omitempty"`
	Report   string           `json:"report,omitempty"`

	Tree  ObjectID `json:"tree"`
	Patch string   `json:"patch,omitempty"` // where it is kept, if it is not to be merged

	// A tournament is ranked by these, after the checks.
	Tests int `json:"tests"` // test files touched
	Score int `json:"score,omitempty"`
	Lines int `json:"lines"` // added and removed

	Account
}

// Account is what some agents spent, and were refused.
type Account struct {
	Sessions []string       `json:"sessions,omitempty"`
	Usage    chat.Usage     `json:"usage,omitzero"`
	Cost     float64        `json:"cost,omitempty"`
	Denied   []chat.Refusal `json:"denied,omitempty"`
}

// Add counts more.
func (a *Account) Add(more Account) {
	a.Usage, a.Cost = a.Usage.Add(more.Usage), a.Cost+more.Cost
	a.Sessions, a.Denied = lists.Union(a.Sessions, more.Sessions), lists.Union(a.Denied, more.Denied)
}

// Outcome is what a [Task] came to. It survives a round trip through JSON.
type Outcome struct {
	Base    ObjectID  `json:"base"`
	Attempt           // the best one
	Losers  []Attempt `json:"losers,omitempty"` // a tournament's others, best first
}

// Failure says why it did not pass, and where its work is kept.
func (a *Attempt) Failure() string {
	if a.Patch == "" {
		return a.Reason
	}
	return fmt.Sprintf("%s (its work is patch %s)", a.Reason, a.Patch)
}

// Summary says in a line how the step came out.
func (o *Outcome) Summary() string {
	switch {
	case !o.Passed:
		return o.Failure()
	case len(o.Losers) > 0:
		return fmt.Sprintf("%s won, of %d", o.Label, len(o.Losers)+1)
	case o.Rounds > 1:
		return fmt.Sprintf("in round %d", o.Rounds)
	}
	return ""
}

// ListEvidence says how each check came out, with the output of those that failed.
func ListEvidence(all []check.Evidence) string {
	var b strings.Builder
	for _, e := range all {
		if e.Passed {
			fmt.Fprintf(&b, "PASSED %s\n", e.Source)
		} else if fmt.Fprintf(&b, "FAILED %s: %s\n", e.Source, e.Reason); e.Content != e.Reason {
			fmt.Fprintf(&b, "<output>\n%s\n</output>\n", e.Content)
		}
	}
	return b.String()
}

// Vouch adds the word of a person or a judge to the evidence.
func (a *Attempt) Vouch(source string, passed bool, reason, content string) {
	a.Evidence = append(a.Evidence, check.Evidence{
		Type: check.ManualCheck, Source: source, Content: cmp.Or(content, reason), Passed: passed, Reason: reason, Time: time.Now().UnixMilli(),
	})
}
