// Package network finds out which host a command's connection is for, so that
// the gate can judge it by name.
//
// It stands in for the two services that know names: the machine's DNS servers and the
// user's proxy. A name is judged before any query or request for it leaves the machine.
// All other traffic goes straight from the command to its peer, and TLS is never opened.
package network

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
)

// A Judge returns nil if a host may be reached. Aliases are other names of the same host. It may wait for the user.
type Judge func(host string, aliases ...string) error

// Map knows the names of addresses, the DNS servers and the user's proxies. It is safe for concurrent use.
type Map struct {
	env      func(string) string
	settings func() resolverSettings
	own      func() []netip.Addr

	mu    sync.Mutex
	names map[netip.Addr][]string // from the answers that commands got, the latest first
}

// NewMap returns a map for a user with these variables. It does no I/O.
func NewMap(env func(string) string) *Map {
	return &Map{env: env, settings: readResolverSettings, own: sync.OnceValue(ownAddresses), names: map[netip.Addr][]string{}}
}

func ownAddresses() (own []netip.Addr) {
	addresses, _ := net.InterfaceAddrs() // without them only loopback is this machine
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			own = append(own, prefix.Addr())
		}
	}
	return own
}

// Local reports whether an address is this machine's.
func (m *Map) Local(address netip.Addr) bool {
	return address.IsLoopback() || address.IsUnspecified() || slices.Contains(m.own(), address)
}

// LocalHost reports whether a name or an address in text stands for this machine.
func (m *Map) LocalHost(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return m.Local(address.Unmap())
	}
	own, _ := os.Hostname()
	return isLocalhost(host) || host == strings.ToLower(own)
}

// isLocalhost reports whether a name is one of those that RFC 6761 keeps for loopback.
func isLocalhost(host string) bool { return strings.HasSuffix("."+host, ".localhost") }

// Names returns the names by which commands know an address, and last the address itself.
func (m *Map) Names(address netip.Addr) []string {
	m.mu.Lock()
	names := slices.Clone(m.names[address])
	m.mu.Unlock()
	table, _ := os.ReadFile("/etc/hosts")
	for row := range strings.Lines(strings.ToLower(string(table))) {
		row, _, _ = strings.Cut(row, "#")
		if columns := strings.Fields(row); len(columns) > 1 && columns[0] == address.String() {
			names = append(names, columns[1:]...)
		}
	}
	return append(names, address.String())
}

func (m *Map) remember(address netip.Addr, names []string) {
	const most = 16
	m.mu.Lock()
	defer m.mu.Unlock()
	earlier := slices.DeleteFunc(m.names[address], func(name string) bool { return slices.Contains(names, name) })
	m.names[address] = slices.Concat(names, earlier[:min(len(earlier), most)])
}

// Normal returns a host's name as rules see it.
func Normal(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }

// streamPair returns the two ends of a new TCP connection on loopback. The first is for a command.
func streamPair() (theirs *os.File, ours net.Conn, err error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	client, err := new(net.Dialer).DialContext(context.Background(), "tcp4", listener.Addr().String())
	if err != nil {
		return nil, nil, err
	}
	defer client.Close()
	if ours, err = listener.Accept(); err != nil {
		return nil, nil, err
	}
	if ours.RemoteAddr().String() != client.LocalAddr().String() {
		return nil, nil, errors.Join(errors.New("another program connected first"), ours.Close())
	}
	if theirs, err = client.(*net.TCPConn).File(); err != nil {
		return nil, nil, errors.Join(err, ours.Close())
	}
	return theirs, ours, nil
}

// datagramPair is streamPair for UDP. The command's end has the address from, unless that is nil.
func datagramPair(from net.IP) (theirs *os.File, ours net.Conn, err error) {
	loopback := &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}
	if from != nil && from.To4() == nil {
		loopback.IP = net.IPv6loopback
	}
	server, err := net.ListenUDP("udp", loopback)
	if err != nil {
		return nil, nil, err
	}
	client, err := net.DialUDP("udp", &net.UDPAddr{IP: from}, server.LocalAddr().(*net.UDPAddr))
	if err == nil {
		defer client.Close()
		theirs, err = client.File()
	}
	if err != nil {
		return nil, nil, errors.Join(err, server.Close())
	}
	return theirs, replier{server, client.LocalAddr()}, nil
}

// replier writes to one peer, wherever it reads from.
type replier struct {
	*net.UDPConn
	peer net.Addr
}

func (r replier) Write(p []byte) (int, error) { return r.WriteTo(p, r.peer) }
