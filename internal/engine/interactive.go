package engine

import (
	"context"
	"strings"

	"github.com/reeve/reeve/internal/agent"
	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/gate"
	"github.com/reeve/reeve/internal/sandbox"
	"github.com/reeve/reeve/internal/session"
	"github.com/reeve/reeve/internal/tool"
)

func (e *Engine) wireMentions() error {
	e.preparers = append(e.preparers, e.prepareMentions)
	return nil
}

func (e *Engine) prepareMentions(_ context.Context, p *Prompt, in *session.Input) error {
	if p.Mentions {
		in.Steered = func(ctx context.Context, s *tool.Scope, m *chat.Message) {
			e.addMentions(ctx, s, m, agent.Mentions(m.Text()))
		}
	}
	if p.Mentions && p.Command == "" {
		in.Prepare = append(in.Prepare, func(ctx context.Context, s *tool.Scope, m *chat.Message) error {
			e.addMentions(ctx, s, m, agent.Mentions(p.words()))
			return context.Cause(ctx)
		})
	}
	return nil
}

// words returns the part of the text that a person wrote.
func (p *Prompt) words() string { return strings.TrimSuffix(p.Text, p.Piped) }

// Withdraw takes back what [Engine.Steer] was given and the model has not seen yet.
func (e *Engine) Withdraw(id string) ([]string, error) {
	if s := e.rt.Live(id); s != nil {
		return s.Withdraw()
	}
	return nil, nil
}

// Confinement says how commands are really confined here. It starts the sandbox's helper.
func (e *Engine) Confinement() (sandbox.Status, error) { return e.pool.Probe() }

// Approvals returns the user's answers of "always" in this project.
func (e *Engine) Approvals() *gate.Approvals { return e.rt.Gate.Approvals }
