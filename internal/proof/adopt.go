package proof

import (
	"context"
	"fmt"
	"slices"

	"github.com/reeve/reeve/internal/check"
	"github.com/reeve/reeve/internal/proof/receipt"
)

// Adopt makes checks that a model wrote for another tool a criterion of the
// prompt's job, from when the agent next tries to finish. Any goroutine may call it.
func (p *Prover) Adopt(prompt, id, state string, checks []check.Check) {
	job, ok := p.jobs.Load(prompt)
	if !ok || len(checks) == 0 {
		return
	}
	j := job.(*Job)
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.Mode != Off {
		j.adopted = append(j.adopted, &receipt.Criterion{ID: id, State: state, Owner: receipt.Model, Status: receipt.Pending, Checks: checks})
	}
}

// takeAdopted adds the criteria that wait. None replaces one that the job has.
func (j *Job) takeAdopted(ctx context.Context) error {
	j.mu.Lock()
	waiting := j.adopted
	j.adopted = nil
	for _, c := range waiting {
		if slices.ContainsFunc(j.criteria, func(known *receipt.Criterion) bool { return slices.Equal(known.Checks, c.Checks) }) {
			continue
		}
		for id, n := c.ID, 2; j.find(c.ID) != nil; n++ {
			c.ID = fmt.Sprint(id, "-", n)
		}
		j.criteria = append(j.criteria, c)
	}
	j.mu.Unlock()
	if len(waiting) == 0 {
		return nil
	}
	return j.track(ctx)
}
