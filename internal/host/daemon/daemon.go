// Package daemon runs a host in the background, so that work outlives the
// terminal that began it, and finds the hosts that are running.
//
// A host listens on a Unix socket in the data folder. It lets in only this user,
// and never a program that an agent started. The first client starts it, and it
// exits once it has neither a client nor a job.
//
// A socket is named after the binary and the environment of the client that made
// it, and the host inherits both. So each session runs with the variables of the
// shell that began it, and a new binary never talks an old host into new work.
//
// A server has a socket in the same folder. One host at a time has a session, and
// whoever else wants to act on it goes there: see [Hosts.Join] and [Hosts.Around].
package daemon

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/filesys"
)

const (
	// welcome is all that a host says to a client that it lets in. Any other gets a reason.
	welcome = '+'
	// greetWithin is how long a host has to start and to greet a client.
	greetWithin = 30 * time.Second
	// starts is how many hosts a client tries, since one may be exiting just as it is called.
	starts = 3
)

// errGone says that nothing answers at a socket.
var errGone = errors.New("no host answers")

// Hosts are the background hosts of one data folder.
type Hosts struct {
	Data string
	// Args make this program serve as a host, by calling [Serve]. The path of its socket is added to them.
	Args []string

	own string // the socket of this process, if it shares its host
}

func (h Hosts) folder() string { return filepath.Join(h.Data, "hosts") }

// Own returns a client of the host for this binary and this environment. It starts that host whenever it finds none.
func (h Hosts) Own(place api.Place) *api.Client { return api.NewSocketClient(h.dialOwn, place) }

// dial connects to a host, and waits until it is let in.
func dial(ctx context.Context, socket string) (net.Conn, error) {
	var conn net.Conn
	err := atSocket(socket, func(address string) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", address)
		return err
	})
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, errGone
	}
	if err != nil {
		return nil, err
	}
	if err := awaitWelcome(ctx, conn); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

func awaitWelcome(ctx context.Context, conn net.Conn) error {
	_ = conn.SetReadDeadline(time.Now().Add(greetWithin)) // the read reports a closed connection
	defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })()
	var first [1]byte
	_, err := conn.Read(first[:])
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("a host has not answered in %v; if it is suspended, resume or end it", greetWithin)
	case err != nil:
		return errGone
	case first[0] != welcome:
		rest, _ := io.ReadAll(io.LimitReader(conn, 1<<10))
		return errors.New(string(first[:]) + string(rest))
	}
	return conn.SetReadDeadline(time.Time{})
}

func (h Hosts) dialOwn(ctx context.Context) (net.Conn, error) {
	socket, err := h.ownSocket()
	if err != nil {
		return nil, err
	}
	for range starts {
		if err := h.start(socket); err != nil {
			return nil, fmt.Errorf("it could not be started: %w", err)
		}
		if conn, err := dial(ctx, socket); !errors.Is(err, errGone) {
			return conn, err
		}
	}
	return nil, fmt.Errorf("it ends as soon as it starts; see %s", h.logFile())
}

// ownSocket names the socket after all that a host inherits from the client that starts it.
func (h Hosts) ownSocket() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	binary, err := os.Stat(self)
	if err != nil {
		return "", err
	}
	// A shell changes these for each command that it runs.
	variables := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "_" || name == "OLDPWD" || name == "SHLVL"
	})
	slices.Sort(variables)
	dir, _ := os.Getwd() // the folder may have been deleted
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %d %d %q %q %q", self, binary.Size(), binary.ModTime().UnixNano(), h.Args, dir, variables))
	return filepath.Join(h.folder(), fmt.Sprintf("%x", sum[:8])), nil
}

func (h Hosts) logFile() string { return filepath.Join(h.Data, "log", "host.log") }

// lock keeps clients from replacing each other's sockets.
func (h Hosts) lock() (*os.File, error) {
	if err := os.MkdirAll(h.folder(), 0o700); err != nil {
		return nil, err
	}
	return filesys.Lock(filepath.Join(h.folder(), "lock"), syscall.LOCK_EX)
}

// sweep removes the socket of a host that was killed.
func (h Hosts) sweep(socket string) {
	if lock, err := h.lock(); err == nil {
		defer lock.Close()
		if !listens(socket) {
			_ = os.Remove(socket) // the next listing tries again
		}
	}
}

func listens(socket string) bool {
	err := atSocket(socket, func(address string) error {
		conn, err := net.Dial("unix", address) //nolint:noctx // it returns at once
		if err != nil {
			return err
		}
		return conn.Close()
	})
	return !errors.Is(err, os.ErrNotExist) && !errors.Is(err, syscall.ECONNREFUSED)
}

// start starts a host at a socket, unless one listens there. The client makes the
// socket and hands it over, so it can connect at once and has nothing to poll.
func (h Hosts) start(socket string) error {
	lock, err := h.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	if listens(socket) {
		return nil
	}
	listening, err := listen(socket)
	if err != nil {
		return err
	}
	defer listening.Close()
	if err := os.MkdirAll(filepath.Dir(h.logFile()), 0o700); err != nil {
		return err
	}
	log, err := os.OpenFile(h.logFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, append(slices.Clip(h.Args), socket)...) //nolint:noctx // it is meant to outlive this process
	cmd.Stderr, cmd.ExtraFiles, cmd.SysProcAttr = log, []*os.File{listening}, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // its clients hear of its end
	return nil
}

// listen returns a listening socket at a path, in place of any that was left there.
func listen(socket string) (file *os.File, err error) {
	_ = os.Remove(socket) // there is usually none
	err = atSocket(socket, func(address string) error {
		listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: address})
		if err != nil {
			return err
		}
		listener.SetUnlinkOnClose(false)
		defer listener.Close()
		file, err = listener.File()
		return err
	})
	return file, err
}

// atSocket calls use with an address for a socket's path. An address holds only
// about a hundred bytes, so on Linux it goes through a descriptor of the folder.
func atSocket(path string, use func(address string) error) error {
	if runtime.GOOS != "linux" {
		return use(path)
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path)))
}
