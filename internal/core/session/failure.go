package session

import (
	"context"
	"errors"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider"
)

// ErrBusy is returned when a session is asked to run while it is running.
var ErrBusy = errors.New("the session is at work; wait for it, steer it or interrupt it")

// AgentError says that a run named no agent, and the one that it would get cannot be used.
type AgentError struct{ error }

// RefusedError says that a hook did not let a prompt through.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return "a hook refused the prompt: " + e.Reason }

// Halted is the error of a run that a limit or a hook stopped. The session can be resumed.
type Halted struct {
	Reason string
	// Shared says that the turns or the money of the whole tree of agents ran out.
	Shared bool

	timedOut bool // the same for its time
}

func (h *Halted) Error() string { return "halted: " + h.Reason }

// filteredError ends a run whose last reply the provider withheld, wholly or in part.
type filteredError struct{}

func (filteredError) FailureName() string { return "ContentFilterError" }
func (filteredError) Error() string {
	return "the provider's content filter stopped the reply; reword the prompt, or use another model"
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
	f.Data.ResponseHeaders, f.Data.ResponseBody = cause.Header, cause.Body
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
