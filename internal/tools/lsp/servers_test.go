package lsp

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/workspace"
)

// greeter is a server that answers the greeting and then only listens.
const greeter = `read -r header; printf 'Content-Length: 36\r\n\r\n{"jsonrpc":"2.0","id":1,"result":{}}'; exec cat 3>&1 >/dev/null`

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// toyServers returns servers, their project, and a way to acquire the server for its folder "part".
func toyServers(t *testing.T, idle time.Duration) (*Servers, *workspace.Workspace, func() *server) {
	t.Helper()
	home := t.TempDir()
	env := func(name string) string { return map[string]string{"HOME": home, "PATH": os.Getenv("PATH")}[name] }
	paths, err := config.FindPaths(t.TempDir(), env)
	must(t, err)
	cfg, err := config.Load(config.Options{Paths: paths, Env: env, Trust: true})
	must(t, err)
	g, err := gate.Open(gate.Options{Config: cfg})
	must(t, err)
	pool := sandbox.NewPool(sandbox.Options{Mode: "off"})
	w := workspace.NewProject(workspace.Options{Config: cfg, Pool: pool}).For(g.For("", policy.Agent{}), nil)
	s := New(w)
	s.idleAfter = idle
	t.Cleanup(func() {
		must(t, s.Close())
		must(t, pool.Close())
	})
	marker := w.Abs("part/toy.mod")
	must(t, os.Mkdir(filepath.Dir(marker), 0o755))
	must(t, os.WriteFile(marker, nil, 0o644))
	toy := &kind{LSP: config.LSP{Command: []string{"sh", "-c", greeter}}, markers: []string{"toy.mod"}}
	return s, w, func() *server {
		srv, err := s.acquire(t.Context(), w, toy, marker)
		must(t, err)
		return srv
	}
}

func TestIdleServerEndsAndStartsAgain(t *testing.T) {
	const idle = 40 * time.Millisecond
	s, w, acquire := toyServers(t, idle)
	first := acquire()
	s.release(acquire())
	s.stopIfIdle(w, first, time.Now().Add(time.Hour))
	if acquire() != first {
		t.Fatal("a server that is in use was ended")
	}
	s.release(first)
	s.release(first)
	s.owned.Wait()
	if first.Alive() {
		t.Error("the idle server is still running")
	}
	if second := acquire(); second == first || !second.up() {
		t.Error("no new server took its place")
	}
}

func TestServerEndsWithItsFolder(t *testing.T) {
	const idle = 20 * time.Second
	s, w, acquire := toyServers(t, idle)
	srv := acquire()
	s.release(srv)
	must(t, os.RemoveAll(w.Abs("part")))
	s.owned.Wait()
	if srv.Alive() || time.Since(srv.released) >= idle {
		t.Error("the server outlived its folder")
	}
}
