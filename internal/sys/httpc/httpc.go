// Package httpc is how reeve makes HTTP requests: through the user's proxy, with the
// user's certificates, and with a deadline on each connection and handshake. It also
// takes the one request that a browser makes of reeve at the end of a sign-in.
//
// Certificates are read only once an https address is wanted, and at first only
// one bundle of them: the system's folders mostly repeat it, at twice the cost.
package httpc

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const connectWithin = 30 * time.Second

// Options say how a [Transport] differs from the shared one.
type Options struct {
	// CertFile names a file of PEM certificates to trust beside the system's.
	CertFile string
	// Streams turns compression off. A compressor holds events back, and costs 40 KB a stream.
	Streams bool
	// Wrap, if set, is given each new connection.
	Wrap func(net.Conn) net.Conn
}

// Transport is a pool of connections. A request with a body must have a GetBody.
type Transport struct {
	plain   func() *http.Transport
	quick   func() (*http.Transport, error) // trusts the bundle; nil without one
	full    func() *http.Transport          // trusts the system's roots too
	useFull atomic.Bool
}

var (
	sharedOnce sync.Once
	shared     *Transport
)

// Shared returns the process's transport, for all requests but those to models.
func Shared() *Transport {
	sharedOnce.Do(func() { shared = NewTransport(Options{CertFile: os.Getenv("SSL_CERT_FILE")}) })
	return shared
}

// Client returns a client on the shared transport. With a timeout of zero, the request's context sets the deadline.
func Client(timeout time.Duration) *http.Client {
	return &http.Client{Transport: Shared(), Timeout: timeout}
}

// NewTransport returns a transport that has read and opened nothing yet.
func NewTransport(o Options) *Transport {
	bundle := sync.OnceValues(func() ([]byte, error) { return readBundle(o.CertFile) })
	t := &Transport{plain: sync.OnceValue(func() *http.Transport { return o.trusting(nil) })}
	t.quick = sync.OnceValues(func() (*http.Transport, error) {
		pem, err := bundle()
		if roots := x509.NewCertPool(); roots.AppendCertsFromPEM(pem) {
			return o.trusting(roots), nil
		}
		if o.CertFile != "" {
			err = cmp.Or(err, errors.New("no certificate in "+o.CertFile))
		}
		return nil, err
	})
	t.full = sync.OnceValue(func() *http.Transport {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		pem, _ := bundle()
		roots.AppendCertsFromPEM(pem) // Go ignores SSL_CERT_FILE on macOS
		return o.trusting(roots)
	})
	return t
}

// Through returns a transport that trusts what t does, and keeps no connection open. It uses
// only the given proxy, if any, and makes its connections with dial, unless that is nil.
func (t *Transport) Through(proxy *url.URL, dial func(ctx context.Context, network, address string) (net.Conn, error)) *Transport {
	routed := func(base *http.Transport) *http.Transport {
		if base == nil {
			return nil
		}
		clone := base.Clone()
		clone.Proxy, clone.DisableKeepAlives = http.ProxyURL(proxy), true
		if dial != nil {
			clone.DialContext = dial
		}
		return clone
	}
	return &Transport{
		plain: func() *http.Transport { return routed(t.plain()) },
		quick: func() (*http.Transport, error) { base, err := t.quick(); return routed(base), err },
		full:  func() *http.Transport { return routed(t.full()) },
	}
}

// readBundle reads the named file or else, on Linux, the one where Go looks first.
func readBundle(certFile string) ([]byte, error) {
	if certFile != "" {
		return os.ReadFile(certFile)
	}
	if runtime.GOOS == "linux" {
		for _, path := range []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"} {
			if pem, err := os.ReadFile(path); err == nil {
				return pem, nil
			}
		}
	}
	return nil, nil
}

// ReadCertificates gets ready for https, and says what is wrong with [Options.CertFile], if anything.
func (t *Transport) ReadCertificates() error {
	_, err := t.quick()
	return err
}

// RoundTrip sends one request.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != "https" {
		return t.plain().RoundTrip(req)
	}
	quick, _ := t.quick() // without a bundle, the system's roots may still do
	if quick != nil && !t.useFull.Load() {
		resp, err := quick.RoundTrip(req)
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); !untrusted {
			return resp, err
		}
		// The handshake failed, so nothing was sent.
		t.useFull.Store(true)
		req = req.Clone(req.Context())
		if req.GetBody != nil {
			req.Body, err = req.GetBody()
			if err != nil {
				return nil, err
			}
		}
	}
	return t.full().RoundTrip(req)
}

func (o Options) trusting(roots *x509.CertPool) *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         o.dial,
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: connectWithin,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second}, // notices a link that died in a laptop's sleep
		MaxIdleConnsPerHost: 512,
		IdleConnTimeout:     90 * time.Second,
		DisableCompression:  o.Streams,
	}
}

func (o Options) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: connectWithin}).DialContext(ctx, network, address)
	if err != nil || o.Wrap == nil {
		return conn, err
	}
	return o.Wrap(conn), nil
}

// Cause returns a request's failure without its address, which may hold a secret.
func Cause(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err
	}
	return err
}

// IsURL tells a web address from a path.
func IsURL(s string) bool { return strings.HasPrefix(s, "http://") || strings.HasPrefix(s, "https://") }

// IsLoopback reports whether a host is plainly this machine, without looking it up.
func IsLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return host == "localhost" || address.IsLoopback()
}

// Port returns an address's port without leading zeros, or else its [UsualPort].
func Port(u *url.URL) string {
	if port, err := strconv.Atoi(u.Port()); err == nil {
		return strconv.Itoa(port)
	}
	return UsualPort(u)
}

// UsualPort returns the port that an address's scheme implies, or "" if that is neither http nor https.
func UsualPort(u *url.URL) string { return map[string]string{"http": "80", "https": "443"}[u.Scheme] }
