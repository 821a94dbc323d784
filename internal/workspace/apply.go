package workspace

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/diff"
)

// Edit is one change to one file.
type Edit struct {
	Path   string
	MoveTo string // if set, the file ends up there, replacing any other
	Delete bool   // a link is removed itself, not its target

	// Change makes the new content; nil keeps the old. It is given the file as
	// this agent may read it, so its errors reveal nothing, and must leave any
	// redacted lines in place. It may be called several times and must not change old.
	Change func(old []byte, exists bool) ([]byte, error)

	// Blind promises that neither Change's result nor its error tells anything of
	// the old text. The agent then needs no right to read the file.
	Blind bool
}

// Changed is the outcome of one [Edit].
type Changed struct {
	Path, MoveTo     string // absolute, as the caller named them
	Created, Deleted bool
	Diff             diff.Diff // of what this agent may read
}

// step is an edit with its paths resolved.
type step struct {
	Edit
	from, to place // the same, unless the edit is a move
	unlinks  bool  // from.link is to be removed, and its target left alone
	readable bool  // the old content may be shown
}

// redoPatience is how long an edit is tried again while other programs write to its files.
const redoPatience = 2 * time.Second

var errMoved = errors.New("it changed while the edit waited for approval; read it again")

// Apply makes all the edits, in order, or none of them. An error about one file
// is an [*Error]. Files that are left as they were are not written.
//
// If a file changes between being read and being replaced, the edits are made
// again on the new content. Where that would discard the change, Apply fails.
func (w *Workspace) Apply(ctx context.Context, edits ...Edit) ([]Changed, error) {
	steps := make([]step, len(edits))
	var paths []string
	for i, e := range edits {
		steps[i] = w.locate(e)
		paths = append(paths, steps[i].from.real, steps[i].to.real)
	}
	approved, err := w.authorize(ctx, steps)
	if err != nil {
		return nil, err
	}
	discarded := w.discarded(steps)
	unlock, err := w.lock(ctx, paths)
	if err != nil {
		return nil, err
	}
	defer unlock()
	for wait := newBackoff(redoPatience); ; {
		d, err := w.draft(steps)
		if err != nil {
			return nil, err
		}
		if stale := d.differsFrom(approved); stale != nil {
			return nil, w.fail(stale.path, errMoved)
		}
		if stale := d.overwrites(discarded); stale != nil {
			return nil, w.fail(stale.path, errChanged)
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		err = w.commit(d.files)
		if interrupted(err) && wait.pause(ctx) {
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, f := range d.files {
			w.touch(chat.Touch{Path: f.path, Hash: f.now.hash(), Base: f.now.base, Changed: f.changed()})
		}
		return d.changes, nil
	}
}

// discarded returns, by real path, the hash of each file whose content the steps throw
// away, as this call first saw it. Such a step cannot be redone on top of another's change.
func (w *Workspace) discarded(steps []step) map[string]string {
	hashes := map[string]string{}
	for _, s := range steps {
		onlyLink := s.unlinks && s.Delete
		if (s.Blind || s.MoveTo != "") && !onlyLink {
			hashes[s.to.real] = w.firstHash(s.to.real)
		}
	}
	return hashes
}

// firstHash returns the hash that [Workspace.Replaces] last found at a real path during this call, or else the present one.
func (w *Workspace) firstHash(path string) string {
	if w.touches != nil {
		if hash, ok := w.touches.inspected.LoadAndDelete(path); ok {
			return hash.(string)
		}
	}
	return w.HashOf(path)
}

func (w *Workspace) locate(e Edit) step {
	s := step{Edit: e, from: w.resolve(e.Path)}
	s.to = s.from
	if e.MoveTo != "" {
		if s.to = w.resolve(e.MoveTo); s.to.real == s.from.real {
			s.MoveTo = ""
		}
	}
	s.unlinks = s.from.link != "" && (s.Delete || s.MoveTo != "")
	if s.unlinks && s.Delete {
		aliases := s.from.aliases[:max(0, slices.Index(s.from.aliases, s.from.link))]
		s.from = place{real: s.from.link, link: s.from.link, aliases: aliases}
		s.to = s.from
	}
	s.Blind = s.Delete || s.Blind && s.MoveTo == "" // a move carries the content to a new name
	return s
}

// authorize passes the steps through the gate, with no lock held. If that takes
// a question, it returns the draft that the user was shown.
func (w *Workspace) authorize(ctx context.Context, steps []step) (*draft, error) {
	var reads, writes []policy.Request
	var owner []int // the step of each write
	for i := range steps {
		s := &steps[i]
		if s.Blind {
			s.readable = w.judge(w.requests(policy.Read, s.from)) == config.Allow
		} else if s.readable = s.from.info != nil; s.readable {
			reads = append(reads, w.requests(policy.Read, s.from)...)
		}
		writes = append(writes, w.requests(policy.Edit, s.from)...)
		if s.MoveTo != "" {
			writes = append(writes, w.requests(policy.Edit, s.to)...)
		}
		for len(owner) < len(writes) {
			owner = append(owner, i)
		}
	}
	if w.judge(writes) != config.Ask {
		return nil, w.rights.Check(ctx, w.callID, append(writes, reads...)...)
	}
	if err := w.rights.Check(ctx, w.callID, reads...); err != nil {
		return nil, err
	}
	// An edit that cannot be made is not worth a question.
	d, err := w.draft(steps)
	if err != nil {
		return nil, err
	}
	for i, step := range owner {
		writes[i].Preview = func() string { return d.changes[step].Diff.Text }
	}
	return d, w.rights.Check(ctx, w.callID, writes...)
}

// Replaces returns the touch that a read of path would record, if a write there
// could go ahead and would destroy some content. Like [Workspace.HashOf], it is
// for comparing only. The call's next write there fails if the file is no longer as it was found.
func (w *Workspace) Replaces(path string) (t chat.Touch, ok bool) {
	p := w.resolve(path)
	if w.judge(w.requests(policy.Edit, p)) == config.Deny {
		return t, false
	}
	t = chat.Touch{Path: p.real, Hash: w.HashOf(p.real)}
	if w.touches != nil {
		w.touches.inspected.Store(t.Path, t.Hash)
	}
	return t, t.Hash != "" && t.Hash != Hash(nil)
}

// missing is the error for a file that an edit needs and does not find.
type missing struct{}

func (missing) Error() string { return "no such file; check the path" }
func (missing) Unwrap() error { return fs.ErrNotExist }

// ErrMissing is what an [Edit]'s Change returns when it needs a file that does
// not exist. It matches [fs.ErrNotExist].
var ErrMissing error = missing{}
