package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// Command is a line for the shell. Unless it asks for a terminal it gets no
// input, and its two outputs are merged.
type Command struct {
	Line string
	Dir  string   // relative to the workspace's Dir, which is the default
	Env  []string // NAME=value, added to the environment
	// Timeout stops the command with all that it started. Zero means two
	// minutes to Run, and no limit to Start.
	Timeout time.Duration
	// MayOutlast has Run detach the command, and not stop it, when it has no Timeout and the two minutes are up.
	MayOutlast bool
	// Terminal runs it in one, to which [Workspace.Type] sends keys. Its output is what the screen shows.
	Terminal bool
	// Unsandboxed runs it unconfined and with the whole environment, if the user agrees.
	Unsandboxed bool
	// Approved says that the user wrote the line, as with a check: the rules
	// for commands are skipped, and the sandbox stays.
	Approved bool
	// Live, if set, gets masked output as it comes, until the shell exits. A
	// flood is thinned out.
	Live func(string)
	// Detach, when it closes, makes Run return and leave the command running,
	// without its timeout.
	Detach <-chan struct{}
	// Sweep makes Run stop what the command left running, unless that holds its output.
	Sweep bool
}

// Outcome is how a command ended.
type Outcome struct {
	// Output is masked, valid UTF-8, and fits in a tool result. If it is
	// Truncated it has both ends, and between them a note that names OutputPath.
	Output     string
	Truncated  bool
	OutputPath string

	Exit     int // 128 plus the signal's number, if one ended the shell
	TimedOut bool
	Duration time.Duration
	// Sandbox says what the sandbox's bounds stopped, and which setting lifts that.
	Sandbox string
	// Refusals say what the rules or the user stopped while the command ran.
	Refusals []string
	// Survivors is set by Run when processes that the command left running
	// still hold its output. They go on until they are stopped or reeve ends.
	Survivors *Process
	// Detached says that the shell itself still runs, as Survivors. Only Output and
	// Duration are set, and TimedOut if that is why.
	Detached bool
}

// Run runs a command, and returns when its shell exits. If ctx ends first the
// command is stopped, and the error comes with the outcome so far. A non-zero
// exit is not an error.
func (w *Workspace) Run(ctx context.Context, c Command) (Outcome, error) {
	outlasts := c.MayOutlast && c.Timeout == 0
	if !outlasts {
		c.Timeout = cmp.Or(c.Timeout, w.defaultTimeout())
	}
	p, err := w.Start(ctx, c)
	if err != nil {
		return Outcome{}, err
	}
	var late <-chan time.Time
	if outlasts {
		late = time.After(w.defaultTimeout())
	}
	select {
	case <-p.exited:
	case <-c.Detach:
		return p.detach(false), nil
	case <-late:
		return p.detach(true), nil
	case <-ctx.Done():
		p.Stop()
		return p.outcome(), context.Cause(ctx)
	}
	outcome := p.outcome()
	select {
	case <-p.pump.closed:
		if c.Sweep {
			p.Stop()
		}
	default:
		outcome.Survivors = p
	}
	return outcome, nil
}

func (p *Process) detach(late bool) Outcome {
	p.detached.Store(true)
	p.log.mute()
	return Outcome{Output: p.Output(), Survivors: p, Detached: true, TimedOut: late, Duration: time.Since(p.started)}
}

func (w *Workspace) defaultTimeout() time.Duration {
	if ms, err := strconv.ParseInt(w.project.Config.Env("OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS"), 10, 32); err == nil && ms > 0 {
		return time.Duration(ms) * time.Millisecond
	}
	return 2 * time.Minute
}

