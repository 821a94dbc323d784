package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/sys/wait"
)

// firstClientWithin is how long a new host waits for the client that started it.
const firstClientWithin = 5 * time.Second

// Serve is the life of a background host: it answers on the socket that it was
// handed, until it has neither a client nor a job, or ctx ends.
func Serve(ctx context.Context, socket string, o host.Options, handler func(*host.Host) http.Handler) error {
	const handedOver = 3 // the first descriptor after the standard ones
	file := os.NewFile(handedOver, socket)
	listener, err := net.FileListener(file)
	if err != nil {
		return fmt.Errorf("reeve starts its host by itself, when it needs one: %w", err)
	}
	_ = file.Close() // the listener has a copy, which no child inherits

	d := &door{Listener: listener, changed: make(chan struct{}, 1)}
	o.Shared, o.Background, o.Idle = true, true, func() { wait.Wake(d.changed) }
	h := host.New(o)
	web := newServer(handler(h))
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(d) }()
	defer time.AfterFunc(firstClientWithin, d.expectNobody).Stop()

	for open := true; open; {
		select {
		case <-d.changed:
			open = !d.shutIf(func() bool { return !h.Working() })
		case err = <-failed:
			open = false
		case <-ctx.Done():
			open = false
		}
	}
	// The name goes first. While the socket listens, no client can have put another in its place.
	if err == nil {
		err = os.Remove(socket)
	}
	_ = listener.Close()
	closeErr := h.Close()
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = web.Shutdown(drain) // those who wait for a job hear how it ended
	return errors.Join(err, closeErr)
}

// Share lets the user's other processes into a host of this one, as into a background
// host, until stop is called. The hosts that it returns are all the others.
func (h Hosts) Share(handler http.Handler) (others Hosts, stop func() error, err error) {
	h.own = filepath.Join(h.folder(), fmt.Sprint("server-", rand.Text()[:8]))
	lock, err := h.lock()
	if err != nil {
		return h, nil, err
	}
	defer lock.Close()
	file, err := listen(h.own)
	if err != nil {
		return h, nil, err
	}
	defer file.Close()
	listener, err := net.FileListener(file)
	if err != nil {
		return h, nil, err
	}
	web := newServer(handler)
	go func() { _ = web.Serve(&door{Listener: listener}) }() // it ends with stop
	return h, func() error {
		_ = os.Remove(h.own) // one that is left is swept
		return web.Close()
	}, nil
}

// newServer returns the server behind a [door]. An onlooker does not count as being inside.
func newServer(handler http.Handler) *http.Server {
	type visitorKey struct{}
	return &http.Server{
		ReadHeaderTimeout: greetWithin,
		ConnContext:       func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, visitorKey{}, c) },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			v := r.Context().Value(visitorKey{}).(*visitor)
			if r.URL.Query().Get("onlooker") == "true" {
				v.leave()
			} else {
				v.spoke.Store(true)
			}
			handler.ServeHTTP(w, r)
		}),
	}
}

// door lets clients in, and counts those that are inside.
type door struct {
	net.Listener
	changed chan struct{} // the host may have nothing left to do

	mu      sync.Mutex
	inside  int
	visited bool // the client that started the host has been, or is not coming
	shut    bool
}

func (d *door) expectNobody() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.visited = true
	wait.Wake(d.changed)
}

// shutIf lets nobody else in, if nobody is inside and idle holds. It reports whether it did.
func (d *door) shutIf(idle func() bool) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.shut = d.visited && d.inside == 0 && idle()
	return d.shut
}

// Accept returns the next client that is let in.
func (d *door) Accept() (net.Conn, error) {
	for {
		conn, err := d.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if refusal := sandbox.CheckLocalPeer(conn.(*net.UnixConn)); refusal != nil {
			fmt.Fprint(conn, "it refuses this call, because ", refusal)
		} else if d.enter() {
			_, _ = conn.Write([]byte{welcome}) // the server notices a client that has gone
			return &visitor{Conn: conn, door: d}, nil
		}
		_ = conn.Close()
	}
}

func (d *door) enter() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.shut {
		d.inside++
	}
	return !d.shut
}

// visitor is a connection that was let in.
type visitor struct {
	net.Conn
	door  *door
	spoke atomic.Bool // one that never does was only looking whether the host is there
	once  sync.Once
}

func (v *visitor) Close() error {
	v.leave()
	return v.Conn.Close()
}

func (v *visitor) leave() {
	v.once.Do(func() {
		d := v.door
		d.mu.Lock()
		defer d.mu.Unlock()
		d.inside--
		d.visited = d.visited || v.spoke.Load()
		wait.Wake(d.changed)
	})
}
