package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/reeve/reeve/internal/sys/testenv"
)

// onEachRung runs test with every way of making namespaces that works here.
func onEachRung(t *testing.T, test func(*testing.T, *Pool)) {
	t.Helper()
	t.Parallel()
	tried := 0
	for _, r := range ladder() {
		p := newPool(t, Options{})
		p.ladder = func() []rung { return []rung{r} }
		if status, err := p.Probe(); err == nil && status == (Status{Method: Namespaces}) {
			tried++
			t.Run(fmt.Sprintf("%#x", r.attr.Cloneflags), func(t *testing.T) { test(t, p) })
		}
	}
	if tried == 0 {
		testenv.Missing(t, "namespaces and Landlock")
	}
}

func allowed(t *testing.T, p *Pool, spec Spec, dir string, scripts ...string) {
	t.Helper()
	for _, script := range scripts {
		if output, code := run(t, p, spec, dir, script); code != 0 {
			t.Errorf("%s: exit %d: %s", script, code, output)
		}
	}
}

func refused(t *testing.T, p *Pool, spec Spec, dir string, scripts ...string) {
	t.Helper()
	for _, script := range scripts {
		if output, code := run(t, p, spec, dir, script); code == 0 || code == 127 {
			t.Errorf("%s: exit %d: %s", script, code, output)
		}
	}
}

func TestPathsAreEnforced(t *testing.T) {
	onEachRung(t, func(t *testing.T, p *Pool) {
		dir := scratch(t, "outside", "p/free", "p/a/b/locked/file", "p/a/b/locked/out/file", "p/a/loose",
			"p/key", "p/vault/key", "p/ssh/id", "p/ssh/hosts/known", "p/rules")
		project := dir + "/p"
		must(t, os.Symlink("rules", project+"/link"))
		spec := Spec{
			Writable: []string{project, project + "/a/b/locked/out", project + "/key"},
			ReadOnly: []string{project + "/a/b/locked", project + "/ssh/hosts/known", project + "/link", project + "/gone"},
			Hidden:   []string{project + "/key", project + "/vault", project + "/ssh"},
		}
		allowed(t, p, spec, project, "echo x > free", "cat ../outside a/b/locked/file", "echo x > a/b/locked/out/new",
			"grep -q known ssh/hosts/known", "echo x > /dev/null; echo x > /dev/stderr",
			"head -c1 /dev/urandom", "exec 3<> /dev/ptmx",
			"ln a/loose hard") // a link, like a rename, fails across mounts
		refused(t, p, spec, project, "echo x > ../outside", "touch ../new", "chmod 600 ../outside",
			"echo x > a/b/locked/file", "rm a/b/locked/file", "mv a moved", "mv a/b a/moved", "ln a/b/locked/file alias",
			"cat key", "echo x > key", "rm key", "cat vault/key", "touch vault/new", "cat ssh/id", "touch ssh/new",
			"echo x > rules", "rm link", "grep -q 'Cap[EP].*[2367abef].....$' /proc/self/status")
		for _, file := range []string{"outside", "p/key", "p/a/b/locked/file"} {
			if content, _ := os.ReadFile(filepath.Join(dir, file)); string(content) != file+"\n" {
				t.Errorf("%s now holds %q", file, content)
			}
		}
	})
}

func TestAReplacedFileIsProtectedAgain(t *testing.T) {
	onEachRung(t, func(t *testing.T, p *Pool) {
		dir := scratch(t, "key")
		spec := Spec{Writable: []string{dir}, Hidden: []string{dir + "/key"}}
		for saves := range 4 {
			refused(t, p, spec, dir, "cat key")
			for range saves + 1 { // twice over, a file may get its old inode number back
				must(t, os.WriteFile(dir+"/key.new", []byte("new"), 0o600))
				must(t, os.Rename(dir+"/key.new", dir+"/key"))
			}
		}
	})
}

func TestOtherProcessesKeepTheirSecrets(t *testing.T) {
	onEachRung(t, func(t *testing.T, p *Pool) {
		dir := scratch(t, "key")
		outside := exec.CommandContext(t.Context(), "sleep", "60")
		outside.Env = []string{"KEY=dummy-key"}
		must(t, outside.Start())
		t.Cleanup(func() { _ = outside.Wait() })
		_, output := start(t, p, Spec{}, dir, "echo $$; exec sleep 60")
		refused(t, p, Spec{Hidden: []string{dir + "/key"}}, dir,
			fmt.Sprintf("grep -q dummy-key /proc/%d/environ", outside.Process.Pid),
			"cat /proc/$PPID/environ", "cat /proc/"+line(t, output)+"/cwd/key")
	})
}

