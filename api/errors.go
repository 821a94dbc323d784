package api

import (
	"context"
	"errors"
	"fmt"

	"github.com/reeve/reeve/api/chat"
)

// ErrorKind says what sort of thing went wrong, so that a client need not read the text.
type ErrorKind string

// The kinds of error.
const (
	// Invalid is a request, or a set-up, that the user must correct. Nothing ran.
	Invalid ErrorKind = "usage"
	// NotFound is a session, a job or an ask that does not exist.
	NotFound ErrorKind = "not-found"
	// Busy is a session that is at work, or that another process holds.
	Busy ErrorKind = "busy"
	// NothingToDo is an undo or a redo that has nowhere to go, or a session with no receipt.
	NothingToDo ErrorKind = "nothing-to-do"
	// Halted is a job that a limit or a hook stopped. Its session can be continued.
	Halted ErrorKind = "halted"
	// Interrupted is a job that somebody stopped.
	Interrupted ErrorKind = "interrupted"
	// Failed is anything else.
	Failed ErrorKind = "failed"
)

// Error is an error with its kind. Its text is written for the user.
type Error struct {
	Kind ErrorKind
	Err  error
	// Failure, if set, is the same error as OpenCode's clients know it.
	Failure *chat.Failure
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an [Error] of a kind.
func Errorf(kind ErrorKind, format string, args ...any) error {
	return &Error{Kind: kind, Err: fmt.Errorf(format, args...)}
}

// Usagef returns an [Invalid] error.
func Usagef(format string, args ...any) error { return Errorf(Invalid, format, args...) }

// Usage marks an error as [Invalid].
func Usage(err error) error { return &Error{Kind: Invalid, Err: err} }

// KindOf returns the kind of an error, or "" for nil.
func KindOf(err error) ErrorKind {
	known, ok := errors.AsType[*Error](err)
	switch {
	case err == nil:
		return ""
	case ok:
		return known.Kind
	case errors.Is(err, context.Canceled):
		return Interrupted
	}
	return Failed
}

// FailureOf describes an error as OpenCode's clients expect it.
func FailureOf(err error) chat.Failure {
	failure := chat.Failure{Name: "UnknownError"}
	if known, ok := errors.AsType[*Error](err); ok && known.Failure != nil {
		failure = *known.Failure
	} else if KindOf(err) == Interrupted {
		failure.Name = "MessageAbortedError"
	}
	failure.Data.Message = err.Error()
	return failure
}
