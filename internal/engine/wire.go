package engine

import (
	"github.com/reeve/reeve/internal/hook"
	"github.com/reeve/reeve/internal/tool"
)

// wire adds each feature's tools, hooks and preparers. It is on the way to every
// first request, so a feature does no I/O here that it can put off.
func (e *Engine) wire() error {
	for _, feature := range []func() error{
		e.wireCrew,
		e.wireFiles,
		e.wireMCP,
		e.wireExcerpts,
		e.wireCommands,
		e.wireMentions,
		e.wireSearch,
		e.wireShell,
		e.wirePlans,
		e.wireProof,
		e.wireWeb,
		e.wireCode,
		e.wireOutputSchema,
		e.wireExtras,
		e.wireLifecycle,
		e.wireRetention,
		e.wireTracing,
		e.wirePlugins,
	} {
		if err := feature(); err != nil {
			return err
		}
	}
	return e.chainHooks()
}

func (e *Engine) addTools(tools ...*tool.Tool) { e.rt.Tools = append(e.rt.Tools, tools...) }

// addHooks adds hooks, for [Engine.chainHooks] to set up.
func (e *Engine) addHooks(hooks ...hook.Hook) { e.hooks = append(e.hooks, hooks...) }
