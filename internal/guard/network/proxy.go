package network

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"

	"github.com/reeve/reeve/internal/sys/httpc"
)

const (
	authorization = "Proxy-Authorization"
	dialPatience  = 30 * time.Second
)

// proxyVariables name a proxy, each also in capitals.
func proxyVariables() []string { return []string{"http_proxy", "https_proxy", "all_proxy"} }

// Proxies returns the proxies that the user's variables name.
func (m *Map) Proxies() (proxies []*url.URL) {
	for _, name := range proxyVariables() {
		for _, address := range []string{m.env(name), m.env(strings.ToUpper(name))} {
			if !strings.Contains(address, "://") {
				address = "http://" + address
			}
			if u, err := url.Parse(address); err == nil && u.Hostname() != "" {
				proxies = append(proxies, u)
			}
		}
	}
	return proxies
}

// ProxyAt returns the user's proxy that listens at an address, or nil.
func (m *Map) ProxyAt(to netip.AddrPort) *url.URL {
	for _, u := range m.Proxies() {
		host := Normal(u.Hostname())
		if proxyPort(u) == strconv.Itoa(int(to.Port())) && (m.LocalHost(host) && m.Local(to.Addr()) || slices.Contains(m.Names(to.Addr()), host)) {
			return u
		}
	}
	return nil
}

// proxyPort takes a proxy that does not speak HTTP for one that speaks SOCKS.
func proxyPort(u *url.URL) string { return cmp.Or(httpc.Port(u), "1080") }

// Relay returns a socket that stands in for a connection to the user's HTTP proxy.
// It passes on the requests for hosts that the judge allows, and answers 403 to the others.
func Relay(to netip.AddrPort, judge Judge) (*os.File, error) {
	theirs, ours, err := streamPair()
	if err != nil {
		return nil, err
	}
	upstream := &url.URL{Scheme: "http", Host: to.String()}
	r := newRelay(judge, func(*url.URL) (*url.URL, error) { return upstream, nil })
	r.origin = upstream
	server := r.server()
	server.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed || state == http.StateHijacked {
			r.transport.CloseIdleConnections()
		}
	}
	go func() { _ = server.Serve(&single{conn: ours, address: ours.LocalAddr()}) }() // the connection outlives Serve
	return theirs, nil
}

// Listen starts a proxy on loopback, for a command whose connections the kernel does not report.
// It returns the variables that lead there. Allowed requests go on through the user's own proxy.
func (m *Map) Listen(judge Judge) (env []string, stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, nil, fmt.Errorf("cannot start the network gate: %w", err)
	}
	variable := func(name string) string { return cmp.Or(m.env(name), m.env(strings.ToUpper(name))) }
	users := httpproxy.Config{
		HTTPProxy: cmp.Or(variable("http_proxy"), variable("all_proxy")), HTTPSProxy: cmp.Or(variable("https_proxy"), variable("all_proxy")),
		NoProxy: variable("no_proxy"),
	}
	r := newRelay(judge, users.ProxyFunc())
	server := r.server()
	go func() { _ = server.Serve(listener) }() // which ends with stop
	address := listener.Addr().(*net.TCPAddr)
	for _, name := range proxyVariables() {
		env = append(env, name+"=http://"+address.String(), strings.ToUpper(name)+"=http://"+address.String())
	}
	const loopback = "localhost,127.0.0.1,::1"
	// Node and Java heed the variables only when told to. Java reaches loopback only over IPv4 under Seatbelt.
	java := fmt.Sprintf("-Djava.net.preferIPv4Stack=true -Dhttp.proxyHost=%s -Dhttp.proxyPort=%d -Dhttps.proxyHost=%[1]s -Dhttps.proxyPort=%[2]d", address.IP, address.Port)
	env = append(env, "no_proxy="+loopback, "NO_PROXY="+loopback, "NODE_USE_ENV_PROXY=1",
		"JAVA_TOOL_OPTIONS="+strings.TrimSpace(m.env("JAVA_TOOL_OPTIONS")+" "+java))
	return env, func() { _ = listener.Close(); server.SetKeepAlivesEnabled(false); r.transport.CloseIdleConnections() }, nil
}

// relay is an HTTP proxy that has each request's host judged.
type relay struct {
	judge Judge
	// through returns the proxy that leads to an address, or nil to go there directly.
	through   func(*url.URL) (*url.URL, error)
	transport *http.Transport
	// origin, if set, gets the requests that were meant for the proxy's own pages.
	origin *url.URL
}

