package engine

import (
	"github.com/reeve/reeve/internal/tools/web"
)

func (e *Engine) wireWeb() {
	e.addTools(web.Fetch())
	if service, err := web.NewService(e.Config); err != nil {
		e.warnings = append(e.warnings, "web search is off: "+err.Error())
	} else if service != nil {
		e.addTools(service.Tool())
	}
}
