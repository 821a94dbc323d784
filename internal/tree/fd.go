package tree

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// FD is a file open for reading. Unlike an os.File it costs one system call to
// open and no allocation, which is most of the time that a search takes.
type FD int

// openAt never blocks, even if a pipe has taken the file's place.
func openAt(dir int, name string, flags int) (FD, error) {
	for {
		fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK|unix.O_NOCTTY|flags, 0)
		if !errors.Is(err, unix.EINTR) {
			return FD(fd), err
		}
	}
}

// Read implements io.Reader. A read of a stored file that stops short, and inside
// a block, has met the end: saying so at once spares each small file a system call.
func (fd FD) Read(p []byte) (int, error) {
	const block = 512
	n, err := fd.read(p)
	if err == nil && n < len(p) && (n == 0 || n%block != 0) {
		return n, io.EOF
	}
	return n, err
}

func (fd FD) read(p []byte) (int, error) {
	for {
		n, err := unix.Read(int(fd), p)
		if !errors.Is(err, unix.EINTR) {
			return max(n, 0), err
		}
	}
}

// Close implements io.Closer.
func (fd FD) Close() error { return unix.Close(int(fd)) }

func (fd FD) stat() (Status, error) {
	var st unix.Stat_t
	err := unix.Fstat(int(fd), &st)
	return statusOf(&st), err
}

// dirent is one name in a folder.
type dirent struct {
	name string
	kind fs.FileMode // type bits only
}

// list returns a folder's entries sorted by name, using buf as scratch space.
func (fd FD) list(buf []byte) ([]dirent, error) {
	const (
		lengthAt = unsafe.Offsetof(unix.Dirent{}.Reclen)
		typeAt   = unsafe.Offsetof(unix.Dirent{}.Type)
		nameAt   = unsafe.Offsetof(unix.Dirent{}.Name)
	)
	var entries []dirent
	for {
		n, err := unix.ReadDirent(int(fd), buf)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			slices.SortFunc(entries, func(a, b dirent) int { return strings.Compare(a.name, b.name) })
			return entries, err
		}
		entries = slices.Grow(entries, n/32)
		var names strings.Builder // one allocation for all of them
		names.Grow(n / 2)
		for rest := buf[:n]; len(rest) > 0; rest = rest[binary.NativeEndian.Uint16(rest[lengthAt:]):] {
			from := names.Len()
			names.Write(rest[nameAt:][:bytes.IndexByte(rest[nameAt:], 0)])
			if name := names.String()[from:]; name != "." && name != ".." {
				entries = append(entries, dirent{name, fd.kindOf(name, rest[typeAt])})
			}
		}
	}
}

func (fd FD) kindOf(name string, direntType byte) fs.FileMode {
	switch direntType {
	case unix.DT_REG:
		return 0
	case unix.DT_DIR:
		return fs.ModeDir
	case unix.DT_LNK:
		return fs.ModeSymlink
	case unix.DT_UNKNOWN: // some file systems do not say
		s, _ := fd.status(name, unix.AT_SYMLINK_NOFOLLOW)
		return s.Mode.Type()
	}
	return fs.ModeIrregular
}
