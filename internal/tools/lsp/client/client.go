// Package client speaks the Language Server Protocol to one running server.
//
// It keeps the server's documents equal to the files on disk, and never takes
// diagnostics of an earlier version, or silence, for the current ones. It
// applies no rules: what it returns is for its caller to filter.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/rpc"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/version"
	"github.com/reeve/reeve/internal/sys/wait"
	"github.com/reeve/reeve/internal/workspace"
)

const (
	requestTimeout = 20 * time.Second
	// farewell is how long a server has to save its caches and exit by itself.
	farewell = time.Second
	// maxUnanswered is how many requests in a row may time out before the server is ended.
	maxUnanswered = 2

	codeContentModified = -32801
	codeServerCancelled = -32802
)

var errSilent = fmt.Errorf("it did not answer within %v, and may still be indexing; use grep now, or try again later", requestTimeout)

// Options describe a server.
type Options struct {
	Root     string
	Settings map[string]any // its initialization options, and the answer to its questions about settings
	// Read returns a file's text.
	Read func(path string) (string, error)
	// Language returns the language id of a file that the server serves, and "" for any other.
	Language func(path string) string
}

// Client is a session with a server. It is safe for concurrent use.
type Client struct {
	Options
	child *workspace.Process
	conn  *rpc.Conn

	unanswered atomic.Int32

	syncing sync.Mutex // held while documents are brought up to date
	stamps  map[string]Stamp

	mu        sync.Mutex
	can       map[string]json.RawMessage
	documents map[string]*document
	changes   int             // counts the changes to any file
	closed    int             // the highest version of a document that was closed
	working   map[string]bool // the tokens of work in progress
	news      chan struct{}   // closed and replaced when the server says something
}

// Start greets a server that has been spawned. The client owns it from here on, even on failure.
func Start(ctx context.Context, child *workspace.Process, o Options) (*Client, error) {
	c := &Client{Options: o, child: child, documents: map[string]*document{}, working: map[string]bool{}, news: make(chan struct{})}
	out := make(outbox, maxQueued)
	c.conn = rpc.New(out, rpc.Headers())
	go out.deliver(child)
	go func() {
		defer child.Stop()
		_ = c.conn.Serve(child.Stdout, c.handle) // the calls that wait say how it ended
	}()
	var hello struct{ Capabilities map[string]json.RawMessage }
	err := c.conn.Call(ctx, "initialize", map[string]any{
		// In the sandbox reeve's id means nothing, and the server ends with reeve in any case.
		"processId": nil, "clientInfo": map[string]string{"name": "reeve", "version": version.String()},
		"rootUri": filesys.URI(o.Root), "rootPath": o.Root, "workspaceFolders": c.folders(),
		"capabilities": json.RawMessage(capabilities), "initializationOptions": o.Settings,
	}, &hello)
	if err != nil {
		err = c.explain(ctx, err)
		child.Stop()
		return nil, err
	}
	c.update(func() { c.can = hello.Capabilities })
	c.notify("initialized", struct{}{})
	c.notify("workspace/didChangeConfiguration", map[string]any{"settings": o.Settings})
	return c, nil
}

func (c *Client) folders() []map[string]string {
	return []map[string]string{{"uri": filesys.URI(c.Root), "name": filepath.Base(c.Root)}}
}

// Close asks the server to shut down and exit, and then ends it and all that it started.
func (c *Client) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	if c.conn.Call(ctx, "shutdown", nil, nil) == nil {
		c.notify("exit", nil)
		select {
		case <-c.child.Done():
		case <-ctx.Done():
		}
	}
	c.child.Stop()
}

// Alive reports whether the server is still running.
func (c *Client) Alive() bool { return !wait.Over(c.conn.Closed()) && !wait.Over(c.child.Done()) }

// Can reports whether the server has a capability, such as renameProvider.
func (c *Client) Can(capability string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	value := string(c.can[capability])
	return value != "" && value != "false" && value != "null"
}

// Call makes a request, with a deadline. A null answer leaves result as it is.
func (c *Client) Call(ctx context.Context, method string, params, result any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, errSilent)
	defer cancel()
	for {
		var answer json.RawMessage
		err := c.conn.Call(ctx, method, params, &answer)
		refusal, refused := errors.AsType[*rpc.Error](err)
		switch {
		case err == nil:
			if c.unanswered.Store(0); len(answer) == 0 {
				return nil
			}
			return json.Unmarshal(answer, result)
		case refused && (refusal.Code == codeContentModified || refusal.Code == codeServerCancelled):
			if wait.Sleep(ctx, 100*time.Millisecond) {
				continue
			}
		case errors.Is(err, errSilent) && c.unanswered.Add(1) >= maxUnanswered:
			c.child.Stop()
		}
		return c.explain(ctx, err)
	}
}

// explain says why a request failed, in the server's words if it left any.
func (c *Client) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if refusal, ok := errors.AsType[*rpc.Error](err); ok {
		return errors.New(text.Head(refusal.Message, 2000))
	}
	c.child.Stop()
	said := strings.Join(strings.Fields(text.Tail(c.child.Output(), 500)), " ")
	return errors.New(strings.TrimSuffix(fmt.Sprintf("it ended with exit code %d: %s", c.child.Exit(), said), ": "))
}

// notify needs no error: a server that is gone fails the next request.
func (c *Client) notify(method string, params any) {
	_ = c.conn.Notify(method, params)
}

// update changes the client's state, and wakes whoever waits for that.
func (c *Client) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	close(c.news)
	c.news = make(chan struct{})
}

// await waits until ready, which runs under the lock, holds. It fails if ctx ends or the server does.
func (c *Client) await(ctx context.Context, ready func() bool) error {
	for {
		c.mu.Lock()
		done, news := ready(), c.news
		c.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-news:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-c.conn.Closed():
			return c.explain(ctx, rpc.ErrClosed)
		}
	}
}
