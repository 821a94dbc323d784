package machine

import (
	"context"
	"maps"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/tools/mcp/client"
)

// AddServer adds an MCP server to the user's settings or to the project's, and returns the file.
func (s *Setup) AddServer(name string, server map[string]any, project bool) (string, error) {
	dir := s.Paths.Config
	if project {
		dir = s.Paths.Root
	}
	addition, err := config.Add(dir, "mcp", name, server)
	if err != nil {
		return "", err
	}
	return addition.File, addition.Save(0o600) // it may hold a header's secret
}

func (s *Setup) knowsServer(name string) error {
	if _, ok := s.MCP[name]; ok {
		return nil
	}
	return api.Usagef("there is no MCP server named %q; `reeve mcp list` shows those in the settings", name)
}

// OAuthServers returns the MCP servers that a user can sign in to, sorted, and which of them they have.
func (s *Setup) OAuthServers() (names []string, signedIn map[string]bool) {
	signedIn = map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(s.MCP)) {
		if client.UsesOAuth(s.MCP[name]) {
			names, signedIn[name] = append(names, name), client.SignedIn(s.Config, name)
		}
	}
	return names, signedIn
}

// SignInToServer has show take the user to an address, and waits for the browser.
func (s *Setup) SignInToServer(ctx context.Context, name string, show func(address string)) error {
	if err := s.knowsServer(name); err != nil {
		return err
	}
	return client.Login(ctx, s.Config, name, show)
}

// SignOutOfServer forgets a server's tokens.
func (s *Setup) SignOutOfServer(name string) error {
	if config.LoadMCPGrant(s.Paths, name) == nil {
		return api.Usagef("you are not signed in to %q", name)
	}
	return config.SaveMCPGrant(s.Paths, name, nil)
}