func TestProcessesOutliveTheirSpec(t *testing.T) {
	onEachRung(t, func(t *testing.T, p *Pool) {
		dir := scratch(t)
		server, output := start(t, p, Spec{NoNetwork: true}, dir, "echo $$; readlink /proc/self/ns/net; exec sleep 60")
		pid, network := line(t, output), line(t, output)
		for i := range maxCells + 1 {
			allowed(t, p, Spec{Hidden: []string{fmt.Sprint(dir, "/", i)}}, dir, "true")
		}
		allowed(t, p, Spec{NoNetwork: true, Writable: []string{dir}}, dir, "test $(readlink /proc/self/ns/net) = '"+network+"'", "kill "+pid)
		if code := server.Wait(); code != 143 {
			t.Errorf("the server ended with %d", code)
		}
	})
}

func TestNoNetworkCutsOffTheHostsLoopback(t *testing.T) {
	testenv.Need(t, "bash")
	onEachRung(t, func(t *testing.T, p *Pool) {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		dial := "bash -c ': < /dev/tcp/" + strings.Replace(listener.Addr().String(), ":", "/", 1) + "'"
		if output, _ := run(t, p, Spec{NoNetwork: true}, "/", dial); !strings.Contains(output, "refused") {
			t.Errorf("want a loopback that is up and empty, got %q", output)
		}
		allowed(t, p, Spec{}, "/", dial)
	})
}

func TestRootWorksOnAnotherUsersProject(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("concerns root only")
	}
	onEachRung(t, func(t *testing.T, p *Pool) {
		dir := scratch(t, "file")
		must(t, os.Chown(dir, nobody, nobody))
		must(t, os.Chown(dir+"/file", nobody, nobody))
		allowed(t, p, Spec{Writable: []string{dir}}, dir, "echo x >> file", "touch new && chown 65534 new")
	})
}

func TestLandlockAloneConfinesWrites(t *testing.T) {
	if landlockABI() == 0 {
		testenv.Missing(t, "Landlock")
	}
	var warning string
	p := newPool(t, Options{Warn: func(w string) { warning += w }})
	p.ladder = func() []rung {
		rungs := ladder()
		rungs[0].attr.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_FS // which every kernel refuses
		return []rung{rungs[0], rungs[len(rungs)-1]}
	}
	dir := scratch(t, "outside", "p/a/file")
	spec := Spec{Writable: []string{dir + "/p"}}
	allowed(t, p, spec, dir, "echo x > p/new", "ln p/a/file p/file", "cat outside > /dev/null")
	refused(t, p, spec, dir, "echo x > outside", "rm outside", fmt.Sprintf("cat /proc/%d/environ", os.Getpid()))
	if !strings.Contains(warning, "deceive") || !strings.Contains(warning, "creating namespaces") {
		t.Errorf("warning = %q", warning)
	}
}

const nobody = 65534

func TestAllOfItAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as one")
	}
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe")
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin", "REEVE_TEST_ALL=" + os.Getenv("REEVE_TEST_ALL")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestTrialsTellASandboxFromNone(t *testing.T) {
	onEachRung(t, func(t *testing.T, p *Pool) {
		confined, err := p.Try(t.Context())
		must(t, err)
		unconfined, err := newPool(t, Options{Mode: "off"}).Try(t.Context())
		must(t, err)
		for i, trial := range confined {
			if !trial.Holds || unconfined[i].Holds != (i == 0) {
				t.Errorf("%s: %v in the sandbox, %v without", trial.Promise, trial.Holds, unconfined[i].Holds)
			}
		}
	})
}

func TestOnlyTheUsersLinksExtendAGrant(t *testing.T) {
	onEachRung(t, func(t *testing.T, p *Pool) {
		dir := scratch(t, "notes/file", "disk/file")
		must(t, os.Symlink("disk", dir+"/cache"))
		must(t, os.Symlink("cache/tool", dir+"/shortcut"))
		spec := Spec{Writable: []string{dir + "/cache", dir + "/cache/tool", dir + "/shortcut"}}
		allowed(t, p, spec, dir, "ln -s ../notes cache/tool")
		refused(t, p, spec, dir, "echo x > notes/file")
	})
}

func TestManyAgentsAtOnceKeepToTheirOwnFolders(t *testing.T) {
	onEachRung(t, func(t *testing.T, p *Pool) {
		dir := scratch(t)
		var agents sync.WaitGroup
		for i := range 20 {
			must(t, os.Mkdir(fmt.Sprint(dir, "/", i), 0o700))
			agents.Go(func() {
				script := `for d in *; do true 2> /dev/null > $d/file && echo $d; done; ls /proc/self/fd`
				output, _ := run(t, p, Spec{Writable: []string{fmt.Sprint(dir, "/", i)}}, dir, script)
				if want := fmt.Sprint(i, "\n0\n1\n2\n3\n"); output != want { // the fourth descriptor is ls's own
					t.Errorf("got %q, want %q", output, want)
				}
			})
		}
		agents.Wait()
	})
}
