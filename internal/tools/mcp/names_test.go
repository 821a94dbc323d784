package mcp

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestIDsAreValidAndDistinct(t *testing.T) {
	valid := regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "_", ".", "-", "1", "é", strings.Repeat("x", 40)}), 1, 3)
	names := rapid.SliceOfNDistinct(rapid.Map(pieces, func(p []string) string { return strings.Join(p, "") }), 1, 12, rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		servers, seen := names.Draw(t, "servers"), []string{"a_b"}
		for _, server := range servers {
			for _, id := range ids(server, names.Draw(t, "tools"), servers, func(name string) bool { return name == "a_b" }) {
				if !valid.MatchString(id) || slices.Contains(seen, id) {
					t.Fatalf("%q is invalid or taken", id)
				}
				seen = append(seen, id)
			}
		}
	})
}

func TestOrdinaryIDsAreOpenCodes(t *testing.T) {
	got := ids("my.docs", []string{"look up", "get-page"}, []string{"my.docs", "my"}, func(string) bool { return false })
	if want := []string{"my_docs_look_up", "my_docs_get-page"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
