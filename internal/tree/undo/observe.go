package undo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/reeve/reeve/internal/tree"
)

// Effect is what is about to happen to a path.
type Effect uint8

// The effects.
const (
	Overwrite Effect = iota + 1 // it is opened for writing, or truncated
	Append                      // it is opened to be added to
	Create                      // it is made, unless it exists
	Remove                      // it loses its name
	Move                        // From takes its place
	Swap                        // it trades places with From
	Link                        // it becomes another name of From
	Chmod
	Touch // its times are set

	// leave and share are what Move and Link do to From.
	leave
	share
)

// Write is a system call that an observed command is about to make.
type Write struct {
	Effect Effect
	// Path and From are real paths. One is empty if it lies where nothing is recorded.
	Path, From string
	// Thread is the caller. Its call is over once it makes another, or is gone.
	Thread int
	// ByGit reports whether the caller is git, at work on its own files.
	ByGit func() bool
	// Forgo lets it go on even if it destroys what cannot be saved.
	Forgo bool
}

// LossError says that a write would destroy content that could not be saved.
type LossError struct {
	Path string // from the project's root, or absolute if outside it
	Err  error
}

func (e *LossError) Error() string {
	return fmt.Sprintf("%s cannot be saved for undo: %v", e.Path, e.Err)
}
func (e *LossError) Unwrap() error { return e.Err }

// Predates reports whether what stands at a path was last written before the prompt began.
func (j *Journal) Predates(realPath string) bool {
	s, _ := tree.Stat(realPath)
	return s.Exists() && tree.Predates(s.Modified(), j.began)
}

// Before records a write, and saves what it would destroy. When it returns, the
// record is on disk. The only error is a [*LossError].
func (j *Journal) Before(w Write) error {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	err := j.open()
	if err == nil {
		delete(j.calls, w.Thread)
		j.call = &w
		err = j.observe(w)
		j.call = nil
		j.sweepSoon()
		err = errors.Join(err, j.commit())
		if call := j.calls[w.Thread]; call != nil {
			call.began = time.Now() // only now, since saving can take long
		}
	}
	if loss, ok := errors.AsType[*LossError](err); ok {
		return loss
	}
	if err != nil {
		return j.unrecorded(w, err)
	}
	return nil
}

// unrecorded lets a write go on that could not be recorded, unless it destroys something.
func (j *Journal) unrecorded(w Write, cause error) error {
	j.trouble = fmt.Sprintf("Some changes could not be recorded, so undo will miss them: %v.", cause)
	doomed := w.Path
	if doomed == "" {
		doomed = w.From
	}
	now, _ := look(doomed)
	destroys := w.Effect == Overwrite || w.Effect == Remove || w.Effect == Move
	name := j.store.name(doomed)
	if !destroys || !now.isFile() || now.Size == 0 || w.Forgo || j.rebuilt.folderOf(name) != "" {
		return nil
	}
	return &LossError{name, cause}
}

func (j *Journal) observe(w Write) error {
	switch w.Effect {
	case Move:
		return j.move(w.From, w.Path)
	case Swap:
		return errors.Join(j.move(w.From, w.Path), j.move(w.Path, w.From))
	case Link:
		j.alias(w.From, w.From)
		j.alias(w.From, w.Path)
		return errors.Join(j.touch(w.From, share), j.touch(w.Path, Create))
	default:
		return j.touch(w.Path, w.Effect)
	}
}

// move records the move of a file, or of a folder with all that it holds.
func (j *Journal) move(from, to string) error {
	if from == "" && to != "" { // what arrives is only known once it has
		if entries, _ := os.ReadDir(to); len(entries) == 0 { // a folder with something in it is never replaced
			j.arriving = append(j.arriving, to)
		}
		return j.touch(to, Move)
	}
	effect := leave
	// From then on nothing would be heard of a write to it, or its record could be given up.
	if to == "" || j.rebuilt.folderOf(j.store.name(to)) != "" && j.rebuilt.folderOf(j.store.name(from)) == "" {
		effect = Overwrite
	}
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // the call will fail, or moves what nobody can read
		}
		target := ""
		if to != "" {
			target = to + path[len(from):]
		}
		if len(j.shared) > 0 {
			j.alias(path, target)
		}
		if err := errors.Join(j.touch(path, effect), j.touch(target, Move)); err != nil {
			return err
		}
		if entry.IsDir() && j.gaveUp(path) && (target == "" || j.gaveUp(target)) {
			return fs.SkipDir
		}
		return nil
	})
}

