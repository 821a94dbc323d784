package undo

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

// Version is that of the journal's format. A reader refuses a higher one.
const Version = 2

// change is an unbroken run of the agent's work on one path. Somebody else's
// write to that path, or a message from the user, starts another.
type change struct {
	id   int
	path string // from the project's root, or absolute if outside it
	part int    // how many of the user's later messages came before it
	flags

	before, after version
	// forced is what a forced undo found in place of after.
	forced version
}

// isVoid reports whether a tool began the change, and then wrote nothing.
func (c *change) isVoid() bool {
	return c.has(byTool) && !c.has(open|undone) && c.before.looksLike(c.after) && c.before.same(c.after)
}

// flags are facts about a change.
type flags uint16

const (
	// open means that the work may still be going on, so that after is not known yet.
	open flags = 1 << iota
	// interrupted means that somebody else changed the path between the change before and this one.
	interrupted
	// suspect means that it may be the user's: only a snapshot saw it, at a time when no command ran, or it came long after a crash.
	suspect
	// byTool means that a file tool made it, and byGit that git did, in a git folder.
	byTool
	byGit
	// appended means that the file was added to while its old content had no copy.
	appended
	// listed means that it is to a file which is not ignored, or was made by a tool. Both sides have been hashed.
	listed
	// held means that a process still had the file open for writing when the prompt ended.
	held
	// undone means that an undo took it back, and wasForced that this overrode somebody else's change.
	undone
	wasForced
	// contested means that another program had the file open for writing already, and so writes unseen.
	contested
)

func (f flags) has(flag flags) bool { return f&flag != 0 }

// refChange is what a run of git commands did to one ref.
type refChange struct {
	gitDir, name  string
	part          int
	before, after string
	undone        bool
}

// span is a time in which a command ran unobserved, in Unix nanoseconds. It is still open if to is zero.
type span struct{ from, to int64 }

// ledger is the state of a journal. Its file has one line for each update:
//
//	version N
//	change ID PART FLAGS BEFORE AFTER FORCED "PATH"   adds a change, or replaces the one with that id
//	drop ID                                           forgets a change that came to nothing
//	part "MESSAGE"                                    the user said something more
//	cut PART BOOL                                     an undo took back the parts from this one on, or a redo brought them back
//	next "PATH" "SCRATCH" HASH                        announces a tool's write, until the next change of PATH
//	unkept "FOLDER"                                   forgets a rebuilt folder that changed too much
//	refs "GITDIR" "REFS"                              git is changing refs, which were these; "" when it has ended
//	ref ID PART UNDONE "GITDIR" "NAME" "BEFORE" "AFTER"
//	head PART "GITDIR" "COMMIT"                       what was checked out before git first changed the index or HEAD
//	span FROM TO                                      replaces the span that began at FROM
//	had VERSION "PATH"                                an ignored file, as it was at the snapshot
//	note "TEXT"                                       says what undo cannot do
//	done                                              nothing before it is left to settle
//
// Version 1 has no version line, and in place of change:
//
//	file "PATH" FOREIGN MODE SIZE HASH MODE SIZE HASH
type ledger struct {
	version  int
	changes  map[int]*change
	byPath   map[string][]*change // oldest first
	lastID   int
	lastKept int
	parts    []string
	cuts     map[int]bool
	next     map[string]intent
	unkept   []string
	moving   map[string]string // by git folder: its refs before the git commands that are at work, as JSON
	refs     []refChange
	heads    map[checkout]string
	spans    map[int64]int64
	had      map[string]version
	notes    []string
	settled  bool
	unsaved  []byte // lines that the file still lacks
}

// checkout names a git folder during one part of a prompt.
type checkout struct {
	gitDir string
	part   int
}

func (l *ledger) line(format string, args ...any) {
	l.unsaved = append(fmt.Appendf(l.unsaved, format, args...), '\n')
}

// last returns the latest change of a path, or nil.
func (l *ledger) last(path string) *change {
	if all := l.byPath[path]; len(all) > 0 {
		return all[len(all)-1]
	}
	return nil
}

