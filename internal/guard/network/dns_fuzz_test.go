package network

import (
	"net/netip"
	"slices"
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
