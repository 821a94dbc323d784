package gitcmd

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// repository returns git for a new repository, with none of this machine's settings.
func repository(t *testing.T) Git {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	g := Git{Dir: t.TempDir(), Env: []string{"GIT_CONFIG_NOSYSTEM=1"}, Settings: []string{"user.name=Test", "user.email=test@example.com"}}
	run(t, g, "init", "--quiet")
	return g
}

func run(t *testing.T, g Git, args ...string) string {
	t.Helper()
	output, err := g.Run(t.Context(), "", args...)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func write(t *testing.T, g Git, name, content string) {
	t.Helper()
	path := filepath.Join(g.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
}

func TestTheRepositoryStartsNoProgram(t *testing.T) {
	g := repository(t)
	write(t, g, ".git/hooks/pre-commit", "#!/bin/sh\ntouch ran\n")
	run(t, g, "config", "core.fsmonitor", ".git/hooks/pre-commit")
	for _, g.AsUser = range []bool{false, true} {
		run(t, g, "commit", "--allow-empty", "--message", "empty")
		if status := run(t, g, "status", "--porcelain"); status != "" {
			t.Errorf("with AsUser %v, a hook or the file monitor ran: %s", g.AsUser, status)
		}
	}
}

func TestInheritedVariablesLeadToNoOtherRepository(t *testing.T) {
	g, other := repository(t), repository(t)
	t.Setenv("GIT_DIR", filepath.Join(other.Dir, ".git"))
	t.Setenv("GIT_AUTHOR_NAME", "From the shell")
	for _, g.AsUser = range []bool{false, true} {
		if dir := run(t, g, "rev-parse", "--git-dir"); dir != ".git\n" {
			t.Errorf("with AsUser %v, git works in %s", g.AsUser, dir)
		}
		if author := run(t, g, "var", "GIT_AUTHOR_IDENT"); strings.HasPrefix(author, "From the shell") != g.AsUser {
			t.Errorf("with AsUser %v, the author is %s", g.AsUser, author)
		}
	}
}

func TestOnlyTheUsersWorkReachesARemote(t *testing.T) {
	g, remote := repository(t), repository(t)
	if _, err := g.Run(t.Context(), "", "ls-remote", remote.Dir); err == nil {
		t.Error("git reached a remote by default")
	}
	g.AsUser = true
	run(t, g, "ls-remote", remote.Dir)
}

func TestFailures(t *testing.T) {
	g := repository(t)
	if _, err := g.Run(t.Context(), "", "config", "no.such"); !SaidNo(err) {
		t.Errorf("a setting that is not there gave %v", err)
	}
	if _, err := g.Run(t.Context(), "", "cat-file", "-t", "nothing"); err == nil || SaidNo(err) || !strings.Contains(err.Error(), "nothing") {
		t.Errorf("a fatal error gave %v, and not git's own words", err)
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("stopped")
	cancel(cause)
	if _, err := g.Run(ctx, "", "status"); !errors.Is(err, cause) {
		t.Errorf("a context that had ended gave %v", err)
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := g.Run(t.Context(), "", "status"); err == nil || !strings.Contains(err.Error(), "install it") {
		t.Errorf("a machine without git gave %v", err)
	}
}

func TestIgnoringNamesOnePath(t *testing.T) {
	g := repository(t)
	var exclude string
	for _, name := range []string{"a*", "b?", "[c]", `d\e`, "f ", "#g", "!h"} {
		write(t, g, name, "")
		exclude += Ignoring(name)
	}
	write(t, g, ".git/info/exclude", exclude)
	others := []string{"ax", "bx", "c", "de", "f", "sub/#g"}
	for _, name := range others {
		write(t, g, name, "")
	}
	if got := Records(run(t, g, "ls-files", "--others", "--exclude-standard", "-z")); !slices.Equal(got, others) {
		t.Errorf("git lists %q, want %q", got, others)
	}
	if got := Records(run(t, g, "ls-files", "-z")); got != nil {
		t.Errorf("no output has the records %q", got)
	}
}
