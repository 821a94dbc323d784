package engine

import (
	"github.com/reeve/reeve/internal/hooks/edits"
	"github.com/reeve/reeve/internal/tools/files"
	"github.com/reeve/reeve/internal/tools/todo"
)

func (e *Engine) wireFiles() error {
	e.addTools(files.Read(), files.Write(), files.Edit(), files.ApplyPatch(), todo.Write())
	e.addHooks(edits.Hooks()...)
	return nil
}
