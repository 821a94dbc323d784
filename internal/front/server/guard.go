package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/api"
)

// ticketLife is how long a browser has to start and open the page.
const ticketLife = 2 * time.Minute

// Guard stands between a network and a handler.
//
// The password travels only in a header or a query, never in a cookie: browsers
// send cookies to every port of a host, an agent's dev server included.
type Guard struct {
	Next http.Handler
	// Page serves the web page's files, which hold no data and need no password.
	Page http.Handler

	Username, Password string // an empty Password lets in whoever passes Peer
	// Peer, if set, judges each connection by its two ends. It needs [Guard.ConnContext].
	Peer func(client, server netip.AddrPort) error
	// Hosts are names by which the server may be called, beside localhost, addresses and those in Origins.
	Hosts []string
	// Origins are other sites whose pages may call it.
	Origins []string

	mu      sync.Mutex
	ticket  string
	expires time.Time
}

// Ticket returns a secret that the page can trade for the password, once and soon.
// Unlike the password, it may go on a browser's command line, which others can read.
func (g *Guard) Ticket() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ticket, g.expires = rand.Text(), time.Now().Add(ticketLife)
	return g.ticket
}

type peerKey struct{}

// ConnContext is for [http.Server]. It has Peer judge a connection once, at its first request.
func (g *Guard) ConnContext(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, peerKey{}, sync.OnceValue(func() error {
		return g.Peer(conn.RemoteAddr().(*net.TCPAddr).AddrPort(), conn.LocalAddr().(*net.TCPAddr).AddrPort())
	}))
}

func (g *Guard) checkPeer(r *http.Request) error {
	if g.Peer == nil || !g.authorized(r) { // the wrong password is the plainer reason
		return nil
	}
	return r.Context().Value(peerKey{}).(func() error)()
}

func (g *Guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "same-origin")
	switch err := g.checkPeer(r); {
	case err != nil:
		writeError(w, refusal(http.StatusForbidden, "Forbidden", "the server refuses this request, because "+err.Error()+"; start it with REEVE_SERVER_PASSWORD set"))
	case !g.knowsHost(r.Host):
		writeError(w, refusal(http.StatusForbidden, "Forbidden", "the server does not answer to this host name; name it with --hostname or --cors"))
	case g.Page != nil && r.Method == http.MethodGet && (r.URL.Path == "/" || strings.HasPrefix(r.URL.Path, "/page/")):
		g.Page.ServeHTTP(w, r)
	case !g.admitsOrigin(w, r):
		writeError(w, refusal(http.StatusForbidden, "Forbidden", "pages from other sites may not call the server; allow one with --cors ORIGIN"))
	case r.Method == http.MethodOptions:
		w.WriteHeader(http.StatusNoContent)
	case r.Method == http.MethodPost && r.URL.Path == "/ticket" && g.redeem(r.Header.Get("X-Reeve-Ticket")):
		_ = writeJSON(w, http.StatusOK, api.Login{Username: g.Username, Password: g.Password}) // two strings always encode
	case !g.authorized(r):
		w.Header().Set("WWW-Authenticate", `Basic realm="reeve"`)
		writeError(w, refusal(http.StatusUnauthorized, "Unauthorized", "the user name or password is wrong or missing; the server printed its password when it started"))
	default:
		g.Next.ServeHTTP(w, r)
	}
}

// knowsHost keeps out a site that points its own name at this machine.
func (g *Guard) knowsHost(hostport string) bool {
	host, _, err := net.SplitHostPort(hostport)
	if err != nil {
		host = strings.Trim(hostport, "[]")
	}
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	is := func(name string) bool { return strings.EqualFold(name, host) }
	return is("localhost") || slices.ContainsFunc(g.Hosts, is) || slices.ContainsFunc(g.Origins, func(origin string) bool {
		u, err := url.Parse(origin)
		return err == nil && is(u.Hostname())
	})
}

// admitsOrigin reports whether a request comes from no page, the server's own or a listed one.
func (g *Guard) admitsOrigin(w http.ResponseWriter, r *http.Request) bool {
	origin, header := r.Header.Get("Origin"), w.Header()
	header.Add("Vary", "Origin")
	if origin == "" { // browsers leave it out for images, scripts and links
		return slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site"))
	}
	if origin == "http://"+r.Host || origin == "https://"+r.Host {
		return true
	}
	if !slices.ContainsFunc(g.Origins, func(listed string) bool { return strings.TrimSuffix(listed, "/") == origin }) {
		return false
	}
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
	header.Set("Access-Control-Allow-Headers", cmp.Or(r.Header.Get("Access-Control-Request-Headers"), "Authorization"))
	header.Set("Access-Control-Expose-Headers", "X-Next-Cursor")
	return true
}

func (g *Guard) authorized(r *http.Request) bool {
	if g.Password == "" {
		return true
	}
	if username, password, ok := r.BasicAuth(); ok {
		return same(username+":"+password, g.Username+":"+g.Password)
	}
	token, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(r.URL.Query().Get("auth_token"), " ", "+"))
	return err == nil && same(string(token), g.Username+":"+g.Password)
}

func (g *Guard) redeem(ticket string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Now().After(g.expires) || !same(ticket, g.ticket) {
		return false
	}
	g.expires = time.Time{}
	return true
}

// same compares secrets in a time that says nothing of either.
func same(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}
