package host

import (
	"context"
	"errors"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/provider/signin"
)

// signIn is a sign-in through the browser. Its result is set before done closes.
type signIn struct {
	id     string
	flow   *signin.Flow
	cancel context.CancelCauseFunc
	done   chan struct{}

	said string
	err  error
}

var errSignInCancelled = errors.New("the sign-in was cancelled, so nothing was saved")

func (h *Host) beginSignIn(_ context.Context, _ *conn, id string) (api.SignIn, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return api.SignIn{}, errClosed
	}
	flow, err := provider.New(h.Config, nil).SignIn(id)
	if err != nil {
		return api.SignIn{}, err
	}
	if h.signIn != nil {
		h.signIn.cancel(errSignInCancelled)
	}
	ctx, cancel := context.WithCancelCause(h.life)
	s := &signIn{id: chat.NewID("sin"), flow: flow, cancel: cancel, done: make(chan struct{})}
	h.signIn = s
	h.workers.Go(func() {
		defer close(s.done)
		defer cancel(nil)
		if s.said, s.err = flow.Wait(ctx); s.err == nil {
			h.opening.Lock() // a project that is being opened may have read the former credentials
			defer h.opening.Unlock()
			h.outdate("")
		}
	})
	return api.SignIn{ID: s.id, URL: flow.URL, Hint: flow.Hint, Remote: flow.Remote}, nil
}

func (h *Host) findSignIn(id string) (*signIn, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.signIn == nil || h.signIn.id != id {
		return nil, api.Usagef("that sign-in has ended; start it again")
	}
	return h.signIn, nil
}

func (h *Host) pasteSignIn(_ context.Context, _ *conn, pasted api.Words) (api.None, error) {
	s, err := h.findSignIn(pasted.ID)
	if err == nil {
		if err = s.flow.Paste(pasted.Text); err != nil {
			err = api.Usage(err)
		}
	}
	return api.None{}, err
}

func (h *Host) awaitSignIn(ctx context.Context, _ *conn, id string) (string, error) {
	s, err := h.findSignIn(id)
	if err != nil {
		return "", err
	}
	select {
	case <-s.done:
		return s.said, s.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (h *Host) cancelSignIn(_ context.Context, _ *conn, id string) (api.None, error) {
	if s, err := h.findSignIn(id); err == nil {
		s.cancel(errSignInCancelled)
	}
	return api.None{}, nil
}
