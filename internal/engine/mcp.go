package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/tools/mcp"
	"github.com/reeve/reeve/internal/workspace"
)

// serverWorkspace starts the programs that all agents share, under the top-level rules.
func (e *Engine) serverWorkspace() *workspace.Workspace {
	return e.rt.Project.For(e.rt.Gate.For("", policy.Agent{}), nil)
}

func (e *Engine) wireMCP() {
	w := e.serverWorkspace()
	e.mcp = mcp.New(mcp.Options{
		Workspace: w, Policy: e.rt.Gate.MCP,
		Warn: func(text string) { e.rt.Notice(w.Rights().Mask(text)) },
		Reserved: func(name string) bool {
			return slices.ContainsFunc(e.rt.Tools, func(t *tool.Tool) bool { return t.Name == name })
		},
	})
	if len(e.Config.MCP) > 0 {
		e.rt.Sources = append(e.rt.Sources, e.mcp.Tools)
		e.addHooks(hook.Hook{Name: "mcp-instructions", System: e.mcp.Instructions})
		e.closers = append(e.closers, e.mcp.Close)
	}
}

// MCP describes the MCP servers. With start, it first connects to those that no
// prompt has needed yet, which takes up to their timeouts.
func (e *Engine) MCP(ctx context.Context, start bool) []api.MCPStatus {
	return e.mcp.Status(ctx, start)
}

// ReconnectMCP starts a server afresh, as after a failure or a sign-in.
func (e *Engine) ReconnectMCP(ctx context.Context, name string) error {
	return e.mcp.Reconnect(ctx, name)
}

// MCPTools connects to one server and returns its tools, whichever agents may use them.
func (e *Engine) MCPTools(ctx context.Context, name string) ([]*tool.Tool, error) {
	return e.mcp.ToolsOf(ctx, name)
}

// MCPCommands connects to the servers and returns their prompts, which
// [Prompt.Command] takes like the roster's commands.
func (e *Engine) MCPCommands(ctx context.Context) (commands []api.CommandInfo) {
	for _, prompt := range e.mcp.Prompts(ctx) {
		commands = append(commands, prompt.CommandInfo)
	}
	return commands
}

func (e *Engine) prepareMCPPrompt(ctx context.Context, p *api.Prompt, in *session.Input) error {
	if p.Command == "" {
		return nil
	}
	prompt, err := e.mcp.Prompt(ctx, strings.TrimPrefix(p.Command, "/"))
	if prompt == nil {
		return err
	}
	p.Command = ""
	in.Message.Parts[0].Text = strings.TrimSpace("/" + prompt.Name + " " + in.Message.Parts[0].Text)
	in.Prepare = slices.Insert(in.Prepare, 0, func(ctx context.Context, s *tool.Scope, m *chat.Message) error {
		rendered, err := prompt.Render(ctx, s, agent.Words(p.Text))
		if err != nil {
			return api.Usage(err)
		}
		m.Parts[0].Text = s.Workspace.Rights().Mask(rendered.Text)
		for _, file := range rendered.Files {
			m.Add(chat.Part{Type: chat.FilePart, File: &file})
		}
		return nil
	})
	return nil
}
