package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/hook"
	"github.com/reeve/reeve/internal/hooks/claude"
	"github.com/reeve/reeve/internal/hooks/effort"
	"github.com/reeve/reeve/internal/hooks/instructions"
	"github.com/reeve/reeve/internal/hooks/output"
	"github.com/reeve/reeve/internal/hooks/presence"
	"github.com/reeve/reeve/internal/hooks/pressure"
	"github.com/reeve/reeve/internal/hooks/progress"
	"github.com/reeve/reeve/internal/hooks/window"
	"github.com/reeve/reeve/internal/session"
	"github.com/reeve/reeve/internal/tool"
	"github.com/reeve/reeve/internal/tools/recall"
	"github.com/reeve/reeve/internal/workspace"
	"github.com/reeve/reeve/internal/workspace/tree"
)

// fingerprintWithin bounds the look at the tree that tells a loop from progress.
const fingerprintWithin = 2 * time.Second

func (e *Engine) wireLifecycle() error {
	cfg := e.Config
	e.addTools(recall.Tool(e.store.Walk))
	e.addHooks(slices.Concat(
		claude.Hooks(cfg), effort.Hooks(), instructions.Hooks(cfg), window.Hooks(cfg.Compaction),
		output.Hooks(cfg.ToolOutput), progress.Hooks(e.fingerprint), pressure.Hooks(cfg.Pressure),
	)...)
	e.addHooks(
		presence.Recovery(func(n int) ([]chat.Session, error) { return e.Sessions(n, false) }),
		presence.Notification(e.options.Interactive, cfg.Env),
	)
	return nil
}

// fingerprint identifies the state of an agent's files. Where the tree is too
// large to look at, the files that its own tools changed stand for it.
func (e *Engine) fingerprint(ctx context.Context, s *tool.Scope) string {
	ctx, cancel := context.WithTimeout(ctx, fingerprintWithin)
	defer cancel()
	files := e.undo.Tree()
	if root := s.Workspace.Root(); root != e.Config.Paths.Root {
		files = tree.Open("", root, e.Config.Env)
	}
	if snapshot, err := files.Snapshot(ctx, tree.SnapshotOptions{MaxFiles: 200_000, MaxBytes: 2 << 30}); err == nil {
		return snapshot.Fingerprint()
	}
	changed := slices.DeleteFunc(s.Log.Files(), func(t chat.Touch) bool { return !t.Changed })
	return workspace.Hash(fmt.Append(nil, changed))
}

// chainHooks gives the hooks their options, and puts those that are on in running order.
func (e *Engine) chainHooks() error {
	for _, h := range e.hooks {
		if h.Options != nil {
			warnings, err := e.Config.HookOptions(h.Name, h.Options)
			if e.warnings = append(e.warnings, warnings...); err != nil {
				return err
			}
		}
		if h.Required && !e.Config.HookEnabled(h.Name) {
			e.warnings = append(e.warnings, fmt.Sprintf("the hook %s cannot be switched off", h.Name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Config.Hooks)) {
		if !slices.ContainsFunc(e.hooks, func(h hook.Hook) bool { return h.Name == name }) {
			e.warnings = append(e.warnings, fmt.Sprintf("there is no hook named %q; `reeve hooks list` shows them", name))
		}
	}
	e.rt.Hooks = hook.Chains{}.With(slices.DeleteFunc(slices.Clone(e.hooks), func(h hook.Hook) bool { return !e.hookOn(h) })...)
	return nil
}

func (e *Engine) hookOn(h hook.Hook) bool { return h.Required || e.Config.HookEnabled(h.Name) }

// HookInfo is a hook as listings show it. Its JSON is public.
type HookInfo struct {
	Name     string     `json:"name"`
	Chain    hook.Chain `json:"chain"`
	Priority int        `json:"priority"`
	Enabled  bool       `json:"enabled"`
	Required bool       `json:"required,omitempty"`
	External bool       `json:"external,omitempty"`
	Options  any        `json:"options,omitempty"`
}

// Hooks lists every hook, by chain and in running order.
func (e *Engine) Hooks() (all []HookInfo) {
	for _, chain := range []hook.Chain{hook.PreLLM, hook.PreTool, hook.PostTool, hook.Lifecycle} {
		for _, h := range (hook.Chains{}).With(e.hooks...) {
			if h.Chain == chain {
				all = append(all, HookInfo{h.Name, chain, h.Priority, e.hookOn(h), h.Required, h.External, h.Options})
			}
		}
	}
	return all
}

// Compact summarises a session's history now, on its own model if none is named. Interrupt stops it.
func (e *Engine) Compact(ctx context.Context, id string, model chat.ModelRef) error {
	return e.drive(ctx, id, func(ctx context.Context, s *session.Session) error {
		_, err := s.Run(ctx, session.Input{Model: model, Instead: func(ctx context.Context, _ *tool.Scope) error { return s.Compact(ctx) }})
		return err
	})
}
