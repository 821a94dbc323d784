package dispatch

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/store"
)

// Load reads and checks a plan file.
func (r *Runner) Load(ctx context.Context, path string) (*plan.Plan, error) {
	return Load(r.Runtime.Config.Paths.Abs(r.Runtime.Config.Paths.Dir, path), r.Names(ctx))
}

// Runs returns the plans that a session has run, oldest first, as far as each has come.
func (r *Runner) Runs(sessionID string) (runs plan.Runs, err error) {
	err = r.Runtime.Store.Walk(sessionID, runs.Apply)
	return runs, err
}

// Find returns the run with this id, or the last of the session with this
// id. With "", it is the project's latest.
func (r *Runner) Find(id string) (*plan.Run, error) {
	sessions, err := r.Runtime.Store.List(store.Query{Project: r.Runtime.Config.Paths.Root, Archived: id != ""})
	if err != nil {
		return nil, err
	}
	for _, s := range sessions {
		if strings.HasPrefix(id, "ses") && s.ID != id {
			continue
		}
		if starts, err := r.Runtime.Store.Events(s.ID, string(plan.RunEvent)); err != nil || len(starts) == 0 {
			continue
		}
		runs, err := r.Runs(s.ID)
		if err != nil {
			return nil, err
		}
		for _, run := range slices.Backward(runs) {
			if id == "" || id == s.ID || id == run.ID {
				run.Session = s.ID // a fork's runs name the original
				return run, nil
			}
		}
	}
	return nil, api.Usagef("this project has no plan %s; start one with: reeve plan run FILE", cmp.Or(id, "to resume"))
}
