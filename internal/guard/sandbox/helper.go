package sandbox

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/reeve/reeve/internal/sys/wait"
)

const (
	// helperFlag is a flag so that a program that forgot Main rejects it.
	helperFlag = "-sandbox-helper"
	// helperSocket is the descriptor on which a helper finds its pool.
	helperSocket = 3
	// exitGrace is how long processes get to clean up when reeve ends.
	exitGrace = 500 * time.Millisecond
)

// Main becomes the helper when the program was re-executed as one, and
// otherwise returns. It is the first line of main and of TestMain.
func Main() {
	if len(os.Args) > 2 && os.Args[1] == standInFlag {
		syscall.Exit(beStandIn(os.Args[2:]))
	}
	if len(os.Args) > 2 && os.Args[1] == terminalFlag {
		syscall.Exit(beTerminal(os.Args[2:]))
	}
	if len(os.Args) != 3 || os.Args[1] != helperFlag {
		return
	}
	// No cell may get the main thread, which speaks for the process in /proc.
	runtime.LockOSThread()
	serve(Method(os.Args[2]))
	syscall.Exit(0)
}

// helper starts commands for a pool and reports their ends.
type helper struct {
	confiner *confiner
	forked   chan struct{} // wakes the reaper

	mu      sync.Mutex     // also orders replies
	running map[int]uint64 // requests by pid
	leaders map[uint64]int // pids by request, while a process group may remain
}

func serve(method Method) {
	syscall.CloseOnExec(helperSocket)
	// Caught rather than ignored, because commands would inherit the ignoring.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGABRT)
	confiner, err := newConfiner(method)
	if err != nil {
		send(reply{Problem: err.Error()})
		return
	}
	send(reply{Blind: confiner.blind()})
	h := &helper{confiner: confiner, forked: make(chan struct{}, 1), running: map[int]uint64{}, leaders: map[uint64]int{}}
	go h.reap()
	for h.serveOne() == nil {
	}
	terminate(h.confiner.processes, func(process) bool { return true }, exitGrace)
}

func (h *helper) serveOne() error {
	socket := &socketReader{}
	defer func() {
		for _, fd := range socket.fds {
			_ = syscall.Close(fd)
		}
	}()
	body, err := readFrame(socket)
	if err != nil {
		return err
	}
	r, err := decodeRequest(body)
	if err != nil {
		return err
	}
	switch r.Verb {
	case doStart:
		h.start(r, socket.fds)
	case doStop:
		go h.stop(r)
	case doMount:
		h.answer(r, h.confiner.mount(r.View, r.Stack))
	case doUnmount:
		h.confiner.unmount(r.View)
		h.answer(r, nil)
	case doList:
		h.list(r)
	}
	return nil
}

func (h *helper) list(r request) {
	answer := reply{ID: r.ID, Last: true}
	for _, p := range h.confiner.processes() {
		answer.Living = append(answer.Living, commandOf(p.pid))
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	send(answer)
}

// answer sends the only reply to a request.
func (h *helper) answer(r request, err error) {
	last := reply{ID: r.ID, Last: true}
	if err != nil {
		last.Problem = err.Error()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	send(last)
}

func (h *helper) start(r request, fds []int) {
	attr := &syscall.ProcAttr{Dir: r.Dir, Env: r.Env, Sys: &syscall.SysProcAttr{Setsid: true}}
	for _, fd := range fds {
		attr.Files = append(attr.Files, uintptr(fd))
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	pid, err := h.confiner.fork(r, attr)
	if errno, ok := err.(syscall.Errno); ok { //nolint:errorlint // only a bare errno comes from the program itself
		send(reply{ID: r.ID, Last: true, Code: int(errno)})
		return
	}
	if err != nil {
		send(reply{ID: r.ID, Last: true, Problem: "the command was not run, because the sandbox could not be set up: " + err.Error()})
		return
	}
	h.running[pid], h.leaders[r.ID] = r.ID, pid
	send(reply{ID: r.ID})
	wait.Wake(h.forked)
}

func (h *helper) stop(r request) {
	h.mu.Lock()
	leader := h.leaders[r.Target]
	h.mu.Unlock()
	terminate(h.confiner.processes, func(p process) bool { return leader != 0 && p.group == leader || commandOf(p.pid) == r.Target }, r.Grace)
	h.answer(r, nil)
}

// reap collects every child, adopted orphans included.
func (h *helper) reap() {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if errors.Is(err, syscall.ECHILD) {
			<-h.forked
		} else if err == nil {
			h.exited(pid, status)
		}
	}
}

func (h *helper) exited(pid int, status syscall.WaitStatus) {
	h.mu.Lock()
	defer h.mu.Unlock()
	id, ok := h.running[pid]
	if !ok {
		return
	}
	send(reply{ID: id, Last: true, Code: exitCode(status)})
	delete(h.running, pid)
	for id, leader := range h.leaders {
		if syscall.Kill(-leader, 0) == syscall.ESRCH {
			delete(h.leaders, id) // the number may now be given to another group
		}
	}
}

// send ignores errors: if the pool is gone, the next read says so.
func send(r reply, fds ...int) {
	var rights []byte
	if len(fds) > 0 {
		rights = syscall.UnixRights(fds...)
	}
	for frame := r.encode(); len(frame) > 0; {
		n, err := syscall.SendmsgN(helperSocket, frame, rights, nil, 0)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
		if n > 0 {
			rights = nil
		}
		frame = frame[max(n, 0):]
	}
}

// socketReader reads from the pool and keeps the descriptors that come along.
type socketReader struct{ fds []int }

func (s *socketReader) Read(p []byte) (int, error) {
	control := make([]byte, syscall.CmsgSpace(3*4))
	n, controlSize, _, _, err := syscall.Recvmsg(helperSocket, p, control, 0)
	switch {
	case errors.Is(err, syscall.EINTR):
		return 0, nil
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.EOF
	}
	fds, err := receivedFiles(control[:controlSize])
	for _, fd := range fds {
		syscall.CloseOnExec(fd) // in time, since only this goroutine asks for forks
	}
	s.fds = append(s.fds, fds...)
	return n, err
}

// receivedFiles returns the descriptors in a socket's control messages.
func receivedFiles(control []byte) (all []int, err error) {
	messages, err := syscall.ParseSocketControlMessage(control)
	for _, message := range messages {
		fds, _ := syscall.ParseUnixRights(&message)
		all = append(all, fds...)
	}
	return all, err
}
