package engine

import (
	"cmp"
	"context"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/tools/shell"
	"github.com/reeve/reeve/internal/tools/structured"
	"github.com/reeve/reeve/internal/workspace"
)

// ownWords returns the part of the text that a person wrote.
func ownWords(p *api.Prompt) string { return strings.TrimSuffix(p.Text, p.Piped) }

func messageOf(p *api.Prompt) *chat.Message {
	m := chat.NewMessage(chat.User, chat.Text(strings.ToValidUTF8(p.Text, "\uFFFD")))
	for _, file := range p.Media {
		m.Add(chat.Part{Type: chat.FilePart, File: &file})
	}
	return m
}

// Run works on a prompt until its whole tree of agents is idle. Cancelling ctx
// interrupts it, and the session can be continued whatever the error.
func (e *Engine) Run(ctx context.Context, p api.Prompt) (api.Reply, error) {
	if p.Plan != (api.PlanRequest{}) {
		return e.RunPlan(ctx, p, nil)
	}
	if command := e.reviewCommand(&p); command != nil {
		return e.review(ctx, command, p)
	}
	in, err := e.input(ctx, &p)
	if err != nil {
		return api.Reply{}, err
	}
	var reply api.Reply
	err = e.drive(ctx, p.Session, func(ctx context.Context, s *session.Session) (err error) {
		reply, err = e.prove(ctx, s, p.Proof, in)
		if err == nil && p.Schema != nil {
			reply.Structured, _ = api.StructuredEvent.Last(s.Log())
		}
		return err
	})
	return reply, err
}

// input turns a prompt into a session's work. Nothing is read or run until the session has its agent's rights.
func (e *Engine) input(ctx context.Context, p *api.Prompt) (session.Input, error) {
	in := session.Input{Message: messageOf(p), Model: p.Model, Limits: session.Limits(p.Limits)}
	if len(p.Text) > api.MaxPrompt {
		return in, api.Usagef("the prompt is over the limit of 32 MiB; put the text in a file and name that instead")
	}
	if p.AskBeforeEdits {
		in.Confine = func(w *workspace.Workspace) *workspace.Workspace { return w.With(w.Rights().AskBeforeEdits()) }
	}
	if p.Agent != "" {
		var err error
		if in.Agent, err = e.rt.Roster.Agent(p.Agent); err != nil {
			return in, api.Usage(err)
		}
	}
	for _, prepare := range []func(context.Context, *api.Prompt, *session.Input) error{
		warnOfVariant, attachFiles, attachExcerpts,
		e.prepareMCPPrompt, e.prepareCommand, // the roster's commands would not know a server's
		e.prepareMentions, requireSchema, e.prepareExtras,
		e.showPluginsCommand, // last, so that plugins see it expanded
	} {
		if err := prepare(ctx, p, &in); err != nil {
			return in, err
		}
	}
	return in, nil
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

// Steer hands a session the user's words, which the model gets at its next step.
// If the session has stopped meanwhile, they wait for its next run.
func (e *Engine) Steer(id, text string) error {
	m := messageOf(&api.Prompt{Text: text})
	return e.rt.Post(id, m.ID, chat.MessageEvent.New(m))
}

// Withdraw takes back what [Engine.Steer] was given and the model has not seen yet.
func (e *Engine) Withdraw(id string) ([]string, error) {
	e.mu.Lock() // or a job that begins now would find its session in use
	defer e.mu.Unlock()
	if s := e.rt.Live(id); s != nil {
		return s.Withdraw()
	}
	// The background host lets go of a session as soon as it has been stopped.
	w, err := e.store.Acquire(id)
	if err != nil {
		return nil, err
	}
	defer w.Release()
	items, err := w.Inbox()
	keys, texts := session.Steers(items)
	if err != nil || keys == nil {
		return nil, err
	}
	_, err = w.Commit(store.Update{Delivered: keys})
	return texts, err
}

// Note adds a user's message to a session without asking the model. A session that is
// at work gets it at its next step. Files are not attached.
func (e *Engine) Note(p api.Prompt, atWork bool) (*chat.Message, error) {
	info, err := e.own(p.Session)
	if err != nil {
		return nil, err
	}
	m := messageOf(&p)
	if m.Agent, m.Model = cmp.Or(p.Agent, info.Agent), info.Model; p.Model.Model != "" {
		m.Model = p.Model
	}
	applyExtras(p.Extras, m)
	if atWork {
		return m, e.rt.Post(p.Session, m.ID, chat.MessageEvent.New(m))
	}
	return m, e.drive(context.Background(), p.Session, func(_ context.Context, s *session.Session) error {
		if err := s.Record(chat.MessageEvent.New(m)); err != nil {
			return err
		}
		return s.Edit(func(info *chat.Session) { info.Undone = nil })
	})
}

// Shell runs the prompt's text as the user's own command: the rules for commands
// are skipped, and the sandbox stays. It is logged as a call of bash, so the model
// sees it later and undo covers it. The reply's text is the output.
func (e *Engine) Shell(ctx context.Context, p api.Prompt) (reply api.Reply, err error) {
	line := strings.TrimSpace(p.Text)
	if line == "" {
		return reply, api.Usagef("there is no command to run")
	}
	p.Text = "!" + line
	in, err := e.input(ctx, &p)
	if err != nil {
		return reply, err
	}
	err = e.drive(ctx, p.Session, func(ctx context.Context, s *session.Session) error {
		return s.Do(ctx, in, func(ctx context.Context, scope *tool.Scope) (err error) {
			reply.Text, err = shell.Own(ctx, scope, e.crew, s.Record, line)
			return err
		})
	})
	return reply, err
}
