package kit

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/host"
)

// The exit codes. A signal gives 128 plus its number.
const (
	ExitOK       = 0
	ExitFailed   = 1
	ExitUsage    = 2
	ExitUnproven = 3
	ExitHalted   = 4
)

// ExitCode returns the code with which an error ends the program.
func ExitCode(err error) int {
	if stop, ok := errors.AsType[Interruption](err); ok {
		return 128 + int(stop)
	}
	switch kind := api.KindOf(host.Explain(err)); {
	case err == nil:
		return ExitOK
	case kind == api.Invalid:
		return ExitUsage
	case kind == api.Halted:
		return ExitHalted
	case errors.As(err, new(Unproven)):
		return ExitUnproven
	}
	return ExitFailed
}

// Interruption is the signal that cancelled a context.
type Interruption syscall.Signal

func (Interruption) Error() string { return "interrupted" }
func (Interruption) Unwrap() error { return context.Canceled }

// Interruptible returns a context that the first INT, TERM or HUP cancels. A
// second signal has its usual effect, which the log is made to survive.
func (a *App) Interruptible(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		select {
		case received := <-signals:
			signal.Stop(signals)
			cancel(Interruption(received.(syscall.Signal)))
		case <-ctx.Done():
		}
	}()
	a.OnClose(func() error { cancel(nil); return nil })
	return ctx
}

// WhileRead returns a context that ends when the reader of the output has gone.
// Writes fail from then on, where they would have killed the process.
func WhileRead(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(ctx)
	pipes := make(chan os.Signal, 1)
	signal.Notify(pipes, syscall.SIGPIPE)
	go func() {
		defer cancel(Interruption(syscall.SIGPIPE))
		for range pipes {
			if outputClosed() { // sockets and children's pipes raise it too
				return
			}
		}
	}()
	return ctx
}

func outputClosed() bool {
	outputs := []unix.PollFd{{Fd: 1, Events: unix.POLLOUT}, {Fd: 2, Events: unix.POLLOUT}}
	_, _ = unix.Poll(outputs, 0) // after an error, the next write brings another signal
	return (outputs[0].Revents|outputs[1].Revents)&(unix.POLLERR|unix.POLLHUP) != 0
}

// Unproven is the error of a job that finished without the verdict that it needs.
type Unproven string

func (u Unproven) Error() string { return string(u) }
