package sandbox

import (
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The system calls are made directly, because Landlock libraries for Go
// restrict every thread of a process, and a cell is a single one.

const (
	fileRights = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	dirRights  = fileRights | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
)

// landlockABI returns the kernel's version of Landlock, or 0 if it has none
// that is of use: the first forbids every rename between folders.
func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || abi < 2 {
		return 0
	}
	return int(abi)
}

// restrictWrites confines the thread's writes, and where the kernel can its
// Unix sockets, to l's writable regions. It also keeps its children from
// tracing, or reading the environment of, processes that it did not start.
func restrictWrites(l layout) error {
	abi := landlockABI()
	if abi == 0 {
		return nil
	}
	handled := uint64(dirRights | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK)
	if abi < 3 {
		handled &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi < 9 {
		handled &^= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: handled}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))
	for path, rights := range grants(l) {
		if rights&handled != 0 {
			grant(ruleset, path, rights&handled)
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func grants(l layout) map[string]uint64 {
	rights := map[string]uint64{}
	for _, device := range devices() {
		rights[device] = fileRights
	}
	for dir := range strings.FieldsSeq(HostDaemons + " " + UserDaemons) {
		rights[dir] = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	for _, r := range l.regions {
		if r.access == writable && r.dir {
			rights[r.path] = dirRights
		} else if r.access == writable {
			rights[r.path] = fileRights
		}
	}
	return rights
}

// grant adds a rule. A failure only leaves the path closed.
func grant(ruleset uintptr, path string, rights uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
}
