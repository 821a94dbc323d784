package host

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/engine"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/store"
)

// conn is an [api.Conn] in this process. Requests and results are passed as they are, not as JSON.
type conn struct {
	host  *Host
	place api.Place
	key   string // the place as JSON
	root  string
	err   error // why the place's folder cannot be used

	// pinned is the project whose plugins are calling. They can reach no other.
	pinned *project
}

// Connect returns a connection to a place. Its project opens at the first command that needs it.
func (h *Host) Connect(place api.Place) api.Conn {
	paths, err := config.FindPaths(place.Dir, h.Config.Env)
	c := h.connect(place, paths)
	c.err = Explain(err)
	return c
}

// Open is [Host.Connect] that opens the project now, with settings that the caller has loaded already.
func (h *Host) Open(place api.Place, cfg *config.Config) (api.Conn, error) {
	c := h.connect(place, cfg.Paths)
	h.opening.Lock()
	defer h.opening.Unlock()
	p, err := h.open(c, cfg)
	if err != nil {
		return nil, Explain(err)
	}
	h.add(p)
	h.done(p)
	return c, nil
}

// Engine is [Host.Open] for the few callers that work below the protocol, such as
// a fleet's worker. The host closes the engine, unless release does so first.
func (h *Host) Engine(place api.Place, cfg *config.Config) (e *engine.Engine, release func() error, err error) {
	place.Visit = chat.NewID("vis")
	h.opening.Lock()
	defer h.opening.Unlock()
	p, err := h.open(h.connect(place, cfg.Paths), cfg)
	if err != nil {
		return nil, nil, err
	}
	h.add(p)
	return p.Engine, func() error { return h.closeProject(p) }, nil
}

func (h *Host) connect(place api.Place, paths api.Paths) *conn {
	place.Dir = paths.Dir
	key, _ := json.Marshal(place) // it holds only plain data
	return &conn{host: h, place: place, key: string(key), root: paths.Root}
}

// Call implements [api.Conn].
func (c *conn) Call(ctx context.Context, command string, in, out any) error {
	handle := c.host.commands[command]
	if handle == nil {
		return api.Usagef("this version of reeve has no command %q; use the same version at both ends", command)
	}
	return Explain(handle(ctx, c, in, out))
}

// Subscribe implements [api.Conn].
func (c *conn) Subscribe(_ context.Context, what api.Follow) (api.Feed, error) {
	if c.err != nil {
		return nil, c.err
	}
	h, root := c.host, c.root
	if what.Everywhere && c.pinned == nil {
		root = ""
	}
	want := func(e chat.Event) bool {
		return !slices.Contains(what.Skip, e.Kind) && (what.Session == "" || e.Session == what.Session)
	}
	f := &feed{}
	if what.Recap && what.After == 0 {
		f.Subscription = h.store.SubscribeWithRecap(root, want)
	} else {
		f.Subscription = h.store.Subscribe(root, what.After, want)
	}
	h.watch(c.key, 1)
	f.leave = sync.OnceFunc(func() { h.watch(c.key, -1) })
	return f, nil
}

// feed is a subscription that counts as somebody following a project.
type feed struct {
	*store.Subscription
	leave func()
}

func (f *feed) Close() {
	f.Subscription.Close()
	f.leave()
}

// commands are the handlers of the protocol, by name.
type commands map[string]func(ctx context.Context, c *conn, in, out any) error

// onHost adds a command that opens no project.
func onHost[In, Out any](table commands, command api.Command[In, Out], do func(context.Context, *conn, In) (Out, error)) {
	table[string(command)] = func(ctx context.Context, c *conn, in, out any) (err error) {
		if request, typed := in.(*In); typed {
			*out.(*Out), err = do(ctx, c, *request)
			return err
		}
		var request In
		if data := *in.(*json.RawMessage); len(data) > 0 {
			if err := json.Unmarshal(data, &request); err != nil {
				return api.Usagef("the request for %s is not valid: %w", command, err)
			}
		}
		result, err := do(ctx, c, request)
		if err != nil {
			return err
		}
		*out.(*json.RawMessage), err = json.Marshal(result)
		return err
	}
}

// onProject adds a command for the connection's project.
func onProject[In, Out any](table commands, command api.Command[In, Out], do func(*project, context.Context, In) (Out, error)) {
	onHost(table, command, func(ctx context.Context, c *conn, in In) (out Out, err error) {
		p, err := c.host.use(c)
		if err != nil {
			return out, err
		}
		defer c.host.done(p)
		if c.place.Yes { // some commands run checks outside any job
			ctx = gate.WithYes(ctx)
		}
		return do(p, ctx, in)
	})
}

// query is [onProject] for a command that needs no context.
func query[In, Out any](table commands, command api.Command[In, Out], do func(*project, In) (Out, error)) {
	onProject(table, command, func(p *project, _ context.Context, in In) (Out, error) { return do(p, in) })
}

// get is [query] for a command with no request.
func get[Out any](table commands, command api.Command[api.None, Out], do func(*project) (Out, error)) {
	query(table, command, func(p *project, _ api.None) (Out, error) { return do(p) })
}

// act is [query] for a command with no result.
func act[In any](table commands, command api.Command[In, api.None], do func(*project, In) error) {
	query(table, command, func(p *project, in In) (api.None, error) { return api.None{}, do(p, in) })
}
