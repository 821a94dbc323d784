package undo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

// This file is the second source of facts, for commands that cannot be observed.
// One snapshot is taken before the first of them, and a file that differs from it
// later is taken for their work if it changed while one of them ran.

// baseline is the tree before a prompt's first unobserved command.
type baseline struct {
	*tree.Snapshot
	taken  time.Time
	byHash map[tree.Hash][]string
	// uncovered lists what stood beside the snapshot's files and was not looked into. It is lost with the process.
	uncovered []string
}

// BeforeCommand announces a program that may change any file, and cannot be
// observed. A tree that is too large for a snapshot does not stop it:
// [Journal.Notes] and the undo's report say so. The error is that of ctx, or a
// [*LossError] if the snapshot could not be saved and is not to be forgone.
// Without one, [Journal.AfterCommand] must follow.
func (j *Journal) BeforeCommand(ctx context.Context, forgo bool) error {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	err := j.open()
	if err == nil && !j.tried {
		err = j.takeBaseline(ctx)
	} else if err == nil && j.running == 0 {
		err = j.absorbSince(ctx, j.lastCommandEnd(), false) // what the user has saved, before this command can overwrite it
	}
	if err == nil {
		if j.running == 0 {
			j.mark(span{from: time.Now().UnixNano()})
			j.sweepSoon()
		}
		err = j.commit()
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && !forgo:
		return &LossError{"the project", err}
	case err != nil:
		j.trouble = fmt.Sprintf("Changes made by shell commands cannot be undone: %v.", err)
	}
	j.running++
	return nil
}

// AfterCommand says that an announced program has ended. What changes while
// none is running is taken to be the user's work.
func (j *Journal) AfterCommand() {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.running = max(j.running-1, 0); j.running == 0 && j.opened != nil {
		if j.closeSpans(time.Now()); j.baseline != nil {
			j.compareRefs(true)
		}
		_ = j.commit()
	}
}

// takeBaseline returns an error only if it could not save what it found.
func (j *Journal) takeBaseline(ctx context.Context) error {
	s := j.store
	refuse := func(why string) error {
		j.note("Changes made by shell commands cannot be undone: " + why + ".")
		j.tried = true
		return nil
	}
	if home, err := filepath.EvalSymlinks(os.Getenv("HOME")); s.root == "/" || err == nil && filesys.Within(s.root, home) {
		return refuse("the project is, or holds, your home folder, which gets no snapshot")
	}
	var snapshot *tree.Snapshot
	err := tree.ErrTooLarge
	if !s.tooLarge.Load() {
		snapshot, err = s.tree.Snapshot(ctx, tree.SnapshotOptions{Keep: j.pack, KeepSize: s.keepSize, MaxFiles: s.maxFiles, MaxBytes: s.maxBytes})
	}
	if errors.Is(err, tree.ErrTooLarge) {
		s.tooLarge.Store(true)
		return refuse(fmt.Sprintf("the project has over %d files or %d MiB that are not ignored; list the bulk in .gitignore", s.maxFiles, s.maxBytes>>20))
	}
	var uncovered []string
	if err == nil {
		uncovered, err = j.keepIgnored(snapshot)
		err = errors.Join(err, j.pack.flush())
	}
	if err == nil {
		err = snapshot.WriteFile(s.file(j.id, snapshotExt))
	}
	if err != nil {
		return err
	}
	if git := tree.FindGit(s.root); git.Usable() {
		j.watchRefs(s.name(git.Common))
	}
	j.baseline, j.tried = &baseline{Snapshot: snapshot, taken: time.Now(), uncovered: uncovered}, true
	return nil
}

// loadBaseline reads the snapshot of a process that died.
func (j *Journal) loadBaseline() {
	file := j.store.file(j.id, snapshotExt)
	info, err := os.Stat(file)
	if err != nil {
		return
	}
	snapshot, err := tree.ReadFile(file)
	if err != nil {
		j.note(fmt.Sprintf("Changes made by shell commands cannot be undone: %v.", err))
		return
	}
	j.baseline = &baseline{Snapshot: snapshot, taken: info.ModTime()}
}

// atBaseline returns what stood at a path when the snapshot was taken, if that is known.
func (j *Journal) atBaseline(name string) (v version, known bool) {
	if v, known = j.had[name]; known || j.baseline == nil || filepath.IsAbs(name) || j.baseline.Unknown(name) {
		return v, known
	}
	return version{Entry: j.baseline.Lookup(name)}, true
}

// absorb records what unobserved commands have changed so far. Its only error is that of ctx.
func (j *Journal) absorb(ctx context.Context, crashed bool) error {
	return j.absorbSince(ctx, time.Time{}, crashed)
}

// absorbSince is [Journal.absorb], but with a time only for the files that have been written since.
func (j *Journal) absorbSince(ctx context.Context, since time.Time, crashed bool) error {
	if j.baseline == nil {
		return nil
	}
	names, err := j.differences(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		j.note(fmt.Sprintf("Changes made by shell commands cannot be undone: %v.", err))
	}
	names = slices.AppendSeq(slices.AppendSeq(names, maps.Keys(j.byPath)), maps.Keys(j.had))
	slices.Sort(names)
	others := j.store.recordedSince(j.baseline.taken, j.id)
	for _, name := range slices.Compact(names) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if status, _ := tree.Stat(j.store.abs(name)); !since.IsZero() && (!status.Mode.IsRegular() || !status.Exists() || status.Changed().Before(since)) {
			continue
		}
		now, err := lookDirect(j.store.abs(name))
		was, _ := j.atBaseline(name)
		explains := func(other *change) bool { // by the very write that is there now, or by deleting what the snapshot saw
			return now.looksLike(other.after) && (now.isFile() || !now.Exists() && other.before.same(was))
		}
		if err == nil && !slices.ContainsFunc(others[name], explains) {
			j.infer(name, now, crashed, true)
		}
	}
	j.compareRefs(crashed || j.running > 0) // between commands, it is the user who moves them
	if since.IsZero() {
		j.noteVanished()
	}
	return nil
}

