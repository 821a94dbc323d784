// Command reeve is a coding agent for the terminal.
package main

import (
	"os"

	"github.com/reeve/reeve/internal/cli"
	"github.com/reeve/reeve/internal/sandbox"
)

func main() {
	sandbox.Main()
	os.Exit(cli.Main(os.Args))
}
