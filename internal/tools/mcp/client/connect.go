package client

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/httpc"
	"github.com/reeve/reeve/internal/sys/version"
	"github.com/reeve/reeve/internal/sys/wait"
)

// handshakeVersion is the last version of the protocol that opens with
// initialize. It is tried first, because many servers hang or exit on the
// server/discover that later versions open with.
const handshakeVersion = "2025-11-25"

// link is one session with a server.
type link struct {
	session *sdk.ClientSession
	pipes   *pipes // nil for a remote server
	cancel  context.CancelFunc
	ended   chan struct{}
	closing sync.Once

	changed atomic.Bool // the catalog is out of date
	suspect atomic.Bool // a call timed out
}

func (l *link) lost() bool {
	return wait.Over(l.ended) || l.pipes != nil && wait.Over(l.pipes.child.Done())
}

func (l *link) close() {
	l.closing.Do(func() {
		if l.pipes != nil {
			_ = l.pipes.Close()
		}
		if l.session != nil {
			_ = l.session.Close()
			<-l.ended
		}
		l.cancel()
	})
}

// explain adds what a local server said as it ended.
func (l *link) explain(err error) error {
	if l.pipes == nil {
		return err
	}
	return l.pipes.explain(err)
}

// connect opens a session and reads the catalog, within the start timeout.
func (s *Server) connect() (*link, error) {
	limit := s.startTimeout()
	ctx, cancel := context.WithTimeoutCause(s.life, limit, fmt.Errorf("it did not answer within %v; raise mcp.%s.timeout if it is only slow", limit, s.Name))
	defer cancel()
	transport := s.stdio
	if !s.Local() {
		transport = s.streamable
	}
	l, err := s.open(ctx, transport, handshakeVersion)
	if refusal(err) && ctx.Err() == nil {
		if newer, err := s.open(ctx, transport, ""); err == nil {
			return newer, nil
		}
	}
	if err != nil && !s.Local() && !unreachable(err) && ctx.Err() == nil {
		older, olderErr := s.open(ctx, s.sse, handshakeVersion)
		if olderErr == nil || errors.Is(olderErr, errUnauthorized) {
			l, err = older, olderErr
		}
	}
	return l, s.plain(err)
}

// refusal reports whether err is the server's own answer.
func refusal(err error) bool {
	return errors.As(err, new(*jsonrpc.Error)) && !unreachable(err)
}

// unreachable reports whether another protocol would fail in the same way.
func unreachable(err error) bool {
	return errors.As(err, new(*url.Error)) || errors.Is(err, errUnauthorized)
}

// plain drops the address from an error, since it may hold a key.
func (s *Server) plain(err error) error {
	if errors.Is(err, errUnauthorized) {
		if UsesOAuth(s.Settings) {
			return fmt.Errorf("%w; run `reeve mcp auth %s`", errUnauthorized, s.Name)
		}
		return fmt.Errorf("it refused the credentials (401); check mcp.%s.headers", s.Name)
	}
	return httpc.Cause(err)
}

func (s *Server) open(ctx context.Context, transport func(context.Context, *link) (sdk.Transport, error), protocol string) (*link, error) {
	// An SSE stream lives as long as the context that opened it.
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	l := &link{cancel: cancel, ended: make(chan struct{})}
	t, err := transport(ctx, l)
	if err == nil {
		l.session, err = s.client(l).Connect(life, t, &sdk.ClientSessionOptions{ProtocolVersion: protocol})
	}
	if err == nil {
		go func() {
			_ = l.session.Wait()
			close(l.ended)
		}()
		err = s.list(ctx, l)
	}
	if err == nil {
		return l, nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	l.close()
	return nil, l.explain(err)
}

func (s *Server) client(l *link) *sdk.Client {
	c := sdk.NewClient(&sdk.Implementation{Name: "reeve", Version: version.String()}, &sdk.ClientOptions{
		ToolListChangedHandler:   func(context.Context, *sdk.ToolListChangedRequest) { l.changed.Store(true) },
		PromptListChangedHandler: func(context.Context, *sdk.PromptListChangedRequest) { l.changed.Store(true) },
		ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) {
			if r.Params == nil {
				return
			}
			if extend, ok := s.progress.Load(fmt.Sprint(r.Params.ProgressToken)); ok {
				extend.(func())()
			}
		},
	})
	c.AddRoots(&sdk.Root{URI: filesys.URI(s.Config.Paths.Root)}) //nolint:staticcheck // deprecated in the newest protocol, but servers in use still ask
	return c
}
