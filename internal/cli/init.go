package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tailscale/hujson"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/engine"
	"github.com/reeve/reeve/internal/proof"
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
	cfg, err := a.config()
	if err != nil {
		return err
	}
	dir := cfg.Paths.Dir
	commands := proof.TestCommands(os.DirFS(dir))
	if len(commands) == 0 {
		dir = cfg.Paths.Root
		commands = proof.TestCommands(os.DirFS(dir))
	}
	if len(commands) == 0 {
		fmt.Fprintln(a.stdout, `Found no test command. Name yours in reeve.jsonc: {"algorithm": {"checks": ["./run-tests"]}}`)
		return nil
	}
	fmt.Fprintln(a.stdout, "Found:", strings.Join(commands, "; "))
	path := filepath.Join(dir, "reeve.json")
	if _, err := os.Stat(path); err != nil {
		path += "c"
	}
	content, err := withChecks(path, commands)
	if err != nil {
		return err
	}
	if content == nil {
		fmt.Fprintf(a.stdout, "%s already has algorithm.checks, and is left as it is.\n", path)
		return nil
	}
	if !yes && !a.agrees("Run that whenever an agent has changed files, and save it in "+path+"?") {
		fmt.Fprintf(a.stdout, "Nothing was saved. `reeve init --yes` adds it to algorithm.checks in %s.\n", path)
		return nil
	}
	if err := os.WriteFile(path, content, 0o666); err != nil { //nolint:gosec // a project file, to be shared
		return err
	}
	fmt.Fprintf(a.stdout, "Saved as algorithm.checks in %s.\n", path)
	return a.trustOwnChange(cfg)
}

func (a *app) agrees(question string) bool {
	if !isTerminal(a.stdin) {
		return false
	}
	fmt.Fprint(a.stderr, question, " [Y/n] ")
	answer, err := bufio.NewReader(a.stdin).ReadString('\n')
	return err == nil && slices.Contains([]string{"", "y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}

// trustOwnChange lets the new checks run, unless that would also trust something else.
func (a *app) trustOwnChange(before *config.Config) error {
	after, err := a.config()
	switch {
	case err != nil || len(after.Withheld) == 0:
		return err
	case len(before.Withheld) == 0:
		return after.SaveTrust()
	}
	fmt.Fprintln(a.stdout, "The project has other settings that you have not trusted, so it runs only after `reeve trust`.")
	return nil
}

// withChecks returns a settings file with the checks added and its comments kept,
// or nil if it has checks already.
func withChecks(path string, commands []string) ([]byte, error) {
	old, err := config.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(old) == "" {
		list, _ := json.Marshal(commands)
		return fmt.Appendf(nil, "{\n  \"algorithm\": {\n    \"checks\": %s\n  }\n}\n", list), nil
	}
	if err != nil {
		return nil, err
	}
	settings, err := hujson.Parse([]byte(old))
	if err == nil && settings.Find("/algorithm/checks/0") != nil {
		return nil, nil
	}
	add := map[string]any{"op": "add", "path": "/algorithm/checks", "value": commands}
	if err == nil && settings.Find("/algorithm") == nil {
		add["path"], add["value"] = "/algorithm", map[string]any{"checks": commands}
	}
	if patch, _ := json.Marshal([]any{add}); err == nil {
		err = settings.Patch(patch)
	}
	if err != nil {
		return nil, engine.Usagef("cannot add to %s (%w); set algorithm.checks in it yourself", path, err)
	}
	return settings.Pack(), nil
}
