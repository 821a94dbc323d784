// Package client keeps the connection to one MCP server: over stdio, streamable
// HTTP or SSE, with OAuth.
//
// Every wait has a deadline. A server that was up and then dies or stops
// answering is started again by the next call. One that never came up is left
// alone until [Server.Reset], so that it costs its start-up time only once.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/wait"
	"github.com/reeve/reeve/internal/workspace"
)

const (
	defaultStartTimeout = 30 * time.Second
	maxListed           = 2000 // tools, prompts or resources of one server
)

// Catalog is what a server offers. It is never changed once it is returned.
type Catalog struct {
	Tools        []*sdk.Tool
	Prompts      []*sdk.Prompt
	Resources    bool
	Instructions string
}

// Options describe a server.
type Options struct {
	Name     string
	Settings api.MCPServer
	Config   *config.Config
	// Workspace starts a local server, in the sandbox if Confined is set.
	Workspace *workspace.Workspace
	Confined  bool
	// Warn is told why the server could not be used.
	Warn func(string)
}

// Server is one MCP server. It is safe for concurrent use.
type Server struct {
	Options

	life     context.Context
	end      context.CancelFunc
	attempts sync.WaitGroup
	progress sync.Map // progress token -> func(), which extends that call
	tokens   atomic.Int64

	mu      sync.Mutex
	attempt *attempt // the latest; nil before the first
	catalog *Catalog // the latest that any attempt found
}

// attempt is one try at connecting, which every caller shares.
type attempt struct {
	done chan struct{}
	link *link
	err  error
}

// New returns a server that has not been started.
func New(o Options) *Server {
	life, end := context.WithCancel(context.Background())
	return &Server{Options: o, life: life, end: end}
}

// Local reports whether the server is a program on this machine.
func (s *Server) Local() bool { return s.Settings.Type != "remote" }

func (s *Server) startTimeout() time.Duration {
	return cmp.Or(time.Duration(s.Settings.Timeout)*time.Millisecond, defaultStartTimeout)
}

// Catalog starts the server if it has never been up, and returns what it offers
// now. The tools of one that has gone down stay, and only a call waits for it.
func (s *Server) Catalog(ctx context.Context) (*Catalog, error) {
	s.mu.Lock()
	known, a := s.catalog, s.attempt
	s.mu.Unlock()
	if known != nil && a.down() {
		return known, nil
	}
	l, err := s.connected(ctx)
	if err == nil && l.changed.Swap(false) {
		ctx, cancel := context.WithTimeout(ctx, s.startTimeout())
		defer cancel()
		_ = s.list(ctx, l) // the old list is better than none
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.catalog == nil {
		return nil, err
	}
	return s.catalog, nil
}

// Status returns the server's state, what it offers and why it failed, without starting it.
func (s *Server) Status() (api.MCPState, Catalog, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch a := s.attempt; {
	case a == nil || !a.finished():
		return api.MCPIdle, Catalog{}, nil
	case errors.Is(a.err, errUnauthorized):
		return api.MCPNeedsAuth, Catalog{}, a.err
	case a.err != nil:
		return api.MCPFailed, Catalog{}, a.err
	case a.link.lost():
		return api.MCPFailed, Catalog{}, errors.New("it has stopped, and starts again when it is next used")
	}
	return api.MCPConnected, *s.catalog, nil
}

func (a *attempt) finished() bool { return wait.Over(a.done) }

func (a *attempt) down() bool { return a.finished() && (a.err != nil || a.link.lost()) }

// connected returns a link that is up. A caller that gives up leaves the attempt running for the others.
func (s *Server) connected(ctx context.Context) (*link, error) {
	s.mu.Lock()
	if s.life.Err() != nil {
		s.mu.Unlock()
		return nil, errors.New("reeve is closing")
	}
	a := s.attempt
	if a == nil || s.catalog != nil && a.down() {
		a = s.begin()
	}
	s.mu.Unlock()
	select {
	case <-a.done:
		return a.link, a.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// begin starts a new attempt in place of the last. The caller holds s.mu.
func (s *Server) begin() *attempt {
	last, a := s.attempt, &attempt{done: make(chan struct{})}
	s.attempt = a
	s.attempts.Go(func() {
		defer close(a.done)
		last.close()
		if a.link, a.err = s.connect(); a.err != nil && s.life.Err() == nil {
			s.Warn(fmt.Sprintf("MCP server %s is unavailable: %v", s.Name, a.err))
		}
	})
	return a
}

func (a *attempt) close() {
	if a == nil {
		return
	}
	if <-a.done; a.link != nil {
		a.link.close()
	}
}

// Reset starts the server afresh, whatever its state.
func (s *Server) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() == nil {
		s.begin()
	}
}

// Close ends the connection, and a local server with all that it started.
func (s *Server) Close() {
	s.mu.Lock()
	s.end()
	a := s.attempt
	s.mu.Unlock()
	s.attempts.Wait()
	a.close()
}

// list reads the catalog. Only tools are essential.
func (s *Server) list(ctx context.Context, l *link) (err error) {
	hello := l.session.InitializeResult()
	can := cmp.Or(hello.Capabilities, &sdk.ServerCapabilities{})
	c := &Catalog{Resources: can.Resources != nil, Instructions: hello.Instructions}
	// Some servers have tools and declare nothing.
	if can.Tools != nil || can.Prompts == nil && can.Resources == nil {
		if c.Tools, err = collect(l.session.Tools(ctx, nil)); err != nil {
			return fmt.Errorf("cannot list its tools: %w", err)
		}
	}
	if can.Prompts != nil {
		c.Prompts, _ = collect(l.session.Prompts(ctx, nil))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catalog = c
	return nil
}

// collect reads a paged list, up to a limit.
func collect[T any](pages func(func(*T, error) bool)) (all []*T, err error) {
	defer recoverFault(&err)
	for item, err := range pages {
		if err != nil {
			return nil, err
		}
		if item != nil {
			all = append(all, item)
		}
		if len(all) == maxListed {
			break
		}
	}
	return all, nil
}

// recoverFault keeps an answer that the SDK does not expect, such as a null in a list, from ending reeve.
func recoverFault(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("its answer is malformed (%v)", p)
	}
}
