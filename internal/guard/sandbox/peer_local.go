package sandbox

import (
	"errors"
	"net"
	"os"
)

// CheckLocalPeer returns an error unless a Unix socket was connected by a process
// of this user that no reeve has started for an agent.
func CheckLocalPeer(conn *net.UnixConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var uid, pid int
	controlErr := raw.Control(func(fd uintptr) { uid, pid, err = localPeer(int(fd)) })
	switch {
	case err != nil || controlErr != nil:
		return errors.Join(err, controlErr)
	case uid != os.Geteuid():
		return errors.New("it comes from another user")
	case pid <= 0 || underHelper(pid): // a process in another namespace has no id here
		return ErrFromAgent
	}
	return nil
}

// ErrFromAgent is the verdict on a connection that is known not to be the user's.
var ErrFromAgent = errors.New("it comes from an agent, or from a program that reeve started")
