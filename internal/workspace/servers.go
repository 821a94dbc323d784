package workspace

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/sys/filesys"
)

// Environ turns variables into the form of [Program.Env].
func Environ(variables map[string]string) (env []string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	return env
}

// Send writes to the program's input, and gives up when ctx ends. Calls must not overlap.
func (p *Process) Send(ctx context.Context, data []byte) error {
	expired := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = p.Stdin.SetWriteDeadline(time.Now())
		close(expired)
	})
	_, err := p.Stdin.Write(data)
	if !stop() {
		<-expired
		_ = p.Stdin.SetWriteDeadline(time.Time{})
	}
	return err
}

// Changing makes undo cover whatever changes in the project until done is
// called, such as the work of a server that is already running.
func (w *Workspace) Changing(ctx context.Context) (done func(), err error) {
	return w.journal.AfterCommand, w.journal.BeforeCommand(ctx, false)
}

// Find returns the path of an installed program, or "". A bare name is looked
// for in dirs and then in the absolute folders of the PATH.
func (w *Workspace) Find(program string, dirs ...string) string {
	if strings.Contains(program, "/") {
		return filesys.FindProgram(filepath.Base(program), []string{filepath.Dir(w.Abs(program))})
	}
	return filesys.FindProgram(program, slices.Concat(dirs, filepath.SplitList(w.project.Config.Env("PATH"))))
}
