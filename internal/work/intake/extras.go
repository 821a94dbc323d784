package intake

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/work/delegate"
)

func (x *Intake) prepareExtras(_ context.Context, p *api.Prompt, in *session.Input) error {
	if id := p.Extras.MessageID; id != "" { // it will name the prompt's undo journal
		if changes, _ := x.Runtime.Undo.Changes(id); len(changes) > 0 {
			return api.Usagef("the message id %s has been used in this project; choose another, or none", id)
		}
	}
	applyExtras(p.Extras, in.Message)
	if p.Extras.System != "" {
		in.Hooks = append(in.Hooks, hook.Section("client", p.Extras.System))
	}
	for _, task := range p.Extras.Subtasks {
		in.Hooks = append(in.Hooks, x.Crew.Subtask(delegate.Request{
			Agent: task.Agent, Description: task.Description, Prompt: task.Prompt, Input: session.Input{Model: task.Model},
		}))
	}
	rules, err := x.sessionRules(p.Session)
	in.Rules, in.Filter = rules, p.Extras.Tools
	return err
}

// applyExtras gives a message that is not logged yet the client's id and notes.
func applyExtras(extras api.Extras, m *chat.Message) {
	if parts := m.Parts; extras.MessageID != "" {
		m.ID, m.Parts = extras.MessageID, nil
		m.Add(parts...)
	}
	for _, note := range extras.Notes {
		m.Add(chat.Note(note))
	}
}

// sessionRules returns the rules that a client stored with a session. They hold
// wherever the session is continued.
func (x *Intake) sessionRules(id string) (rules config.Rules, err error) {
	info, err := x.Runtime.Store.Recall(id)
	if stored := info.Extra[opencode.PermissionKey]; stored != nil {
		var plain []config.Rule
		if err := json.Unmarshal(stored, &plain); err != nil {
			return nil, fmt.Errorf("the rules stored with session %s cannot be read: %w", id, err)
		}
		rules = plain
	}
	return rules, err
}
