package engine

import "github.com/reeve/reeve/internal/tools/shell"

func (e *Engine) wireShell() error {
	e.addTools(shell.Bash(e.crew))
	return nil
}
