// Package fleettest starts a real Temporal server and workers on loopback, for
// tests and benchmarks. Everything that it starts ends with the test.
package fleettest

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/reeve/reeve/internal/sys/testenv"
)

// Cluster is a Temporal server and a bare git remote.
type Cluster struct {
	Address, Remote string

	t      testing.TB
	dir    string
	server *Process
}

// Process is a program in the background.
type Process struct {
	*exec.Cmd
	Log string // the file that has its output
}

// Start returns a cluster that is ready, or skips the test if Temporal is not installed.
func Start(t testing.TB) *Cluster {
	t.Helper()
	testenv.Need(t, "temporal")
	c := &Cluster{t: t, dir: t.TempDir()}
	c.Remote = filepath.Join(c.dir, "remote.git")
	c.must(exec.Command("git", "init", "--quiet", "--bare", c.Remote).Run())
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	c.must(err)
	c.Address = free.Addr().String()
	c.must(free.Close())
	c.startServer()
	return c
}

func (c *Cluster) must(err error) {
	if c.t.Helper(); err != nil {
		c.t.Fatal(err)
	}
}

func (c *Cluster) startServer() {
	_, port, _ := net.SplitHostPort(c.Address)
	c.server = c.Spawn(c.temporal("server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port,
		"--db-filename", filepath.Join(c.dir, "temporal.db"), "--log-level", "error"))
	for deadline := time.Now().Add(2 * time.Minute); c.temporal("workflow", "count", "--address", c.Address).Run() != nil; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("Temporal did not start: %s", c.server.Output())
		}
	}
}

func (c *Cluster) temporal(args ...string) *exec.Cmd {
	cmd := exec.Command("temporal", args...)
	cmd.Env = []string{"HOME=" + c.dir}
	return cmd
}

// CrashServer kills the server, and starts it again on its database.
func (c *Cluster) CrashServer() {
	c.server.Kill()
	c.startServer()
}

// ReplaceServer kills the server, and starts one that knows nothing of its workflows.
func (c *Cluster) ReplaceServer() {
	c.server.Kill()
	files, _ := filepath.Glob(filepath.Join(c.dir, "temporal.db*"))
	for _, file := range files {
		c.must(os.Remove(file))
	}
	c.startServer()
}

// History returns the events of a workflow's latest run, as Temporal's JSON.
func (c *Cluster) History(workflow string) []byte {
	history, err := c.temporal("workflow", "show", "--address", c.Address, "--workflow-id", workflow, "--output", "json").Output()
	c.must(err)
	return history
}

// Refs returns the remote's refs, a line for each.
func (c *Cluster) Refs() string {
	refs, err := exec.Command("git", "ls-remote", c.Remote).Output()
	c.must(err)
	return string(bytes.TrimSpace(refs))
}

// Worker starts a worker with a home of its own, whose settings are given as JSON.
func (c *Cluster) Worker(program, settings string, flags ...string) *Process {
	home := c.t.TempDir()
	cmd := exec.Command(program, append([]string{"worker", "--address", c.Address}, flags...)...)
	cmd.Dir, cmd.Env = home, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "OPENCODE_CONFIG_CONTENT=" + settings, "GORACE=halt_on_error=1", "TEMPORAL_NAMESPACE=default"}
	return c.Spawn(cmd)
}

// Spawn starts a program, which is killed at the end of the test if it is still running.
func (c *Cluster) Spawn(cmd *exec.Cmd) *Process {
	log, err := os.CreateTemp(c.dir, "log-")
	c.must(err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	c.must(cmd.Start())
	p := &Process{Cmd: cmd, Log: log.Name()}
	c.t.Cleanup(func() {
		if p.Kill(); c.t.Failed() {
			c.t.Logf("%s:\n%s", cmd, p.Output())
		}
	})
	return p
}

// Kill ends the process as `kill -9` does, and waits for it.
func (p *Process) Kill() {
	_ = p.Process.Signal(syscall.SIGKILL) // it may have ended already
	_ = p.Wait()
}

// Output returns what the process has printed so far.
func (p *Process) Output() string {
	output, _ := os.ReadFile(p.Log)
	return string(output)
}
