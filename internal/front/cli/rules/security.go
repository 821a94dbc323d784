package rules

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host/machine"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/syntax"
)

func (a *app) securityCommand() *cobra.Command {
	return kit.Group("security", "Manage "+machine.SecurityFile,
		&cobra.Command{Use: "init", Short: "Write a first security file", Args: cobra.NoArgs, RunE: a.gated(func(g machine.Rules, _ []string) error {
			return a.createFile(filepath.Join(g.Config.Paths.Root, machine.SecurityFile), []byte(machine.SecurityTemplate), 0o644)
		})},
		&cobra.Command{Use: "status", Aliases: []string{"doctor"}, Short: "Check every security file, and show the role", Args: cobra.NoArgs, RunE: a.gated(a.securityStatus)},
		&cobra.Command{Use: "check PATH", Short: "Show what is denied for a path", Args: cobra.ExactArgs(1), RunE: a.gated(a.securityCheck)},
		a.securityLogsCommand(), a.initKeysCommand(), a.issueTokenCommand(),
	)
}

func (a *app) securityStatus(g machine.Rules, _ []string) error {
	rows := [][]string{{"enabled", fmt.Sprint(g.Config.Security.Enabled)}, {"role", g.Security.Role}}
	for _, warning := range g.Security.Warnings {
		rows = append(rows, []string{"warning", warning})
	}
	files, err := g.SecurityFiles()
	if err != nil {
		return err
	}
	for _, f := range files {
		rows = append(rows, []string{"file", fmt.Sprintf("%s: %d rules, %d markers, %d ast rules", f.Path, len(f.Rules), len(f.Segments.Markers), len(f.Segments.AST))})
	}
	return a.PrintTable(rows)
}

func (a *app) securityLogsCommand() *cobra.Command {
	c := &cobra.Command{Use: "logs", Short: "Show the security file's log", Args: cobra.NoArgs}
	tail, filter, show := c.Flags().Int("tail", 50, "entries to show"), c.Flags().String("filter", "", "only entries with this text"), a.Listing(c)
	row := func(e api.SecurityEntry) []string {
		return []string{e.Timestamp.Local().Format(time.DateTime), e.Role, e.Result, e.Operation, e.Path, e.Rule}
	}
	c.RunE = a.gated(func(g machine.Rules, _ []string) error {
		entries, err := g.SecurityLog()
		if err != nil {
			return err
		}
		entries = slices.DeleteFunc(entries, func(e api.SecurityEntry) bool { return !strings.Contains(strings.Join(row(e), " "), *filter) })
		return printRecords(show, entries[max(0, len(entries)-max(0, *tail)):], "TIME ROLE RESULT OPERATION PATH RULE", row)
	})
	return c
}

func (a *app) initKeysCommand() *cobra.Command {
	c := &cobra.Command{Use: "init-keys", Short: "Make the key pair that signs role tokens", Args: cobra.NoArgs}
	passphrase := c.Flags().String("passphrase", "", "encrypt the private key")
	c.RunE = a.gated(func(g machine.Rules, _ []string) error {
		private, public, err := g.NewKeys(*passphrase)
		if err == nil {
			err = a.createFile(g.SigningKey(), private, 0o600)
		}
		if err == nil {
			_, err = fmt.Fprintf(c.OutOrStdout(), "Add to %s:\n\"authentication\": {\"publicKey\": %q, \"revokedTokens\": []}\n", machine.SecurityFile, public)
		}
		return err
	})
	return c
}

func (a *app) issueTokenCommand() *cobra.Command {
	c := &cobra.Command{Use: "issue-token", Short: "Sign a role token", Args: cobra.NoArgs}
	role, days := c.Flags().String("role", "", "the role to grant"), c.Flags().Int("expires", 30, "days that the token lasts")
	passphrase, output := c.Flags().String("passphrase", "", "of the private key"), c.Flags().String("output", "", "file to write (default "+machine.TokenFile+")")
	c.RunE = a.gated(func(g machine.Rules, _ []string) error {
		token, id, err := g.IssueToken(*role, *passphrase, *days)
		if err != nil {
			return err
		}
		if *output == "" {
			*output = filepath.Join(g.Config.Paths.Root, machine.TokenFile)
		}
		c.PrintErrln("token id, for revokedTokens:", id)
		return a.createFile(*output, []byte(token+"\n"), 0o600)
	})
	return c
}

// createFile writes a new file and says so; it never replaces one.
func (a *app) createFile(path string, content []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := filesys.Create(path, content, mode); errors.Is(err, fs.ErrExist) {
		return &syntax.Error{File: path, Problem: "it exists already", Remedy: "move it away first"}
	} else if err != nil {
		return err
	}
	return a.PrintTable([][]string{{"wrote", path}})
}

func (a *app) securityCheck(g machine.Rules, args []string) error {
	return a.PrintTable(g.Verdicts(args[0]))
}
