package review

import (
	"context"
	"errors"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/work/delegate"
	"github.com/reeve/reeve/internal/work/intake"
)

// Reviewer reviews and compares the changes in one project's repository.
type Reviewer struct {
	Runtime *session.Runtime
	Crew    *delegate.Crew
	Intake  *intake.Intake
}

// Command returns the prompt's command if it is the built-in review, and otherwise nil.
func (r *Reviewer) Command(p *api.Prompt) *agent.Command {
	if p.Command == "" {
		return nil
	}
	if p.Command == api.BuiltinReview {
		return &agent.Command{CommandInfo: api.CommandInfo{Name: "review"}}
	}
	if command, err := r.Runtime.Roster.Command(p.Command); err == nil && command.Reviews {
		return command
	}
	return nil
}

// Run logs a review's findings as the session's reply, so that a later prompt can ask for them to be mended.
func (r *Reviewer) Run(ctx context.Context, command *agent.Command, p api.Prompt) (reply api.Reply, err error) {
	if p.Schema != nil || len(p.Files)+len(p.Media) > 0 || len(p.Proof.Checks) > 0 {
		return reply, api.Usagef("a review takes no output schema, file or check; for JSON, use `reeve review --format json`")
	}
	target, focus, err := ParseTarget(ctx, r.Runtime.Config.Paths.Root, p.Text)
	if err != nil {
		return reply, api.Usage(err)
	}
	change, err := r.change(ctx, p.Session, target)
	if err != nil {
		return reply, err
	}
	if len(change.Files) == 0 {
		return reply, api.Usagef("there is nothing to review in %s; name another change with --base REF or --commit REF", change.Name)
	}
	if model := r.Runtime.Honour(ctx, command.Model); model.Model != "" {
		p.Model = model
	}
	p.Command, p.Mentions, p.Text = "", false, strings.TrimSpace("/"+command.Name+" "+p.Text)
	in, err := r.Intake.Input(ctx, &p)
	if err != nil {
		return reply, err
	}
	err = r.Runtime.Drive(ctx, p.Session, func(ctx context.Context, s *session.Session) error {
		return s.Do(ctx, in, func(ctx context.Context, scope *tool.Scope) (err error) {
			reply.Review, err = Run(ctx, r.Crew, scope, Request{Change: change, Focus: focus, Tools: r.Runtime.Effects()})
			if reply.Review == nil {
				return err
			}
			reply.Text = reply.Review.Markdown()
			said := chat.NewMessage(chat.Assistant, chat.Text(reply.Text))
			said.Agent, said.Model, said.Finish, said.End = scope.Agent.Name, scope.Model.Ref, chat.FinishStop, said.Start
			return errors.Join(err, s.Record(chat.MessageEvent.New(said), api.ReviewEvent.New(reply.Review)))
		})
	})
	return reply, err
}

func (r *Reviewer) change(ctx context.Context, id string, target api.Target) (*Change, error) {
	w, err := r.Runtime.View(id)
	if err != nil {
		return nil, err
	}
	change, err := Load(ctx, w, r.Runtime.Undo.Tree(), target)
	if err != nil && ctx.Err() == nil {
		err = api.Usage(err)
	}
	return change, err
}

// Compare returns a change in the project's git repository, as a session's agent may see it.
func (r *Reviewer) Compare(ctx context.Context, in api.Comparing) (api.Comparison, error) {
	change, err := r.change(ctx, in.Session, in.Target)
	if err != nil {
		return api.Comparison{}, err
	}
	found := api.Comparison{Name: change.Name, Base: change.Base, Files: []opencode.FileDiff{}}
	for _, f := range change.Files {
		found.Files = append(found.Files, opencode.FileDiff{
			File: f.Path, Status: f.Status, Patch: f.Diff.Text, Additions: f.Diff.Added, Deletions: f.Diff.Removed,
			Mode: f.Mode, SameContent: f.SameContent,
		})
	}
	return found, nil
}
