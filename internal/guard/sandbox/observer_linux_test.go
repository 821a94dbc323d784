package sandbox

import (
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/reeve/reeve/internal/sys/testenv"
)

// observe runs a script in a writable folder, and returns its output.
func observe(t *testing.T, p *Pool, dir, script string, observer Observer) string {
	t.Helper()
	spec := Spec{Writable: []string{dir}}
	if why := p.Blind(spec); why != "" {
		testenv.Missing(t, "a kernel that reports calls: "+why)
	}
	reader, writer, err := os.Pipe()
	must(t, err)
	defer reader.Close()
	process, err := p.Start(t.Context(), spec, Cmd{Argv: []string{"sh", "-c", script}, Env: []string{"PATH=/usr/bin:/bin"}, Dir: dir, Stdout: writer, Stderr: writer, Observe: observer})
	must(t, err)
	must(t, writer.Close())
	output, _ := io.ReadAll(reader)
	process.Wait()
	return string(output)
}

func TestCallsAreReportedByTheirRealPaths(t *testing.T) {
	t.Parallel()
	p, dir := newPool(t, Options{}), scratch(t, "real/file")
	must(t, os.Symlink("real", dir+"/link"))
	names := map[Action]string{Write: "write", Append: "append", Create: "create", Remove: "remove", Rename: "rename", Link: "link", Chmod: "chmod", Read: "read"}
	for script, want := range map[string]string{
		": > link/new":                             "write real/new",
		"cd link && : >> ../link/file":             "append real/file",
		"cd real && cat /proc/self/cwd/file":       "read real/file",
		": < real/file; cd real; : < file":         "read real/file, read real/file",
		"mkdir link/sub && rmdir real/sub":         "create real/sub, remove real/sub",
		"ln link/file other && mv other link/last": "link other real/file, rename real/last other",
		"ln -s real/file alias && chmod 600 alias": "create alias, chmod real/file",
	} {
		var mu sync.Mutex
		var calls []string
		observe(t, p, dir, script, func(call *Call) syscall.Errno {
			mu.Lock()
			defer mu.Unlock()
			if call.Action == Unknown || strings.HasPrefix(call.Path, dir) {
				calls = append(calls, strings.TrimSpace(strings.ReplaceAll(names[call.Action]+" "+call.Path+" "+call.From, dir+"/", "")))
			}
			return 0
		})
		mu.Lock()
		if got := strings.Join(calls, ", "); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
		mu.Unlock()
	}
}

func TestAnObserverCanRefuseOrAnswerACall(t *testing.T) {
	t.Parallel()
	dir := scratch(t, "refused", "shown", "kept")
	output := observe(t, newPool(t, Options{}), dir, "cat refused shown; rm kept && cat kept", func(call *Call) syscall.Errno {
		switch {
		case call.Path == dir+"/refused":
			return syscall.EACCES
		case call.Path == dir+"/shown":
			return call.Show([]byte("something else\n"))
		case call.Action == Remove:
			call.Skip()
		}
		return 0
	})
	if want := "cat: refused: Permission denied\nsomething else\nkept\n"; output != want {
		t.Errorf("got %q", output)
	}
}

func TestACallThatYieldsHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	dir, waiting, second := scratch(t), make(chan struct{}), make(chan struct{})
	output := observe(t, newPool(t, Options{}), dir, ": > first & until test -e second; do true 2> /dev/null > second; done; wait; ls", func(call *Call) syscall.Errno {
		switch call.Path {
		case dir + "/first":
			call.Yield()
			close(waiting)
			<-second
		case dir + "/second":
			select {
			case <-waiting:
				close(second)
			default:
				return syscall.EAGAIN
			}
		}
		return 0
	})
	if output != "first\nsecond\n" {
		t.Errorf("got %q", output)
	}
}
