package tree

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// MaxHashed is the size of the largest file that is read. A larger one, sparse
// or not, is never opened: its hash covers its inode and change time instead,
// so it differs after any write, and also between two copies of the project.
const MaxHashed = 64 << 20

// Hash is the SHA-256 of a file's content or of a symbolic link's target.
type Hash [sha256.Size]byte

// HashOf returns the hash of some content.
func HashOf(content []byte) Hash { return sha256.Sum256(content) }

// String returns the hash in hexadecimal.
func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Entry is what stands at a path. The zero Entry means that nothing does.
// Entries are comparable.
type Entry struct {
	Mode fs.FileMode // type and permission bits
	Size int64       // zero for a folder
	Hash Hash        // zero for a folder
}

// Exists reports whether the entry stands for anything.
func (e Entry) Exists() bool { return e != Entry{} }

// Read returns what stands at path, without following a final link, with its
// content. The content is nil for a folder and for a file that is special,
// unreadable or over [MaxHashed]. A missing path is the zero Entry, not an error.
func Read(path string) (Entry, []byte, error) { return ReadUpTo(path, MaxHashed) }

// ReadUpTo is [Read], except that a file of over keep bytes is only hashed, a piece at a time.
func ReadUpTo(path string, keep int64) (Entry, []byte, error) {
	s, err := Stat(path)
	if !s.Exists() {
		return Entry{}, nil, err
	}
	return load(path, s, nil, keep)
}

// BehindLink reports whether the folder of a name below root, a real path, is missing
// or reached through a link. What [Read] finds there is then not that name's file.
func BehindLink(root, name string) bool {
	dir := filepath.Dir(filepath.Join(root, name))
	resolved, _ := filepath.EvalSymlinks(dir)
	return resolved != dir
}

// InTheWay returns what stands where a path needs a folder, a link or a file, or "" if all that exists on the way is real folders.
func InTheWay(path string) string {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if s, _ := Stat(dir); s.Exists() && !s.Mode.IsDir() {
			return dir
		}
	}
	return ""
}

// load reads and hashes the file that had the status s, using buf if it is
// large enough. It returns no content for a file over keep bytes.
func load(path string, s Status, buf []byte, keep int64) (Entry, []byte, error) {
	var err error
	entry := Entry{Mode: s.Mode}
	switch {
	case s.Mode.IsDir():
		return entry, nil, nil
	case s.Mode&fs.ModeSymlink != 0:
		var target string
		target, err = os.Readlink(path)
		buf = append(buf[:0], target...)
	case !s.Mode.IsRegular() || s.Size > MaxHashed:
		return s.opaque(), nil, nil
	case s.Size > keep:
		buf = nil
		entry.Size, entry.Hash, err = hashFile(path)
	default:
		buf, err = readFile(path, s.Size, buf)
	}
	switch {
	case gone(err):
		return Entry{}, nil, nil
	case errors.Is(err, fs.ErrPermission), len(buf) > MaxHashed:
		return s.opaque(), nil, nil
	case err != nil:
		return Entry{}, nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	if entry.Hash == (Hash{}) {
		entry.Size, entry.Hash = int64(len(buf)), sha256.Sum256(buf)
	}
	return entry, buf, nil
}

func hashFile(path string) (size int64, h Hash, err error) {
	fd, err := openAt(unix.AT_FDCWD, path, unix.O_NOFOLLOW)
	if err != nil {
		return 0, h, err
	}
	defer fd.Close()
	sum := sha256.New()
	size, err = io.Copy(sum, io.LimitReader(fd, MaxHashed))
	return size, Hash(sum.Sum(nil)), err
}

// readFile reads a file of about the given size, stopping once past MaxHashed.
func readFile(path string, size int64, buf []byte) ([]byte, error) {
	fd, err := openAt(unix.AT_FDCWD, path, unix.O_NOFOLLOW)
	if err != nil {
		return nil, err
	}
	defer fd.Close()
	buf = slices.Grow(buf[:0], int(size)+1)
	for len(buf) <= MaxHashed {
		buf = slices.Grow(buf, 1)
		n, err := fd.read(buf[len(buf):cap(buf)])
		if buf = buf[:len(buf)+n]; n == 0 || int64(len(buf)) == size {
			return buf, err
		}
	}
	return buf, nil
}
