package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/proof"
	"github.com/reeve/reeve/internal/proof/receipt"
	"github.com/reeve/reeve/internal/session"
)

// MaxPrompt is the most bytes that a prompt may have, with all that is attached.
const MaxPrompt = 32 << 20

// Limits bound a prompt's whole tree of agents.
type Limits = session.Limits

// Halted is the error of a prompt that a limit stopped.
type Halted = session.Halted

// UsageError is a request that cannot be carried out as it stands. Nothing ran.
type UsageError struct{ Err error }

func (e *UsageError) Error() string { return e.Err.Error() }
func (e *UsageError) Unwrap() error { return e.Err }

// Usagef returns a [UsageError].
func Usagef(format string, args ...any) error { return &UsageError{fmt.Errorf(format, args...)} }

// Prompt is what a user asks of a session.
type Prompt struct {
	Session string      `json:"session,omitzero"`
	Text    string      `json:"text,omitzero"`
	Command string      `json:"command,omitzero"` // a slash command to run, with Text as its arguments
	Files   []string    `json:"files,omitzero"`   // paths to attach, through the gate
	Media   []chat.File `json:"media,omitzero"`   // images and PDFs that the user handed over directly

	Excerpts []Excerpt `json:"excerpts,omitzero"`

	// Mentions attaches the file, or points out the subagent, that each @name in Text names.
	Mentions bool `json:"mentions,omitzero"`
	// Piped is the end of Text, if that came from a pipe. Nobody has read it, so it attaches nothing.
	Piped string `json:"piped,omitzero"`

	Agent  string        `json:"agent,omitzero"` // empty for the session's last, or the default
	Model  chat.ModelRef `json:"model,omitzero"` // the same
	Limits Limits        `json:"limits,omitzero"`
	Proof  proof.Options `json:"proof,omitzero"`

	// Plan, if set, has the prompt carried out as a plan.
	Plan PlanRequest `json:"plan,omitzero"`

	// Schema, if set, is a JSON Schema that the answer must fit.
	Schema json.RawMessage `json:"schema,omitzero"`

	// Extras are what only OpenCode's clients ask for.
	Extras Extras `json:"extras,omitzero"`
}

// Reply is how a prompt ended.
type Reply struct {
	Text       string           `json:"text,omitzero"`       // the model's last words
	Structured json.RawMessage  `json:"structured,omitzero"` // the answer, if the prompt had a schema
	Receipt    *receipt.Receipt `json:"receipt,omitzero"`    // nil if nothing was changed or checked; set even with an error
}

// running is a prompt under way.
type running struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// Run works on a prompt until its whole tree of agents is idle. Cancelling ctx
// interrupts it, and the session can be continued whatever the error.
func (e *Engine) Run(ctx context.Context, p Prompt) (Reply, error) {
	if p.Plan != (PlanRequest{}) {
		return e.RunPlan(ctx, p, nil)
	}
	in, err := e.input(ctx, &p)
	if err != nil {
		return Reply{}, err
	}
	var reply Reply
	err = e.drive(ctx, p.Session, func(ctx context.Context, s *session.Session) (err error) {
		reply, err = e.prove(ctx, s, p.Proof, in)
		if err == nil && p.Schema != nil {
			reply.Structured, _ = StructuredEvent.Last(s.Log())
		}
		return err
	})
	return reply, err
}

func (e *Engine) input(ctx context.Context, p *Prompt) (session.Input, error) {
	in := session.Input{Message: p.message(), Model: p.Model, Limits: p.Limits}
	if len(p.Text) > MaxPrompt {
		return in, Usagef("the prompt is over the limit of 32 MiB; put the text in a file and name that instead")
	}
	if p.Agent != "" {
		var err error
		if in.Agent, err = e.rt.Roster.Agent(p.Agent); err != nil {
			return in, &UsageError{err}
		}
	}
	for _, prepare := range e.preparers {
		if err := prepare(ctx, p, &in); err != nil {
			return in, err
		}
	}
	return in, nil
}

func (p *Prompt) message() *chat.Message {
	m := chat.NewMessage(chat.User, chat.Text(strings.ToValidUTF8(p.Text, "\uFFFD")))
	for _, file := range p.Media {
		m.Add(chat.Part{Type: chat.FilePart, File: &file})
	}
	return m
}

// drive gives work the sole use of a session, in a way that Interrupt can end.
func (e *Engine) drive(ctx context.Context, id string, work func(context.Context, *session.Session) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := &running{cancel: cancel, done: make(chan struct{})}
	s, err := e.claim(id, r)
	if err != nil {
		return err
	}
	defer func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.runs, id)
		close(r.done)
	}()
	err = work(ctx, s)
	if _, unusable := errors.AsType[session.AgentError](err); unusable {
		return &UsageError{err}
	}
	return err
}

func (e *Engine) claim(id string, r *running) (*session.Session, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, errors.New("reeve is shutting down")
	}
	if e.runs[id] != nil {
		return nil, session.ErrBusy
	}
	s, err := e.hold(id)
	if err == nil {
		e.runs[id] = r
	}
	return s, err
}

// Busy reports whether this engine is running a prompt in the session.
func (e *Engine) Busy(id string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.runs[id] != nil
}

// Steer hands a session the user's words, which the model gets at its next step.
// If the session has stopped meanwhile, they wait for its next run.
func (e *Engine) Steer(id, text string) error {
	m := (&Prompt{Text: text}).message()
	return e.rt.Post(id, m.ID, chat.MessageEvent.New(m))
}

// Interrupt stops a session's prompt with all its agents, and waits until it has.
func (e *Engine) Interrupt(id string) {
	e.mu.Lock()
	r := e.runs[id]
	e.mu.Unlock()
	if r != nil {
		r.cancel()
		<-r.done
	}
}

// Empty reports whether the prompt asks for nothing.
func (p *Prompt) Empty() bool {
	return strings.TrimSpace(p.Text) == "" && p.Command == "" && len(p.Files)+len(p.Media)+len(p.Excerpts) == 0
}
