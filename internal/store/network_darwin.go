package store

import "golang.org/x/sys/unix"

// onNetwork reports whether dir is on a file system that other machines may share.
func onNetwork(dir string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(dir, &fs) == nil && fs.Flags&unix.MNT_LOCAL == 0
}
