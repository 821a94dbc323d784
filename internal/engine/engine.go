// Package engine wires one project's parts together: it gives sessions their tools
// and hooks, and each feature the others that it needs. It queues nothing and asks
// nobody; package host does both, and calls the features itself.
//
// Opening an engine reads settings. Nothing else is started until a prompt needs
// it. An Engine is safe for concurrent use, as long as each session is given one
// piece of work at a time. One process may hold many that share a [store.Store].
//
// Start at wire.go, which lists every feature, tool and hook.
package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/hooks/plugin"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/tools/mcp"
	"github.com/reeve/reeve/internal/tree/undo"
	"github.com/reeve/reeve/internal/work/delegate"
	"github.com/reeve/reeve/internal/work/dispatch"
	"github.com/reeve/reeve/internal/work/history"
	"github.com/reeve/reeve/internal/work/intake"
	"github.com/reeve/reeve/internal/work/proof"
	"github.com/reeve/reeve/internal/work/retention"
	"github.com/reeve/reeve/internal/work/review"
	"github.com/reeve/reeve/internal/work/rewind"
	"github.com/reeve/reeve/internal/work/worktrees"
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
	// Keyless lets a plan be hosted with no usable model, since other machines do its steps.
	Keyless bool
	// Sandbox overrides the settings' sandbox mode.
	Sandbox string
	// Secrets are masked like a provider's key.
	Secrets []string
}

// Engine is the parts of one project, wired together.
type Engine struct {
	*session.Runtime
	*history.Records

	Intake    *intake.Intake
	Crew      *delegate.Crew
	Prover    *proof.Prover
	Plans     *dispatch.Runner
	Reviewer  *review.Reviewer
	Rewinder  *rewind.Rewinder
	Retention *retention.Keeper
	Worktrees *worktrees.Named
	MCP       *mcp.Servers
	Plugins   *plugin.Host // nil if there are none
	Sandbox   *sandbox.Pool

	options  Options
	hooks    []hook.Hook // those switched off too
	warnings []string
	// closers run in reverse order, once no session is running.
	closers []func() error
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
	e := &Engine{Records: history.New(cfg, o.Store), options: o}
	e.Runtime = &session.Runtime{
		Config: cfg, Store: o.Store, Models: provider.New(cfg, auth), Roster: agent.Load(cfg),
		Undo: undo.Open(cfg.Paths.Data, cfg.Paths.Root), Logger: cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
	}
	keyNames, secrets := e.Models.Secrets()
	if e.Gate, err = gate.Open(e.gateOptions(secrets)); err != nil {
		return nil, err
	}
	e.Models.OnSecret(e.Gate.Conceal)
	e.Sandbox = sandbox.NewPool(sandbox.Options{Mode: cmp.Or(o.Sandbox, cfg.Sandbox.Mode), Warn: e.Notice})
	e.closers = append(e.closers, e.Gate.Close, e.Sandbox.Close)
	e.Project = workspace.NewProject(workspace.Options{Config: cfg, Pool: e.Sandbox, HideEnv: slices.Concat(keyNames, hiddenByOthers(cfg)), KeysInUse: e.Models.KeysInUse})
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
	return slices.Concat(e.Config.Warnings, e.warnings, e.Gate.Warnings(), e.Roster.Warnings())
}

// Run works on a prompt until its whole tree of agents is idle. Cancelling ctx
// interrupts it, and the session can be continued whatever the error.
func (e *Engine) Run(ctx context.Context, p api.Prompt) (api.Reply, error) {
	if p.Plan != (api.PlanRequest{}) {
		return e.Plans.Run(ctx, p, nil)
	}
	if command := e.Reviewer.Command(&p); command != nil {
		return e.Reviewer.Run(ctx, command, p)
	}
	in, err := e.Intake.Input(ctx, &p)
	if err != nil {
		return api.Reply{}, err
	}
	var reply api.Reply
	err = e.Drive(ctx, p.Session, func(ctx context.Context, s *session.Session) (err error) {
		reply, err = e.Prover.Run(ctx, s, p.Proof, in)
		if err == nil && p.Schema != nil {
			reply.Structured, _ = api.StructuredEvent.Last(s.Log())
		}
		return err
	})
	return reply, err
}

// Close lets go of every session, and ends every process that they started. No work may be under way.
func (e *Engine) Close() error {
	err := e.ReleaseAll()
	for _, closer := range slices.Backward(e.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