// Start has the gate judge a command and starts it in the sandbox. The context
// bounds only that: the command runs until it ends, is stopped, or reeve ends.
func (w *Workspace) Start(ctx context.Context, c Command) (*Process, error) {
	dir := w.Abs(c.Dir)
	if strings.ContainsRune(c.Line, 0) {
		return nil, errors.New(`the command contains a NUL byte; write one with printf '\0'`)
	}
	request := policy.Request{Key: policy.Bash, Tool: w.tool, Target: c.Line, Dir: w.shown(dir), Unsandboxed: c.Unsandboxed}
	if !c.Approved {
		request.Unobserved = w.view == nil && w.project.Pool.Blind(sandbox.Spec{Off: c.Unsandboxed}) != ""
		if err := w.commandRights().Check(ctx, w.callID, request); err != nil {
			return nil, err
		}
	}
	if !filesys.IsDir(dir) {
		return nil, fmt.Errorf("cannot run in %s, which is not a folder; create it or choose another", dir)
	}
	request.Dir = dir
	watch := w.watch(ctx, gate.Launch{Request: request})
	// Colours go first, since one may start in the middle of a secret.
	mask := func(output string) string { return watch.MaskOutput(text.Uncoloured(output)) }
	output := &capture{mask: mask, createSpill: w.createSpill, live: c.Live}
	p := &Process{Line: c.Line, log: output, watch: watch}
	if err := w.confine(p, dir, !c.Unsandboxed); err != nil {
		return nil, err
	}
	if p.spec.Off {
		p.watch.Unconfined(dir)
	}
	if !c.Unsandboxed {
		p.withheld = w.project.withheld()
	}
	cmd := sandbox.Cmd{Argv: w.shellArgv(c.Line), Env: w.commandEnv(w.shown(dir), c.Env, p.withheld), Dir: w.shown(dir)}
	l := launch{Cmd: cmd, timeout: c.Timeout, writes: true}
	if c.Terminal {
		if err := attachTerminal(p, &l, output, request); err != nil {
			return nil, err
		}
		defer closeFiles(l.Stdin)
	}
	if err := w.start(ctx, p, l); err != nil {
		closeFiles(p.Stdin)
		return nil, err
	}
	return p, nil
}

// commandRights returns the rights by which a line is judged, whose paths are those that the command sees.
func (w *Workspace) commandRights() *gate.Rights {
	if root := w.shown(w.root); root != w.root {
		return w.rights.In(root)
	}
	return w.rights
}

// watch returns the gate's judge of a process of this call.
func (w *Workspace) watch(ctx context.Context, l gate.Launch) *gate.Watch {
	if l.CallID = w.callID; w.shown(w.root) != w.root {
		l.Stored = func(path string) string { return filesys.Rebase(path, w.view.original, w.root) }
	}
	return w.rights.Watch(ctx, l)
}

// confine sets what the kernel must enforce for a process that has its watch.
func (w *Workspace) confine(p *Process, dir string, confined bool) (err error) {
	if p.spec = (sandbox.Spec{Off: true}); confined && !w.project.Pool.Off() {
		p.spec, err = p.watch.Confine(dir, w.project.Pool.Blind(sandbox.Spec{}) == "")
	}
	w.enclose(&p.spec)
	return err
}

// shell returns the program that runs command lines. It prefers bash to the user's login shell,
// and to a setting that names a shell of another language: bash is what models write and what the rules parse.
func (p *Project) shell() string {
	if chosen := p.Config.Shell; chosen != "" {
		const probe = `for n in 1; do :; done; case "$(echo x)" in x) ;; esac`
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		// A shell that is missing stays, so that starting it says so.
		if _, foreign := errors.AsType[*exec.ExitError](exec.CommandContext(ctx, chosen, "-c", probe).Run()); !foreign {
			return chosen
		}
	}
	if bash, err := exec.LookPath("bash"); err == nil {
		return bash
	}
	return "/bin/sh"
}

func (w *Workspace) shellArgv(line string) []string {
	shell := w.project.chosenShell()
	const maxArgument = 120 << 10 // Linux takes no single argument of 128 KiB
	if len(line) <= maxArgument {
		return []string{shell, "-c", line}
	}
	argv := []string{shell, "-c", `eval "set --; $(printf %s "$@")"`, shell}
	for ; len(line) > maxArgument; line = line[maxArgument:] {
		argv = append(argv, line[:maxArgument])
	}
	return append(argv, line)
}
