// Command reeve-fleet runs reeve's plans on many machines, through Temporal.
package main

import (
	"os"

	"github.com/reeve/reeve/internal/cli"
	"github.com/reeve/reeve/internal/fleet"
	"github.com/reeve/reeve/internal/sandbox"
)

func main() {
	sandbox.Main()
	os.Exit(cli.MainOf(fleet.Command, os.Args))
}
