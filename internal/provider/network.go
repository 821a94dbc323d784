package provider

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"os"
	"sync"
	"time"
)

// network holds the connections that all of a registry's providers share.
// Certificates are read only once an https endpoint is wanted.
type network struct {
	plain  func() *http.Client
	secure func() (*http.Client, error)
	warm   func()
}

func newNetwork(certFile string) *network {
	n := &network{
		plain:  sync.OnceValue(func() *http.Client { return newClient(nil) }),
		secure: sync.OnceValues(func() (*http.Client, error) { return secureClient(certFile) }),
	}
	n.warm = sync.OnceFunc(func() {
		go func() { // any error comes up again with the first request
			if _, err := n.secure(); err == nil && certFile == "" {
				_, _ = x509.SystemCertPool()
			}
		}()
	})
	return n
}

// Do sends a request.
func (n *network) Do(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != "https" {
		return n.plain().Do(req)
	}
	client, err := n.secure()
	if err != nil {
		return nil, &Error{Kind: Invalid, Said: "SSL_CERT_FILE: " + err.Error(), remedy: "Point it at a file of PEM certificates, or unset it."}
	}
	return client.Do(req)
}

// secureClient reads SSL_CERT_FILE itself, because Go does not on macOS.
func secureClient(certFile string) (*http.Client, error) {
	if certFile == "" {
		return newClient(nil), nil
	}
	pem, err := os.ReadFile(certFile)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, errors.New("no certificate in " + certFile)
	}
	return newClient(roots), nil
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
