// Package setup has the commands that show, measure and change this machine's set-up: keys, models, agents, plugins and servers.
package setup

import (
	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/host/machine"
)

// app is the invocation that these commands run in.
type app struct{ *kit.App }

// Commands returns the package's commands.
func Commands(invocation *kit.App) []*cobra.Command {
	a := &app{invocation}
	return []*cobra.Command{
		kit.Under(kit.Proof, a.initCommand()),
		kit.Under(kit.Work, a.evalCommand()),
		kit.Under(kit.Setup, a.agentCommand()),
		kit.Under(kit.Setup, a.modelsCommand()),
		kit.Under(kit.Setup, a.authCommand()),
		kit.Under(kit.Setup, a.pluginCommand()),
		kit.Under(kit.Setup, a.mcpCommand()),
		kit.Under(kit.Upkeep, a.hooksCommand()),
		kit.Under(kit.Upkeep, a.doctorCommand()),
		kit.Under(kit.Upkeep, a.schemaCommand()),
		kit.Under(kit.Upkeep, a.debugCommand()),
	}
}

// inspect opens the project, for a command that looks at its wiring.
func (a *app) inspect(place api.Place) (*machine.Project, error) {
	h, err := a.Host(host.Options{})
	if err != nil {
		return nil, err
	}
	return machine.Open(h, a.Place(place))
}

// settings loads the project's settings, and shows their warnings.
func (a *app) settings() (*machine.Setup, error) {
	cfg, err := a.Config()
	if err == nil {
		a.Warn(cfg.Warnings...)
	}
	return cfg, err
}