// touch records one path's part in a write.
func (j *Journal) touch(path string, effect Effect) error {
	if path == "" || j.gaveUp(path) {
		return nil
	}
	now, err := look(path)
	if err != nil {
		return nil //nolint:nilerr // the call will fail for the same reason
	}
	name := j.store.name(path)
	switch {
	case now.Mode&fs.ModeIrregular != 0, now.Exists() && effect == Create, now.Mode.IsDir() && (effect == Overwrite || effect == Append) && j.call.Effect != Move:
		return nil
	case !now.Exists() && effect != Overwrite && effect != Append && effect != Create && effect != Move:
		return nil
	case effect == Touch && j.last(name) == nil && j.uncopied(now) == nil:
		return nil // undo leaves times alone
	}
	j.beforeGit(name, effect)
	if j.last(name) == nil && !j.charge(name, 1, 0) {
		return nil
	}
	mayBeShared := j.last(name) == nil || j.last(name).has(contested)
	c := j.begin(name, now)
	if mayBeShared && now.isRegular() && (effect == Overwrite || effect == Append) && isBeingWritten(path, func() {}) {
		c.flags |= contested
		j.save(c)
	}
	j.await(c, now)
	if now.isRegular() && now.links > 1 && (effect == Overwrite || effect == Append || effect == Chmod || effect == Touch) {
		j.reopenAliases(now)
	}
	return j.preserve(c, now, effect)
}

// alias notes that the file at one real path is about to be found at another, if it has or gets several names.
func (j *Journal) alias(from, to string) {
	if from == "" || to == "" || j.gaveUp(to) {
		return
	}
	if now, _ := look(from); now.isRegular() && (now.links > 1 || j.call.Effect == Link) {
		j.shared[now.inode] = append(j.shared[now.inode], j.store.name(to))
	}
}

// reopenAliases notes that a write also reaches the other names that this prompt gave a file.
func (j *Journal) reopenAliases(now status) {
	for _, name := range j.shared[now.inode] {
		if alias, _ := look(j.store.abs(name)); alias.inode == now.inode && !j.gaveUp(j.store.abs(name)) {
			j.await(j.begin(name, alias), alias)
		}
	}
}

// begin returns the open change of a path that the agent finds with the status now.
func (j *Journal) begin(name string, now status) *change {
	j.catchUp(name, now)
	last := j.last(name)
	j.pending[last].resume()
	if last != nil && last.isVoid() {
		j.drop(last)
		last = j.last(name)
	}
	continues := last != nil && (last.has(open) || !last.has(suspect) && j.isAsLeft(last, now))
	if continues && last.part == len(j.parts) && !last.has(undone) {
		if !last.has(open) {
			j.release(&last.after)
			last.flags, last.after = last.flags&^(listed|held)|open, version{}
			j.save(last)
		}
		return last
	}
	if last != nil && last.has(open) {
		j.settle(last, now)
		last = j.last(name)
	}
	c := j.add(name, now.version)
	c.flags = open
	if last != nil && !continues {
		c.flags |= interrupted
	}
	if j.call != nil && gitDirOf(name) != "" && j.call.ByGit() {
		c.flags |= byGit
	}
	if now.isFile() && now.Size > 0 {
		j.exposed[now.inode] = append(j.exposed[now.inode], c)
	}
	j.save(c)
	return c
}

