package workspace

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

const (
	// drainTime is how long output may follow a program's exit, as it does from
	// a process substitution, when something else still holds the pipe.
	drainTime = 100 * time.Millisecond
	// maxPipeSize is the most that Linux lets a pipe hold by default.
	maxPipeSize = 1 << 20
)

// A pump empties a pipe for as long as any process can write to it, so a
// process that outlives its command neither blocks nor dies of SIGPIPE.
type pump struct {
	pipe    *os.File
	drained chan struct{}
	closed  chan struct{} // closed once the sink is
}

// startPump owns both the pipe and the sink, whose errors it ignores.
func startPump(pipe *os.File, sink io.WriteCloser) *pump {
	p := &pump{pipe: pipe, drained: make(chan struct{}), closed: make(chan struct{})}
	go func() {
		defer close(p.closed)
		defer sink.Close()
		defer pipe.Close()
		buffer := make([]byte, 32<<10)
		for {
			n, err := pipe.Read(buffer)
			_, _ = sink.Write(buffer[:n])
			if errors.Is(err, os.ErrDeadlineExceeded) {
				if p.readWaiting(buffer, sink) == io.EOF { //nolint:errorlint // never wrapped
					return
				}
				close(p.drained)
			} else if err != nil {
				return
			}
		}
	}()
	return p
}

// drain returns when all that was written before the call has reached the
// sink. It may be called once.
func (p *pump) drain() {
	_ = p.pipe.SetReadDeadline(time.Now().Add(drainTime)) // it fails if the pipe has closed
	select {
	case <-p.drained:
	case <-p.closed:
	}
}

// readWaiting takes what the pipe holds now. On a busy machine the deadline
// can pass before that has been read.
func (p *pump) readWaiting(buffer []byte, sink io.Writer) (err error) {
	_ = p.pipe.SetReadDeadline(time.Time{})
	raw, _ := p.pipe.SyscallConn() // the pipe is open
	_ = raw.Read(func(fd uintptr) bool {
		for total := 0; total < maxPipeSize; {
			n, _ := syscall.Read(int(fd), buffer)
			if n == 0 {
				err = io.EOF
			}
			if n <= 0 {
				break
			}
			_, _ = sink.Write(buffer[:n])
			total += n
		}
		return true
	})
	return err
}
