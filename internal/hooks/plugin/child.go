package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/sys/rpc"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/wait"
	"github.com/reeve/reeve/internal/workspace"
)

const (
	// A child is started again this many times, and then not until settledAfter has passed since its last start.
	maxRestarts  = 3
	settledAfter = 10 * time.Minute

	startWithin   = 30 * time.Second
	pingWithin    = 2 * time.Second
	disposeWithin = 5 * time.Second
)

// child is one run of the JavaScript host.
type child struct {
	process *workspace.Process
	conn    *rpc.Conn
	born    time.Time
	ended   chan struct{}   // closed when nothing more will come from it
	stopped atomic.Bool     // reeve ended it
	lost    map[*unit]error // the plugins that an earlier child had, and this one could not load
}

// children keeps one child alive.
type children struct {
	mu       sync.Mutex
	current  *child
	restarts int
	closed   bool
}

// mayRestart counts one more start, and reports whether it is within the limit.
func (all *children) mayRestart() bool {
	if time.Since(all.current.born) > settledAfter {
		all.restarts, all.current.born = 0, time.Now()
	}
	all.restarts++
	return all.restarts <= maxRestarts
}

func (c *child) alive() bool { return !wait.Over(c.ended) && !c.stopped.Load() }

func (c *child) stop() {
	c.stopped.Store(true)
	c.process.Stop()
	<-c.ended
}

// call gives up after a while. A child that then answers nothing at all is stuck
// in a plugin's loop, and is stopped.
func (c *child) call(ctx context.Context, within time.Duration, method string, params, result any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, within, fmt.Errorf("it gave no answer in %s", within))
	defer cancel()
	err := c.conn.Call(ctx, method, params, result)
	if errors.Is(err, rpc.ErrClosed) {
		<-c.ended
		return errors.New("the plugin host died")
	}
	if err != nil && ctx.Err() != nil {
		ping, cancel := context.WithTimeout(context.WithoutCancel(ctx), pingWithin)
		defer cancel()
		if c.conn.Call(ping, "ping", nil, nil) != nil {
			c.stop()
		}
	}
	return err
}

// spawn starts a child with no plugins yet.
func (h *Host) spawn() (*child, error) {
	program, err := hostProgram(h.cfg)
	if err != nil {
		return nil, err
	}
	process, err := h.Workspace.Spawn(context.Background(), program)
	if err != nil {
		return nil, err
	}
	c := &child{process: process, conn: rpc.New(process.Stdin, rpc.Lines()), born: time.Now(), ended: make(chan struct{}), lost: map[*unit]error{}}
	go h.serve(c)
	paths := h.cfg.Paths
	project := object{"id": opencode.ProjectID(paths.Root), "worktree": paths.Root, "time": object{"created": c.born.UnixMilli()}}
	if paths.Git {
		project["vcs"] = "git"
	}
	place := object{"directory": paths.Dir, "worktree": paths.Root, "project": project, "modules": sharedModules(paths)}
	if err := c.call(context.Background(), startWithin, "start", place, nil); err != nil {
		c.stop()
		return nil, err
	}
	return c, nil
}

// serve answers a child until it ends.
func (h *Host) serve(c *child) {
	defer close(c.ended)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	_ = c.conn.Serve(c.process.Stdout, func(r *rpc.Request) { h.handle(ctx, r) }) // however it ends, the child has
	c.process.Stop()
	if !c.stopped.Load() {
		h.report("the plugin host exited with code %d. %s", c.process.Exit(), text.Tail(strings.TrimSpace(c.process.Output()), maxReport/2))
	}
}

// fill starts a child and loads the plugins, one at a time so that a failure has
// a name. If one takes the child down, the others are loaded again without it.
func (h *Host) fill(loaded func(*unit, exports)) (*child, error) {
	lost := map[*unit]error{}
	for {
		c, err := h.spawn()
		if err != nil {
			return nil, err
		}
		for _, u := range h.units {
			if u.broken != nil || lost[u] != nil || c.stopped.Load() {
				continue
			}
			var has exports
			if lost[u] = c.call(context.Background(), max(wait.Seconds(h.settings.Timeout), startWithin), "load", u, &has); lost[u] == nil {
				loaded(u, has)
				continue
			}
			h.report("plugin %s did not load: %v", u.Name, lost[u])
			if _, threw := errors.AsType[*rpc.Error](lost[u]); !threw {
				c.stop()
			}
		}
		if !c.stopped.Load() {
			c.lost = lost
			return c, nil
		}
	}
}

// load starts the first child, and learns what each plugin has.
func (h *Host) load() {
	h.children.mu.Lock()
	defer h.children.mu.Unlock()
	c, err := h.fill(func(u *unit, has exports) { u.has = has })
	if err != nil {
		h.report("plugins and custom tools do not run: %v", err)
		h.units = slices.DeleteFunc(h.units, func(u *unit) bool { return !h.keepAsGuard(u, err) })
		return
	}
	h.children.current = c
	h.units = slices.DeleteFunc(h.units, func(u *unit) bool { return c.lost[u] != nil && !h.keepAsGuard(u, c.lost[u]) })
	for _, u := range h.units {
		if ignored := slices.DeleteFunc(slices.Clone(u.has.Hooks), supported); len(ignored) > 0 {
			h.report("plugin %s: reeve does not call its %s", u.Name, strings.Join(ignored, ", "))
		}
		if slices.Contains(u.has.Hooks, "event") {
			h.watch()
		}
		h.addTools(u)
	}
}

// child returns the running child, after starting another if the last one died.
func (h *Host) child() (*child, error) {
	all := &h.children
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.current != nil && all.current.alive() {
		return all.current, nil
	}
	if all.current == nil || all.closed {
		return nil, errors.New("the plugin host is not running")
	}
	if !all.mayRestart() {
		return nil, errors.New("the plugin host keeps dying; mend the plugin and start reeve again, or use --pure")
	}
	c, err := h.fill(func(*unit, exports) {})
	if err == nil {
		all.current = c
	}
	return c, err
}

// ask sends a request about a plugin to whichever child has it.
func (h *Host) ask(ctx context.Context, u *unit, timeout float64, method string, params, result any) error {
	if u.broken != nil {
		return errors.New("it did not load: " + u.broken.Error()) // not wrapped, since it is no answer to this request
	}
	c, err := h.child()
	if err != nil {
		return err
	}
	if err := c.lost[u]; err != nil {
		return errors.New("it did not load again: " + err.Error())
	}
	return c.call(ctx, wait.Seconds(timeout), method, params, result)
}

// Close lets the plugins finish with the last events, calls their dispose hooks,
// and ends the child with all that it started.
func (h *Host) Close() error {
	h.loading.Do(func() { h.units = nil })
	h.children.mu.Lock()
	c := h.children.current
	h.children.closed = true
	h.children.mu.Unlock()
	if c == nil {
		return nil
	}
	late := time.AfterFunc(disposeWithin, c.stop)
	h.watcher.close()
	_ = c.conn.Call(context.Background(), "dispose", nil, nil) // a child that died has been reported
	if !late.Stop() {
		h.report("the plugins had not finished after %s, and were stopped", disposeWithin)
	}
	c.stop()
	return nil
}
