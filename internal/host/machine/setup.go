// Package machine inspects and changes reeve's set-up on this machine: keys, trust,
// rules, agents, plugins and servers. It is for the command line alone.
//
// None of this is in the protocol, since a remote client must not do it, and much of
// it has to work when the settings or the database are too broken for a host to start.
package machine

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/sys/environ"
	"github.com/reeve/reeve/internal/work/proof"
)

// Setup is this machine as seen from one folder: the paths, and the settings if they were loaded.
type Setup struct{ *config.Config }

// Load reads the settings of a place.
func Load(env environ.Env, place api.Place) (*Setup, error) {
	cfg, err := host.Settings(env, place)
	return &Setup{cfg}, err
}

// At finds the paths of a folder and reads no settings, so it works even if they are broken.
func At(env environ.Env, dir string) (*Setup, error) {
	paths, err := config.FindPaths(dir, env)
	return &Setup{&config.Config{Paths: paths, Env: env}}, err
}

// Salvage rebuilds a damaged session database. No process may have it open, so no host can do this.
func (s *Setup) Salvage(ctx context.Context, dryRun bool) (api.Salvaged, error) {
	return store.Salvage(ctx, s.Paths.Data, store.SalvageOptions{Project: s.Paths.Root, DryRun: dryRun, Patience: 2 * time.Second})
}

// PeerCheck returns what refuses a connection that an agent's own command makes, or nil if this system cannot tell.
func PeerCheck() func(client, server netip.AddrPort) error {
	if !sandbox.TellsPeers {
		return nil
	}
	return sandbox.CheckPeer
}

// RefuseAgents is [PeerCheck] for a server with a password: it refuses only a connection that is known to be an agent's.
func RefuseAgents(client, server netip.AddrPort) error {
	if err := sandbox.CheckPeer(client, server); errors.Is(err, sandbox.ErrFromAgent) {
		return err
	}
	return nil
}

// HideFromAgents closes a file to the agents of every reeve, until stop is called or this process ends.
func HideFromAgents(paths api.Paths, file string) (stop func() error, err error) {
	return gate.HideFromAll(paths, file)
}

// TestCommands finds the commands that run the tests in the working folder or else at the root, and says where.
func (s *Setup) TestCommands() (dir string, commands []string) {
	if commands = proof.TestCommands(os.DirFS(s.Paths.Root), s.Paths.Below(s.Paths.Dir)); len(commands) > 0 {
		return s.Paths.Dir, commands
	}
	return s.Paths.Root, proof.TestCommands(os.DirFS(s.Paths.Root), ".")
}

// AddChecks prepares the change that makes commands the checks of a folder's settings.
func AddChecks(dir string, commands []string) (config.Addition, error) {
	return config.Add(dir, "algorithm", "checks", commands)
}
