package engine

import "github.com/reeve/reeve/internal/tools/search"

func (e *Engine) wireSearch() error {
	e.addTools(search.Glob(), search.Grep())
	e.addHooks(search.Truncator())
	return nil
}
