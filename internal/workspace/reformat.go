package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/text"
)

// Reformat runs a program that rewrites, in place, a file that this call has
// just changed. Undo and the call's touch then cover the result. If the program
// fails, the file is put back as it was, and the error says where the content
// that this displaced is kept. Where programs can be observed, it does not get
// to overwrite what somebody else has saved there meanwhile.
func (w *Workspace) Reformat(ctx context.Context, path string, p Program) (changed bool, err error) {
	target := w.RealPath(path)
	unlock, err := w.lock(ctx, []string{target})
	if err != nil {
		return false, err
	}
	defer unlock()
	before, err := w.Unredacted(target)
	if err != nil {
		return false, err
	}
	if !w.leftAs(target, before) {
		return false, errSavedMeanwhile
	}
	watch := rewriteWatch{path: w.shown(target), isIntact: func() bool { return w.HashOf(target) == Hash(before) }}
	p.vet = watch.vet
	outcome, err := w.Exec(ctx, p, nil)
	if err == nil && outcome.Exit != 0 {
		err = fmt.Errorf("exit code %d: %s", outcome.Exit, text.Head(cmp.Or(outcome.Stderr, string(outcome.Stdout)), 500))
	}
	after, readErr := w.Unredacted(target)
	if readErr == nil && bytes.Equal(before, after) {
		return false, err
	}
	if watch.observed.Load() && !watch.wrote.Load() {
		return false, errSavedMeanwhile
	}
	if err = cmp.Or(err, readErr); err != nil {
		return false, errors.Join(err, w.restore(target, before))
	}
	if !watch.observed.Load() {
		w.journal.Wrote(target)
	}
	w.touch(chat.Touch{Path: target, Hash: Hash(after), Changed: true})
	return true, nil
}

var errSavedMeanwhile = errors.New("something else changed the file meanwhile, and that was not overwritten; read it again")

// leftAs reports whether content is what this call last left at a real path.
func (w *Workspace) leftAs(path string, content []byte) bool {
	hash := Hash(content)
	return !slices.ContainsFunc(w.Touched(), func(t chat.Touch) bool { return t.Path == path && t.Hash != hash })
}

// rewriteWatch lets a program begin to change a file only while that is as the program found it.
type rewriteWatch struct {
	path     string
	isIntact func() bool
	// observed is set by any call, and so by the one that starts the program.
	observed, wrote atomic.Bool
}

func (r *rewriteWatch) vet(call *sandbox.Call) syscall.Errno {
	r.observed.Store(true)
	switch {
	case call.Action == sandbox.Unknown:
	case call.Path != r.path && call.From != r.path, r.wrote.Load():
		return 0
	case !r.isIntact():
		return syscall.EPERM
	}
	r.wrote.Store(true)
	return 0
}

// Rehash counts the files that this call changed as its work in whatever state
// they are now, after a program of the user's has had its turn on them.
func (w *Workspace) Rehash() {
	for _, t := range w.Touched() {
		if t.Changed && t.Hash != "" {
			t.Hash = w.HashOf(t.Path)
			w.touch(t)
		}
	}
}

// restore puts content back after a program has failed. What it displaces may be
// the user's save and not the program's doing, so a copy is kept and named in the error.
func (w *Workspace) restore(path string, content []byte) error {
	d := &draft{w: w, byPath: map[string]*staged{}}
	f, err := d.file(path, w.resolve(path))
	if err != nil {
		return err
	}
	w.journal.Wrote(path) // or the program's work would count as the user's
	f.now.exists, f.now.content, f.now.written = true, content, true
	if !f.was.exists || !w.rights.CanRead(path) || w.HasSegments(path) {
		return w.commit(d.files) // the agent could read a copy
	}
	kept, err := w.Spill(string(f.was.content))
	if err != nil {
		return fmt.Errorf("the file was left as it is now, since no copy could be kept: %w", err)
	}
	err = w.commit(d.files)
	if err != nil {
		return err
	}
	return fmt.Errorf("the file had changed meanwhile and was put back; what it held is in %s", kept)
}
