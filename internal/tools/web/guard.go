package web

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/network"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/httpc"
)

// fallbackDelay is how long one of a host's addresses is tried when it has more.
const fallbackDelay = 3 * time.Second

// route has the gate judge a request, and returns a transport that can reach only what was judged.
func (f *fetcher) route(ctx context.Context, req *http.Request) (*httpc.Transport, error) {
	names := spellings(req.URL)
	if err := f.check(ctx, "webfetch", names[0], names[1:]); err != nil {
		return nil, err
	}
	proxy, err := http.ProxyFromEnvironment(req)
	if err != nil {
		return nil, err
	}
	host, port := hostOf(req.URL), httpc.Port(req.URL)
	// A name is judged before it is looked up, since the lookup itself tells it to others.
	if needsHost(f.call.Workspace.Rights(), names[0], host) && !f.agreed[host] {
		if err := f.call.Workspace.Rights().CheckHost(ctx, f.call.ID, "webfetch", host); err != nil {
			return nil, err
		}
		f.agreed[host] = true
	}
	// Loopback is free when the agent names it, and not when a page elsewhere leads there.
	f.wentOut = f.wentOut || !httpc.IsLoopback(host)
	var addresses []netip.Addr
	err = f.timed(ctx, func(ctx context.Context) (err error) {
		addresses, err = net.DefaultResolver.LookupNetIP(ctx, "ip", req.URL.Hostname())
		return err
	})
	// Behind a proxy, public names often do not resolve at all.
	if err != nil && (proxy == nil || looksPrivate(host)) {
		return nil, fmt.Errorf("cannot find %s: %w", host, err)
	}
	if target, inside := net.JoinHostPort(host, port), privateAmong(addresses, port); len(inside) > 0 && !f.agreed[target] && (f.wentOut || !unruled(f.call.Workspace.Rights(), target, inside)) {
		if err := f.check(ctx, policy.Private, target, inside); err != nil {
			return nil, err
		}
		f.agreed[target] = true
	}
	if proxy != nil {
		return httpc.Shared().Through(proxy, nil), nil
	}
	return httpc.Shared().Through(nil, func(ctx context.Context, _, _ string) (net.Conn, error) {
		return dial(ctx, addresses, port)
	}), nil
}

// Judge returns the verdict on fetching an address, as far as it can be known without the network:
// a host counts as private only if it is written as such an address, or as localhost.
func Judge(rights *gate.Rights, address string) policy.Decision {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" {
		return rights.Judge(policy.Request{Key: "webfetch", Tool: "webfetch", Target: address})
	}
	names, host, port := spellings(u), hostOf(u), httpc.Port(u)
	requests := requestsFor(rights, "webfetch", names[0], names[1:])
	var addresses []netip.Addr
	if literal, err := netip.ParseAddr(host); err == nil {
		addresses = append(addresses, literal)
	} else if host == "localhost" {
		addresses = append(addresses, netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback())
	}
	if target, inside := net.JoinHostPort(host, port), privateAmong(addresses, port); len(inside) > 0 && (!httpc.IsLoopback(host) || !unruled(rights, target, inside)) {
		requests = append(requests, requestsFor(rights, policy.Private, target, inside)...)
	}
	var decisions []policy.Decision
	for _, request := range requests {
		decisions = append(decisions, rights.Judge(request))
	}
	if needsHost(rights, names[0], host) {
		decisions = append(decisions, rights.JudgeHost(host))
	}
	return policy.Strictest(decisions)
}

// needsHost reports whether the network gate has a say on an address. It has none where the user's own
// rule for webfetch has asked or allowed already, nor on a private address, which has its own ask.
func needsHost(rights *gate.Rights, address, host string) bool {
	if rights.JudgeHost(host).Action == config.Deny {
		return true
	}
	literal, err := netip.ParseAddr(host)
	d := rights.Judge(policy.Request{Key: "webfetch", Tool: "webfetch", Target: address})
	byUser := (d.Source == policy.FromSettings || d.Source == policy.FromAgent) && !d.Rule.Untrusted && d.Rule.Key != "*"
	return !byUser && (err != nil || !private(literal))
}

