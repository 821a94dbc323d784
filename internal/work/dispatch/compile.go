package dispatch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/pathglob"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/work/dispatch/graph"
)

const (
	usualAgent = "engineer"
	longestID  = 100
	// maxInherited bounds the bytes that nested steps copy from their parents, all told.
	maxInherited = 8 << 20
)

// Names is what a plan's names and nesting are checked against.
type Names struct {
	Roster   *agent.Roster
	MaxDepth int // the most levels of steps
	// Model, if set, says what is wrong with a model.
	Model func(chat.ModelRef) error
}

// Compile checks a plan, and flattens it. A fault is a [*config.Error].
func Compile(file File, names Names) (*plan.Plan, error) {
	if len(file.Steps) == 0 {
		return nil, &config.Error{File: file.Pos.File, Line: file.Pos.Line, Problem: "the plan has no steps", Remedy: "list them under steps"}
	}
	p := &plan.Plan{Goal: file.Goal, Concurrency: cmp.Or(file.Concurrency, usualConcurrency)}
	if err := (&flattener{Plan: p}).add(file.Steps, &plan.Step{}, names.MaxDepth); err != nil {
		return nil, err
	}
	g, err := GraphOf(p)
	if fault, ok := errors.AsType[*graph.Error](err); ok {
		at := p.Steps[fault.Step].Pos
		return nil, &config.Error{File: at.File, Line: at.Line, Problem: fault.Problem, Remedy: fault.Remedy}
	}
	for i := range p.Steps {
		s := &p.Steps[i]
		if err := cmp.Or(vetPattern(s), vetNames(*s, names)); err != nil {
			return nil, err
		}
		if s.State = cmp.Or(s.State, text.Line(s.Prompt, 80), s.ID); len(s.Checks) == 0 && s.Pattern != plan.Gate && s.Pattern != plan.Pair {
			p.Warnings = append(p.Warnings, fmt.Sprintf("%s: step %q has no checks, so it is merged on its agent's word", s.Pos, s.ID))
		}
	}
	if stages := slices.Max(g.Stages()); stages > longPipeline {
		p.Warnings = append(p.Warnings, fmt.Sprintf("the longest chain has %d stages; past %d, one failure holds up a lot, so see whether some can run side by side", stages, longPipeline))
	}
	return p, nil
}

// GraphOf returns the plan's shape.
func GraphOf(p *plan.Plan) (*graph.Graph, error) {
	return graph.New(lists.Map(p.Steps, func(s plan.Step) graph.Step { return graph.Step{ID: s.ID, BlockedBy: s.BlockedBy} }))
}

// flattener gathers a plan's steps into one list.
type flattener struct {
	*plan.Plan
	inherited int // see maxInherited
}

// add appends the steps of parent's own plan.
func (p *flattener) add(steps []plan.Step, parent *plan.Step, depth int) error {
	legacy := legacy(*parent)
	for _, s := range steps {
		odd := func(r rune) bool { return r == '/' || unicode.IsSpace(r) || !unicode.IsPrint(r) }
		switch p.inherited += legacy; {
		case len(p.Steps) >= graph.MaxSteps:
			return tooMany(s)
		case p.inherited > maxInherited:
			return stepFault(*parent, "shorten it, or put the text in a file and name that in context", "what its steps inherit is over the limit of %d MiB", maxInherited>>20)
		case s.ID == "" || len(s.ID) > longestID || strings.ContainsFunc(s.ID, odd):
			return stepFault(s, "use a short word such as add-column", "an id has 1 to %d characters, and no space or slash", longestID)
		case slices.ContainsFunc(s.BlockedBy, func(id string) bool { return strings.Contains(id, "/") }):
			return stepFault(s, "name its parent", "it is blocked by a step of another step's plan, which passes or fails as a whole")
		case parent.ID != "" && depth < 1:
			return stepFault(s, "flatten the plan, or raise the setting", "it is nested deeper than delegation.max_depth allows")
		case s.Agent != "" && s.Category != "":
			return stepFault(s, "keep one", "it has both agent and category")
		case len(s.Steps) > 0 && !slices.Contains([]string{"", plan.Gate, "pipeline", "fan-out", "fan-in"}, s.Pattern):
			return stepFault(s, "move the pattern to one of its steps", "it has steps of its own, so no agent for the pattern %s", s.Pattern)
		}
		inherit(&s, parent)
		if inner := s.Steps; len(inner) > 0 {
			if err := p.add(inner, &s, depth-1); err != nil {
				return err
			}
			s.Pattern, s.Steps, s.BlockedBy = plan.Gate, nil, nil
			for _, child := range inner {
				s.BlockedBy = append(s.BlockedBy, s.ID+"/"+child.ID)
			}
		} else if s.Pattern == plan.Gate && len(s.Checks) == 0 && !s.Approve {
			return stepFault(s, "add checks, or approve: true", "a gate with nothing to check always passes")
		}
		p.Steps = append(p.Steps, s)
	}
	return nil
}

