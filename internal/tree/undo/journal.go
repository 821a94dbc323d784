package undo

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

// Journal records what one prompt changes. A nil Journal records nothing.
type Journal struct {
	store *Store
	id    string
	began time.Time

	mu      sync.Mutex
	*opened // nil before the first change, and once the prompt has ended and its processes are quiet
	// finished says that the prompt has ended. A process that it left running may still add to the record.
	finished bool
	running  int      // commands that run unobserved
	messages []string // the user's later messages, until there is a file to record them in
	trouble  string   // why something could not be recorded, for the user
	rebuilt  rebuilt
	// patience is how long to wait for another process to let go of the record.
	patience time.Duration
}

// opened is what a journal holds while it records.
type opened struct {
	*ledger
	lock, log *os.File
	pack      *packer
	mended    []string // the files that opening it put back

	hasFolder  bool  // the prompt's own folder has been made
	cannotLink bool  // that folder is on another file system than the project
	keptBytes  int64 // what has been added to it
	movedBytes int64 // of the large files that were copied only because they moved
	shown      int64 // bytes of new content that have been hashed

	call      *Write                // the one that is being recorded
	calls     map[int]*attempt      // by thread: its latest call, which may not be over
	pending   map[*change]*progress // the open changes of commands
	arriving  []string              // real paths to which something unrecorded is being moved
	exposed   map[uint64][]*change  // by inode: changes whose first content has no copy
	shared    map[uint64][]string   // by inode: names of a file that a command gave another
	linked    map[*change]*change   // from a change whose file was to lose its name, to the one that keeps a link to it
	byInode   map[uint64][]*change  // see holder; nil until it is needed
	sweeper   *time.Timer
	pause     time.Duration
	lastWrite time.Time

	baseline *baseline // nil until a command has run unobserved, or if the tree has no snapshot
	tried    bool      // the snapshot was taken or refused
}

// Mark notes a message with which the user steered the prompt, so that undo can go back to just that point.
func (j *Journal) Mark(ctx context.Context, messageID string) {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.opened == nil {
		j.messages = append(j.messages, messageID)
		return
	}
	j.sweep()
	_ = j.absorb(ctx, false) // what it misses now is taken for later work
	j.beginPart(messageID)
	_ = j.commit()
}

// Notes says, in sentences for the user, what the journal could not record. Ask before Finish.
func (j *Journal) Notes() (notes []string) {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.opened != nil {
		notes = slices.Clone(j.notes)
	}
	if j.trouble != "" {
		notes = append(notes, j.trouble)
	}
	return notes
}

// Note records, in a sentence for the user, something that undo will miss.
func (j *Journal) Note(text string) {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.open() == nil {
		j.note(text)
		j.sweepSoon()
	}
}

// commit puts the content on disk, then the lines that refer to it.
func (j *Journal) commit() error {
	if err := j.pack.flush(); err != nil || len(j.unsaved) == 0 {
		return err
	}
	n, err := j.log.Write(j.unsaved)
	j.unsaved = j.unsaved[:copy(j.unsaved, j.unsaved[n:])]
	return err
}

func (j *Journal) open() error {
	if j.opened != nil {
		return nil
	}
	lock, err := j.store.share()
	if err != nil {
		return err
	}
	log, err := j.lockLog()
	if err != nil {
		return errors.Join(err, lock.Close())
	}
	data, err := io.ReadAll(log)
	var recorded *ledger
	if err == nil {
		recorded, err = parseLedger(data)
	}
	if err != nil {
		return errors.Join(err, log.Close(), lock.Close())
	}
	j.opened = &opened{
		ledger: recorded, lock: lock, log: log, pack: &packer{blobs: j.store.blobs},
		calls: map[int]*attempt{}, pending: map[*change]*progress{}, exposed: map[uint64][]*change{},
		shared: map[uint64][]string{}, linked: map[*change]*change{},
	}
	j.store.live.Store(j.id, j)
	if !j.settled {
		if err := j.recover(); err != nil {
			return errors.Join(err, j.close())
		}
	}
	for _, message := range j.messages {
		j.beginPart(message)
	}
	j.messages = nil
	return nil
}

// lockLog opens the journal's file. Whoever has it may be just about to let go,
// so the process of a finished prompt waits for an undo, and an undo for such a process.
func (j *Journal) lockLog() (*os.File, error) {
	const pause = 20 * time.Millisecond
	for deadline := time.Now().Add(j.patience); ; time.Sleep(pause) {
		log, err := openLocked(j.store.file(j.id, journalExt), unix.LOCK_EX|unix.LOCK_NB)
		if !errors.Is(err, ErrBusy) || time.Now().After(deadline) {
			return log, err
		}
	}
}

func (j *Journal) close() error {
	if j.sweeper != nil {
		j.sweeper.Stop()
	}
	j.store.live.CompareAndDelete(j.id, j)
	err := errors.Join(j.commit(), j.pack.close(), j.log.Close(), j.lock.Close())
	j.opened = nil
	return err
}

// Finish ends the recording. Processes that the prompt left running may still add
// to it. If ctx ends first, the next use of the record settles it as after a crash.
func (j *Journal) Finish(ctx context.Context) error {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.finished, j.patience = true, time.Minute
	if j.opened == nil {
		return nil
	}
	j.settleAll()
	j.closeSpans(time.Now())
	if err := j.absorb(ctx, false); err != nil {
		return errors.Join(err, j.close())
	}
	return j.conclude()
}

// conclude settles what is left, and closes the journal.
func (j *Journal) conclude() error {
	j.settleAll()
	err := j.seal()
	large := j.keptBytes > j.store.keptQuota/64
	err = errors.Join(err, j.close())
	if large || j.store.blobs.size() > j.store.quota {
		_ = j.store.Collect(context.Background()) // if another prompt is running, a later end collects
	}
	return err
}

// seal marks a record in which nothing is open as complete.
func (j *Journal) seal() error {
	j.list()
	if j.trouble != "" {
		j.note(j.trouble)
	}
	j.done()
	if err := j.commit(); err != nil {
		return err
	}
	j.baseline, j.tried = nil, false
	return filesys.Remove(j.store.file(j.id, snapshotExt))
}

// recover settles a journal whose process died. Its commands could go on writing
// to files that they had open until they were ended, but could open no other.
func (j *Journal) recover() error {
	const afterlife = latest + time.Second
	info, err := j.log.Stat()
	if err != nil {
		return err
	}
	j.closeSpans(info.ModTime())
	j.finishWrites()
	for _, c := range j.changes {
		if !c.has(open) {
			continue
		}
		path := j.store.abs(c.path)
		now, _ := lookDirect(path)
		changed, _ := tree.LastChange(path)
		if c.before.kept != 0 {
			j.linked[c] = c
		}
		// A change of the link count moves that time too, so a file that looks as it did is not held against anybody.
		late := now.isFile() && changed.After(info.ModTime().Add(afterlife)) && !now.looksLike(c.before)
		if j.settle(c, now); late {
			c.flags |= suspect
			j.save(c)
		}
	}
	j.settleRefs()
	j.loadBaseline()
	if err := j.absorb(context.Background(), true); err != nil {
		return err
	}
	return j.seal()
}
