package engine

import (
	"os"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/hooks/claude"
)

// heedOthers refuses the options that Claude Code's or Codex's settings forbid.
func heedOthers(o Options) error {
	if at := o.Config.Others.Confined; at != nil && o.Sandbox != "" && o.Sandbox != "required" {
		return api.Usage(at.Errorf("run without --sandbox", "this setting requires a sandbox"))
	}
	return nil
}

// hiddenByOthers names the variables that are set, and that those settings keep from commands.
func hiddenByOthers(cfg *config.Config) (names []string) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); cfg.Others.Hides(name) {
			names = append(names, name)
		}
	}
	return names
}

// wireOwnHooks adds the user's hooks in Claude Code's format.
func (e *Engine) wireOwnHooks() *claude.Runner {
	e.Gate.ConcealVariables(e.Config.Others.Variables)
	own := claude.New(claude.Options{Config: e.Config, Roster: e.Roster, Export: func(variables []string) {
		e.Gate.ConcealVariables(variables)
		e.Project.Export(slices.Clone(variables))
	}})
	e.addHooks(own.Hooks()...)
	e.closers = append(e.closers, own.Close)
	return own
}
