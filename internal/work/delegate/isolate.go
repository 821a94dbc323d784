package delegate

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/internal/core/job"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/workspace"
)

// commands takes any check, and spends a prompt's bytes only on the usual form.
type commands []check.Check

// UnmarshalJSON also takes one command by itself, and a list that was sent as text.
func (c *commands) UnmarshalJSON(data []byte) error {
	var one string
	switch {
	case json.Unmarshal(data, &one) != nil:
		return json.Unmarshal(data, (*[]check.Check)(c))
	case strings.TrimSpace(one) != "" && json.Unmarshal([]byte(one), (*[]check.Check)(c)) != nil:
		*c = commands{{Run: one}}
	}
	return nil
}

func (*commands) JSONSchema() json.RawMessage {
	return json.RawMessage(`{"type":"array","description":"Commands","items":{"type":"string"}}`)
}

// Isolator has a child do a request in a worktree, in as many turns as its checks
// take, and merges the work.
type Isolator func(ctx context.Context, parent *tool.Scope, req Request, turn Turn) (Isolated, error)

// Isolated is what came of a child's work in a worktree, whether it succeeded or not.
type Isolated struct {
	Files []string // those that were merged
	Patch string   // the id of the work that was not
	Note  string   // on the checks
}

// Turn runs the child until it stops, in the workspace that confine gives. Words
// are added to its prompt in the first turn, and are its prompt in later ones.
// It returns the child's answer.
type Turn func(ctx context.Context, confine func(*workspace.Workspace) *workspace.Workspace, words string) (string, error)

// isolated returns what takes the place of [child.run] for a child with its own worktree.
func (k *child) isolated(parent tool.Scope, req Request) func(context.Context, *job.Ticket) error {
	return func(ctx context.Context, j *job.Ticket) error {
		j.Pause() // the stale clock runs only while the child does
		done, err := k.handle.crew.Isolator(ctx, &parent, req, func(ctx context.Context, confine func(*workspace.Workspace) *workspace.Workspace, words string) (string, error) {
			if k.in.Confine = confine; k.in.Message == nil {
				k.in.Message = chat.NewMessage(chat.User, chat.Text(words))
			} else {
				k.in.Message.Add(chat.Note(words))
			}
			k.handle.mu.Lock()
			if k.handle.unread == nil {
				k.handle.unread = map[string]bool{}
			}
			k.handle.mu.Unlock()
			j.Resume()
			defer j.Pause()
			err := k.run(ctx, j)
			return k.answer, err
		})
		k.merged, k.answer = append([]string{}, done.Files...), strings.TrimSpace(k.answer+"\n\n"+done.Note)
		k.patch = done.Patch
		return err
	}
}
