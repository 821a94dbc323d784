package engine

import (
	"slices"

	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/tools/mcp"
)

func (e *Engine) wireMCP() {
	w := e.SharedWorkspace()
	e.MCP = mcp.New(mcp.Options{
		Workspace: w, Policy: e.Gate.MCP,
		Warn: func(text string) { e.Notice(w.Rights().Mask(text)) },
		Reserved: func(name string) bool {
			return slices.ContainsFunc(e.Tools, func(t *tool.Tool) bool { return t.Name == name })
		},
	})
	if len(e.Config.MCP) > 0 {
		e.Sources = append(e.Sources, e.MCP.Tools)
		e.addHooks(hook.Hook{Name: "mcp-instructions", System: e.MCP.Instructions})
		e.closers = append(e.closers, e.MCP.Close)
	}
}
