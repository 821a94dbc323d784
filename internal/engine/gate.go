package engine

import (
	"context"
	"fmt"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/secrets"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tools/astgrep"
	"github.com/reeve/reeve/internal/tools/web"
)

func (e *Engine) gateOptions(keys []string) gate.Options {
	o := gate.Options{Config: e.Config, Secrets: keys, Refused: e.recordRefusal, Warn: e.Notice}
	o.Secrets = append(o.Secrets, e.options.Secrets...)
	o.Secrets = append(o.Secrets, serviceSecrets(e.Config)...)
	o.Veto = e.vetoAsk
	o.Finder = astgrep.Finder(e.SharedWorkspace)
	o.Ask = e.options.Ask
	return o
}

// wireGate stops a run whose rules cannot be enforced, and takes back a patch that a killed reeve left half made.
func (e *Engine) wireGate() {
	e.addHooks(hook.Hook{Name: "gate", Required: true, Request: func(context.Context, *hook.Request) (hook.Outcome, error) {
		if err := e.Sandbox.Require(); err != nil {
			return hook.Outcome{}, api.Usage(err)
		}
		return hook.Outcome{}, e.Gate.Security.Err()
	}})
	switch names, err := e.Undo.Mend(); {
	case err != nil:
		e.warnings = append(e.warnings, fmt.Sprintf("reeve was killed in the middle of a patch, which could not be taken back: %v; try reeve undo", err))
	case len(names) > 0:
		e.warnings = append(e.warnings, "reeve was killed in the middle of a patch, so its changes were taken back: "+text.Line(strings.Join(names, ", "), 300))
	}
}

func (e *Engine) recordRefusal(session string, refusal chat.Refusal) {
	if s := e.Live(session); s != nil {
		_ = s.Record(chat.RefusalEvent.New(refusal)) // the loop's own next write reports a failing store
	}
}

// serviceSecrets returns the credentials of the search service and of MCP servers, to mask.
func serviceSecrets(cfg *config.Config) []string {
	found := []string{web.Key(cfg)}
	for _, server := range cfg.MCP {
		for _, values := range []map[string]string{server.Headers, server.Environment} {
			for name, value := range values {
				if secrets.IsCredential(name, value) {
					found = append(found, strings.TrimPrefix(value, "Bearer "))
				}
			}
		}
	}
	return found
}
