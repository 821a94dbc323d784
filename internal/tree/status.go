package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// Status is what the file system says of a path, before any content is read. No write leaves
// it as it was. Statuses are comparable, and the zero Status means that nothing stands there.
type Status struct {
	Mode fs.FileMode // type and permission bits
	// Links is set only by [Stat]. A snapshot does without it, since the change time moves with it.
	Links        uint32
	Size         int64
	Inode        uint64
	mtime, ctime int64
}

// Exists reports whether the status stands for anything.
func (s Status) Exists() bool { return s != Status{} }

// Modified returns the modification time, which a move keeps.
func (s Status) Modified() time.Time { return time.Unix(0, s.mtime) }

// Changed returns the change time, which any write, move or change of mode sets.
func (s Status) Changed() time.Time { return time.Unix(0, s.ctime) }

// Stat returns the status of what stands at path, without following a final link.
// It is zero if nothing does, which is no error, and with any error.
func Stat(path string) (Status, error) {
	st, err := statAt(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW)
	if gone(err) {
		return Status{}, nil
	}
	if err != nil {
		return Status{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	s := statusOf(&st)
	s.Links = uint32(st.Nlink)
	return s, nil
}

// LastChange returns the change time of path. If that is gone, it returns the
// time of the nearest folder above it, which tells only that it went no later.
func LastChange(path string) (changed time.Time, exists bool) {
	s, _ := Stat(path)
	for exists = s.Exists(); !s.Exists() && path != filepath.Dir(path); {
		path = filepath.Dir(path)
		s, _ = Stat(path)
	}
	return s.Changed(), exists
}

// Tick bounds how far the file system's clock, which wrote the given time
// stamp, may lag behind the real one. Whole seconds betray a coarse one.
func Tick(stamp time.Time) time.Duration {
	if stamp.Nanosecond() == 0 {
		return 2 * time.Second
	}
	return 20 * time.Millisecond
}

// Predates reports whether the file system surely wrote a time stamp before a moment of the real clock.
func Predates(stamp, moment time.Time) bool { return stamp.Add(Tick(stamp)).Before(moment) }

// status looks at a name in an open folder.
func (fd FD) status(name string, flags int) (Status, error) {
	st, err := statAt(int(fd), name, flags)
	return statusOf(&st), err
}

func statAt(dir int, name string, flags int) (st unix.Stat_t, err error) {
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Fstatat(dir, name, &st, flags)
	}
	return st, err
}

func statusOf(st *unix.Stat_t) Status {
	mode := fs.FileMode(st.Mode & 0o777)
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode = fs.ModeSymlink | fs.ModePerm
	default:
		mode |= fs.ModeIrregular
	}
	if st.Mode&unix.S_ISUID != 0 {
		mode |= fs.ModeSetuid
	}
	if st.Mode&unix.S_ISGID != 0 {
		mode |= fs.ModeSetgid
	}
	return Status{Mode: mode, Size: st.Size, Inode: st.Ino, mtime: st.Mtim.Nano(), ctime: st.Ctim.Nano()}
}

// gone reports whether err means that nothing stands at the path.
func gone(err error) bool { return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) }

// opaque is the entry of a file whose content is not read.
func (s Status) opaque() Entry {
	id := fmt.Appendf(nil, "unread %d %d %d %d", s.Size, s.Inode, s.mtime, s.ctime)
	return Entry{Mode: s.Mode, Size: s.Size, Hash: HashOf(id)}
}
