package engine

import (
	"github.com/reeve/reeve/internal/hooks/format"
	"github.com/reeve/reeve/internal/tools/astgrep"
	"github.com/reeve/reeve/internal/tools/lsp"
)

// wireCode adds what knows code by its meaning or syntax: language servers, ast-grep and formatters.
func (e *Engine) wireCode() {
	w := e.SharedWorkspace()
	e.addTools(astgrep.Tools(w)...)
	if e.Config.LSP.Enabled {
		servers := lsp.New(w)
		e.addTools(servers.Tools()...)
		e.addHooks(servers.Hooks()...)
		e.closers = append(e.closers, servers.Close)
		e.warnings = append(e.warnings, lsp.Unusable(e.Config.LSP)...)
	}
	if e.Config.Formatter.Enabled {
		e.addHooks(format.Hook(e.Config.Formatter))
	}
}
