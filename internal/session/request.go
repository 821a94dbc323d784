package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/provider"
)

const lastStep = "This is your last step, and tools are off. Say what is done and what remains."

// filteredError ends a run whose last reply the provider withheld, wholly or in part.
type filteredError struct{}

func (filteredError) FailureName() string { return "ContentFilterError" }
func (filteredError) Error() string {
	return "the provider's content filter stopped the reply; reword the prompt, or use another model"
}

// params returns the agent's settings for a request, for the pre-llm hooks to adjust.
func (r *run) params() provider.Params {
	a := r.scope.Agent
	options := map[string]any{}
	maps.Copy(options, a.Options)
	return provider.Params{
		Variant: r.scope.Variant, Temperature: a.Temperature, TopP: a.TopP, MaxOutput: a.MaxTokens, Options: options,
		NoTools: a.Steps > 0 && r.steps+1 >= a.Steps,
	}
}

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
	request.Messages = r.history.extend(r.log, Reader{Model: model.Ref, Images: model.Images, PDF: model.PDF})
	request.Cache = &r.history.cache
	streamed, err := model.Stream(ctx, &request, func(p provider.Progress) { r.Publish(progressEvent(step.ID, p)) })
	if err != nil {
		return nil, err
	}
	r.steps, r.compactions = r.steps+1, 0
	r.budget.spend(streamed.Cost)
	if streamed.Cost == 0 && model.Price == (provider.Price{}) && r.budget.blind() {
		r.Publish(chat.NoticeEvent.New(fmt.Sprintf("%s reports no cost and has no price, so the cost limit does not count it; set its cost in the settings", model.Ref)))
	}
	reply := *step
	reply.Add(streamed.Parts...)
	reply.Usage, reply.Cost, reply.Finish, reply.End = streamed.Usage, streamed.Cost, streamed.Finish, time.Now().UnixMilli()
	return &reply, nil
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

// Failure describes an error as OpenCode's clients expect it.
func Failure(err error, providerID string) chat.Failure {
	f := chat.Failure{Name: "UnknownError", Data: chat.FailureData{Message: err.Error()}}
	if errors.Is(err, context.Canceled) {
		f.Name = "MessageAbortedError"
	}
	if named, ok := errors.AsType[namedError](err); ok {
		f.Name = named.FailureName()
	}
	cause, ok := errors.AsType[*provider.Error](err)
	if !ok {
		return f
	}
	f.Data.ProviderID, f.Data.StatusCode = providerID, cause.Status
	switch cause.Kind {
	case provider.Auth:
		if f.Name = "APIError"; cause.Status == 0 { // a key that the server refused is an APIError to OpenCode
			f.Name = "ProviderAuthError"
		}
	case provider.Overflow:
		f.Name = "ContextOverflowError"
	case provider.Filter:
		f.Name = "ContentFilterError"
	default:
		f.Name, f.Data.IsRetryable = "APIError", cause.Kind != provider.Invalid
	}
	return f
}

type namedError interface {
	error
	FailureName() string
}
