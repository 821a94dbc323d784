// Package graph decides what a plan does next.
//
// [Next] is a pure function: it uses no clock, map order or I/O, and never
// changes the state that it is given. A [State] survives a round trip through
// JSON. So a local runner and a workflow engine that replays its history come
// to the same decisions. Beyond its step's own edges, an event costs the same
// in a plan of any size.
package graph

import (
	"fmt"
	"slices"
	"strings"
)

// MaxSteps is the most steps that a plan may have.
const MaxSteps = 1000

// Step is a step as far as scheduling goes.
type Step struct {
	ID        string
	BlockedBy []string
}

// Graph is a valid plan's shape. Steps are numbered in the order that they were
// given. It is never modified.
type Graph struct {
	IDs        []string       `json:"ids"`
	Index      map[string]int `json:"index"`
	Blockers   [][]int        `json:"blockers"`
	Dependants [][]int        `json:"dependants"`
}

// Error is a fault in a plan's shape.
type Error struct {
	Step            int // the one to point at
	Problem, Remedy string
}

func (e *Error) Error() string { return e.Problem + "; " + e.Remedy }

// New refuses, with an [*Error], too many steps, a repeated or unknown id, and a cycle.
func New(steps []Step) (*Graph, error) {
	n := len(steps)
	if n > MaxSteps {
		return nil, &Error{MaxSteps, fmt.Sprintf("the plan has %d steps, over the limit of 1,000", n), "split it into several plans"}
	}
	g := &Graph{IDs: make([]string, n), Index: make(map[string]int, n), Blockers: make([][]int, n), Dependants: make([][]int, n)}
	for i, s := range steps {
		if _, taken := g.Index[s.ID]; taken {
			return nil, &Error{i, fmt.Sprintf("two steps have the id %q", s.ID), "rename one"}
		}
		g.IDs[i], g.Index[s.ID] = s.ID, i
	}
	for i, s := range steps {
		for _, id := range s.BlockedBy {
			b, known := g.Index[id]
			if !known {
				return nil, &Error{i, fmt.Sprintf("step %q is blocked by %q, and no step has that id", s.ID, id), "correct blocked_by, or add the step"}
			}
			if d := g.Dependants[b]; len(d) == 0 || d[len(d)-1] != i {
				g.Blockers[i], g.Dependants[b] = append(g.Blockers[i], b), append(d, i)
			}
		}
	}
	if stages := g.Stages(); slices.Contains(stages, 0) {
		return nil, g.cycle(stages)
	}
	return g, nil
}

// Stages returns, for each step, the length of the longest chain that ends in it.
func (g *Graph) Stages() []int {
	stages, waits := make([]int, len(g.IDs)), make([]int, len(g.IDs))
	free := make([]int, 0, len(g.IDs))
	for i, blockers := range g.Blockers {
		if waits[i] = len(blockers); waits[i] == 0 {
			free = append(free, i)
		}
	}
	for ; len(free) > 0; free = free[1:] {
		i := free[0]
		for _, b := range g.Blockers[i] {
			stages[i] = max(stages[i], stages[b])
		}
		stages[i]++
		for _, d := range g.Dependants[i] {
			if waits[d]--; waits[d] == 0 {
				free = append(free, d)
			}
		}
	}
	return stages
}

// cycle names one cycle. A step with no stage always has a blocker with none.
func (g *Graph) cycle(stages []int) error {
	var path []int
	at := slices.Index(stages, 0)
	for !slices.Contains(path, at) {
		path = append(path, at)
		at = g.Blockers[at][slices.IndexFunc(g.Blockers[at], func(b int) bool { return stages[b] == 0 })]
	}
	var names []string
	for _, i := range append(path[slices.Index(path, at):], at) {
		names = append(names, g.IDs[i])
	}
	return &Error{at, "steps wait for each other in a cycle: " + strings.Join(names, " -> "), "remove one of these from blocked_by"}
}
