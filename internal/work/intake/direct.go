package intake

import (
	"cmp"
	"context"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/tools/shell"
)

// Steer hands a session the user's words, which the model gets at its next step.
// If the session has stopped meanwhile, they wait for its next run.
func (x *Intake) Steer(id, text string) error {
	m, err := x.messageOf(&api.Prompt{Text: text})
	if err != nil {
		return err
	}
	return x.Runtime.Post(id, m.ID, chat.MessageEvent.New(m))
}

// Note adds a user's message to a session without asking the model. A session that is
// at work gets it at its next step. Files are not attached, but excerpts of no file are, masked.
func (x *Intake) Note(p api.Prompt, atWork bool, mask func(string) string) (*chat.Message, error) {
	info, err := x.Runtime.Own(p.Session)
	if err != nil {
		return nil, err
	}
	m, err := x.messageOf(&p)
	if err != nil {
		return nil, err
	}
	if m.Agent, m.Model = cmp.Or(p.Agent, info.Agent), info.Model; p.Model.Model != "" {
		m.Model = p.Model
	}
	for _, excerpt := range p.Excerpts {
		if excerpt.Path == "" {
			m.Add(noteOf(excerpt, mask))
		}
	}
	applyExtras(p.Extras, m)
	if atWork {
		return m, x.Runtime.Post(p.Session, m.ID, chat.MessageEvent.New(m))
	}
	return m, x.Runtime.Drive(context.Background(), p.Session, func(_ context.Context, s *session.Session) error {
		if err := s.Record(chat.MessageEvent.New(m)); err != nil {
			return err
		}
		return s.Edit(func(info *chat.Session) { info.Undone = nil })
	})
}

// Shell runs the prompt's text as the user's own command: the rules for commands
// are skipped, and the sandbox stays. It is logged as a call of bash, so the model
// sees it later and undo covers it. The reply's text is the output.
func (x *Intake) Shell(ctx context.Context, p api.Prompt) (reply api.Reply, err error) {
	line := strings.TrimSpace(p.Text)
	if line == "" {
		return reply, api.Usagef("there is no command to run")
	}
	p.Text = "!" + line
	in, err := x.Input(ctx, &p)
	if err != nil {
		return reply, err
	}
	err = x.Runtime.Drive(ctx, p.Session, func(ctx context.Context, s *session.Session) error {
		return s.Do(ctx, in, func(ctx context.Context, scope *tool.Scope) (err error) {
			reply.Text, err = shell.Own(ctx, scope, x.Crew, s.Record, line)
			return err
		})
	})
	return reply, err
}
