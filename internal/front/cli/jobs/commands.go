// Package jobs has the commands that put a session to work: the terminal interface, run, plan and prove.
package jobs

import (
	"github.com/spf13/cobra"

	"github.com/reeve/reeve/internal/front/cli/kit"
)

// app is the invocation that these commands run in.
type app struct{ *kit.App }

// Commands returns the package's commands.
func Commands(invocation *kit.App) []*cobra.Command {
	a := &app{invocation}
	return []*cobra.Command{
		kit.Under(kit.Work, a.WithoutServer(a.runCommand())),
		kit.Under(kit.Work, a.psCommand()),
		kit.Under(kit.Work, a.waitCommand()),
		kit.Under(kit.Work, a.stopCommand()),
		kit.Under(kit.Work, a.resumeCommand()),
		kit.Under(kit.Work, a.reviewCommand()),
		kit.Under(kit.Work, a.proveCommand()),
		kit.Under(kit.Work, a.worktreeCommand()),
		kit.Under(kit.Work, a.planCommand()),
		kit.Under(kit.Work, a.patchCommand()),
		kit.Under(kit.Work, a.demoCommand()),
		kit.Under(kit.Remote, a.attachCommand()),
		kit.Under(kit.Proof, a.receiptCommand()),
		kit.Under(kit.Proof, a.verifyCommand()),
	}
}
