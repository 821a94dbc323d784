package mcp

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

const maxName = 64 // the least that any provider takes

func plain(name string) string {
	return strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' {
			return c
		}
		return '_'
	}, name)
}

// key is a tool's name in permission rules, which is its id in OpenCode.
func key(server, tool string) string { return plain(server) + "_" + plain(tool) }

// ids names one server's tools for a model. A tool's id is its key where that is
// valid and nothing else could claim it; otherwise the key gets a hash. Only the
// settings and this server's own list decide, so ids are the same whichever
// other servers are up.
func ids(server string, tools, servers []string, reserved func(string) bool) []string {
	shared := map[string]int{}
	for _, tool := range tools {
		shared[plain(tool)]++
	}
	ids := make([]string, len(tools))
	for i, tool := range tools {
		id := key(server, tool)
		contested := reserved(id) || shared[plain(tool)] > 1 && plain(tool) != tool ||
			slices.ContainsFunc(servers, func(other string) bool { return outranks(other, server, id) })
		if id[0] < 'A' { // Gemini wants a letter or an underscore first
			id, contested = "_"+id, true
		}
		if contested || len(id) > maxName {
			sum := sha256.Sum256([]byte(server + "\x00" + tool))
			id = fmt.Sprintf("%s_%x", id[:min(len(id), maxName-9)], sum[:4])
		}
		ids[i] = id
	}
	return ids
}

// outranks reports whether another server has the better claim to an id.
func outranks(other, server, id string) bool {
	theirs, ours := plain(other), plain(server)
	if other == server || !strings.HasPrefix(id, theirs+"_") {
		return false
	}
	return len(theirs) > len(ours) || theirs == ours && server != ours
}
