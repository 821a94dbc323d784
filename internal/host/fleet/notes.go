package fleet

import (
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
)

// specVersion is the form of a job's parcels. A worker refuses any other.
const specVersion = 1

// headNote is the note of a parcel that holds a merged tree.
type headNote struct {
	Tree plan.ObjectID `json:"tree"`
}

// specNote is the note of a job's first parcel, which is also its first head.
type specNote struct {
	headNote
	Version int           `json:"version"`
	Plan    *plan.Plan    `json:"plan"`
	Dir     string        `json:"dir"` // where the plan was started, from the project's root
	Model   chat.ModelRef `json:"model,omitzero"`
	Setup   string        `json:"setup,omitempty"`
}

// resultNote is the note of a parcel that holds what a step came to.
type resultNote struct {
	Step    string       `json:"step"`
	Outcome plan.Outcome `json:"outcome"`
}

func (r *resultNote) trees() []plan.ObjectID {
	trees := []plan.ObjectID{r.Outcome.Base, r.Outcome.Tree}
	for _, loser := range r.Outcome.Losers {
		trees = append(trees, loser.Tree)
	}
	return trees
}
