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
		e.wireCommands,
		e.wireSearch,
		e.wireShell,
		e.wireOutputSchema,
	} {
		if err := feature(); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) addTools(tools ...*tool.Tool) { e.rt.Tools = append(e.rt.Tools, tools...) }

// addHooks adds those of the hooks that the settings leave on.
func (e *Engine) addHooks(hooks ...hook.Hook) {
	for _, h := range hooks {
		if h.Required || e.Config.HookEnabled(h.Name) {
			e.rt.Hooks = e.rt.Hooks.With(h)
		}
	}
}
