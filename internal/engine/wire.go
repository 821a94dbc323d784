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
	"github.com/reeve/reeve/internal/work/proof"
)

// wire gives the sessions every tool and hook. It is on the way to every first
// request, so it does no I/O that can be put off.
func (e *Engine) wire() error {
	cfg, roster := e.Config, e.rt.Roster
	user := ask.User(e.options.Ask)
	e.crew = delegate.New(e.rt)
	e.closers = append(e.closers, func() error { e.crew.Close(); return nil })

	applyPatch := files.ApplyPatch()
	e.addTools(
		files.Read(), files.Write(), files.Edit(), applyPatch, search.Glob(), search.Grep(), shell.Bash(e.crew, applyPatch),
		todo.Write(), skill.Tool(roster), recall.Tool(e.store.Walk),
		ask.Question(user), ask.PlanEnter(user, roster), ask.PlanExit(user, roster),
	)
	e.addTools(e.crew.Tools()...)
	e.wireOwnHooks()
	e.addHooks(slices.Concat(
		effort.Hooks(), instructions.Hooks(cfg), pressure.Hooks(cfg.Pressure), window.Hooks(cfg.Compaction),
		edits.Hooks(), output.Hooks(cfg.ToolOutput), progress.Hooks(e.undo.Tree), e.crew.Hooks(), delegation.Hooks(e.rt),
	)...)
	e.addHooks(
		opening.Hook(proof.TestCommands), ask.KeepPlansOutOfGit(),
		search.Truncator(), skill.Anchor(roster), presence.Notification(e.interactive(), cfg.Env),
		presence.Recovery(e.options.OffersResume, func(n int) ([]chat.Session, error) { return e.Sessions(n, false) }),
	)

	// These have more to set up, each in a file of its own.
	e.wireGate()
	e.wireMCP()
	e.wirePlans()
	if err := e.wireProof(); err != nil {
		return err
	}
	e.wireWeb()
	e.wireCode()
	e.wireRetention()
	e.wireTracing()
	e.wirePlugins()

	hooks, warnings, err := hook.Configure(cfg, e.hooks, "claude-code-hooks", "context-pressure", "formatter", "lsp-diagnostics", "mcp-instructions", "plugins")
	e.rt.Hooks, e.warnings = hooks, append(e.warnings, warnings...)
	return err
}

func (e *Engine) addTools(tools ...*tool.Tool) { e.rt.Tools = append(e.rt.Tools, tools...) }

func (e *Engine) addHooks(hooks ...hook.Hook) { e.hooks = append(e.hooks, hooks...) }

// Effects returns the effect of each built-in tool.
func (e *Engine) Effects() chat.Effects {
	effects := chat.Effects{}
	for _, t := range e.rt.Tools {
		effects[t.Name] = t.Effect
	}
	return effects
}

// Hooks lists every hook, on or off.
func (e *Engine) Hooks() []hook.Info { return hook.List(e.Config, e.hooks) }
