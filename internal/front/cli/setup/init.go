package setup

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host/machine"
)

func (a *app) initCommand() *cobra.Command {
	var yes bool
	c := &cobra.Command{
		Use: "init", Short: "Find the project's test command, and offer to make it a check", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.initProject(yes) },
	}
	c.Flags().BoolVarP(&yes, "yes", "y", false, "save it without asking")
	return c
}

func (a *app) initProject(yes bool) error {
	cfg, err := a.Config()
	if err != nil {
		return err
	}
	dir, commands := cfg.TestCommands()
	if len(commands) == 0 {
		fmt.Fprintln(a.Stdout, `Found no test command. Name yours in reeve.json: {"algorithm": {"checks": ["./run-tests"]}}`)
		return nil
	}
	fmt.Fprintln(a.Stdout, "Found:", strings.Join(commands, "; "))
	if cfg.HasOwnChecks() {
		fmt.Fprintln(a.Stdout, "The project already has algorithm.checks, which are left as they are.")
		return nil
	}
	addition, err := machine.AddChecks(dir, commands)
	path := addition.File
	if err != nil {
		return api.Usage(err)
	}
	if !yes && !a.agrees("Run that whenever an agent has changed files, and save it in "+path+"?") {
		fmt.Fprintf(a.Stdout, "Nothing was saved. `reeve init --yes` adds it to algorithm.checks in %s.\n", path)
		return nil
	}
	if err := addition.Save(0o644); err != nil {
		return err
	}
	fmt.Fprintf(a.Stdout, "Saved as algorithm.checks in %s.\n", path)
	return a.trustOwnChange(cfg)
}

func (a *app) agrees(question string) bool {
	if !kit.IsTerminal(a.Stdin) {
		return false
	}
	fmt.Fprint(a.Stderr, question, " [Y/n] ")
	answer, err := bufio.NewReader(a.Stdin).ReadString('\n')
	return err == nil && slices.Contains([]string{"", "y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}

// trustOwnChange lets the new checks run, unless that would also trust something else.
func (a *app) trustOwnChange(before *machine.Setup) error {
	after, err := a.Config()
	switch {
	case err != nil || len(after.Withheld) == 0:
		return err
	case len(before.Withheld) == 0:
		return after.SaveTrust()
	}
	fmt.Fprintln(a.Stdout, "The project has other settings that you have not trusted, so it runs only after `reeve trust`.")
	return nil
}
