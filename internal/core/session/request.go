package session

import (
	"cmp"
	"context"
	"maps"
	"math"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/provider"
)

const lastStep = "This is your last step, and tools are off. Say what is done and what remains."

// params returns the agent's settings for a request, for the pre-llm hooks to adjust.
func (r *run) params() provider.Params {
	a := r.tuning()
	options := map[string]any{}
	maps.Copy(options, a.Options)
	return provider.Params{
		Variant: r.scope.Variant, Temperature: a.Temperature, TopP: a.TopP, MaxOutput: a.MaxTokens, Options: options,
		SuggestedTemperature: a.SuggestedTemperature, NoTools: r.stepsLeft() <= 1,
	}
}

// stepsLeft returns how many more requests the agent's `steps` allow.
func (r *run) stepsLeft() int { return cmp.Or(r.scope.Agent.Steps, math.MaxInt) - r.steps }

// ask sends the history to the model and returns its whole reply, which is not yet logged.
func (r *run) ask(ctx context.Context, params provider.Params) (*chat.Message, error) {
	if params.NoTools {
		if err := r.Record(chat.Reminder("steps", lastStep)); err != nil {
			return nil, err
		}
	}
	model := r.scope.Model
	step := chat.NewMessage(chat.Assistant)
	step.Agent, step.Model = r.scope.Agent.Name, model.Ref
	step.Model.Variant = params.Variant
	r.Publish(chat.StepEvent.New(step))

	request := r.request
	request.Session, request.Parent, request.Params = r.ID, r.scope.ParentID, params
	request.Messages = r.history.extend(r.log, model.Ref)
	request.Cache = &r.history.cache
	streamed, err := model.Stream(ctx, &request, func(p provider.Progress) {
		r.noteBackoff(p)
		r.Publish(progressEvent(step.ID, p))
	})
	r.backoff.Store(nil)
	if err != nil {
		return nil, err
	}
	r.steps, r.compactions = r.steps+1, 0
	r.budget.count(streamed, model.Price())
	reply := *step
	reply.Add(streamed.Parts...)
	reply.Usage, reply.Cost, reply.Finish, reply.End = streamed.Usage, streamed.Cost, streamed.Finish, time.Now().UnixMilli()
	return &reply, nil
}

// Backoff is the wait after a failed request.
type Backoff struct {
	Attempt int
	Reason  string
	Until   time.Time
}

// Backoff returns why the session's request is being sent again, or nil once a reply has begun.
func (s *Session) Backoff() *Backoff { return s.backoff.Load() }

func (s *Session) noteBackoff(p provider.Progress) {
	if p.Kind == provider.Retry {
		s.backoff.Store(&Backoff{Attempt: p.Attempt, Reason: p.Text, Until: time.Now().Add(p.Wait)})
	} else {
		s.backoff.Store(nil)
	}
}

// logReply logs a reply as the hooks leave it.
func (r *run) logReply(ctx context.Context, reply *chat.Message) (*chat.Message, error) {
	in := hook.Replied{Scope: r.scope, Message: reply}
	_, err := r.chain(ctx, &in)
	return in.Message, cmp.Or(r.Record(chat.MessageEvent.New(in.Message)), err)
}

func progressEvent(message string, p provider.Progress) chat.Event {
	delta := chat.Delta{MessageID: message, Type: chat.TextPart, Text: p.Text}
	switch p.Kind {
	case provider.Retry:
		return chat.RetryEvent.New(chat.Retry{Attempt: p.Attempt, Wait: p.Wait, Reason: p.Text})
	case provider.Notice:
		return chat.NoticeEvent.New(p.Text)
	case provider.Reasoning:
		delta.Type = chat.ReasoningPart
	case provider.Call:
		delta.Type = chat.CallPart
	case provider.Text:
	}
	return chat.DeltaEvent.New(delta)
}
