package daemon

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/reeve/reeve/api"
)

// glanceWithin is how long a screen waits for another host, which may be a server that was suspended.
const glanceWithin = 5 * time.Second

// sockets returns those of all hosts but this process's.
func (h Hosts) sockets() (all []string) {
	entries, _ := os.ReadDir(h.folder()) // there is no folder before the first host
	for _, entry := range entries {
		if socket := filepath.Join(h.folder(), entry.Name()); entry.Type() == os.ModeSocket && socket != h.own {
			all = append(all, socket)
		}
	}
	return all
}

func clientOf(socket string, place api.Place) *api.Client {
	return api.NewSocketClient(func(ctx context.Context) (net.Conn, error) { return dial(ctx, socket) }, place)
}

// poll sends every host a command that needs no project, and hands each result to take.
// It starts no host. The error names those that did not answer.
func poll[In, Out any](ctx context.Context, h Hosts, within time.Duration, command api.Command[In, Out], in In, take func(socket string, out Out)) (err error) {
	for _, socket := range h.sockets() {
		client := clientOf(socket, api.Place{})
		limited, cancel := context.WithTimeout(ctx, within)
		out, failure := command.Do(limited, client, in)
		cancel()
		_ = client.Close() // it cannot fail
		switch {
		case errors.Is(failure, errGone):
			h.sweep(socket)
		case failure != nil:
			err = errors.Join(err, failure)
		default:
			take(socket, out)
		}
	}
	return err
}

// Work is a session that is at work in a host.
type Work struct {
	api.Activity
	socket string
}

// Client returns a client of the host that has the work, for commands that need no project.
func (w Work) Client() *api.Client { return clientOf(w.socket, api.Place{}) }

// Live lists the work of every host. The error names those that did not answer.
func (h Hosts) Live(ctx context.Context) (all []Work, err error) {
	err = poll(ctx, h, 2*greetWithin, api.Live, api.None{}, func(socket string, live []api.Activity) {
		for _, activity := range live {
			all = append(all, Work{activity, socket})
		}
	})
	return all, err
}

// Find returns the work of one session, or nil if no host is at work on it.
func (h Hosts) Find(ctx context.Context, session string) (*Work, error) {
	all, err := h.Live(ctx)
	if i := slices.IndexFunc(all, func(w Work) bool { return w.Session.ID == session }); i >= 0 {
		return &all[i], nil
	}
	return nil, err
}

// Board adds the work of every host to the board of the project that home leads to.
func (h Hosts) Board(ctx context.Context, home api.Conn, limit int) (cards []api.Activity, err error) {
	// `reeve ps` reports a host that does not answer.
	_ = poll(ctx, h, glanceWithin, api.Live, api.None{}, func(_ string, live []api.Activity) { cards = append(cards, live...) })
	own, err := api.Board.Do(ctx, home, limit)
	return api.Arrange(append(cards, own...)), err
}

// holder returns the socket of the host that has a session, or "".
func (h Hosts) holder(ctx context.Context, session string) (found string) {
	_ = poll(ctx, h, glanceWithin, api.Holds, session, func(socket string, holds bool) {
		if holds {
			found = socket
		}
	})
	return found
}

// Join returns a client of the host that has a session. With none, or once that has ended, it is [Hosts.Own].
func (h Hosts) Join(ctx context.Context, session string, place api.Place) *api.Client {
	socket := h.holder(ctx, session)
	if socket == "" {
		return h.Own(place)
	}
	return api.NewSocketClient(func(ctx context.Context) (net.Conn, error) {
		conn, err := dial(ctx, socket)
		if errors.Is(err, errGone) {
			return h.dialOwn(ctx)
		}
		return conn, err
	}, place)
}
