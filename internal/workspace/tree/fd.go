package tree

import (
	"errors"
	"io"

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

// Read implements io.Reader.
func (fd FD) Read(p []byte) (int, error) {
	n, err := fd.read(p)
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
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

// Close releases the file. Nothing was written, so nothing can fail to be.
func (fd FD) Close() { _ = unix.Close(int(fd)) }