func newRelay(judge Judge, through func(*url.URL) (*url.URL, error)) *relay {
	r := &relay{judge: judge, through: through}
	r.transport = &http.Transport{DisableCompression: true, Proxy: func(req *http.Request) (*url.URL, error) {
		if r.origin != nil && req.URL.Host == r.origin.Host {
			return nil, nil //nolint:nilnil // no proxy
		}
		return through(req.URL)
	}}
	return r
}

func (r *relay) server() *http.Server { return &http.Server{Handler: r, ReadHeaderTimeout: time.Hour} }

func (r *relay) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if err := r.judge(Normal((&url.URL{Host: req.Host}).Hostname())); err != nil {
		http.Error(w, "reeve's sandbox refused this request: "+err.Error(), http.StatusForbidden)
		return
	}
	failed := func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	if req.Method == http.MethodConnect {
		if err := r.tunnel(w, req); err != nil {
			failed(w, req, err)
		}
		return
	}
	forward := httputil.ReverseProxy{Transport: r.transport, BufferPool: largeBuffers{}, FlushInterval: -1, ErrorHandler: failed, Rewrite: func(p *httputil.ProxyRequest) {
		if p.Out.URL.RawQuery = p.In.URL.RawQuery; p.In.URL.Host == "" && r.origin != nil {
			p.Out.URL.Scheme, p.Out.URL.Host = r.origin.Scheme, r.origin.Host
		}
		if credentials, given := p.In.Header[authorization]; given && r.origin != nil {
			p.Out.Header[authorization] = credentials
		}
	}}
	forward.ServeHTTP(w, req)
}

// tunnel answers a CONNECT, and then copies bytes both ways.
func (r *relay) tunnel(w http.ResponseWriter, req *http.Request) error {
	far, refusal, err := r.dial(req) //nolint:bodyclose // it ends with the connection
	if err != nil {
		return err
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer near.Close()
	if refusal != nil { // such as a demand for a password
		refusal.Close = true
		_ = refusal.Write(near)
		return nil
	}
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	_, _ = far.Write(early)
	_, _ = io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n")
	var sending sync.WaitGroup
	sending.Go(func() { pass(far, near) })
	pass(near, far)
	sending.Wait()
	return nil
}

// pass copies one direction of a tunnel to its end.
func pass(to, from net.Conn) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
		_ = half.CloseWrite()
		return
	}
	_ = to.Close()
}

// dial opens the far side of a tunnel. If the user's proxy refuses, its answer is returned too.
func (r *relay) dial(req *http.Request) (far net.Conn, refusal *http.Response, err error) {
	via, err := r.through(&url.URL{Scheme: "https", Host: req.Host})
	dialer := &net.Dialer{Timeout: dialPatience}
	switch {
	case err != nil:
		return nil, nil, err
	case via == nil:
		far, err = dialer.DialContext(req.Context(), "tcp", req.Host)
		return far, nil, err
	case via.Scheme == "http":
		far, err = dialer.DialContext(req.Context(), "tcp", net.JoinHostPort(via.Hostname(), proxyPort(via)))
	case via.Scheme == "https":
		far, err = (&tls.Dialer{NetDialer: dialer}).DialContext(req.Context(), "tcp", net.JoinHostPort(via.Hostname(), proxyPort(via)))
	default:
		socks, err := proxy.FromURL(via, dialer)
		if err == nil {
			far, err = socks.Dial("tcp", req.Host)
		}
		return far, nil, err
	}
	if err != nil {
		return nil, nil, err
	}
	connect := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: req.Host}, Host: req.Host, Header: req.Header.Clone()}
	if password, _ := via.User.Password(); via.User != nil {
		connect.Header.Set(authorization, "Basic "+base64.StdEncoding.EncodeToString([]byte(via.User.Username()+":"+password)))
	}
	_ = connect.Write(far) // reading the answer reports a failure
	// Byte by byte, since a server that speaks first may have begun right behind the answer.
	answer, err := http.ReadResponse(bufio.NewReader(bytewise{far}), connect)
	if err != nil {
		_ = far.Close()
		return nil, nil, err
	}
	if answer.StatusCode/100 != 2 {
		return far, answer, nil
	}
	return far, nil, nil
}

// largeBuffers lets a download pass in few system calls.
type largeBuffers struct{}

func (largeBuffers) Get() []byte { return make([]byte, 512<<10) }
func (largeBuffers) Put([]byte)  {}

type bytewise struct{ io.Reader }

func (b bytewise) Read(p []byte) (int, error) { return b.Reader.Read(p[:min(1, len(p))]) }

// single is a listener that has one connection to give.
type single struct {
	conn    net.Conn
	address net.Addr
}

func (s *single) Accept() (conn net.Conn, err error) {
	if conn, s.conn = s.conn, nil; conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (s *single) Addr() net.Addr { return s.address }
func (*single) Close() error     { return nil }
