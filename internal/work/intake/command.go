package intake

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
func (x *Intake) prepareCommand(ctx context.Context, p *api.Prompt, in *session.Input) error {
	if p.Command == "" {
		return nil
	}
	command, err := x.Runtime.Roster.Command(p.Command)
	if err != nil {
		return api.Usage(err)
	}
	var runner *agent.Agent
	if command.Agent != "" {
		if runner, err = x.Runtime.Roster.Agent(command.Agent); err != nil {
			return api.Usagef("command %s: %w", command.Name, err)
		}
	}
	model := x.Runtime.Honour(ctx, command.Model)
	in.Message.Parts[0].Text = strings.TrimSpace("/" + command.Name + " " + in.Message.Parts[0].Text)
	in.Prepare = slices.Insert(in.Prepare, 0, x.expander(command, *p))
	if command.InChild(runner) {
		in.Hooks = append(in.Hooks, x.Crew.Subtask(delegate.Request{
			Agent: command.Agent, Description: cmp.Or(command.Description, command.Name), Prompt: in.Message.Text(),
			Input: session.Input{Model: model, Prepare: in.Prepare, Hooks: x.OwnHooks.Own(command.Hooks, 2)},
		}))
		in.Prepare = nil
		return nil
	}
	in.Hooks = append(in.Hooks, x.OwnHooks.Own(command.Hooks, 1)...)
	in.Agent = cmp.Or(runner, in.Agent)
	if model.Model != "" || runner != nil && runner.Model.Provider != "" { // either outranks the user's model
		in.Model.Provider, in.Model.Model = model.Provider, model.Model
	}
	in.Model.Variant = cmp.Or(model.Variant, in.Model.Variant)
	return nil
}

// expander returns what replaces a message's words with the command's, under the
// rights of the agent that will read them.
func (x *Intake) expander(command *agent.Command, p api.Prompt) func(context.Context, *tool.Scope, *chat.Message) error {
	return func(ctx context.Context, s *tool.Scope, m *chat.Message) error {
		w := s.Workspace.During("bash", "")
		text, mentions := command.Expand(strings.ToValidUTF8(p.Text, "\uFFFD"), func(line string) (string, error) {
			if at := x.Runtime.Config.Others.NoCommandShell; at != nil {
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
		x.addMentions(ctx, s, m, mentions)
		return context.Cause(ctx)
	}
}

func (x *Intake) prepareMCPPrompt(ctx context.Context, p *api.Prompt, in *session.Input) error {
	if p.Command == "" {
		return nil
	}
	prompt, err := x.MCP.Prompt(ctx, strings.TrimPrefix(p.Command, "/"))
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

func (x *Intake) showPluginsCommand(_ context.Context, p *api.Prompt, in *session.Input) error {
	if x.Plugins != nil && p.Command != "" {
		in.Prepare = append(in.Prepare, func(ctx context.Context, s *tool.Scope, m *chat.Message) error {
			return x.Plugins.EditCommand(ctx, s, m, strings.TrimPrefix(p.Command, "/"), p.Text)
		})
	}
	return nil
}
