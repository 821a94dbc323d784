package engine

import (
	"slices"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/hooks/delegation"
	"github.com/reeve/reeve/internal/hooks/edits"
	"github.com/reeve/reeve/internal/hooks/effort"
	"github.com/reeve/reeve/internal/hooks/instructions"
	"github.com/reeve/reeve/internal/hooks/opening"
	"github.com/reeve/reeve/internal/hooks/output"
	"github.com/reeve/reeve/internal/hooks/presence"
	"github.com/reeve/reeve/internal/hooks/pressure"
	"github.com/reeve/reeve/internal/hooks/progress"
	"github.com/reeve/reeve/internal/hooks/window"
	"github.com/reeve/reeve/internal/tools/ask"
	"github.com/reeve/reeve/internal/tools/files"
	"github.com/reeve/reeve/internal/tools/recall"
	"github.com/reeve/reeve/internal/tools/search"
	"github.com/reeve/reeve/internal/tools/shell"
	"github.com/reeve/reeve/internal/tools/skill"
	"github.com/reeve/reeve/internal/tools/todo"
	"github.com/reeve/reeve/internal/work/delegate"
	"github.com/reeve/reeve/internal/work/dispatch"
	"github.com/reeve/reeve/internal/work/intake"
	"github.com/reeve/reeve/internal/work/proof"
	"github.com/reeve/reeve/internal/work/retention"
	"github.com/reeve/reeve/internal/work/review"
	"github.com/reeve/reeve/internal/work/rewind"
	"github.com/reeve/reeve/internal/work/worktrees"
)

// wire gives the sessions every tool and hook. It is on the way to every first
// request, so it does no I/O that can be put off.
func (e *Engine) wire() error {
	cfg, roster := e.Config, e.Roster
	user := ask.User(e.options.Ask)
	e.Crew = delegate.New(e.Runtime)
	e.closers = append(e.closers, func() error { e.Crew.Close(); return nil })

	applyPatch := files.ApplyPatch()
	e.addTools(
		files.Read(), files.Write(), files.Edit(), applyPatch, search.Glob(), search.Grep(), shell.Bash(e.Crew, applyPatch),
		todo.Write(), skill.Tool(roster), recall.Tool(e.Store.Walk),
		ask.Question(user), ask.PlanEnter(user, roster), ask.PlanExit(user, roster),
	)
	e.addTools(e.Crew.Tools()...)
	ownHooks := e.wireOwnHooks()
	e.addHooks(slices.Concat(
		effort.Hooks(), instructions.Hooks(cfg), pressure.Hooks(cfg.Pressure), window.Hooks(cfg.Compaction),
		edits.Hooks(), output.Hooks(cfg.ToolOutput), progress.Hooks(e.Undo.Tree), e.Crew.Hooks(), delegation.Hooks(e.Runtime),
	)...)
	e.addHooks(
		opening.Hook(proof.TestCommands), ask.KeepPlansOutOfGit(),
		search.Truncator(), skill.Anchor(roster), presence.Notification(e.interactive(), cfg.Env),
		presence.Recovery(e.options.OffersResume, func(n int) ([]chat.Session, error) { return e.Sessions(n, false) }),
	)

	// These have more to set up, each in a file of its own.
	e.wireGate()
	e.wireMCP()
	if err := e.wireWork(); err != nil {
		return err
	}
	e.wireWeb()
	e.wireCode()
	if cfg.Features.GarbageCollection {
		e.closers = append(e.closers, e.Retention.Daily())
	}
	e.wireTracing()
	e.wirePlugins()
	*e.Intake = intake.Intake{Runtime: e.Runtime, Crew: e.Crew, MCP: e.MCP, OwnHooks: ownHooks, Plugins: e.Plugins}

	hooks, warnings, err := hook.Configure(cfg, e.hooks, "claude-code-hooks", "context-pressure", "formatter", "lsp-diagnostics", "mcp-instructions", "plugins")
	e.Hooks, e.warnings = hooks, append(e.warnings, warnings...)
	return err
}

// wireWork sets up the features that host calls.
func (e *Engine) wireWork() (err error) {
	rt := e.Runtime
	if e.Prover, err = proof.New(rt, e.Crew, e.options.Ask); err != nil {
		return err
	}
	e.addHooks(e.Prover.Hooks()...)
	rt.Sources = append(rt.Sources, e.Prover.ChildTools)

	e.Intake = new(intake.Intake) // filled in once the plugins are there
	e.Plans = &dispatch.Runner{Runtime: rt, Crew: e.Crew, Intake: e.Intake, Prover: e.Prover, Keyless: e.options.Keyless}
	e.Crew.Isolator = e.Plans.Isolate
	e.addTools(e.Plans.Dispatch())
	// It closes after the crew, whose background tasks may still be using it.
	e.closers = slices.Insert(e.closers, 0, e.Plans.Close)

	e.Reviewer = &review.Reviewer{Runtime: rt, Crew: e.Crew, Intake: e.Intake}
	e.Rewinder, e.Retention, e.Worktrees = &rewind.Rewinder{Runtime: rt}, &retention.Keeper{Runtime: rt}, &worktrees.Named{Runtime: rt}
	return nil
}

func (e *Engine) addTools(tools ...*tool.Tool) { e.Tools = append(e.Tools, tools...) }

func (e *Engine) addHooks(hooks ...hook.Hook) { e.hooks = append(e.hooks, hooks...) }

// ListHooks lists every hook, on or off.
func (e *Engine) ListHooks() []hook.Info { return hook.List(e.Config, e.hooks) }
