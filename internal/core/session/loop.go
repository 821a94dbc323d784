package session

import (
	"cmp"
	"context"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
)

// loop takes turns until the model has no more calls and no hook sends it back.
func (r *run) loop(ctx context.Context) error {
	for ctx.Err() == nil {
		next, err := r.turn(ctx)
		switch {
		case err != nil:
			return err
		case next.Action == hook.Proceed, next.Action == hook.Refuse:
			return nil
		case next.Action == hook.Halt:
			return &Halted{Reason: next.Reason}
		case next.Action == hook.Compact:
			if err := r.compact(ctx, next.How); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// turn makes one request, runs its calls, and says what is to happen next.
func (r *run) turn(ctx context.Context) (next hook.Outcome, err error) {
	if err := cmp.Or(r.drain(ctx), r.keepEpoch(ctx)); err != nil {
		return next, err
	}
	params := r.params()
	next, err = r.fire(ctx, &hook.Request{Scope: r.scope, Params: &params, Overhead: r.overhead(), Compactions: r.compactions})
	if err != nil || next.Action != hook.Proceed {
		return next, err
	}
	if err := r.budget.takeTurn(); err != nil {
		return next, err
	}
	reply, err := r.ask(ctx, params)
	if err != nil {
		return r.recoverFrom(ctx, err)
	}
	if reply, err = r.logReply(ctx, reply); err != nil {
		r.lastWords = reply.Text()
		return next, err
	}
	if len(reply.Calls()) > 0 {
		next, err = r.runCalls(ctx, reply, params.NoTools)
	} else if reply.Finish == chat.FinishFilter {
		err = filteredError{}
	}
	if next.Action == hook.Finish {
		next.Action = hook.Proceed
	} else {
		r.lastWords = reply.Text()
	}
	if err != nil || next.Action != hook.Proceed {
		return next, err
	}
	return r.stop(ctx)
}

// recoverFrom gives the fallback models, then the hooks, a chance to save a failed request.
func (r *run) recoverFrom(ctx context.Context, failure error) (hook.Outcome, error) {
	if ctx.Err() != nil {
		return hook.Outcome{}, failure
	}
	next := hook.Outcome{Action: hook.Continue}
	var err error
	if !r.fallBack(ctx, failure) {
		r.failure = failure
		next, err = r.fire(ctx, &hook.Failed{Scope: r.scope, Err: failure, Compactions: r.compactions})
	}
	if err != nil || next.Action == hook.Proceed || next.Action == hook.Refuse {
		return next, cmp.Or(err, failure)
	}
	r.budget.returnTurn()
	return next, nil
}

// stop decides whether a model that has finished is really done. News in the
// inbox comes before any hook's opinion, and is looked for again afterwards.
func (r *run) stop(ctx context.Context) (hook.Outcome, error) {
	for agreed := false; ; {
		if news, err := r.hasMail(); err != nil || news {
			return hook.Outcome{Action: hook.Continue}, err
		}
		if agreed {
			return hook.Outcome{}, nil
		}
		next, err := r.fire(ctx, &hook.Stopping{Scope: r.scope, Spent: r.stepsLeft() <= 0})
		if err == nil && next.Action == hook.Wait {
			err = r.sleep(ctx)
		}
		agreed = next.Action == hook.Proceed
		if err != nil || !agreed && next.Action != hook.Wait {
			return next, err
		}
	}
}
