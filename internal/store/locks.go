package store

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// InUseError says that a session is being driven from elsewhere.
type InUseError struct {
	Session string
	PID     int
}

func (e *InUseError) Error() string {
	return fmt.Sprintf("session %s is in use by process %d; wait for it, or carry on in a copy with --fork", e.Session, e.PID)
}

// locks gives each session one byte of a file, so that a thousand sessions cost
// one descriptor and the kernel frees them when the process dies. Such locks do
// not exclude the process that holds them, so held does.
type locks struct {
	file   *os.File
	denied error // why the folder cannot be written to, and so no lock be taken
	mu     sync.Mutex
	held   map[int64]bool
}

func openLocks(dir string) (*locks, error) {
	l, flags := &locks{held: map[int64]bool{}, denied: unix.Access(dir, unix.W_OK)}, os.O_RDWR|os.O_CREATE
	if l.denied != nil {
		flags = os.O_RDONLY
	}
	var err error
	if l.file, err = os.OpenFile(filepath.Join(dir, "reeve.lock"), flags, 0o600); err != nil {
		return nil, cmp.Or(l.denied, err)
	}
	return l, nil
}

func (l *locks) set(command int, kind int16, num int64) (unix.Flock_t, error) {
	lock := unix.Flock_t{Type: kind, Start: num, Len: 1}
	for {
		if err := unix.FcntlFlock(l.file.Fd(), command, &lock); !errors.Is(err, unix.EINTR) {
			return lock, err
		}
	}
}

// setup waits for byte 0, which no session has.
func (l *locks) setup() (unlock func(), err error) {
	_, err = l.set(unix.F_SETLKW, unix.F_WRLCK, 0)
	return func() { l.release(0) }, cmp.Or(l.denied, err)
}

func (l *locks) acquire(id string, num int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held[num] {
		return &InUseError{Session: id, PID: os.Getpid()}
	}
	_, err := l.set(unix.F_SETLK, unix.F_WRLCK, num)
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		holder, _ := l.set(unix.F_GETLK, unix.F_WRLCK, num)
		return &InUseError{Session: id, PID: int(holder.Pid)}
	}
	l.held[num] = err == nil
	return err
}

func (l *locks) release(num int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.held, num)
	_, _ = l.set(unix.F_SETLK, unix.F_UNLCK, num) // closing the file frees it otherwise
}

func (l *locks) taken(num int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	holder, err := l.set(unix.F_GETLK, unix.F_WRLCK, num)
	return l.held[num] || err == nil && holder.Type != unix.F_UNLCK
}

// Claim takes a number, far above any session's, until [Store.Unclaim] or the end of this process.
// Unlike a lock on a file, a claim is gone before the process's sockets close, and no child inherits it.
func (s *Store) Claim(number int64) error {
	l, err := s.openedLocks()
	if err != nil {
		return err
	}
	return l.acquire(fmt.Sprint(number), number)
}

// Unclaim gives up a claim that this process holds.
func (s *Store) Unclaim(number int64) { s.locks.release(number) }

// Claimed reports whether any process holds a claim. Where that cannot be told, it counts as held.
func (s *Store) Claimed(number int64) bool {
	l, err := s.openedLocks()
	return err != nil || l.taken(number)
}

// openedLocks waits until the store is open.
func (s *Store) openedLocks() (*locks, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.locks, s.explain(s.broken)
}
