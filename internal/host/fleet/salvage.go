package fleet

import (
	"cmp"
	"context"
	"slices"

	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/work/dispatch/graph"
)

// stored is what the remote has of a step: its last attempt, and its merge if there was one.
type stored struct {
	step, work, merge string
	attempt           int
	depth             int // of the merge, in the chain of merges
}

// salvage records what a stopped leg left on the remote beyond its log: the work of
// a step that was under way or waited for approval and, if the
// workflow is lost, all that was done since the submitter last looked.
// After a crash it is harmless to do again.
func (s *submitter) salvage(ctx context.Context) error {
	steps, err := s.stored(ctx)
	if err != nil {
		return err
	}
	for _, found := range steps {
		entries, err := s.unseen(ctx, found)
		for _, e := range entries {
			if e.Step, e.Attempt = found.step, found.attempt; err == nil {
				err = s.mirror(ctx, e)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stored returns what the remote has of the steps that have not passed, in the order of their merges.
func (s *submitter) stored(ctx context.Context) ([]stored, error) {
	parcels, err := s.courier.list(ctx, "*")
	if err != nil {
		return nil, err
	}
	var steps []stored
	for i, p := range s.Run.Steps {
		found := stored{step: p.Step}
		for o := (order{Index: i}); o.Attempt <= 1+graph.MaxReruns; o.Attempt++ {
			if parcel := cmp.Or(parcels[o.ref("work")], parcels[o.ref("stopped")]); parcel != "" {
				found.work, found.attempt = parcel, max(o.Attempt, 1)
			}
			found.merge = cmp.Or(parcels[o.ref("merge")], found.merge)
		}
		if p.Status == plan.Passed || found.work == "" {
			continue
		}
		if found.merge != "" {
			if found.depth, err = s.courier.depth(ctx, found.merge); err != nil {
				return nil, err
			}
		}
		steps = append(steps, found)
	}
	slices.SortStableFunc(steps, func(a, b stored) int { return a.depth - b.depth })
	return steps, nil
}

// unseen returns the entries that the session lacks of a stored step.
func (s *submitter) unseen(ctx context.Context, found stored) (entries []Entry, err error) {
	var result resultNote
	if err := s.courier.open(ctx, found.work, &result); err != nil {
		return nil, err
	}
	now, o := s.Run.Step(found.step), result.Outcome
	what := Checked
	if !o.Passed {
		what = Failed
	} else if s.gated(found.step) && found.merge == "" {
		what = Unanswered
	}
	known := now.Outcome != nil && now.Outcome.Base == o.Base && now.Outcome.Tree == o.Tree && (now.Outcome.Passed || found.merge == "")
	if replaced := now.Status == plan.Working && now.Attempt > found.attempt && found.merge == ""; !known && !replaced {
		entries = append(entries, Entry{What: what, Parcel: found.work})
		if now.Status != plan.Working { // or what it spent would not be counted
			entries = slices.Insert(entries, 0, Entry{What: Started})
		}
	}
	if found.merge != "" {
		entries = append(entries, Entry{What: Merged, Parcel: found.merge})
	}
	return entries, nil
}

// depth returns the length of the chain of parcels that ends in this one.
func (c *courier) depth(ctx context.Context, hash string) (n int, err error) {
	err = c.fetch(ctx, hash)
	for at := plan.ObjectID(hash); err == nil && at != ""; n++ {
		at, _, err = c.repo.Unwrap(at)
	}
	return n, err
}
