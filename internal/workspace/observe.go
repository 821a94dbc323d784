package workspace

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree/undo"
)

// observer hears of each call that one process and its descendants are about to make.
// It has the gate judge the call, and the journal save what a write would destroy.
type observer struct {
	watch    *gate.Watch
	vet      sandbox.Observer // if set, it has the first say on all but reading
	journal  *undo.Journal
	precious []string // where writes are recorded
	// forgo is set for a program of the user's own, which goes on even if what it destroys cannot be saved.
	forgo bool
	// movedIn has the older paths in scratch space that were to be renamed into a precious place.
	movedIn sync.Map
}

func (o *observer) observe(call *sandbox.Call) syscall.Errno {
	if o.vet != nil && call.Action != sandbox.Read {
		if errno := o.vet(call); errno != 0 {
			return errno
		}
	}
	switch errno, done := o.watch.Judge(call); {
	case done:
		return errno
	case call.Action == sandbox.Unknown:
		o.journal.Note(fmt.Sprintf("The program %s kept reeve from seeing what it wrote, so undo misses that.", filepath.Base(call.Program())))
	case call.Action.Changes():
		return o.write(call)
	}
	return 0
}

func (o *observer) write(call *sandbox.Call) syscall.Errno {
	w := undo.Write{Effect: effectOf(call.Action), Thread: call.Thread, Forgo: o.forgo}
	if filesys.WithinAny(o.precious, call.Path) || call.Action == sandbox.Remove && o.wasMovedIn(call.Path) {
		w.Path = call.Path
	}
	// What is moved in from scratch space may be the user's only copy, which undo must then put back.
	arrives := w.Path != "" && call.Action == sandbox.Rename
	if call.From != "" && filesys.WithinAny(o.precious, call.From) {
		w.From = call.From
	} else if o.journal != nil && arrives && o.journal.Predates(call.From) {
		w.From = call.From
		o.movedIn.Store(call.From, true)
	}
	if w.Path == "" && w.From == "" {
		return 0
	}
	w.ByGit = func() bool { // git clean treats a nested repository as so many files
		return filepath.Base(call.Program()) == "git" && !slices.Contains(call.Argv(), "clean")
	}
	if loss := o.journal.Before(w); loss != nil {
		if o.watch.Lose(call, loss) != nil {
			return syscall.EPERM
		}
		w.Forgo = true
		_ = o.journal.Before(w) // which now refuses nothing
	}
	return 0
}

// wasMovedIn reports whether a path is or lies in one of those. Between file systems a rename fails, and mv copies and deletes.
func (o *observer) wasMovedIn(path string) bool {
	for ; path != "/" && path != "."; path = filepath.Dir(path) {
		if _, moved := o.movedIn.Load(path); moved {
			return true
		}
	}
	return false
}

func effectOf(action sandbox.Action) undo.Effect {
	return [...]undo.Effect{
		sandbox.Write: undo.Overwrite, sandbox.Append: undo.Append, sandbox.Create: undo.Create, sandbox.Remove: undo.Remove,
		sandbox.Rename: undo.Move, sandbox.Exchange: undo.Swap, sandbox.Link: undo.Link, sandbox.Chmod: undo.Chmod, sandbox.Touch: undo.Touch,
	}[action]
}
