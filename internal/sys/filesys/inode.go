package filesys

import (
	"time"

	"golang.org/x/sys/unix"
)

// Inode identifies a file under all of its names.
type Inode struct{ device, number uint64 }

// HardLinked reports whether a path leads to a file that has content and other names too.
// Making a name or moving one counts as a change.
func HardLinked(path string) (file Inode, changed time.Time, linked bool) {
	var s unix.Stat_t
	linked = unix.Stat(path, &s) == nil && s.Mode&unix.S_IFMT == unix.S_IFREG && s.Nlink > 1 && s.Size > 0
	return Inode{uint64(s.Dev), s.Ino}, time.Unix(s.Ctim.Unix()), linked //nolint:unconvert // it is narrower on macOS
}
