package machine

import (
	"context"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/engine"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/work/eval"
)

// Project is a project that is open, to be looked at. Its host closes it.
type Project struct {
	Setup    *Setup
	Warnings []string // those of the settings, and of all that was wired from them
	e        *engine.Engine
}

// Open opens the project whose settings a host was given.
func Open(h *host.Host, place api.Place) (*Project, error) {
	e, _, err := h.Engine(place, h.Config)
	if err != nil {
		return nil, err
	}
	return &Project{Setup: &Setup{e.Config}, Warnings: e.Warnings(), e: e}, nil
}

// Hooks lists every hook, on or off.
func (p *Project) Hooks() []hook.Info { return p.e.ListHooks() }

// Servers connects to the MCP servers, and says how each is.
func (p *Project) Servers(ctx context.Context) []api.MCPStatus { return p.e.MCP.Status(ctx, true) }

// ServerTools connects to one MCP server and returns its tools, whichever agents may use them.
func (p *Project) ServerTools(ctx context.Context, name string) ([]*tool.Tool, error) {
	if err := p.Setup.knowsServer(name); err != nil {
		return nil, err
	}
	return p.e.MCP.ToolsOf(ctx, name)
}

// Eval has agents redo the project's commits.
func (p *Project) Eval(ctx context.Context, request api.Eval, progress func(line string)) (*eval.Report, error) {
	return eval.Measure(ctx, p.e.Runtime, request, progress)
}
