package undo

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

// The kernel says when a write begins, and not when it ends. So a change stays
// open until a sweep finds that its call is over, and that nobody has the file
// open for writing. What stands there then is the agent's, and anything later is not.

const (
	soonest, latest = 10 * time.Millisecond, time.Second
	// slowCall is how long a call is given to take effect, if neither its thread nor its file shows that it has.
	slowCall = 2 * time.Second
	// lingering is how long a finished prompt's journal stays open after its processes' last write.
	lingering = time.Second
)

// attempt is a call that has been let through.
type attempt struct {
	changes []*change
	began   time.Time
	found   version // at the path of the first change
}

// await leaves a change open until the call that is being recorded is over. Its path has the status now.
func (j *Journal) await(c *change, now status) {
	call := j.calls[j.call.Thread]
	if call == nil {
		call = &attempt{found: now.version}
		j.calls[j.call.Thread] = call
	}
	call.changes = append(call.changes, c)
	j.follow(c)
}

// follow has the sweeps look after an open change.
func (j *Journal) follow(c *change) {
	if j.pending[c] == nil {
		j.pending[c] = new(progress)
	}
}

// progress counts the times that the agent has gone on with an open change. The count moves
// only under both the journal's lock and this one, which a sweep holds while it looks at the
// file. So the agent never meets the lease that the sweep takes.
type progress struct {
	sync.Mutex
	resumed int
}

// resume outdates what a sweep has seen of the change. It does nothing on nil.
func (p *progress) resume() {
	if p != nil {
		p.Lock()
		defer p.Unlock()
		p.resumed++
	}
}

// sweepSoon sees to it that a sweep follows shortly.
func (j *Journal) sweepSoon() {
	j.lastWrite = time.Now()
	if j.sweeper == nil || j.pause > soonest {
		j.sweepAfter(soonest)
	}
}

func (j *Journal) sweepAfter(pause time.Duration) {
	if j.sweeper != nil {
		j.sweeper.Stop()
	}
	var timer *time.Timer
	timer = time.AfterFunc(pause, func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		if j.opened == nil || j.sweeper != timer {
			return
		}
		// The commands' calls go on while the files are looked at.
		recording, quiet := j.opened, j.quietChanges()
		j.mu.Unlock()
		inspectAll(quiet)
		j.mu.Lock()
		if j.opened != recording {
			return
		}
		j.settleFinal(quiet)
		if j.sweeper == timer { // otherwise a call has set the next sweep meanwhile
			j.keepAlive()
		}
	})
	j.sweeper, j.pause = timer, pause
}

// keepAlive sets the next sweep, if one is needed. It keeps the journal's modification
// time as a sign of life for whoever finds it after a crash.
func (j *Journal) keepAlive() {
	j.sweeper = nil
	switch {
	case j.finished && time.Since(j.lastWrite) > lingering:
		_ = j.conclude() // there is nobody left to tell
	case j.finished || len(j.pending) > 0 || j.running > 0:
		_ = os.Chtimes(j.log.Name(), time.Time{}, time.Now())
		j.sweepAfter(min(2*j.pause, latest))
	}
}

// Sweep settles what the observed commands have finished writing. It is due when one of them ends.
func (j *Journal) Sweep() {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.opened != nil {
		j.sweep()
	}
}

func (j *Journal) sweep() {
	quiet := j.quietChanges()
	inspectAll(quiet)
	j.settleFinal(quiet)
}

// inspection is a look at the path of an open change, to find out whether the work on it has ended.
type inspection struct {
	change   *change
	realPath string
	existed  bool // before the change
	progress *progress
	// resumed is the count of progress when the change was chosen. If that has moved, the look is out of date.
	resumed int

	now   status
	final bool
}

// quietChanges returns the open changes of commands on which no call is under way.
func (j *Journal) quietChanges() (quiet []inspection) {
	inFlight := map[*change]bool{}
	for thread, call := range j.calls {
		if unix.Kill(thread, 0) == unix.ESRCH || j.isOver(call) {
			delete(j.calls, thread)
			continue
		}
		for _, c := range call.changes {
			inFlight[c] = true
		}
	}
	j.takeArrivals(inFlight)
	for c, p := range j.pending {
		if j.changes[c.id] != c || !c.has(open) {
			delete(j.pending, c)
		} else if !inFlight[c] {
			quiet = append(quiet, inspection{change: c, realPath: j.store.abs(c.path), existed: c.before.Exists(), progress: p, resumed: p.resumed})
		}
	}
	return quiet
}

// inspectAll does not need the journal's lock.
func inspectAll(quiet []inspection) {
	for i := range quiet {
		quiet[i].inspect()
	}
}