// isAsLeft reports whether a path, which has the status now, is as a settled change left it.
func (j *Journal) isAsLeft(c *change, now status) bool {
	path := j.store.abs(c.path)
	switch {
	case now.looksLike(c.after) && !c.after.hashed(), holds(path, now, c.after):
		return true
	case c.has(held): // a process of the agent's went on adding to it
		return now.inode == c.after.inode && now.Size >= c.after.Size
	}
	return now.isRegular() && j.sameIndex(c, path, c.after)
}

// uncopied returns the changes that began with the content of a file, and have no copy of it yet.
func (j *Journal) uncopied(now status) (changes []*change) {
	for _, c := range j.exposed[now.inode] {
		intact := c.before.modified == now.modified && c.before.Size == now.Size || c.has(appended) && c.before.Size <= now.Size
		if now.isFile() && intact && j.changes[c.id] == c {
			changes = append(changes, c)
		}
	}
	return changes
}

// preserve saves a file's content, if an effect endangers it and no copy has been made.
func (j *Journal) preserve(c *change, now status, effect Effect) error {
	const small = 1 << 20
	path, rebuilt := j.store.abs(c.path), j.rebuilt.folderOf(c.path) != ""
	if err := j.unlink(c, now); err != nil {
		return j.lost(c.path, err)
	}
	// These leave the content where it can be found. A small file is saved all the
	// same, since the user may go on to edit it.
	harmless := effect == leave || effect == Chmod || effect == Append || effect == share && rebuilt
	if harmless && now.isRegular() && (now.Size > small || rebuilt) {
		for _, exposed := range j.uncopied(now) {
			if effect == Append && !exposed.has(appended) {
				exposed.flags |= appended
				j.save(exposed)
			}
			if effect == leave && !rebuilt {
				j.keepMoved(exposed, path, now)
			}
		}
		return nil
	}
	leaving := effect == Remove || effect == Move && j.call.Effect != Swap
	if rebuilt && leaving { // a package manager's other links to it are never written
		now.links = 1
	}
	for _, exposed := range j.uncopied(now) {
		if !j.charge(c.path, 0, now.Size) {
			return nil
		}
		if err := j.keep(&exposed.before, path, now, leaving); err != nil {
			return j.lost(c.path, err)
		}
		j.save(exposed)
		leaving = false // one link is enough to take care of
		if exposed.before.kept != 0 && (effect == Remove || effect == Move) {
			j.linked[c] = exposed
		}
	}
	delete(j.exposed, now.inode)
	return nil
}

// keepMoved copies a large file that is about to be moved, while the prompt's allowance for
// that lasts. Without a copy, it can be moved back only until somebody else changes or deletes it.
func (j *Journal) keepMoved(c *change, path string, now status) {
	if j.has(c.before) || j.movedBytes+now.Size > j.store.movedQuota {
		return
	}
	if j.keep(&c.before, path, now, false) == nil {
		j.movedBytes += now.Size
		j.save(c)
		j.exposed[now.inode] = slices.DeleteFunc(j.exposed[now.inode], func(other *change) bool { return other == c })
	}
}

// unlink takes care of a file that was given a second name in the store, and then
// did not lose its first: a write would reach both.
func (j *Journal) unlink(c *change, now status) error {
	saved := j.linked[c]
	delete(j.linked, c)
	if saved == nil || !now.isRegular() || now.links == 1 || saved.before.kept == 0 {
		return nil
	}
	if stored, _ := look(j.keptPath(saved.before.kept)); stored.inode != now.inode {
		return nil
	}
	link := saved.before
	saved.before.kept = 0
	if err := j.keep(&saved.before, j.keptPath(link.kept), now, false); err != nil {
		saved.before = link
		j.linked[c] = saved
		return err
	}
	j.save(saved)
	if err := j.commit(); err != nil {
		return err
	}
	j.release(&link)
	return nil
}

// lost returns the error for content that cannot be saved, unless it may go.
func (j *Journal) lost(name string, cause error) error {
	if errors.Is(cause, fs.ErrNotExist) || j.call.Forgo || j.rebuilt.folderOf(name) != "" {
		return nil
	}
	return &LossError{name, cause}
}
