package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/environ"
	"github.com/reeve/reeve/internal/sys/syntax"
)

func valid(c api.Credential) bool {
	return c.Type == "oauth" || (c.Type == "api" || c.Type == "wellknown") && c.Key != ""
}

// LoadAuth returns the stored credentials by provider: reeve's over OpenCode's.
// Invalid entries are skipped, and [Load] warns of them.
func LoadAuth(p api.Paths, env environ.Env) (map[string]api.Credential, error) {
	auth, _, err := readAuth(p, env)
	return auth, err
}

func readAuth(p api.Paths, env environ.Env) (auth map[string]api.Credential, warnings []string, err error) {
	theirs, err := readJSON(filepath.Join(p.OpenCodeData, "auth.json"))
	if inline := env("OPENCODE_AUTH_CONTENT"); inline != "" {
		theirs, err = syntax.ParseJSON("$OPENCODE_AUTH_CONTENT", inline)
	}
	ours, ourErr := readJSON(p.AuthFile())
	if err = cmp.Or(err, ourErr); err != nil {
		return nil, nil, err
	}
	auth = map[string]api.Credential{}
	for _, entry := range append(theirs.Members(), ours.Members()...) {
		c := api.Credential{Source: entry.File}
		if json.Unmarshal(entry.JSON(), &c) != nil || !valid(c) {
			warnings = append(warnings, fmt.Sprintf(`%s: the entry for %q is ignored; write it as {"type": "api", "key": "..."}`, entry.Pos, entry.Key))
			continue
		}
		if auth[entry.Key] = c; c.Type == "wellknown" {
			warnings = append(warnings, fmt.Sprintf("the settings that %s publishes are not fetched; copy those you need into %s",
				entry.Key, filepath.Join(p.Config, "reeve.json")))
		}
	}
	return auth, warnings, nil
}

// SaveAuth stores a provider's credential in reeve's auth.json.
func SaveAuth(p api.Paths, provider string, c api.Credential) error {
	return updateFile(p.AuthFile(), func(entries map[string]any) { entries[provider] = c })
}

// RenewAuth stores c in place of the sign-in that has this refresh token. If the user
// has meanwhile removed that sign-in, or stored something else, their choice stands.
func RenewAuth(p api.Paths, provider, refresh string, c api.Credential) error {
	return updateFile(p.AuthFile(), func(entries map[string]any) {
		var stored api.Credential
		if raw, _ := entries[provider].(json.RawMessage); json.Unmarshal(raw, &stored) == nil && stored.Type == "oauth" && stored.Refresh == refresh {
			entries[provider] = c
		}
	})
}

// RemoveAuth deletes a provider's credential from reeve's auth.json.
func RemoveAuth(p api.Paths, provider string) error {
	return updateFile(p.AuthFile(), func(entries map[string]any) { delete(entries, provider) })
}

func mcpAuthFile(p api.Paths) string { return filepath.Join(p.Data, "mcp-auth.json") }

// LoadMCPGrant returns the JSON that [SaveMCPGrant] stored for a server, or nil.
func LoadMCPGrant(p api.Paths, server string) []byte {
	root, err := readJSON(mcpAuthFile(p))
	if err != nil || root.Get(server) == nil {
		return nil
	}
	return root.Get(server).JSON()
}

// SaveMCPGrant stores a server's OAuth grant in a private file. A nil grant removes it.
func SaveMCPGrant(p api.Paths, server string, grant any) error {
	return updateFile(mcpAuthFile(p), func(entries map[string]any) {
		if entries[server] = grant; grant == nil {
			delete(entries, server)
		}
	})
}
