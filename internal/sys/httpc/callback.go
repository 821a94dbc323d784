package httpc

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"
)

// Callback is where a browser brings the answer to one OAuth sign-in.
type Callback struct {
	server  http.Server
	answers chan url.Values
}

// ServeCallback starts to wait for the browser. Any page can send a browser to a
// local port, so vet must refuse every address that is no answer to this very sign-in.
func ServeCallback(listener net.Listener, vet func(*url.URL) error) *Callback {
	c := &Callback{server: http.Server{ReadHeaderTimeout: connectWithin}, answers: make(chan url.Values, 1)}
	c.server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if err := vet(r.URL); err != nil {
			http.Error(w, "reeve: "+err.Error(), http.StatusBadRequest)
			return
		}
		c.Deliver(r.URL.Query())
		fmt.Fprintln(w, "reeve has the answer. Close this page, and go back to reeve for the result.")
	})
	go c.server.Serve(listener) //nolint:errcheck // it ends when Wait closes the server
	return c
}

// Deliver takes an answer that has been vetted. The first one stands.
func (c *Callback) Deliver(answer url.Values) {
	select {
	case c.answers <- answer:
	default:
	}
}

// Wait returns the answer, or else the cause that ended ctx. Either way it closes the port.
func (c *Callback) Wait(ctx context.Context) (url.Values, error) {
	defer func() {
		briefly, cancel := context.WithTimeout(context.WithoutCancel(ctx), 200*time.Millisecond) // for the browser to get its page
		defer cancel()
		_, _ = c.server.Shutdown(briefly), c.server.Close()
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case answer := <-c.answers:
		return answer, nil
	}
}
