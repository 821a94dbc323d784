package sandbox

import (
	"errors"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/internal/sys/filesys"
)

// resolve returns where an absolute path leads for the thread. What it leads to need not exist.
func (t *thread) resolve(path string, follow bool) (string, error) {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_IN_ROOT}
	if !follow {
		how.Flags |= unix.O_NOFOLLOW
	}
	fd, err := unix.Openat2(t.root, path, &how)
	if err == nil {
		var status unix.Stat_t
		t.linked = unix.Fstat(fd, &status) != nil || status.Nlink > 1
		_ = unix.Close(fd)
	}
	// Most paths have no link on the way, and then mean what they say.
	if t.missing = errors.Is(err, unix.ENOENT); err == nil || t.missing {
		return filepath.Clean(path), nil
	}
	follow = follow || strings.HasSuffix(path, "/")
	path, err = filesys.Follow("/", path, func(path string, last bool) (string, error) {
		if last && !follow {
			return "", unix.EINVAL
		}
		switch target, isLink := t.readLink(path); {
		case !isLink:
			return "", unix.EINVAL
		case strings.HasPrefix(filepath.Dir(path), "/proc/") && !named(target):
			return "", errNoEffect
		default:
			return target, nil
		}
	})
	if err != nil {
		return "", errNoEffect
	}
	return path, nil
}

// readLink returns the target of a link, if that is what stands at a real path.
func (t *thread) readLink(path string) (target string, isLink bool) {
	// These lead to whoever reads them, so they are looked up in the thread's own entry.
	for _, self := range [...]string{"/proc/self", "/proc/thread-self"} {
		if path == self {
			return "", false
		}
		if entry, ok := strings.CutPrefix(path, self+"/"); ok {
			target, err := t.link(entry)
			return target, err == nil
		}
	}
	n, err := unix.Readlinkat(t.root, path[1:], t.buffer[:])
	return string(t.buffer[:max(n, 0)]), err == nil
}

// exists reports whether the thread finds anything at a real path.
func (t *thread) exists(path string) bool {
	return unix.Faccessat(t.root, "."+path, unix.F_OK, unix.AT_SYMLINK_NOFOLLOW) == nil
}
