package network

import (
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func FuzzAnswer(f *testing.F) {
	f.Add([]byte("\x00\x00\x81\x80\x00\x00\x00\x01\x00\x00\x00\x00\x01a\x00\x00\x01\x00\x01\x00\x00\x00\x00\x00\x04\xc0\x00\x02\x01"))
	f.Fuzz(func(t *testing.T, answer []byte) {
		m := &Map{names: map[netip.Addr][]string{}}
		m.learn(answer, []string{"asked.test"})
		for address, names := range m.names {
			if !slices.Equal(names, []string{"asked.test"}) {
				t.Fatalf("the server has named %s %q", address, names)
			}
		}
	})
}

// Commands may reach the servers that the file names, so no other text may pass for one.
func FuzzResolverSettings(f *testing.F) {
	f.Add("# made by a tool\nnameserver 192.0.2.1\nnameserver\tfe80::1%eth0 # local\r\nsearch a.example b.example\noptions ndots:5")
	f.Add("domain example\nnameserver\nnameserver no.address\nsearch")
	f.Fuzz(func(t *testing.T, content string) {
		s := parseResolverSettings(content)
		if len(s.servers) > strings.Count(content, "nameserver") {
			t.Errorf("more servers than lines that name one: %v", s.servers)
		}
		written := "search " + strings.Join(s.search, " ")
		for _, server := range s.servers {
			if !server.IsValid() || server.Zone() != "" {
				t.Errorf("no socket has the address %q", server)
			}
			written += "\nnameserver " + server.String()
		}
		if again := parseResolverSettings(written); !reflect.DeepEqual(again, s) {
			t.Errorf("read %v, but %v once that was written out", s, again)
		}
		if s := parseResolverSettings("#" + strings.ReplaceAll(content, "\n", "\n#")); s.servers != nil || s.search != nil {
			t.Errorf("read %v from comments", s)
		}
	})
}
