package engine

import (
	"strings"

	"github.com/reeve/reeve/internal/config"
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

// serviceSecrets returns the credentials of the search service and of MCP servers, to mask.
func serviceSecrets(cfg *config.Config) []string {
	secrets := []string{web.Key(cfg)}
	for _, server := range cfg.MCP {
		for _, values := range []map[string]string{server.Headers, server.Environment} {
			for name, value := range values {
				for _, ending := range []string{"AUTHORIZATION", "KEY", "TOKEN", "SECRET", "PASSWORD"} {
					if strings.HasSuffix(strings.ToUpper(name), ending) {
						secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
					}
				}
			}
		}
	}
	return secrets
}
