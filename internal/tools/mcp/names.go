package mcp

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
)

// key is a tool's name in permission rules, which is its id in OpenCode.
func key(server, name string) string { return text.Plain(server) + "_" + text.Plain(name) }

// ids names one server's tools for a model. A tool's id is its key where that is
// valid and nothing else could claim it; otherwise the key gets a hash. Only the
// settings and this server's own list decide, so ids are the same whichever
// other servers are up.
func ids(server string, tools, servers []string, reserved func(string) bool) []string {
	shared := map[string]int{}
	for _, name := range tools {
		shared[text.Plain(name)]++
	}
	ids := make([]string, len(tools))
	for i, name := range tools {
		id := key(server, name)
		contested := reserved(id) || shared[text.Plain(name)] > 1 && text.Plain(name) != name ||
			slices.ContainsFunc(servers, func(other string) bool { return outranks(other, server, id) })
		if id[0] < 'A' { // Gemini wants a letter or an underscore first
			id, contested = "_"+id, true
		}
		if contested || len(id) > tool.MaxName {
			sum := sha256.Sum256([]byte(server + "\x00" + name))
			id = fmt.Sprintf("%s_%x", id[:min(len(id), tool.MaxName-9)], sum[:4])
		}
		ids[i] = id
	}
	return ids
}

// outranks reports whether another server has the better claim to an id.
func outranks(other, server, id string) bool {
	theirs, ours := text.Plain(other), text.Plain(server)
	if other == server || !strings.HasPrefix(id, theirs+"_") {
		return false
	}
	return len(theirs) > len(ours) || theirs == ours && server != ours
}
