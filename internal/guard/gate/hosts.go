package gate

import (
	"context"
	"encoding/json"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/network"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// reach is what the gate knows of the network, for all agents.
type reach struct {
	*network.Map
	sockets sync.Map // the Unix sockets that commands have made
}

// gatesNetwork reports whether a new host is an ask, as it is unless sandbox.network says otherwise.
func (g *Gate) gatesNetwork() bool { return g.Config.Sandbox.Network == nil }

func (g *Gate) noNetwork() bool { return !g.gatesNetwork() && !*g.Config.Sandbox.Network }

// JudgeHost returns the verdict on reaching a host, which may have other names, without asking or auditing.
func (r *Rights) JudgeHost(host string, aliases ...string) policy.Decision {
	g, names := r.gate, append([]string{host}, aliases...)
	var verdicts []policy.Decision
	for _, name := range names {
		verdicts = append(verdicts, r.Judge(policy.Request{Key: policy.Network, Target: name}))
	}
	d := verdicts[0]
	if i := slices.IndexFunc(verdicts, func(d policy.Decision) bool { return d.Action == config.Deny && d.Specific() }); i >= 0 {
		return verdicts[i]
	}
	if i := slices.IndexFunc(verdicts, func(d policy.Decision) bool { return d.Action == config.Allow }); i >= 0 {
		return verdicts[i]
	}
	if d.Source != policy.FromDefault && d.Specific() {
		return d
	}
	listed := func(name string) bool {
		return slices.ContainsFunc(g.Config.Sandbox.Hosts, func(glob string) bool { return policy.Match(network.Normal(glob), name) })
	}
	switch {
	case g.network.LocalHost(host), slices.ContainsFunc(names, listed):
		d.Action, d.Why = config.Allow, "the host is this machine, or in sandbox.hosts"
	case d.Source != policy.FromDefault:
	case !g.gatesNetwork():
		d.Action, d.Why = config.Allow, "sandbox.network is set"
	case slices.ContainsFunc(g.remotes(), func(remote string) bool { return slices.Contains(names, remote) }):
		d.Action, d.Why = config.Allow, "the host has one of the project's git remotes"
	default:
		d.Why = "it is a new host; the setting sandbox.hosts lists those that are free"
	}
	return d
}

// CheckHost is [Rights.Check] for a tool that is about to reach a host.
func (r *Rights) CheckHost(ctx context.Context, callID, tool, host string) error {
	switch d := r.JudgeHost(host); d.Action {
	case config.Allow:
		return nil
	case config.Ask:
		return r.ask(ctx, callID, []policy.Request{{Key: policy.Network, Tool: tool}}, []policy.Decision{d})
	default:
		r.refuse(tool, d, "", nil)
		return denial(d)
	}
}

// remotes lists the hosts of the project's git remotes and submodules, apart from those that only a command has named.
func (g *Gate) remotes() (hosts []string) {
	r := findRepo(g.Config.Paths.Root)
	if r.dir == "" {
		return nil
	}
	remotes, _ := r.git("", "remote", "--verbose") // without them, every host is an ask
	submodules, _ := r.git("", "config", "--get-regexp", `^submodule\..*\.url$`)
	added, err := filesys.ReadRecords[string](g.addedRemotesFile())
	for line := range strings.Lines(remotes + submodules) {
		if columns := strings.Fields(line); len(columns) > 1 && err == nil {
			hosts = append(hosts, hostOfRemote(columns[1]))
		}
	}
	return slices.DeleteFunc(distinct(hosts), func(host string) bool { return slices.Contains(added, host) })
}

func (g *Gate) addedRemotesFile() string {
	return projectFile(g.Config.Paths, "added-remotes", ".jsonl")
}

// noteRemotes remembers the new hosts in settings that a command is adding, so that adding a remote frees no host.
func (g *Gate) noteRemotes(added []setting) error {
	free := sync.OnceValue(g.remotes)
	for _, s := range added {
		if host := hostOfRemote(s.value); strings.HasSuffix(s.key, "url") && host != "" && !slices.Contains(free(), host) {
			if err := locked(g.addedRemotesFile(), func(f *os.File) error { return json.NewEncoder(f).Encode(host) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// hostOfRemote reads a URL or git's short form user@host:path. For a folder it returns "".
func hostOfRemote(address string) string {
	if strings.Contains(address, "://") {
		u, err := url.Parse(address)
		if err != nil {
			return ""
		}
		return network.Normal(u.Hostname())
	}
	host, _, short := strings.Cut(address, ":")
	if !short || strings.Contains(host, "/") {
		return ""
	}
	return network.Normal(host[strings.LastIndexByte(host, '@')+1:])
}
