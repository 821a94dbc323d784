package workspace

import (
	"context"
	"maps"
	"slices"
	"time"
)

// Environ turns variables into the form of [Program.Env].
func Environ(variables map[string]string) (env []string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	return env
}

// Send writes to the program's input, and gives up when ctx ends. Calls must not overlap.
func (c *Child) Send(ctx context.Context, data []byte) error {
	expired := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = c.Stdin.SetWriteDeadline(time.Now())
		close(expired)
	})
	_, err := c.Stdin.Write(data)
	if !stop() {
		<-expired
		_ = c.Stdin.SetWriteDeadline(time.Time{})
	}
	return err
}

// Changing makes undo cover whatever changes in the project until done is
// called, such as the work of a server that is already running.
func (w *Workspace) Changing(ctx context.Context) (done func(), err error) {
	return w.journal.AfterCommand, w.journal.BeforeCommand(ctx)
}

// HasSegments reports whether a file has parts that an edit must leave as they
// are, so that only [Workspace.Apply] may change it.
func (w *Workspace) HasSegments(path string) bool {
	p := w.resolve(path)
	if p.info == nil || !p.info.Mode().IsRegular() || !w.rights.Redacts(p.real) {
		return false
	}
	f, err := w.open(path, p)
	if err != nil {
		return true
	}
	defer f.Close()
	content, err := readAll(f.os, f.Size)
	return err != nil || w.rights.HasSegments(p.real, narrow(content))
}
