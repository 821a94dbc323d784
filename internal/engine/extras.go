package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	"github.com/reeve/reeve/internal/agent"
	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/delegate"
	"github.com/reeve/reeve/internal/gate"
	"github.com/reeve/reeve/internal/opencode"
	"github.com/reeve/reeve/internal/session"
	"github.com/reeve/reeve/internal/store"
)

// Extras are the parts of a prompt that come only over OpenCode's API.
type Extras struct {
	MessageID string            `json:"messageID,omitzero"` // chosen by the client
	System    string            `json:"system,omitzero"`    // added to the system prompt
	Notes     []string          `json:"notes,omitzero"`     // text for the model that is not the user's own words
	Tools     config.ToolFilter `json:"tools,omitzero"`     // takes tools away, for this prompt alone
	Subtasks  []Subtask         `json:"subtasks,omitzero"`  // run before the model is asked
	Retries   *int              `json:"retries,omitzero"`   // for an answer that does not fit the schema
}

// Subtask is work that the user hands straight to a subagent.
type Subtask struct {
	Agent, Description, Prompt string
	Model                      chat.ModelRef
}

func (e *Engine) wireExtras() error {
	e.preparers = append(e.preparers, e.prepareExtras)
	return nil
}

func (e *Engine) prepareExtras(_ context.Context, p *Prompt, in *session.Input) error {
	if id := p.Extras.MessageID; id != "" { // it will name the prompt's undo journal
		if changes, _ := e.undo.Changes(id); len(changes) > 0 {
			return Usagef("the message id %s has been used in this project; choose another, or none", id)
		}
	}
	p.Extras.apply(in.Message)
	if p.Extras.System != "" {
		in.System = append(in.System, chat.Section{Name: "client", Text: p.Extras.System})
	}
	for _, task := range p.Extras.Subtasks {
		in.Hooks = append(in.Hooks, e.subtask(&agent.Command{Agent: task.Agent}, delegate.Request{
			Description: task.Description, Prompt: task.Prompt, Timing: "deep", Input: session.Input{Model: task.Model},
		}))
	}
	rules, err := e.sessionRules(p.Session)
	in.Rules, in.Filter = rules, p.Extras.Tools
	return err
}

// apply gives a message that is not logged yet the client's id and notes.
func (x *Extras) apply(m *chat.Message) {
	if parts := m.Parts; x.MessageID != "" {
		m.ID, m.Parts = x.MessageID, nil
		m.Add(parts...)
	}
	for _, note := range x.Notes {
		m.Add(chat.Part{Type: chat.TextPart, Text: note, Synthetic: true})
	}
}

// sessionRules returns the rules that a client stored with a session. They hold
// wherever the session is continued.
func (e *Engine) sessionRules(id string) (rules config.Rules, err error) {
	info, err := e.Session(id)
	if stored := info.Extra[opencode.PermissionKey]; stored != nil {
		var plain []config.Rule
		if err := json.Unmarshal(stored, &plain); err != nil {
			return nil, fmt.Errorf("the rules stored with session %s cannot be read: %w", id, err)
		}
		rules = plain
	}
	return rules, err
}

// Note adds a user's message to a session without asking the model. A session at
// work gets it at its next step. Files are not attached.
func (e *Engine) Note(ctx context.Context, p Prompt) (*chat.Message, error) {
	info, err := e.own(p.Session)
	if err != nil {
		return nil, err
	}
	m := p.message()
	if m.Agent, m.Model = cmp.Or(p.Agent, info.Agent), info.Model; p.Model.Model != "" {
		m.Model = p.Model
	}
	p.Extras.apply(m)
	if live := e.rt.Live(p.Session); e.Busy(p.Session) || live != nil && live.Running() {
		return m, e.rt.Post(p.Session, m.ID, chat.MessageEvent.New(m))
	}
	return m, e.drive(ctx, p.Session, func(_ context.Context, s *session.Session) error {
		if err := s.Record(chat.MessageEvent.New(m)); err != nil {
			return err
		}
		return s.Edit(func(info *chat.Session) { info.Undone = nil })
	})
}

// Wait returns once the prompt that a session is running has ended.
func (e *Engine) Wait(ctx context.Context, id string) error {
	e.mu.Lock()
	r := e.runs[id]
	e.mu.Unlock()
	if r == nil {
		return nil
	}
	select {
	case <-r.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Idle reports whether no session is running a prompt.
func (e *Engine) Idle() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.runs) == 0
}

// Announce shows subscribers a front end's own live event, in order with the session's.
func (e *Engine) Announce(id string, event chat.Event) {
	event.Session = id
	e.store.Publish(e.Config.Paths.Root, event)
}

// SubscribeAll is [Engine.Subscribe] for every project that shares the store.
func (e *Engine) SubscribeAll(after int64, want func(chat.Event) bool) *store.Subscription {
	return e.store.Subscribe("", after, want)
}

// Family returns a session and all its descendants, each after its parent.
func (e *Engine) Family(id string) ([]chat.Session, error) { return e.store.Family(id) }

// Audit returns the project's audit log, oldest first.
func (e *Engine) Audit() ([]gate.Entry, error) { return e.rt.Gate.Audit() }

// Logger returns the project's log.
func (e *Engine) Logger() *slog.Logger { return e.rt.Logger }
