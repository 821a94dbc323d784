package session

import (
	"context"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/workspace"
)

// Input is one piece of work for a session.
type Input struct {
	// Message is the prompt. With none, the run carries on from the log and the inbox.
	Message *chat.Message
	// Prepare runs before the prompt is logged and may change it, for
	// example to attach files through the agent's own workspace.
	Prepare []func(context.Context, *tool.Scope, *chat.Message) error
	// Events are logged just before the prompt.
	Events []chat.Event

	// Agent defaults to the session's last, then to the roster's default.
	Agent *agent.Agent
	// Model defaults to the agent's, the parent's, then the session's last; see [Runtime.ChooseModel].
	Model chat.ModelRef

	// Parent is the running session that delegates this work. It caps the
	// agent's rights, and shares its limits and its undo journal.
	Parent *Session
	// Limits cover this run and its descendants. They are ignored with a Parent.
	Limits Limits
	// Checks are the commands by which the user will judge the work. With a Parent, its own hold.
	Checks []string
	// Confine, if set, narrows or moves the workspace, for descendants too.
	Confine func(*workspace.Workspace) *workspace.Workspace

	// Rules follow those that the user wrote for the agent, whichever agent it is.
	Rules config.Rules
	// Filter takes tools away from it.
	Filter api.ToolFilter

	// Tools and Hooks join the runtime's, for this run alone.
	Tools []*tool.Tool
	Hooks []hook.Hook
}
