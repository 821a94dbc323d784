package host

import (
	"context"
	"errors"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/store"
)

// Explain gives an error from below the host its [api.ErrorKind]. It returns nil for nil.
func Explain(err error) error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*api.Error](err); ok && known.Failure != nil {
		return err
	}
	return &api.Error{Kind: kindOf(err), Err: err, Failure: new(session.Failure(err, ""))}
}

func kindOf(err error) api.ErrorKind {
	switch {
	case errors.As(err, new(*api.Error)):
		return api.KindOf(err)
	case errors.As(err, new(*config.Error)), errors.As(err, new(*provider.SetupError)), errors.As(err, new(*agent.UnavailableError)):
		return api.Invalid
	case errors.As(err, new(*session.Halted)):
		return api.Halted
	case errors.Is(err, context.Canceled):
		return api.Interrupted
	case errors.Is(err, store.ErrNotFound):
		return api.NotFound
	case errors.Is(err, session.ErrBusy), errors.As(err, new(*store.InUseError)):
		return api.Busy
	}
	return api.Failed
}

// endingOf turns an error into data, with one of the four kinds in which work can end.
func endingOf(err error) api.Ending {
	if err == nil {
		return api.Ending{}
	}
	ending := api.Ending{Error: err.Error(), Kind: kindOf(err), Failure: new(session.Failure(err, ""))}
	switch ending.Kind {
	case api.Invalid, api.Interrupted:
	case api.Halted:
		if halted, ok := errors.AsType[*session.Halted](err); ok {
			ending.Error = halted.Reason
		}
	default:
		ending.Kind = api.Failed
	}
	return ending
}

// cannotShrink is the failure of a compaction that was asked for, when there is nothing to save.
type cannotShrink struct{ error }

func (cannotShrink) FailureName() string { return api.CannotShrink }
