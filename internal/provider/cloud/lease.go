// Package cloud finds AWS, Azure and Google credentials and puts them on
// requests. Signing and token exchange are the libraries' work.
//
// Keys and key files are read here. Any other kind of sign-in is left to the
// program that made it: the vendor's own, or the one that an AWS profile names.
// Nothing is run or contacted until a request needs a credential.
package cloud

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/reeve/reeve/internal/sys/filesys"
)

const (
	programTime = time.Minute
	// margin is how long before its end a credential is renewed.
	margin = 2 * time.Minute
	// unsaidLife is how long a credential is taken to last if nothing says.
	unsaidLife = 5 * time.Minute
)

// RefusedError means that there will be no credential, however often one is asked for.
type RefusedError struct{ Reason, Remedy string }

func (e *RefusedError) Error() string { return e.Reason }

// lease holds a credential until shortly before it ends. It is safe for
// concurrent use, and the zero value is ready.
type lease[T any] struct {
	once    sync.Once
	turn    chan struct{} // a lock that can be waited for with a context
	value   T
	renewAt time.Time
}

// get returns the credential, from renew if a new one is due.
func (l *lease[T]) get(ctx context.Context, renew func() (value T, ends time.Time, err error)) (value T, err error) {
	l.once.Do(func() { l.turn = make(chan struct{}, 1) })
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return value, ctx.Err()
	}
	if time.Now().Before(l.renewAt) {
		return l.value, nil
	}
	value, ends, err := renew()
	if err != nil {
		return value, err
	}
	if ends.IsZero() {
		ends = time.Now().Add(unsaidLife)
	}
	l.value, l.renewAt = value, ends.Round(0).Add(-margin) // by the wall clock, which goes on while a laptop sleeps
	return value, nil
}

// Machine is where credentials are looked for.
type Machine struct {
	Env     func(name string) string
	Home    string
	Project string // agents can write to it, so no program is taken from there
}

// path returns the folders of PATH that programs may come from.
func (m Machine) path() []string {
	return slices.DeleteFunc(filepath.SplitList(m.Env("PATH")), func(dir string) bool {
		resolved, err := filepath.EvalSymlinks(dir)
		return err != nil || !filepath.IsAbs(dir) || filesys.Within(m.Project, resolved)
	})
}

// program returns the named program, or nil if it is not installed.
func (m Machine) program(remedy, name string, args ...string) *program {
	path := m.path()
	file := filesys.FindProgram(name, path)
	if file == "" {
		return nil
	}
	return &program{name: name, file: file, args: args, path: strings.Join(path, ":"), remedy: remedy}
}

// program prints a credential.
type program struct {
	name, file, path, remedy string
	args                     []string
}

// run gives read the program's output. The program has no terminal to prompt
// on, and runs outside the project, whose files must not steer it.
func (p *program) run(ctx context.Context, read func(output []byte) (ok bool)) error {
	limited, cancel := context.WithTimeout(ctx, programTime)
	defer cancel()
	cmd := exec.CommandContext(limited, p.file, p.args...)
	cmd.Env = append(os.Environ(), "PATH="+p.path)
	cmd.Dir, cmd.SysProcAttr, cmd.WaitDelay = "/", &syscall.SysProcAttr{Setsid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	output, err := cmd.Output()
	problem := "printed no credential"
	switch exit, failed := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		problem = "took more than a minute"
	case failed:
		problem = "failed: " + cmp.Or(strings.TrimSpace(string(exit.Stderr)), exit.Error())
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		problem = "failed: " + err.Error()
	case read(bytes.TrimSpace(output)):
		return nil
	}
	return &RefusedError{p.name + " " + problem, p.remedy}
}
