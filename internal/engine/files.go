package engine

import (
	"context"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/hooks/edits"
	"github.com/reeve/reeve/internal/session"
	"github.com/reeve/reeve/internal/tool"
	"github.com/reeve/reeve/internal/tools/files"
	"github.com/reeve/reeve/internal/tools/todo"
)

func (e *Engine) wireFiles() error {
	e.addTools(files.Read(), files.Write(), files.Edit(), files.ApplyPatch(), todo.Write())
	e.addHooks(edits.Hooks()...)
	e.preparers = append(e.preparers, attachFiles)
	return nil
}

func attachFiles(_ context.Context, p *Prompt, in *session.Input) error {
	for _, path := range p.Files {
		in.Prepare = append(in.Prepare, func(ctx context.Context, scope *tool.Scope, m *chat.Message) error {
			if err := attach(ctx, scope, m, path); err != nil {
				return Usagef("cannot attach a file: %w", err)
			}
			return nil
		})
	}
	return nil
}

// attach adds a file or folder to a prompt, as the agent's read tool would show it.
func attach(ctx context.Context, scope *tool.Scope, m *chat.Message, path string) error {
	w := scope.Workspace.During("read", "")
	shown, err := files.Render(ctx, w, scope.Model, files.ReadArgs{FilePath: path})
	if err != nil {
		return err
	}
	m.Add(chat.Part{Type: chat.TextPart, Synthetic: true, Text: w.Rights().Mask("Attached " + shown.Title + ":\n" + shown.Text)})
	m.Attached = append(m.Attached, w.Touched()...)
	for _, file := range shown.Files {
		m.Add(chat.Part{Type: chat.FilePart, File: &file})
	}
	return nil
}
