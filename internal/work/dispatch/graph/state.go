package graph

import "math/bits"

// Status is where a step stands.
type Status uint8

// A step goes from Waiting to Passed in this order, and back to Ready after a conflict.
const (
	Waiting Status = iota // for its blockers
	Ready                 // for a free slot
	Working
	Checked // its checks passed, and it waits for its turn to merge, which comes after its blockers'
	Merging
	Passed
	Failed
	Blocked // by a step that failed
)

// Node is one step's part of a [State].
type Node struct {
	Status    Status `json:"s,omitempty"`
	Waits     uint16 `json:"w,omitempty"` // blockers that have not passed
	Conflicts uint8  `json:"c,omitempty"`
}

const pageSize = 32 // a State has room for the square of this

// State is a plan under way. Its fields are exported only for JSON. States
// share the pages that they have in common, and a shared page is never written.
type State struct {
	Graph       *Graph                    `json:"graph"`
	Concurrency int                       `json:"concurrency"`
	Pages       [pageSize]*[pageSize]Node `json:"pages"`
	Ready       Set                       `json:"ready"`
	Checked     Set                       `json:"checked"`
	Working     int                       `json:"working"`
	Merging     bool                      `json:"merging"`
	Open        int                       `json:"open"` // steps that have not ended
}

// NewState returns the state that takes a [Start] event.
func NewState(g *Graph, concurrency int) State {
	return State{Graph: g, Concurrency: max(concurrency, 1), Open: len(g.IDs)}
}

// Done reports whether every step has passed, failed or been blocked.
func (s *State) Done() bool { return s.Open == 0 }

// Status returns where a step of the graph stands.
func (s *State) Status(id string) Status { return s.node(s.Graph.Index[id]).Status }

func (s *State) node(i int) Node {
	if page := s.Pages[i/pageSize]; page != nil {
		return page[i%pageSize]
	}
	return Node{}
}

// Set holds step numbers, a bit each.
type Set [pageSize]uint32

func (s *Set) add(i int) { s[i/pageSize] |= 1 << (i % pageSize) }

// pop removes the lowest number.
func (s *Set) pop() (int, bool) {
	for at := range s {
		if word := s[at]; word != 0 {
			s[at] &= word - 1
			return at*pageSize + bits.TrailingZeros32(word), true
		}
	}
	return 0, false
}
