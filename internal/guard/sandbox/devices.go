package sandbox

import "strings"

const sharedMemory = "/dev/shm"

// The folders with the sockets of the daemons through which the C library looks up hosts, and users.
const (
	HostDaemons = "/run/nscd /run/systemd/resolve"
	UserDaemons = "/run/systemd/userdb /var/lib/sss/pipes"
)

// OpenDevice reports whether every command may write to a path in /dev: a harmless device,
// a pseudo terminal, an accelerator or shared memory. A disk would show every hidden file.
func OpenDevice(path string) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(path, "/dev/"), "/")
	switch name {
	case "null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "dri", "kfd", "dxg", "kvm":
		return true
	}
	return "/dev/"+name == sharedMemory || strings.HasPrefix(name, "nvidia")
}
