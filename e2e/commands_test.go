package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reeve/reeve/internal/sys/testenv"
)

type projectKey struct{}

type command = func(ts *testscript.TestScript, negated bool, args []string)

// commands returns the script commands that the package comment describes.
func commands() map[string]command {
	wrap := func(minArgs int, run func(*testscript.TestScript, *project, []string)) command {
		return func(ts *testscript.TestScript, negated bool, args []string) {
			if negated || len(args) < minArgs {
				ts.Fatalf("cannot be negated, and needs at least %d arguments", minArgs)
			}
			run(ts, ts.Value(projectKey{}).(*project), args)
		}
	}
	return map[string]command{
		"model": wrap(1, cmdModel), "requests": wrap(1, cmdRequests), "exits": wrap(2, cmdExits),
		"spawn": wrap(1, cmdSpawn), "finish": wrap(1, cmdFinish), "await": wrap(1, cmdAwait), "gone": wrap(1, cmdGone),
		"json": wrap(2, cmdJSON), "capture": wrap(3, cmdCapture), "need": wrap(1, cmdNeed),
		"gocache":  wrap(0, cmdGoCache),
		"confined": wrap(0, cmdConfined),
		"observed": wrap(0, func(_ *testscript.TestScript, p *project, _ []string) { p.needObserver() }),
		"packages": wrap(1, cmdPackages),
		"repo":     wrap(0, func(ts *testscript.TestScript, p *project, _ []string) { ts.Check(p.Repo()) }),
	}
}

func cmdModel(ts *testscript.TestScript, p *project, args []string) {
	var o modelOptions
	flags := flag.NewFlagSet("model", flag.ContinueOnError)
	flags.StringVar(&o.Name, "name", "", "")
	flags.IntVar(&o.Window, "window", 0, "")
	flags.IntVar(&o.RealWindow, "real-window", 0, "")
	ts.Check(flags.Parse(args))
	url, err := p.Model(ts.ReadFile(flags.Arg(0)), o)
	ts.Check(errors.Join(err, os.Remove(ts.MkAbs(flags.Arg(0)))))
	ts.Setenv("MODEL_URL", url)
}

func cmdRequests(ts *testscript.TestScript, p *project, args []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if got := strconv.Itoa(p.counts[""]); got != args[0] {
		ts.Fatalf("the model got %s requests, not %s", got, args[0])
	}
}

func cmdExits(ts *testscript.TestScript, _ *project, args []string) {
	wantExit(ts, args[0], ts.Exec(args[1], args[2:]...))
}

func wantExit(ts *testscript.TestScript, want string, err error) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status := exit.Sys().(syscall.WaitStatus)
		if code = status.ExitStatus(); status.Signaled() {
			code = 128 + int(status.Signal())
		}
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != want {
		ts.Fatalf("exit code %d, not %s", code, want)
	}
}

// background is a program that a script spawned.
type background struct {
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
}

func (b *background) finish(signal syscall.Signal) (*background, error) {
	if signal != 0 {
		_ = b.cmd.Process.Signal(signal)
	}
	defer time.AfterFunc(patience, func() { _ = b.cmd.Process.Signal(syscall.SIGQUIT) }).Stop()
	return b, b.cmd.Wait()
}

func cmdSpawn(ts *testscript.TestScript, p *project, args []string) {
	b := &background{cmd: p.Command(args[0], args[1:]...)}
	b.cmd.Dir, b.cmd.Env = ts.MkAbs("."), environment(ts)
	b.cmd.Stdout, b.cmd.Stderr, b.cmd.WaitDelay = &b.stdout, &b.stderr, patience
	ts.Check(b.cmd.Start())
	p.spawned = append(p.spawned, b)
}

// environment returns the script's variables, which testscript only shows to programs.
func environment(ts *testscript.TestScript) []string {
	ts.Check(ts.Exec("env"))
	return strings.Split(strings.TrimSpace(ts.ReadFile("stdout")), "\n")
}

func cmdFinish(ts *testscript.TestScript, p *project, args []string) {
	if len(p.spawned) == 0 {
		ts.Fatalf("nothing was spawned")
	}
	signals := map[string]syscall.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "KILL": syscall.SIGKILL}
	b, err := p.spawned[0].finish(signals[args[len(args)-1]])
	p.spawned = p.spawned[1:]
	fmt.Fprint(ts.Stdout(), b.stdout.String())
	fmt.Fprint(ts.Stderr(), b.stderr.String())
	wantExit(ts, args[0], err)
}

func cmdAwait(ts *testscript.TestScript, _ *project, args []string) {
	ts.Check(awaitFile(ts.MkAbs(args[0]), regexp.MustCompile("(?m)"+strings.Join(args[1:], ""))))
}

func cmdGone(ts *testscript.TestScript, _ *project, args []string) {
	file, err := os.Open(ts.MkAbs(args[0]))
	ts.Check(err)
	defer file.Close()
	ts.Check(eventually("the holder of "+args[0]+" to end", func() bool {
		return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
	}))
}

func cmdCapture(ts *testscript.TestScript, _ *project, args []string) {
	found := regexp.MustCompile("(?m)" + args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if len(found) < 2 {
		ts.Fatalf("group 1 of %s matches nothing", args[2])
	}
	ts.Setenv(args[0], found[1])
}

func cmdNeed(_ *testscript.TestScript, p *project, programs []string) {
	for _, program := range programs {
		testenv.Need(p.t, program)
	}
}

func cmdJSON(ts *testscript.TestScript, _ *project, args []string) {
	out := ts.Stdout()
	for decoder := json.NewDecoder(strings.NewReader(ts.ReadFile(args[0]))); decoder.More(); {
		var document any
		ts.Check(decoder.Decode(&document))
		for _, v := range lookUp(document, strings.Split(args[1], ".")) {
			if _, isText := v.(string); !isText {
				encoded, _ := json.Marshal(v)
				v = string(encoded)
			}
			fmt.Fprintln(out, v)
		}
	}
}

func lookUp(v any, path []string) (found []any) {
	if len(path) == 0 {
		return []any{v}
	}
	if object, ok := v.(map[string]any); ok {
		if inner, ok := object[path[0]]; ok {
			return lookUp(inner, path[1:])
		}
	}
	list, ok := v.([]any)
	if ok && path[0] == "#" {
		return []any{len(list)}
	}
	for i, item := range list {
		if path[0] == "*" || path[0] == strconv.Itoa(i) || path[0] == strconv.Itoa(i-len(list)) {
			found = append(found, lookUp(item, path[1:])...)
		}
	}
	return found
}
