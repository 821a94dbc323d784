// Package intake turns what a user sends into a session's work: it expands commands,
// attaches files and mentions, and delivers steering words, notes and shell lines.
//
// Every file is read and every command is run with the rights of the agent that
// will see the result. Start at [Intake.Input], which lists the steps in order.
package intake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/hooks/claude"
	"github.com/reeve/reeve/internal/hooks/effort"
	"github.com/reeve/reeve/internal/hooks/plugin"
	"github.com/reeve/reeve/internal/tools/files"
	"github.com/reeve/reeve/internal/tools/mcp"
	"github.com/reeve/reeve/internal/tools/structured"
	"github.com/reeve/reeve/internal/work/delegate"
	"github.com/reeve/reeve/internal/workspace"
)

// Intake makes one project's prompts ready. Its fields are set before use.
type Intake struct {
	Runtime  *session.Runtime
	Crew     *delegate.Crew
	MCP      *mcp.Servers
	OwnHooks *claude.Runner
	Plugins  *plugin.Host // nil if there are none
}

// Input turns a prompt into a session's work. Nothing is read or run until the session has its agent's rights.
func (x *Intake) Input(ctx context.Context, p *api.Prompt) (session.Input, error) {
	in := session.Input{Model: p.Model, Limits: session.Limits(p.Limits)}
	if len(p.Text) > api.MaxPrompt {
		return in, api.Usagef("the prompt is over the limit of 32 MiB; put the text in a file and name that instead")
	}
	var err error
	if in.Message, err = x.messageOf(p); err != nil {
		return in, err
	}
	if p.AskBeforeEdits {
		in.Confine = func(w *workspace.Workspace) *workspace.Workspace { return w.With(w.Rights().AskBeforeEdits()) }
	}
	if p.Agent != "" {
		if in.Agent, err = x.Runtime.Roster.Agent(p.Agent); err != nil {
			return in, api.Usage(err)
		}
	}
	for _, prepare := range []func(context.Context, *api.Prompt, *session.Input) error{
		warnOfVariant, attachFiles, attachExcerpts,
		x.prepareMCPPrompt, x.prepareCommand, // the roster's commands would not know a server's
		x.prepareMentions, requireSchema, x.prepareExtras,
		x.showPluginsCommand, // last, so that plugins see it expanded
	} {
		if err := prepare(ctx, p, &in); err != nil {
			return in, err
		}
	}
	return in, nil
}

// ownWords returns the part of the text that a person wrote.
func ownWords(p *api.Prompt) string { return strings.TrimSuffix(p.Text, p.Piped) }

func (x *Intake) messageOf(p *api.Prompt) (*chat.Message, error) {
	m := chat.NewMessage(chat.User, chat.Text(strings.ToValidUTF8(p.Text, "\uFFFD")))
	for _, given := range p.Media {
		file, err := files.FitAttachment(given, x.Runtime.Config.Attachment)
		if err != nil {
			return nil, api.Usagef("cannot attach %s: %w", cmp.Or(given.Name, "an image"), err)
		}
		m.Add(chat.Part{Type: chat.FilePart, File: &file})
	}
	return m, nil
}

func requireSchema(_ context.Context, p *api.Prompt, in *session.Input) error {
	if p.Schema == nil {
		return nil
	}
	if err := structured.Require(in, p.Schema, *cmp.Or(p.Extras.Retries, new(structured.Retries))); err != nil {
		return api.Usagef("the output schema is not a usable JSON Schema: %w", err)
	}
	return nil
}

// warnOfVariant says so if the variant that a prompt asks for is not one of its model's.
func warnOfVariant(_ context.Context, _ *api.Prompt, in *session.Input) error {
	if asked := in.Model.Variant; asked != "" && !effort.Heeds(asked) {
		in.Prepare = append(in.Prepare, func(_ context.Context, s *tool.Scope, _ *chat.Message) error {
			if own := s.Model.Variants(); !slices.Contains(own, asked) {
				s.Publish(chat.NoticeEvent.New(fmt.Sprintf("%s has no variant %q; it has %s", s.Model.Ref, asked, cmp.Or(strings.Join(own, ", "), "none"))))
			}
			return nil
		})
	}
	return nil
}
