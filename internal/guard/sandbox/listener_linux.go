package sandbox

import (
	"errors"
	"runtime"
	"strconv"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification and response are the kernel's seccomp_notif and seccomp_notif_resp.
type (
	notification struct {
		id           uint64
		thread       uint32
		_            uint32
		number       uint32
		architecture uint32
		_            uint64
		arguments    [6]uint64
	}
	response struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}
)

// listener answers the calls of the processes that one cell has started.
// If reeve dies, the kernel fails every call that it would have been told of.
type listener struct {
	// fd stays out of the runtime's poller, which would wake a second core at each call and double its cost.
	fd       int
	root     int    // the cell's root folder, in its mount namespace
	rootPath string // leads to root
	shapes   map[uint32]shape
	observer func(thread int) Observer
	serving  atomic.Int32 // the goroutines that use the descriptors
}

// listenTo takes over the two descriptors that a helper sent, and serves them until the cell and its processes are gone.
func listenTo(fds []int, observer func(thread int) Observer) {
	// The caller and reeve then hand one core back and forth, which is several times as fast. It takes Linux 6.6.
	_ = unix.IoctlSetInt(fds[0], unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	l := &listener{fd: fds[0], root: fds[1], rootPath: "/proc/self/fd/" + strconv.Itoa(fds[1]), shapes: map[uint32]shape{}, observer: observer}
	for _, s := range shapes() {
		l.shapes[s.number] = s
	}
	l.start()
}

func (l *listener) start() {
	l.serving.Add(1)
	go func() {
		if l.serve(); l.serving.Add(-1) == 0 {
			_, _ = unix.Close(l.fd), unix.Close(l.root)
		}
	}()
}

// serve answers calls until one of them yields, which leaves the rest to a new goroutine.
func (l *listener) serve() {
	t := &thread{listener: l, links: procLinks{}}
	defer t.links.close()
	for !t.yielded && l.receive(&t.notification) {
		t.answered = false
		switch errno := t.judge(); {
		case t.answered:
		case errno == 0:
			l.respond(response{id: t.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
		default:
			l.respond(response{id: t.id, errno: -int32(errno)})
		}
	}
}

// receive waits for the next call, and returns false once there can be none.
func (l *listener) receive(n *notification) bool {
	for {
		waiting := [1]unix.PollFd{{Fd: int32(l.fd), Events: unix.POLLIN}}
		if _, err := unix.Poll(waiting[:], -1); errors.Is(err, unix.EINTR) {
			continue
		}
		if waiting[0].Revents&unix.POLLIN == 0 {
			return false
		}
		*n = notification{}
		// It fails if the caller has been interrupted meanwhile.
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l.fd), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(n))); errno == 0 {
			return true
		}
	}
}

// respond never blocks, although the caller may take over the core before it returns. The
// runtime is not told of it, or it would wake another thread to stand in for this one.
func (l *listener) respond(r response) {
	for {
		_, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(l.fd), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&r)))
		if errno != unix.EINTR { // any other failure means that the caller was killed
			return
		}
		runtime.Gosched()
	}
}
