package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/work/delegate"
	"github.com/reeve/reeve/internal/workspace"
)

// prepareCommand turns a prompt that names a command into that command's work.
func (e *Engine) prepareCommand(ctx context.Context, p *api.Prompt, in *session.Input) error {
	if p.Command == "" {
		return nil
	}
	command, err := e.rt.Roster.Command(p.Command)
	if err != nil {
		return api.Usage(err)
	}
	var runner *agent.Agent
	if command.Agent != "" {
		if runner, err = e.rt.Roster.Agent(command.Agent); err != nil {
			return api.Usagef("command %s: %w", command.Name, err)
		}
	}
	model := e.rt.Honour(ctx, command.Model)
	in.Message.Parts[0].Text = strings.TrimSpace("/" + command.Name + " " + in.Message.Parts[0].Text)
	in.Prepare = slices.Insert(in.Prepare, 0, e.expander(command, *p))
	if command.InChild(runner) {
		in.Hooks = append(in.Hooks, e.crew.Subtask(delegate.Request{
			Agent: command.Agent, Description: cmp.Or(command.Description, command.Name), Prompt: in.Message.Text(),
			Input: session.Input{Model: model, Prepare: in.Prepare, Hooks: e.ownHooks.Own(command.Hooks, 2)},
		}))
		in.Prepare = nil
		return nil
	}
	in.Hooks = append(in.Hooks, e.ownHooks.Own(command.Hooks, 1)...)
	in.Agent = cmp.Or(runner, in.Agent)
	if model.Model != "" || runner != nil && runner.Model.Provider != "" { // either outranks the user's model
		in.Model.Provider, in.Model.Model = model.Provider, model.Model
	}
	in.Model.Variant = cmp.Or(model.Variant, in.Model.Variant)
	return nil
}

// expander returns what replaces a message's words with the command's, under the
// rights of the agent that will read them.
func (e *Engine) expander(command *agent.Command, p api.Prompt) func(context.Context, *tool.Scope, *chat.Message) error {
	return func(ctx context.Context, s *tool.Scope, m *chat.Message) error {
		w := s.Workspace.During("bash", "")
		text, mentions := command.Expand(strings.ToValidUTF8(p.Text, "\uFFFD"), func(line string) (string, error) {
			if at := e.Config.Others.NoCommandShell; at != nil {
				return "", fmt.Errorf("disableSkillShellExecution is set in %s", at)
			}
			outcome, err := w.Run(ctx, workspace.Command{Line: line})
			if err != nil {
				s.Publish(chat.NoticeEvent.New(fmt.Sprintf("command %s: %v", command.Name, err)))
			}
			return outcome.Output, err
		})
		if len(text) > api.MaxPrompt {
			return api.Usagef("command %s comes to more than the limit of 32 MiB", command.Name)
		}
		if p.Piped != "" {
			_, mentions = command.Expand(ownWords(&p), func(string) (string, error) { return "", nil })
		}
		m.Parts[0].Text = w.Rights().Mask(strings.ReplaceAll(text, "${CLAUDE_SESSION_ID}", s.SessionID))
		e.addMentions(ctx, s, m, mentions)
		return context.Cause(ctx)
	}
}
