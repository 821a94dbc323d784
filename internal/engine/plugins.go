package engine

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/hooks/plugin"
)

func (e *Engine) wirePlugins() {
	host, warning := plugin.New(plugin.Options{
		Workspace: e.serverWorkspace(), Project: e, API: e.pluginsAPI, Logger: e.rt.Logger, Notice: e.rt.Notice,
		BuiltIn: func() []*tool.Tool { return e.rt.Tools },
	})
	if warning != "" {
		e.warnings = append(e.warnings, warning)
	}
	if e.plugins = host; host != nil {
		e.addHooks(host.Hooks()...)
		e.rt.Sources = append(e.rt.Sources, host.Tools)
		e.closers = append(e.closers, host.Close)
	}
}

// startPlugins runs before anything reads the roster, to which plugins may add.
func (e *Engine) startPlugins() {
	if e.plugins != nil && (e.interactive() || e.options.Plugins) {
		e.warnings = append(e.warnings, e.plugins.Start(context.Background())...)
		_, keys := e.rt.Models.Secrets() // plugins may have brought some
		e.rt.Gate.Conceal(keys...)
	}
}

func (e *Engine) pluginsAPI() http.Handler {
	if e.options.API == nil {
		return http.NotFoundHandler()
	}
	return e.options.API(e)
}

func (e *Engine) showPluginsCommand(_ context.Context, p *api.Prompt, in *session.Input) error {
	if e.plugins != nil && p.Command != "" {
		in.Prepare = append(in.Prepare, func(ctx context.Context, s *tool.Scope, m *chat.Message) error {
			return e.plugins.EditCommand(ctx, s, m, strings.TrimPrefix(p.Command, "/"), p.Text)
		})
	}
	return nil
}

// vetoAsk lets plugins refuse an approval before it is asked for.
func (e *Engine) vetoAsk(ctx context.Context, ask func() chat.Ask) error {
	if e.plugins == nil {
		return nil
	}
	return e.plugins.Veto(ctx, ask())
}

// smallModel returns the model for small jobs beside a session's: the user's choice, a plugin's, or the same one.
func (e *Engine) smallModel(ctx context.Context, usual chat.ModelRef) chat.ModelRef {
	small := e.Config.SmallModel.Ref()
	if small.Model == "" && e.plugins != nil {
		small = e.plugins.SmallModel(ctx, usual.Provider)
	}
	return cmp.Or(small, usual)
}
