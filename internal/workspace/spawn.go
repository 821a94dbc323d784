package workspace

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/wait"
)

const (
	maxProgramOutput = 64 << 20
	maxProgramErrors = 64 << 10
)

// Program is something that reeve or the user's trusted settings chose to run,
// such as a server, a hook, a formatter or git. The rules for commands do not
// apply, its output is not masked, and it ends when reeve does.
type Program struct {
	Argv []string
	Dir  string   // relative to the workspace's Dir, which is the default
	Env  []string // NAME=value, added to the environment
	// Confined gives it the sandbox and the environment of the agent's
	// commands. Otherwise it has reeve's own environment, keys included.
	Confined bool
	// Analyses, with Confined, lets it see every file of the project and change
	// none. The caller must filter what it says.
	Analyses bool
	// Writes says that it may change the project, and that undo should cover
	// what it changes. It can then gain no privileges, as through sudo.
	Writes bool

	// vet, where the program can be observed, may refuse each of its calls. Undo then covers what it changes.
	vet sandbox.Observer
}

// ProgramResult is what a [Program] came to.
type ProgramResult struct {
	Stdout []byte
	Stderr string // its last 64 KiB
	Exit   int
}

// Spawn starts a program with pipes. The context bounds only the start, and
// the caller must call [Process.Stop]. If the program is not installed, the error
// matches [os.ErrNotExist].
func (w *Workspace) Spawn(ctx context.Context, program Program) (_ *Process, err error) {
	dir := w.Abs(program.Dir)
	p := &Process{Line: strings.Join(program.Argv, " "), spec: sandbox.Spec{Off: true}, log: &lastBytes{limit: maxProgramErrors}}
	l := launch{Cmd: sandbox.Cmd{Argv: program.Argv}, own: true, writes: program.Writes && w.journal != nil, vet: program.vet}
	p.watch = w.watch(ctx, gate.Launch{Request: policy.Request{Key: policy.Bash, Tool: w.tool, Target: p.Line, Dir: dir}, Unattended: true})
	switch {
	case program.Analyses && !w.project.Pool.Off():
		p.spec = p.watch.ConfineAnalyser(w.project.Pool.Blind(sandbox.Spec{}) == "")
		w.enclose(&p.spec)
	case program.Analyses:
		w.enclose(&p.spec)
	case program.Confined || program.Writes:
		if err = w.confine(p, dir, program.Confined); err != nil {
			return nil, err
		}
	}
	if p.spec.AlwaysObserve = true; p.spec.View != "" {
		dir = w.shown(dir)
	}
	if l.Dir = dir; program.Confined {
		l.Env = w.commandEnv(dir, program.Env, w.project.withheld())
	} else {
		l.Env = overlayEnv(os.Environ(), slices.Concat(w.project.Config.Others.Variables, []string{"PWD=" + dir}, program.Env))
	}
	if l.Stdin, p.Stdin, err = os.Pipe(); err == nil {
		p.Stdout, l.Stdout, err = os.Pipe()
	}
	defer closeFiles(l.Stdin, l.Stdout)
	if err == nil {
		err = w.start(ctx, p, l)
	}
	if err != nil {
		closeFiles(p.Stdin, p.Stdout)
		return nil, err
	}
	return p, nil
}

// Exec runs a program to its end with the given input. If ctx ends first the
// program is stopped. A non-zero exit is not an error.
func (w *Workspace) Exec(ctx context.Context, p Program, input []byte) (ProgramResult, error) {
	child, err := w.Spawn(ctx, p)
	if err != nil {
		return ProgramResult{}, err
	}
	defer child.Stdin.Close() // which ends a write that nobody reads
	go func() {
		_, _ = child.Stdin.Write(input) // a program need not read its input
		_ = child.Stdin.Close()
	}()
	output := &lastBytes{limit: maxProgramOutput, overflow: make(chan struct{})}
	outputPump := startPump(child.Stdout, output)
	select {
	case <-child.exited:
	case <-output.overflow:
		child.Stop()
	case <-ctx.Done():
		child.Stop()
		return ProgramResult{Stderr: child.Output(), Exit: child.Exit()}, context.Cause(ctx)
	}
	outputPump.drain()
	if wait.Over(output.overflow) {
		return ProgramResult{}, fmt.Errorf("%s printed more than the limit of %d MiB", p.Argv[0], maxProgramOutput>>20)
	}
	return ProgramResult{Stdout: output.bytes(), Stderr: child.Output(), Exit: child.Exit()}, nil
}

// lastBytes keeps the end of what is written to it.
type lastBytes struct {
	limit    int
	overflow chan struct{} // if not nil, closed when the limit is first passed

	mu   sync.Mutex
	kept []byte
	full bool
}

func (l *lastBytes) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.kept = append(l.kept, p...); len(l.kept) > l.limit {
		l.kept = l.kept[len(l.kept)-l.limit:]
		if !l.full && l.overflow != nil {
			close(l.overflow)
		}
		l.full = true
	}
	return len(p), nil
}

func (*lastBytes) Close() error       { return nil }
func (*lastBytes) mute()              {}
func (l *lastBytes) outcome() Outcome { return Outcome{Output: plain(string(l.bytes()))} }

// bytes returns a slice that later writes leave alone.
func (l *lastBytes) bytes() []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.kept[:len(l.kept):len(l.kept)]
}