func (in *inspection) inspect() {
	in.progress.Lock()
	defer in.progress.Unlock()
	if in.progress.resumed != in.resumed {
		return
	}
	// Looking first means that a write which ends meanwhile shows as a difference.
	now, err := look(in.realPath)
	if in.existed && now.Exists() && !direct(in.realPath) { // it only seems to be there, through a link in its folder's place
		now = status{}
	}
	in.now, in.final = now, err == nil && (!now.isRegular() || isFinal(in.realPath, now))
}

// settleFinal ends the changes that were found final, unless work on them has begun again.
func (j *Journal) settleFinal(inspected []inspection) {
	for _, in := range inspected {
		c := in.change
		current := j.pending[c] == in.progress && in.progress.resumed == in.resumed
		if in.final && current && c.has(open) && j.changes[c.id] == c {
			j.settle(c, in.now)
		}
	}
	j.settleRefs()
	_ = j.commit() // what is not written now stays queued
}

// isFinal reports whether nobody is writing a file, and it still has the status now.
func isFinal(path string, now status) bool {
	again, err := status{}, error(nil)
	return !isBeingWritten(path, func() { again, err = look(path) }) && err == nil && again.version == now.version
}

// isBeingWritten reports whether a process has a file open for writing, as far as the
// kernel says. If none has, it calls meanwhile, during which none can begin to.
func isBeingWritten(path string, meanwhile func()) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err == nil {
		file := os.NewFile(uintptr(fd), path)
		defer file.Close()
		if !filesys.Lease(file, unix.F_RDLCK) {
			return true
		}
		defer filesys.Lease(file, unix.F_UNLCK) // a child that is being forked may outlast the descriptor
	}
	meanwhile()
	return false
}

// isOver reports whether a call must have been made by now, although its thread has been quiet since.
func (j *Journal) isOver(call *attempt) bool {
	now, _ := look(j.store.abs(call.changes[0].path))
	return now.version != call.found || time.Since(call.began) > slowCall
}

// takeArrivals records what is in the folders that were moved in from where nothing is recorded.
func (j *Journal) takeArrivals(inFlight map[*change]bool) {
	j.arriving = slices.DeleteFunc(j.arriving, func(root string) bool {
		c := j.last(j.store.name(root))
		if inFlight[c] {
			return false
		}
		if c == nil {
			return true
		}
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if j.gaveUp(path) {
				return fs.SkipDir
			}
			if name := j.store.name(path); err == nil && path != root && (j.last(name) == nil || !j.last(name).after.Exists()) && j.charge(name, 1, 0) {
				j.follow(j.begin(name, status{}))
			}
			return nil
		})
		return true
	})
}

// settle ends a change, whose path has the status now. One that came to nothing is forgotten.
func (j *Journal) settle(c *change, now status) {
	delete(j.pending, c)
	path := j.store.abs(c.path)
	if now.looksLike(c.before) && !j.tellApart(c, &now) && (now.inode == c.before.inode || !now.isFile()) {
		if saved := j.linked[c]; saved != nil && saved != c {
			_ = j.unlink(c, now) // if it fails, the link is better than nothing
		}
		delete(j.linked, c)
		j.release(&c.before)
		j.drop(c)
		return
	}
	_ = j.unlink(c, now)
	c.flags, c.after = c.flags&^open, now.version
	// These are compared by content, which is small or needs only a link.
	if now.Mode&fs.ModeSymlink != 0 || isIndex(c.path) {
		_ = j.keep(&c.after, path, now, true) // without it the status has to do
	}
	j.byInode = nil
	j.save(c)
}

// tellApart reports whether a file that has the size and time with which its change
// began holds other content, as it can after `cp -p`. If so, it gives both sides their hashes.
func (j *Journal) tellApart(c *change, now *status) bool {
	if !now.isRegular() || now.Size == 0 || now.Size > tree.MaxHashed || !j.has(c.before) {
		return false
	}
	was := c.before.Hash
	if !c.before.hashed() {
		content, err := readAll(j.content(c.before))
		if err != nil {
			return false
		}
		was = tree.HashOf(content)
	}
	entry, content, err := tree.Read(j.store.abs(c.path))
	if err != nil || int64(len(content)) != now.Size || entry.Hash == was {
		return false
	}
	c.before.Hash, now.Hash = was, entry.Hash
	return true
}

// settleAll ends every open change, whoever may still be at work on it.
func (j *Journal) settleAll() {
	j.sweep()
	clear(j.calls)
	j.takeArrivals(nil)
	for _, c := range j.changes {
		if c.isVoid() && c == j.last(c.path) {
			j.drop(c)
		}
		if !c.has(open) {
			continue
		}
		path := j.store.abs(c.path)
		now, err := lookDirect(path)
		if err != nil {
			continue
		}
		if j.pending[c] != nil && now.isRegular() && isBeingWritten(path, func() {}) {
			c.flags |= held
		}
		j.settle(c, now)
	}
	j.settleRefs()
}
