package proof

import (
	"context"
	"path/filepath"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// Run runs a prompt and holds it to its checks.
func (p *Prover) Run(ctx context.Context, s *session.Session, o receipt.Options, in session.Input) (reply api.Reply, err error) {
	if last, _ := receipt.ChecklistEvent.Last(s.Log()); last.Open {
		if err := p.StaysIn(last.Dir); err != nil {
			return reply, err
		}
	}
	job := p.Begin(s, o, &in)
	reply.Text, err = s.Run(ctx, in)
	reply.Receipt, err = job.Finish(ctx, err)
	return reply, err
}

// StaysIn refuses to carry work on from another folder than the one, if any is
// given and still there, in which its checks and globs have their meaning.
func (p *Prover) StaysIn(dir string) error {
	paths := p.Runtime.Config.Paths
	was := filepath.Join(paths.Root, dir)
	if dir != "" && was != paths.Dir && filesys.IsDir(was) {
		return api.Usagef("this work was begun in %s, and its checks belong there; carry it on from that folder", was)
	}
	return nil
}

// Verify runs a session's checks now, with no model, and logs the receipt.
func (p *Prover) Verify(ctx context.Context, id string) (r *receipt.Receipt, err error) {
	err = p.Runtime.Drive(ctx, id, func(ctx context.Context, s *session.Session) error {
		last, _ := receipt.ChecklistEvent.Last(s.Log())
		if len(last.Criteria)+len(Standing(s.Log()))+len(p.Checks) == 0 {
			return api.Usagef("there is no check to run; add one with /check COMMAND, or with `reeve init`")
		}
		if err := p.StaysIn(last.Dir); err != nil && len(last.Given) > 0 {
			return err
		}
		var in session.Input
		job := p.Begin(s, receipt.Options{Checks: last.Given, CheckTimeout: last.CheckTimeout, MayChangeTests: last.MayChangeTests}, &in)
		err := s.Do(ctx, in, job.Recheck)
		r, err = job.Finish(ctx, err)
		return err
	})
	return r, err
}

// Receipt returns a session's latest receipt, or an [api.NothingToDo] error.
func (p *Prover) Receipt(id string) (r *receipt.Receipt, err error) {
	err = p.Runtime.Store.Walk(id, func(event chat.Event) {
		if logged, ok := receipt.Event.Of(event); ok {
			r = logged
		}
	})
	if err == nil && r == nil {
		err = api.Errorf(api.NothingToDo, "the session has no receipt: it has changed nothing and run no check")
	}
	return r, err
}