func (j *Journal) lastCommandEnd() time.Time {
	var end int64
	for _, to := range j.spans {
		end = max(end, to)
	}
	return time.Unix(0, end)
}

// catchUp records what unobserved commands did to a path, before the agent changes it in a known way.
func (j *Journal) catchUp(name string, now status) {
	if j.baseline != nil {
		j.infer(name, now, false, false)
	}
}

// infer records a path's difference from what was last known of it, if a command made
// that. With all, it records one that may be the user's too, so that undo can name it.
func (j *Journal) infer(name string, now status, crashed, all bool) {
	path, c := j.store.abs(name), j.last(name)
	was, known := j.atBaseline(name)
	if c != nil {
		was, known = c.after, !c.has(open)
	}
	if !known || now.looksLike(was) && !was.hashed() || holds(path, now, was) {
		return
	}
	byCommand := j.byCommand(name, now, crashed)
	if !byCommand && !all {
		return
	}
	if changesHands := c != nil && c.has(suspect) == byCommand; c == nil || c.part != len(j.parts) || changesHands {
		if c = j.add(name, was); changesHands {
			c.flags |= interrupted
		}
	}
	if !byCommand {
		c.flags |= suspect
	}
	if now.Size <= tree.MaxHashed {
		_ = j.keep(&now.version, path, now, false) // a later change then has something to go back to
	}
	if now.links > 1 && c.before.inode == 0 && j.becameLink(name, now) {
		c.before.inode = math.MaxUint64 // not this one, so undo must not write through it
	}
	j.release(&c.after)
	c.flags, c.after, j.byInode = c.flags&^listed, now.version, nil
	j.save(c)
}

// becameLink reports whether a path is now another name of a file that had this content at the snapshot.
func (j *Journal) becameLink(name string, now status) bool {
	return slices.ContainsFunc(j.holders(now.Hash), func(other string) bool {
		found, _ := look(j.store.abs(other))
		return other != name && found.inode == now.inode
	})
}

// differences lists the files and folders that are not as in the baseline. One
// that was ignored then is left out: it is not new, only newly visible.
func (j *Journal) differences(ctx context.Context) ([]string, error) {
	before, s := j.baseline.Snapshot, j.store
	after, err := s.tree.Snapshot(ctx, tree.SnapshotOptions{Since: before, MaxFiles: 2 * s.maxFiles, MaxBytes: 2 * s.maxBytes})
	if err != nil {
		return nil, err
	}
	var names []string
	for _, c := range tree.Diff(before, after) {
		names = append(names, c.Path)
	}
	for _, sides := range [][2]*tree.Snapshot{{before, after}, {after, before}} {
		for name := range sides[0].Folders() {
			if !sides[1].Lookup(name).Mode.IsDir() {
				names = append(names, name)
			}
		}
	}
	return slices.DeleteFunc(names, before.Unknown), nil
}

// recordedSince returns, by path, the changes in the journals of other prompts that have been at work since a time.
func (s *Store) recordedSince(since time.Time, except string) map[string][]*change {
	left := map[string][]*change{}
	paths, _ := s.journals() // with no other journal, nothing is spared on their account
	for _, path := range paths {
		if tree.Predates(modifiedAt(path), since) {
			break
		}
		data, _ := os.ReadFile(path)
		other, err := parseLedger(data)
		if err != nil || path == s.file(except, journalExt) {
			continue
		}
		for _, c := range other.changes {
			// What another snapshot inferred may well be this prompt's work.
			if certain := c.has(byTool) || len(other.spans) == 0; certain && !c.has(open) {
				left[c.path] = append(left[c.path], c)
			}
		}
	}
	return left
}

// byCommand reports whether one of the prompt's commands, rather than the user,
// left a path with the status now. It goes by when the path changed.
func (j *Journal) byCommand(name string, now status, crashed bool) bool {
	path := j.store.abs(name)
	changed, exists := tree.LastChange(path)
	was, known := j.atBaseline(name)
	switch {
	case !now.Exists() && !crashed:
		return true // a deletion leaves no time, and undoing one loses nothing
	case !now.Exists():
		return j.active(changed)
	case !exists:
		return false
	case !known || was.Exists() || !tree.Predates(modifiedAt(path), j.baseline.taken):
		return j.active(changed)
	case now.Mode.IsDir():
		return j.active(changed) || tree.Predates(changed, j.baseline.taken)
	}
	// Old content under a new name was moved or copied here. Unless it came from
	// within the snapshot, this may be the only copy of something of the user's.
	entry, _, _ := tree.Read(path)
	return slices.ContainsFunc(j.holders(entry.Hash), func(source string) bool {
		if j.active(changed) {
			return true
		}
		_, err := os.Lstat(j.store.abs(source)) // a file moves with its folder unchanged
		return err != nil && !crashed
	})
}

// holders returns the paths that had this content at the snapshot, and whose content was saved.
func (j *Journal) holders(h tree.Hash) []string {
	b := j.baseline
	if b.byHash == nil {
		b.byHash = map[tree.Hash][]string{}
		for name, e := range b.Files() {
			if e.Size <= j.store.keepSize {
				b.byHash[e.Hash] = append(b.byHash[e.Hash], name)
			}
		}
		for name, v := range j.had {
			b.byHash[v.Hash] = append(b.byHash[v.Hash], name)
		}
	}
	return b.byHash[h]
}
