// Package plan is the data of a plan: its steps, how far a run of it has come, and
// the patches that hold work which was not merged. [Runs] follows a session's events.
package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// Plan is a valid plan, ready to run. It survives a round trip through JSON.
type Plan struct {
	Goal        string `json:"goal"`
	Concurrency int    `json:"concurrency"`
	// Steps has no nesting: a step's own steps come before it as PARENT/ID, and
	// it is a gate that they block.
	Steps []Step `json:"steps"`
	Terms

	Warnings []string `json:"-"`
}

// Terms are what the run adds to a plan.
type Terms struct {
	// Checks are the user's checks of the whole result.
	Checks         []check.Check `json:"checks,omitempty"`
	Protect        []string      `json:"protect,omitempty"`
	CheckTimeout   time.Duration `json:"checkTimeout,omitempty"`
	MayChangeTests []string      `json:"mayChangeTests,omitempty"`
	// Dir is the folder, from the root, that checks and globs were given in.
	Dir string `json:"dir,omitempty"`
	// ByModel says that a model wrote the steps, so that their checks pass the gate.
	ByModel bool `json:"byModel,omitempty"`
	// NoMerge leaves the working tree alone, and keeps the result as a patch.
	NoMerge bool `json:"noMerge,omitempty"`
}

// Add lays more terms over t. Nothing that t asks for is dropped.
func (t *Terms) Add(more Terms) {
	t.Checks, t.Protect = lists.Union(t.Checks, more.Checks), lists.Union(t.Protect, more.Protect)
	t.CheckTimeout, t.NoMerge = cmp.Or(more.CheckTimeout, t.CheckTimeout), t.NoMerge || more.NoMerge
	t.Dir, t.MayChangeTests = cmp.Or(t.Dir, more.Dir), lists.Union(t.MayChangeTests, more.MayChangeTests)
}

// NeedsModel reports whether any step or check starts an agent.
func (p *Plan) NeedsModel() bool {
	judged := func(c check.Check) bool { return c.Judge != "" }
	return slices.ContainsFunc(p.Checks, judged) ||
		slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Pattern != Gate || slices.ContainsFunc(s.Checks, judged) })
}

// The patterns. Pipeline, fan-out and fan-in are shapes of blocked_by: as a
// step's pattern they work as Specialist does.
const (
	Specialist = "specialist"
	Pair       = "pair"
	TDD        = "tdd"
	Escalation = "escalation"
	Tournament = "tournament"
	Gate       = "gate"
)

// Step is a criterion with the work that makes it true.
type Step struct {
	ID        string            `json:"id" required:"true" desc:"Unique among its siblings."`
	State     string            `json:"state,omitempty" desc:"What is true once the step is done, in about eight words."`
	Prompt    string            `json:"prompt,omitempty" desc:"What its agent is to do."`
	Checks    List[check.Check] `json:"checks,omitempty" desc:"All must pass before the step is merged."`
	BlockedBy List[string]      `json:"blocked_by,omitempty" desc:"The steps that must pass first."`

	Context     []string `json:"context,omitempty" desc:"Files that its agent starts with."`
	Constraints []string `json:"constraints,omitempty" desc:"What its agent must keep to."`
	Protect     []string `json:"protect,omitempty" desc:"Globs of files that it may not change."`

	Pattern  string `json:"pattern,omitempty" enum:"specialist,pair,tdd,escalation,tournament,gate,pipeline,fan-out,fan-in"`
	Agent    string `json:"agent,omitempty" desc:"Who does it; engineer by default."`
	Category string `json:"category,omitempty" desc:"Instead of agent."`
	Model    string `json:"model,omitempty" desc:"As provider/model."`
	Timing   string `json:"timing,omitempty" enum:"fast,standard,deep"`

	Approaches []string `json:"approaches,omitempty" desc:"A tournament has one candidate for each."`
	Models     []string `json:"models,omitempty" desc:"A tournament has one candidate for each."`
	Candidates int      `json:"candidates,omitempty" min:"1" max:"5" desc:"How many compete, if no approaches or models say."`
	Rubric     Rubric   `json:"rubric,omitempty" desc:"Has a judge score a tournament's passing candidates."`
	Approve    bool     `json:"approve,omitempty" desc:"Also ask the user before the step passes."`

	Steps []Step `json:"steps,omitempty" desc:"A plan of its own, which the step's checks then judge."`

	Pos syntax.Pos `json:"-"`
}

// List is a list whose brackets may be left out if it has one item.
type List[T any] []T

// DecodeNode implements [bind.Custom].
func (l *List[T]) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	if n.Kind == syntax.Array {
		return d.Decode(n, (*[]T)(l))
	}
	*l = make(List[T], 1)
	return d.Decode(n, &(*l)[0])
}

// Forms implements [bind.Custom].
func (*List[T]) Forms() []any { return []any{[]T(nil), *new(T)} }

// Rubric lists what a tournament's judge scores. It is written as a list, as one
// phrase, or as true for upkeep, migration risk and ease of rollback.
type Rubric []string

// DecodeNode implements [bind.Custom].
func (r *Rubric) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	var usual bool
	if *r = nil; d.Decode(n, &usual) == nil {
		if usual {
			*r = Rubric{"cost of upkeep", "migration risk", "ease of rollback"}
		}
		return nil
	}
	return d.Decode(n, (*List[string])(r))
}

// Forms implements [bind.Custom].
func (*Rubric) Forms() []any { return []any{false, "", []string(nil)} }
