// Package engine wires one project's parts together: it gives sessions their tools
// and hooks, and turns a prompt into a session's work. It queues nothing and asks
// nobody; package host, its caller, does both.
//
// Opening an engine reads settings. Nothing else is started until a prompt needs
// it. An Engine is safe for concurrent use, as long as each session is given one
// piece of work at a time. One process may hold many that share a [store.Store].
//
// Start at wire.go, which lists every tool and hook, and at prompt.go. Each other
// file is the way in to one feature, and is named for it.
package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/hooks/claude"
	"github.com/reeve/reeve/internal/hooks/plugin"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/tools/mcp"
	"github.com/reeve/reeve/internal/tree/undo"
	"github.com/reeve/reeve/internal/work/delegate"
	"github.com/reeve/reeve/internal/work/dispatch"
	"github.com/reeve/reeve/internal/work/history"
	"github.com/reeve/reeve/internal/work/proof"
	"github.com/reeve/reeve/internal/workspace"
)

// Options say how to run a project.
type Options struct {
	Config *config.Config
	Store  *store.Store // the caller closes it, after the engine
	Logger *slog.Logger

	// Ask shows the user something and waits for the answer. Without it, every ask is refused at once.
	Ask func(context.Context, chat.Ask) chat.Answer
	// OffersResume says that the front end itself offers to resume a session that was cut off.
	OffersResume bool
	// Plugins starts the plugins at once, as Ask does, in time to add their agents and commands.
	Plugins bool
	// API returns the HTTP API of one engine, with no checks, for the plugins' client.
	API func(*Engine) http.Handler
	// Yes answers with yes every ask that it may.
	Yes bool
	// Keyless lets a plan be hosted with no usable model, since other machines do its steps.
	Keyless bool
	// Sandbox overrides the settings' sandbox mode.
	Sandbox string
	// Secrets are masked, and the Private files closed to agents, like a provider's key.
	Secrets, Private []string
}

// Engine runs the sessions of one project.
type Engine struct {
	Config *config.Config
	// Records reads the stored sessions.
	*history.Records

	options Options
	store   *store.Store
	rt      *session.Runtime
	pool    *sandbox.Pool
	undo    *undo.Store
	crew    *delegate.Crew
	plans   *dispatch.Runner
	prover  *proof.Prover
	plugins *plugin.Host // nil if there are none
	mcp     *mcp.Servers

	ownHooks *claude.Runner
	hooks    []hook.Hook // those switched off too
	warnings []string

	// collectors clear away what a feature has left, for [Engine.Collect].
	collectors []func(ctx context.Context, dryRun bool) (notes []string, err error)
	// closers run in reverse order, once no session is running.
	closers []func() error

	mu   sync.Mutex
	held map[string]*session.Session // top sessions, until they are released
}

// Open wires up a project.
func Open(o Options) (*Engine, error) {
	cfg := o.Config
	if err := heedOthers(o); err != nil {
		return nil, err
	}
	auth, err := config.LoadAuth(cfg.Paths, cfg.Env)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		Config: cfg, Records: history.New(cfg, o.Store), options: o, store: o.Store, undo: undo.Open(cfg.Paths.Data, cfg.Paths.Root),
		held: map[string]*session.Session{},
	}
	e.rt = &session.Runtime{
		Config: cfg, Store: o.Store, Models: provider.New(cfg, auth), Roster: agent.Load(cfg), Undo: e.undo,
		Logger: cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
	}
	keyNames, secrets := e.rt.Models.Secrets()
	if e.rt.Gate, err = gate.Open(e.gateOptions(secrets)); err != nil {
		return nil, err
	}
	e.rt.Models.OnSecret(e.rt.Gate.Conceal)
	e.pool = sandbox.NewPool(sandbox.Options{Mode: cmp.Or(o.Sandbox, cfg.Sandbox.Mode), Warn: e.rt.Notice})
	e.closers = append(e.closers, e.rt.Gate.Close, e.pool.Close)
	e.rt.Project = workspace.NewProject(workspace.Options{Config: cfg, Pool: e.pool, HideEnv: slices.Concat(keyNames, hiddenByOthers(cfg)), KeysInUse: e.rt.Models.KeysInUse})
	if err := e.wire(); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	e.startPlugins()
	return e, nil
}

// interactive reports whether somebody will answer an ask.
func (e *Engine) interactive() bool { return e.options.Ask != nil }

// Warnings lists what was wrong with the set-up but did not stop it.
func (e *Engine) Warnings() []string {
	return slices.Concat(e.Config.Warnings, e.warnings, e.rt.Gate.Warnings(), e.rt.Roster.Warnings())
}

// Roster returns the project's agents, skills and commands.
func (e *Engine) Roster() *agent.Roster { return e.rt.Roster }

// Models returns the models that the project can use.
func (e *Engine) Models() *provider.Registry { return e.rt.Models }

// Logger returns the project's log.
func (e *Engine) Logger() *slog.Logger { return e.rt.Logger }

// Subscribe follows the project's events, as [store.Store.Subscribe] describes.
func (e *Engine) Subscribe(after int64, want func(chat.Event) bool) *store.Subscription {
	return e.store.Subscribe(e.Config.Paths.Root, after, want)
}

// Close lets go of every session, and ends every process that they started. No work may be under way.
func (e *Engine) Close() error {
	e.mu.Lock()
	held := slices.Collect(maps.Keys(e.held))
	e.mu.Unlock()
	var errs []error
	for _, id := range held {
		errs = append(errs, e.Release(id))
	}
	for _, closer := range slices.Backward(e.closers) {
		errs = append(errs, closer())
	}
	return errors.Join(errs...)
}
