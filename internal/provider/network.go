package provider

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// network holds the connections that all of a registry's providers share.
//
// Certificates are read only once an https endpoint is wanted, and at first only
// one bundle of them: the system's folders mostly repeat it, at twice the cost.
type network struct {
	plain   func() *http.Client
	bundle  func() ([]byte, error)
	quick   func() (*http.Client, error) // trusts the bundle; nil without one
	full    func() *http.Client          // trusts the system's roots too
	useFull atomic.Bool
	warm    func()
}

func newNetwork(certFile string) *network {
	n := &network{
		plain:  sync.OnceValue(func() *http.Client { return newClient(nil) }),
		bundle: sync.OnceValues(func() ([]byte, error) { return readBundle(certFile) }),
	}
	n.quick = sync.OnceValues(func() (*http.Client, error) {
		pem, err := n.bundle()
		if roots := x509.NewCertPool(); roots.AppendCertsFromPEM(pem) {
			return newClient(roots), nil
		} else if err == nil && certFile != "" {
			err = errors.New("no certificate in " + certFile)
		}
		return nil, err
	})
	n.full = sync.OnceValue(func() *http.Client {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		pem, _ := n.bundle()
		roots.AppendCertsFromPEM(pem) // Go ignores SSL_CERT_FILE on macOS
		return newClient(roots)
	})
	n.warm = sync.OnceFunc(func() { go n.quick() }) //nolint:errcheck // it comes up again with the first request
	return n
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

// Do sends a request. One with a body must have a GetBody.
func (n *network) Do(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != "https" {
		return n.plain().Do(req)
	}
	quick, err := n.quick()
	if err != nil {
		return nil, &Error{Kind: Invalid, Said: "SSL_CERT_FILE: " + err.Error(), remedy: "Point it at a file of PEM certificates, or unset it."}
	}
	if quick != nil && !n.useFull.Load() {
		resp, err := quick.Do(req)
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); !untrusted {
			return resp, err
		}
		// The handshake failed, so nothing was sent.
		n.useFull.Store(true)
		if req = req.Clone(req.Context()); req.GetBody != nil {
			if req.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
	}
	return n.full().Do(req)
}

func newClient(roots *x509.CertPool) *http.Client {
	return &http.Client{CheckRedirect: sameServer, Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dial,
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: 30 * time.Second,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second}, // notices a link that died in a laptop's sleep
		MaxIdleConnsPerHost: 512,
		IdleConnTimeout:     90 * time.Second,
		DisableCompression:  true, // a compressor holds events back, and costs 40 KB a stream
	}}
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 30 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return gatheringConn{conn}, nil
}

// sameServer refuses a redirect that would take the key and the conversation elsewhere.
func sameServer(req *http.Request, via []*http.Request) error {
	if len(via) > 3 || req.URL.Host != via[0].URL.Host || req.URL.Scheme != via[0].URL.Scheme {
		return errors.New("refusing a redirect to " + req.URL.Scheme + "://" + req.URL.Host)
	}
	return nil
}
