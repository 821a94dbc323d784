package workspace

import (
	"errors"

	"golang.org/x/sys/unix"
)

// folderFlags open a folder to work in, which needs no right to list it.
const folderFlags = unix.O_PATH | unix.O_DIRECTORY

// openNoLinks opens an absolute path, and fails if any part of it is a link.
func openNoLinks(path string, flags int) (int, error) {
	flags |= unix.O_CLOEXEC
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: uint64(flags), Resolve: unix.RESOLVE_NO_SYMLINKS})
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) {
		return openStepwise(path, flags) // an old kernel, or a container's filter
	}
	return fd, err
}

func openStepwise(path string, flags int) (int, error) {
	fd, err := unix.Open("/", folderFlags|unix.O_CLOEXEC, 0)
	for names := parts(path); err == nil && len(names) > 0; names = names[1:] {
		parent, mode := fd, folderFlags
		if len(names) == 1 {
			mode = flags
		}
		fd, err = unix.Openat(parent, names[0], mode|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		_ = unix.Close(parent)
	}
	return fd, err
}

// spelling returns an existing path as its folder spells it.
func (*Workspace) spelling(path string) string { return path }