// add begins a change in the current part. It is on disk once it has been saved.
func (l *ledger) add(path string, before version) *change {
	l.lastID++
	c := &change{id: l.lastID, path: path, part: len(l.parts), before: before}
	l.changes[c.id], l.byPath[path] = c, append(l.byPath[path], c)
	return c
}

// save queues a change's line. It is on the path of every write that a command makes.
func (l *ledger) save(c *change) {
	l.settled = l.settled && c.has(undone|listed) && !c.has(open)
	delete(l.next, c.path)
	line := append(l.unsaved, "change"...)
	for _, n := range [...]int{c.id, c.part, int(c.flags)} {
		line = strconv.AppendInt(append(line, ' '), int64(n), 10)
	}
	for _, v := range [...]version{c.before, c.after, c.forced} {
		line = v.appendTo(append(line, ' '))
	}
	l.unsaved = append(strconv.AppendQuote(append(line, ' '), c.path), '\n')
}

func (l *ledger) drop(c *change) {
	l.forget(c)
	l.unsaved = append(strconv.AppendInt(append(l.unsaved, "drop "...), int64(c.id), 10), '\n')
}

func (l *ledger) forget(c *change) {
	delete(l.changes, c.id)
	delete(l.next, c.path)
	l.byPath[c.path] = slices.DeleteFunc(l.byPath[c.path], func(other *change) bool { return other == c })
	if len(l.byPath[c.path]) == 0 {
		delete(l.byPath, c.path)
	}
}

// giveUp forgets the changes in a rebuilt folder, and returns them.
func (l *ledger) giveUp(folder string) (forgotten []*change) {
	for _, c := range l.changes {
		if filesys.Within(folder, c.path) {
			forgotten = append(forgotten, c)
			l.forget(c)
		}
	}
	l.unkept = append(l.unkept, folder)
	l.line("unkept %q", folder)
	return forgotten
}

func (l *ledger) beginPart(message string) {
	l.parts = append(l.parts, message)
	l.line("part %q", message)
}

func (l *ledger) setCut(part int, undone bool) {
	l.cuts[part] = undone
	l.line("cut %d %t", part, undone)
}

func (l *ledger) expect(name string, in intent) {
	l.next[name], l.settled = in, false
	l.line("next %q %q %s", name, in.scratch, in.hash)
}

func (l *ledger) setMoving(gitDir, refs string) {
	if l.moving[gitDir], l.settled = refs, false; refs == "" {
		delete(l.moving, gitDir)
	}
	l.line("refs %q %q", gitDir, refs)
}

// setRef replaces the change with an index, or adds one at the next.
func (l *ledger) setRef(i int, r refChange) {
	if i == len(l.refs) {
		l.refs = append(l.refs, r)
	}
	l.refs[i] = r
	l.line("ref %d %d %t %q %q %q %q", i, r.part, r.undone, r.gitDir, r.name, r.before, r.after)
}

func (l *ledger) setHead(at checkout, commit string) {
	l.heads[at] = commit
	l.line("head %d %q %q", at.part, at.gitDir, commit)
}

func (l *ledger) mark(s span) {
	l.spans[s.from], l.settled = s.to, false
	l.line("span %d %d", s.from, s.to)
}

func (l *ledger) setHad(name string, v version) {
	l.had[name] = v
	l.line("had %s %q", v.appendTo(nil), name)
}

func (l *ledger) note(text string) {
	if !slices.Contains(l.notes, text) {
		l.notes = append(l.notes, text)
		l.line("note %q", text)
	}
}

func (l *ledger) done() {
	l.settled = true
	clear(l.next)
	clear(l.had)
	l.line("done")
}

// closeSpans ends the open spans at the given time.
func (l *ledger) closeSpans(end time.Time) {
	for from, to := range l.spans {
		if to == 0 {
			l.mark(span{from, max(end.UnixNano(), from+1)})
		}
	}
}

// active reports whether a file's change time falls in one of the spans.
func (l *ledger) active(changed time.Time) bool {
	at, lag := changed.UnixNano(), int64(tree.Tick(changed))
	for from, to := range l.spans {
		if at >= from-lag && (to == 0 || at <= to) {
			return true
		}
	}
	return false
}

// paths lists those that have a change, parents first.
func (l *ledger) paths() []string { return slices.Sorted(maps.Keys(l.byPath)) }
