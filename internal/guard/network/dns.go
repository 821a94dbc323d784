package network

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

// ResolverFile has the machine's settings for DNS.
const ResolverFile = "/etc/resolv.conf"

// ResolverOptions is a line for that file. It has programs wait for an answer while the user is asked.
const ResolverOptions = "\noptions use-vc timeout:30\n"

const (
	dnsPort        = 53
	maxMessage     = 65535
	serverPatience = 5 * time.Second
	// idleLimit ends a stand-in that is asked nothing more, since nothing tells that a UDP socket has closed.
	idleLimit = time.Minute
)

var errUnanswerable = errors.New("no server is asked for such a name")

type resolverSettings struct {
	servers []netip.Addr
	search  []string
}

// readResolverSettings is called each time, since the file changes when a laptop joins another network.
func readResolverSettings() resolverSettings {
	content, _ := os.ReadFile(ResolverFile) // without it, programs ask on loopback
	return parseResolverSettings(string(content))
}

func parseResolverSettings(content string) (s resolverSettings) {
	for line := range strings.Lines(content) {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case words[0] == "search", words[0] == "domain":
			s.search = words[1:]
		case words[0] == "nameserver":
			if server, err := netip.ParseAddr(words[1]); err == nil {
				s.servers = append(s.servers, server.WithZone(""))
			}
		}
	}
	return s
}

// IsResolver reports whether an address is that of one of the machine's DNS servers.
func (m *Map) IsResolver(to netip.AddrPort) bool {
	return to.Port() == dnsPort && (m.Local(to.Addr()) || slices.Contains(m.settings().servers, to.Addr()))
}

// Resolver returns a socket that stands in for a connection to a DNS server. To a query for a
// name that the judge refuses, it answers that there is no such host.
func (m *Map) Resolver(server netip.AddrPort, stream bool, judge Judge) (*os.File, error) {
	pair := func() (*os.File, net.Conn, error) { return datagramPair(nil) }
	if stream {
		pair = streamPair
	}
	theirs, ours, err := pair()
	if err != nil {
		return nil, err
	}
	go func() {
		defer ours.Close()
		for {
			_ = ours.SetReadDeadline(time.Now().Add(idleLimit))
			query, err := readMessage(ours, stream)
			if err != nil {
				return
			}
			answer, _ := m.Query(server, query, judge) // the answer says what went wrong
			if answer == nil || writeMessage(ours, stream, answer) != nil {
				return
			}
		}
	}()
	return theirs, nil
}

// Query judges one DNS message, puts its question to the server, and remembers the addresses
// in the answer. With an error it returns an answer that says so, unless the message is no query.
func (m *Map) Query(server netip.AddrPort, query []byte, judge Judge) ([]byte, error) {
	var q dnsmessage.Message
	if err := q.Unpack(query); err != nil || len(q.Questions) != 1 {
		return nil, errUnanswerable
	}
	// Nothing but the question goes on.
	q = dnsmessage.Message{Header: dnsmessage.Header{ID: q.ID, RecursionDesired: true}, Questions: q.Questions}
	names := m.asked(q.Questions[0].Name.String())
	err, failure := errUnanswerable, dnsmessage.RCodeNameError
	if names != nil {
		err = judge(names[0], names[1:]...)
	}
	if err == nil && isLocalhost(names[0]) { // which no server may lead elsewhere
		q.Answers, failure = loopbackAnswers(q.Questions[0]), dnsmessage.RCodeSuccess
	} else if err == nil {
		var answer []byte
		if answer, err = exchange(server, q); err == nil {
			m.learn(answer, names)
			return answer, nil
		}
		failure = dnsmessage.RCodeServerFailure
	}
	q.Response, q.RecursionAvailable, q.RCode = true, true, failure
	answer, _ := q.Pack() // it was just unpacked
	return answer, err
}

func loopbackAnswers(q dnsmessage.Question) []dnsmessage.Resource {
	header := dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}
	switch q.Type {
	case dnsmessage.TypeA:
		return []dnsmessage.Resource{{Header: header, Body: &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}}}}
	case dnsmessage.TypeAAAA:
		return []dnsmessage.Resource{{Header: header, Body: &dnsmessage.AAAAResource{AAAA: netip.IPv6Loopback().As16()}}}
	default:
		return nil
	}
}

// asked returns the host that a program meant by a query, and then the name with its search domain if it has one.
// It returns nil for a reverse lookup and for a name that exists nowhere, neither of which is worth a question.
func (m *Map) asked(name string) []string {
	name = Normal(name)
	names := []string{name}
	for _, domain := range m.settings().search {
		if short, ok := strings.CutSuffix(name, "."+Normal(domain)); ok {
			names = []string{short, name}
			break
		}
	}
	if strings.HasSuffix(names[0], ".in-addr.arpa") || strings.HasSuffix(names[0], ".ip6.arpa") || strings.HasSuffix(names[0], ".invalid") {
		return nil
	}
	return names
}

func (m *Map) learn(answer []byte, names []string) {
	var message dnsmessage.Message
	_ = message.Unpack(answer) // what was read before a fault still counts
	for _, record := range message.Answers {
		switch body := record.Body.(type) {
		case *dnsmessage.AResource:
			m.remember(netip.AddrFrom4(body.A), names)
		case *dnsmessage.AAAAResource:
			m.remember(netip.AddrFrom16(body.AAAA).Unmap(), names)
		}
	}
}

// exchange asks over UDP, and over TCP if the answer did not fit.
func exchange(server netip.AddrPort, q dnsmessage.Message) ([]byte, error) {
	query, err := q.Pack()
	if err != nil {
		return nil, err
	}
	answer, err := exchangeOver("udp", server, query)
	if header, _ := new(dnsmessage.Parser).Start(answer); err == nil && header.Truncated {
		return exchangeOver("tcp", server, query)
	}
	return answer, err
}

func exchangeOver(protocol string, server netip.AddrPort, query []byte) ([]byte, error) {
	conn, err := (&net.Dialer{Timeout: serverPatience}).DialContext(context.Background(), protocol, server.String())
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(serverPatience))
	if err := writeMessage(conn, protocol == "tcp", query); err != nil {
		return nil, err
	}
	return readMessage(conn, protocol == "tcp")
}

// On a stream, each message follows its length.

func readMessage(from io.Reader, stream bool) ([]byte, error) {
	if !stream {
		message := make([]byte, maxMessage)
		n, err := from.Read(message)
		return message[:n], err
	}
	var size uint16
	if err := binary.Read(from, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	message := make([]byte, size)
	_, err := io.ReadFull(from, message)
	return message, err
}

func writeMessage(to io.Writer, stream bool, message []byte) error {
	if stream {
		message = append(binary.BigEndian.AppendUint16(nil, uint16(len(message))), message...)
	}
	_, err := to.Write(message)
	return err
}
