package session

import (
	"cmp"
	"context"
	"errors"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/hook"
	"github.com/reeve/reeve/internal/store"
)

// loop takes turns until the model has no more calls and no hook sends it back.
func (r *run) loop(ctx context.Context) error {
	for {
		next, err := r.turn(ctx)
		if err != nil {
			return err
		}
		switch next.Action {
		case hook.Proceed, hook.Refuse:
			return nil
		case hook.Halt:
			return &Halted{Reason: next.Reason}
		case hook.Compact:
			if err := r.compact(ctx, next.How); err != nil {
				return err
			}
		case hook.Continue, hook.Wait:
		}
	}
}

// turn makes one request, runs its calls, and says what is to happen next.
func (r *run) turn(ctx context.Context) (hook.Outcome, error) {
	if err := context.Cause(ctx); err != nil {
		return hook.Outcome{}, err
	}
	if err := cmp.Or(r.drain(ctx), r.keepEpoch(ctx)); err != nil {
		return hook.Outcome{}, err
	}
	params := r.params()
	next, err := r.fire(ctx, hook.PreLLM, &hook.Input{Params: &params})
	if err != nil || next.Action != hook.Proceed {
		return next, err
	}
	if err := r.budget.takeTurn(); err != nil {
		return hook.Outcome{}, err
	}
	reply, err := r.ask(ctx, params)
	if err != nil {
		return r.recoverFrom(ctx, err)
	}
	if reply, err = r.logReply(ctx, reply); err != nil {
		return hook.Outcome{}, err
	}
	if len(reply.Calls()) > 0 {
		if next, err := r.runCalls(ctx, reply, params.NoTools); err != nil || next.Action != hook.Proceed {
			return next, err
		}
	} else if reply.Finish == chat.FinishFilter {
		return hook.Outcome{}, filteredError{}
	}
	return r.stop(ctx)
}

// logReply logs a reply as the hooks leave it.
func (r *run) logReply(ctx context.Context, reply *chat.Message) (*chat.Message, error) {
	in := hook.Input{Moment: hook.Replied, Message: reply}
	_, err := r.chain(ctx, hook.Lifecycle, &in)
	return in.Message, cmp.Or(r.Record(chat.MessageEvent.New(in.Message)), err)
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
		next, err = r.fire(ctx, hook.Lifecycle, &hook.Input{Moment: hook.Failed, Err: failure})
	}
	if err != nil || next.Action == hook.Proceed || next.Action == hook.Refuse {
		return next, cmp.Or(err, failure)
	}
	r.budget.returnTurn()
	return next, nil
}

// stop decides whether a model that has finished is really done. News in the
// inbox comes before any hook's opinion, and is looked for again afterwards.
func (r *run) stop(ctx context.Context) (next hook.Outcome, err error) {
	for asked := false; ; asked = true {
		if news, err := r.hasMail(); err != nil || news {
			return hook.Outcome{Action: hook.Continue}, err
		}
		if asked && next.Action != hook.Wait {
			return next, nil
		}
		next, err = r.fire(ctx, hook.Lifecycle, &hook.Input{Moment: hook.Stopping})
		if err != nil || next.Action != hook.Wait && next.Action != hook.Proceed {
			return next, err
		}
		if next.Action == hook.Wait {
			select {
			case <-r.wake:
			case <-ctx.Done():
				return next, context.Cause(ctx)
			}
		}
	}
}

func (r *run) hasMail() (bool, error) {
	if !r.mail.Load() {
		return false, nil
	}
	items, err := r.writer.Inbox()
	return len(items) > 0, err
}

// drain moves the inbox into the log, each item in one commit with its removal.
func (r *run) drain(ctx context.Context) error {
	if !r.mail.Swap(false) {
		return nil
	}
	items, err := r.writer.Inbox()
	for _, item := range items {
		events, err := r.admit(ctx, item.Events)
		if err == nil {
			err = r.commit(store.Change{Events: events, Delivered: []string{item.Key}})
		}
		if err != nil {
			r.mail.Store(true)
			return err
		}
	}
	return err
}

// admit treats a user's words in the inbox as it would a prompt.
func (r *run) admit(ctx context.Context, posted []chat.Event) (events []chat.Event, err error) {
	for _, e := range posted {
		m, ok := chat.MessageEvent.Of(e)
		if !ok || !m.FromUser() {
			events = append(events, e)
			continue
		}
		if r.in.Steered != nil {
			r.in.Steered(ctx, &r.scope, m)
		}
		accepted, err := r.accept(ctx, m)
		if refused, ok := errors.AsType[*RefusedError](err); ok {
			r.Publish(chat.NoticeEvent.New(refused.Error()))
		} else if err != nil {
			return nil, err
		}
		events = append(events, accepted...)
	}
	return events, nil
}
