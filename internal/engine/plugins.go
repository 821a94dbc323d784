package engine

import (
	"context"
	"net/http"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/hooks/plugin"
)

func (e *Engine) wirePlugins() {
	host, warning := plugin.New(plugin.Options{
		Workspace: e.SharedWorkspace(), Project: e, API: e.pluginsAPI, Logger: e.Logger, Notice: e.Notice,
		BuiltIn: func() []*tool.Tool { return e.Tools },
	})
	if warning != "" {
		e.warnings = append(e.warnings, warning)
	}
	if e.Plugins = host; host != nil {
		e.addHooks(host.Hooks()...)
		e.Sources = append(e.Sources, host.Tools)
		e.closers = append(e.closers, host.Close)
	}
}

// startPlugins runs before anything reads the roster, to which plugins may add.
func (e *Engine) startPlugins() {
	if e.Plugins != nil && (e.interactive() || e.options.Plugins) {
		e.warnings = append(e.warnings, e.Plugins.Start(context.Background())...)
		_, keys := e.Models.Secrets() // plugins may have brought some
		e.Gate.Conceal(keys...)
	}
}

func (e *Engine) pluginsAPI() http.Handler {
	if e.options.API == nil {
		return http.NotFoundHandler()
	}
	return e.options.API(e)
}

// vetoAsk lets plugins refuse an approval before it is asked for.
func (e *Engine) vetoAsk(ctx context.Context, ask func() chat.Ask) error {
	if e.Plugins == nil {
		return nil
	}
	return e.Plugins.Veto(ctx, ask())
}