// legacy returns about how many bytes each of the step's own steps copies from it.
func legacy(s plan.Step) int {
	const header = 16 // of a string
	size := len(s.Prompt) + len(s.Agent) + len(s.Category) + len(s.Model)
	for _, item := range slices.Concat(s.Context, s.Protect, s.Constraints, s.BlockedBy) {
		size += header + len(item)
	}
	return size
}

// inherit puts a step inside parent. One that waits for no sibling waits for what parent does.
func inherit(s *plan.Step, parent *plan.Step) {
	if parent.ID == "" {
		return
	}
	siblings := s.BlockedBy
	if s.ID, s.BlockedBy = parent.ID+"/"+s.ID, nil; len(siblings) == 0 {
		s.BlockedBy = parent.BlockedBy
	}
	for _, id := range siblings {
		s.BlockedBy = append(s.BlockedBy, parent.ID+"/"+id)
	}
	s.Context, s.Protect = slices.Concat(parent.Context, s.Context), slices.Concat(parent.Protect, s.Protect)
	if s.Constraints = slices.Concat(parent.Constraints, s.Constraints); parent.Prompt != "" {
		s.Constraints = append(s.Constraints, "Yours is one part of this larger job, whose rest others do: "+parent.Prompt)
	}
	if s.Agent == "" && s.Category == "" && s.Pattern != plan.Escalation {
		s.Agent, s.Category = parent.Agent, parent.Category
	}
	s.Model, s.Timing = cmp.Or(s.Model, parent.Model), cmp.Or(s.Timing, parent.Timing)
}

func vetPattern(s *plan.Step) error {
	contest := len(s.Approaches)+len(s.Models)+len(s.Rubric)+s.Candidates > 0
	if s.Pattern == "" && contest {
		s.Pattern = plan.Tournament
	}
	s.Pattern = cmp.Or(s.Pattern, plan.Specialist)
	badGlob := slices.IndexFunc(s.Protect, func(glob string) bool { return !pathglob.Valid(glob) })
	switch {
	case s.Pattern != plan.Gate && strings.TrimSpace(s.Prompt+s.State) == "":
		return stepFault(*s, "add a prompt and a state", "nothing says what to do")
	case contest && s.Pattern != plan.Tournament:
		return stepFault(*s, "use pattern: tournament", "approaches, models, candidates and rubric mean nothing to the pattern %s", s.Pattern)
	case candidateCount(*s) > MaxCandidates:
		return stepFault(*s, "keep the most promising", "it has %d candidates, over the limit of %d", candidateCount(*s), MaxCandidates)
	case len(s.Checks) == 0 && (s.Pattern == plan.TDD || s.Pattern == plan.Tournament && len(s.Rubric) == 0):
		return stepFault(*s, "add checks", "the pattern %s has nothing to decide by", s.Pattern)
	case s.Pattern == plan.Escalation && s.Agent+s.Category != "":
		return stepFault(*s, "leave agent and category out", "an escalation has its own three agents")
	case badGlob >= 0:
		return stepFault(*s, "correct protect", "%q is not a glob", s.Protect[badGlob])
	}
	return nil
}

// tiers returns an escalation's agents, in order.
func tiers() []string { return []string{"engineer-fast", usualAgent, "engineer-deep"} }

// agentsOf returns the agents that the step may start.
func agentsOf(s plan.Step, roster *agent.Roster) (names []string, err error) {
	switch {
	case s.Pattern == plan.Gate:
	case s.Pattern == plan.Escalation:
		names = tiers()
	case s.Category != "":
		a, err := roster.ForCategory(s.Category)
		if err != nil {
			return nil, err
		}
		names = []string{a.Name}
	default:
		names = []string{cmp.Or(s.Agent, usualAgent)}
	}
	if s.Pattern == plan.Pair || len(s.Rubric) > 0 {
		names = append(names, validator)
	}
	for i, name := range names {
		a, err := roster.Agent(name)
		if err != nil {
			return nil, err
		}
		names[i] = a.Name
	}
	return names, nil
}

func vetNames(s plan.Step, names Names) error {
	_, err := agentsOf(s, names.Roster)
	for _, model := range append([]string{s.Model}, s.Models...) {
		if err == nil && model != "" && names.Model != nil {
			err = names.Model(chat.ParseModel(model))
		}
	}
	if err != nil {
		return stepFault(s, "", "%v", err)
	}
	return nil
}