// unruled reports whether no rule of the user's speaks of a private host.
func unruled(rights *gate.Rights, target string, aliases []string) bool {
	return !slices.ContainsFunc(requestsFor(rights, policy.Private, target, aliases), func(request policy.Request) bool {
		return rights.Judge(request).Source != policy.FromDefault
	})
}

func (f *fetcher) check(ctx context.Context, key, target string, aliases []string) error {
	rights := f.call.Workspace.Rights()
	return rights.Check(ctx, f.call.ID, requestsFor(rights, key, target, aliases)...)
}

// requestsFor returns what the gate must judge for a target. Its other names cannot allow it, but a rule that singles one out binds it.
func requestsFor(rights *gate.Rights, key, target string, aliases []string) []policy.Request {
	requests := []policy.Request{{Key: key, Tool: "webfetch", Target: target}}
	own := rights.Judge(requests[0])
	for _, alias := range aliases {
		request := policy.Request{Key: key, Tool: "webfetch", Target: alias}
		d := rights.Judge(request)
		if named := strings.Trim(d.Rule.Pattern, "*") != ""; named && d.Action != config.Allow && d.Action != own.Action {
			requests = append(requests, request)
		}
	}
	return requests
}

func hostOf(u *url.URL) string { return network.Normal(u.Hostname()) }

// spellings returns an address as rules are to see it, without user, fragment or
// usual port, and then the other ways in which the server may read its path.
func spellings(u *url.URL) []string {
	site := u.Scheme + "://" + strings.TrimSuffix(net.JoinHostPort(hostOf(u), httpc.Port(u)), ":"+httpc.UsualPort(u))
	query := ""
	if u.RawQuery != "" {
		query = "?" + u.RawQuery
	}
	clean := path.Clean(cmp.Or(u.Path, "/"))
	if slices.Contains(strings.Split(u.Path, "/"), "..") { // which would lead out of an allowed folder
		return []string{site + clean + query, site + u.EscapedPath() + query}
	}
	return []string{site + u.EscapedPath() + query, site + clean + query, site + clean}
}

func dial(ctx context.Context, addresses []netip.Addr, port string) (conn net.Conn, err error) {
	for i, address := range addresses {
		var dialer net.Dialer
		if i < len(addresses)-1 {
			dialer.Timeout = fallbackDelay
		}
		if conn, err = dialer.DialContext(ctx, "tcp", net.JoinHostPort(address.Unmap().String(), port)); err == nil {
			break
		}
	}
	return conn, err
}

func privateAmong(addresses []netip.Addr, port string) (inside []string) {
	for _, address := range addresses {
		if private(address) {
			inside = append(inside, net.JoinHostPort(address.Unmap().String(), port))
		}
	}
	return inside
}

// private reports whether an address is not on the public internet.
func private(a netip.Addr) bool {
	a = a.Unmap().WithZone("")
	within := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(a) })
	}
	switch b := a.As16(); {
	case within("64:ff9b::/96"): // NAT64 and 6to4 carry an IPv4 address
		return private(netip.AddrFrom4([4]byte(b[12:])))
	case within("2002::/16"):
		return private(netip.AddrFrom4([4]byte(b[2:6])))
	}
	return !a.IsGlobalUnicast() || a.IsPrivate() ||
		within("0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "::/96", "fec0::/10", "64:ff9b:1::/48")
}

// looksPrivate reports whether a proxy might take a name that does not resolve
// here for a machine of its own network, or for a number such as 0x7f.1.
func looksPrivate(host string) bool {
	dot := strings.LastIndex(host, ".")
	last := host[dot+1:]
	return dot < 0 || last == "" || last[0] <= '9' || slices.Contains([]string{"localhost", "local", "internal"}, last)
}
