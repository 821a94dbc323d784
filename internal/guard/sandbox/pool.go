package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/reeve/reeve/internal/sys/filesys"
)

// ErrClosed is returned by a pool that has been closed.
var ErrClosed = errors.New("reeve is shutting down")

// Pool starts processes and ends them all when it is closed or reeve dies.
// It is safe for concurrent use.
type Pool struct {
	options Options
	ladder  func() []rung

	mu              sync.Mutex
	plain, confined *client
	chosen          *rung // nil until probed
	closed          bool
}

// A rung is one way to start the confining helper.
type rung struct {
	Status
	attr syscall.SysProcAttr
}

// NewPool returns a pool, which starts nothing until its first command.
func NewPool(o Options) *Pool { return &Pool{options: o, ladder: ladder} }

// Start runs cmd under spec. The context bounds the start only: the process
// runs until it exits, is stopped, or the pool is closed.
func (p *Pool) Start(ctx context.Context, spec Spec, cmd Cmd) (*Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	program, err := findProgram(cmd)
	if err != nil {
		return nil, err
	}
	spec.Off = spec.Off || p.Off()
	if spec.Off && spec.View != "" { // only the confining helper has mounts of its own
		spec = Spec{Writable: []string{"/"}, View: spec.View}
	}
	if !spec.Off {
		if err := p.Require(); err != nil {
			return nil, err
		}
	}
	helper, method, err := p.helperFor(spec)
	if err != nil {
		return nil, err
	}
	spec.Off = method == None
	spec.watched = cmd.Observe != nil && (!spec.Off || spec.AlwaysObserve) && helper.blind == ""
	process, err := helper.start(ctx, launch{Spec: spec, Program: program, Dir: cmd.Dir, Argv: cmd.Argv, Env: cmd.Env},
		[]*os.File{cmd.Stdin, cmd.Stdout, cmd.Stderr}, cmd.Observe)
	if err != nil {
		return nil, err
	}
	process.Method = method
	return process, nil
}

// Off reports whether the sandbox is switched off.
func (p *Pool) Off() bool { return p.options.Mode == "off" }

// Blind says why the calls of a command that runs under spec cannot be observed, or returns "" if they can.
func (p *Pool) Blind(spec Spec) string {
	spec.Off = spec.Off || p.Off()
	if spec.Off && !spec.AlwaysObserve {
		return "it runs outside the sandbox"
	}
	helper, method, err := p.helperFor(spec)
	switch {
	case err != nil:
		return err.Error()
	case method == None && !spec.AlwaysObserve:
		return "there is no sandbox"
	}
	return helper.blind
}

// Probe finds the strongest confinement that works here, by trying it. The
// answer is kept, so the pool never changes its mind.
func (p *Pool) Probe() (Status, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return Status{}, ErrClosed
	}
	if err := p.probe(); err != nil {
		return Status{}, err
	}
	return p.chosen.Status, nil
}

// Require fails if the mode is "required" and this machine cannot enforce all of a [Spec].
func (p *Pool) Require() error {
	if p.options.Mode != "required" {
		return nil
	}
	status, err := p.Probe()
	if err == nil && status.Gap != "" {
		err = fmt.Errorf("sandbox.mode is \"required\", but %s; see `reeve doctor`", status.Gap)
	}
	return err
}

// Close ends every process, and returns when they are gone.
func (p *Pool) Close() error {
	p.mu.Lock()
	p.closed = true
	helpers := []*client{p.plain, p.confined}
	p.mu.Unlock()
	var closing sync.WaitGroup
	for _, helper := range helpers {
		if helper != nil {
			closing.Go(helper.close)
		}
	}
	closing.Wait()
	return nil
}

func (p *Pool) helperFor(spec Spec) (*client, Method, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, None, ErrClosed
	}
	if spec.Off {
		helper, err := revive(&p.plain, rung{Status: Status{Method: None}})
		return helper, None, err
	}
	if err := p.probe(); err != nil {
		return nil, None, err
	}
	helper, err := revive(&p.confined, *p.chosen)
	return helper, p.chosen.Method, err
}

// revive returns the helper in slot, starting one if there is none or it died.
func revive(slot **client, r rung) (*client, error) {
	if *slot == nil || (*slot).dead() {
		helper, err := startHelper(r)
		if err != nil {
			return nil, err
		}
		*slot = helper
	}
	return *slot, nil
}

// probe climbs down the ladder until a helper starts.
func (p *Pool) probe() error {
	if p.chosen != nil {
		return nil
	}
	var cause, err error
	for _, r := range p.ladder() {
		if p.confined, err = startHelper(r); err != nil {
			if !errors.As(err, new(refusal)) {
				return err // a passing fault must not weaken the sandbox for good
			}
			cause = err
			continue
		}
		if r.Method != None && r.Method != Seatbelt && p.confined.blind != "" {
			r.Gap, r.Remedy = unwatched(r.Method)+", because "+p.confined.blind, "It needs Linux 5.19, and no other program that watches reeve's system calls"
		}
		if cause != nil && r.Method != Namespaces {
			r.Gap += fmt.Sprintf(" (%v)", cause)
		}
		p.chosen = &r
		if r.Gap != "" && p.options.Warn != nil && p.options.Mode != "required" && !p.Off() {
			p.options.Warn("sandbox: " + r.Gap + "; see `reeve doctor`")
		}
		return nil
	}
	return err
}

// unwatched says what a method on Linux leaves out when it cannot have calls judged.
func unwatched(m Method) string {
	if m == Namespaces {
		return "rules bind only the files that exist when a command starts, and the network gate only programs that heed proxy variables"
	}
	return "only writes outside the writable folders are stopped: read-only and hidden paths and sandbox.network are not enforced on commands"
}

// findProgram resolves cmd's program as a shell with its environment would,
// except that relative PATH entries, which a project controls, are skipped.
func findProgram(cmd Cmd) (string, error) {
	if len(cmd.Argv) == 0 || cmd.Argv[0] == "" {
		return "", errors.New("no program to run")
	}
	name := cmd.Argv[0]
	if strings.Contains(name, "/") {
		return name, nil
	}
	path := "/usr/local/bin:/usr/bin:/bin"
	for _, entry := range slices.Backward(cmd.Env) {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			path = value
			break
		}
	}
	if file := filesys.FindProgram(name, filepath.SplitList(path)); file != "" {
		return file, nil
	}
	return "", &notFound{name}
}

// notFound is the error for a program that is not installed. It matches
// [os.ErrNotExist].
type notFound struct{ name string }

func (e *notFound) Error() string { return fmt.Sprintf("%q is not in PATH", e.name) }
func (e *notFound) Unwrap() error { return os.ErrNotExist }
