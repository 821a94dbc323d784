package e2e

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reeve/reeve/internal/sys/testenv"
)

// binDir holds the programs under test.
var binDir string

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "no-namespaces" {
		fmt.Fprintln(os.Stderr, testenv.ExecWithoutNamespaces(os.Args[1:]))
		os.Exit(1)
	}
	// Tests spend much of their time waiting for a disk, a terminal or a deadline. A -parallel flag still overrides this.
	_ = flag.Set("test.parallel", strconv.Itoa(3*runtime.GOMAXPROCS(0)))
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func buildAndRun(m *testing.M) (code int, err error) {
	if binDir = os.Getenv("REEVE_TEST_BINARIES"); binDir != "" { // a test is running itself again
		return m.Run(), nil
	}
	if binDir, err = os.MkdirTemp("", "reeve-bin-"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(binDir)
	if err := build("../cmd/reeve"); err != nil {
		return 0, err
	}
	self, err := os.Executable()
	if err = errors.Join(err, os.Symlink(self, filepath.Join(binDir, "no-namespaces"))); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// build puts a program in binDir, with the race detector if the tests have it.
func build(program string) error {
	args := []string{"build", "-ldflags=-s -w", "-o", binDir}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if out, err := exec.Command("go", append(args, program)...).CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", program, err, out)
	}
	return nil
}

func TestScripts(t *testing.T) {
	t.Parallel()
	areas, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, area := range areas {
		scripts, _ := filepath.Glob(filepath.Join("testdata", area.Name(), "*.txtar"))
		if len(scripts) == 0 {
			continue
		}
		t.Run(area.Name(), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Files: scripts, RequireExplicitExec: true, RequireUniqueNames: true,
				Setup: setUp, Cmds: commands(),
			})
		})
	}
}

// TestScriptsWithoutNamespaces runs the scripts of the gate again, as in Docker.
func TestScriptsWithoutNamespaces(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("concerns Linux only")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "reeve"), []byte("#!/bin/sh\nexec no-namespaces "+filepath.Join(binDir, "reeve")+` "$@"`), 0o755); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{Dir: "testdata/gate", RequireExplicitExec: true, Cmds: commands(), Setup: func(env *testscript.Env) error {
		err := setUp(env)
		env.Setenv("PATH", dir+string(os.PathListSeparator)+env.Getenv("PATH"))
		return err
	}})
}

func setUp(env *testscript.Env) error {
	p := newProjectAt(env.T().(testing.TB), env.WorkDir)
	for _, setting := range p.Env {
		env.Setenv(cutSetting(setting))
	}
	examples, err := filepath.Abs("../examples")
	if err != nil {
		return err
	}
	env.Setenv("EXAMPLES", examples)
	env.Values[projectKey{}] = p
	env.Defer(func() { p.signalHosts(syscall.SIGTERM) })
	env.Defer(p.stopSpawned)
	if err := os.Remove(filepath.Join(env.WorkDir, ".tmp")); err != nil {
		return err
	}
	home := filepath.Join(env.WorkDir, "home")
	if _, err := os.Stat(home); err != nil {
		return nil //nolint:nilerr // the archive has no home folder
	}
	if err := os.CopyFS(p.Home, os.DirFS(home)); err != nil {
		return err
	}
	return os.RemoveAll(home)
}
