package engine

import "github.com/reeve/reeve/internal/gate"

func (e *Engine) gateOptions(secrets []string) gate.Options {
	return gate.Options{Config: e.Config, Yes: e.options.Yes, Secrets: secrets}
}
