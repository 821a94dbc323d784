package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/text"
)

// Reformat runs a program that rewrites, in place, a file that this call has
// just changed. Undo and the call's touch then cover the result. If the program
// fails, the file is put back as it was.
func (w *Workspace) Reformat(ctx context.Context, path string, p Program) (changed bool, err error) {
	target := w.RealPath(path)
	unlock, err := w.project.locks.lock(ctx, []string{target})
	if err != nil {
		return false, err
	}
	defer unlock()
	before, err := w.Unredacted(target)
	if err != nil {
		return false, err
	}
	outcome, err := w.Exec(ctx, p, nil)
	if err == nil && outcome.Exit != 0 {
		err = fmt.Errorf("exit code %d: %s", outcome.Exit, text.Head(cmp.Or(outcome.Stderr, string(outcome.Stdout)), 500))
	}
	after, readErr := w.Unredacted(target)
	if readErr == nil && bytes.Equal(before, after) {
		return false, err
	}
	if err = cmp.Or(err, readErr); err != nil {
		return false, errors.Join(err, w.restore(target, before))
	}
	w.journal.Wrote(target)
	w.touch(chat.Touch{Path: target, Hash: Hash(after), Changed: true})
	return true, nil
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

func (w *Workspace) restore(path string, content []byte) error {
	d := &draft{w: w, byPath: map[string]*staged{}}
	f, err := d.file(path, w.resolve(path))
	if err != nil {
		return err
	}
	w.journal.Wrote(path) // or the program's work would count as the user's
	f.now.exists, f.now.content, f.now.written = true, content, true
	return w.commit(d.files)
}
