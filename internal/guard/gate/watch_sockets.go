package gate

import (
	"context"
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/network"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// onSocket judges a call that names the address of a socket.
func (w *Watch) onSocket(call *sandbox.Call) syscall.Errno {
	g := w.gate
	switch {
	case call.Action == sandbox.UnknownPeer:
		return w.block(policy.Network, call.Program(), syscall.EACCES, "The sandbox gives %s no sockets, because reeve may not see where they lead.")
	case call.Action == sandbox.Bind:
		g.network.noteSocket(call)
		return 0
	case call.Path != "":
		return w.toUnixSocket(call)
	case g.noNetwork():
		return w.withoutNetwork(call)
	case !g.gatesNetwork() && !w.scope.Restricts(policy.Network):
		return 0
	}
	to := call.Address
	proxy := g.network.ProxyAt(to)
	switch {
	case g.network.IsResolver(to):
		return w.toResolver(call)
	case proxy != nil && proxy.Scheme == "http" && call.Action == sandbox.Connect:
		judge := w.judgeOf(call)
		return attach(call, func() (*os.File, error) { return network.Relay(to, judge) })
	case proxy != nil: // whose protocol hides where a connection leads
		call.Yield()
		return errnoOf(w.judgeOf(call)(proxy.Host))
	case g.network.Local(to.Addr()):
		return 0
	}
	call.Yield()
	names, judge := g.network.Names(to.Addr()), w.judgeOf(call)
	if bare := len(names) == 1; bare && call.Action == sandbox.Connect && !call.Stream() && w.JudgeHost(names[0]).Action == config.Ask {
		return attach(call, func() (*os.File, error) { return network.Deferred(to, func() error { return judge(names[0]) }) })
	}
	return errnoOf(judge(names[0], names[1:]...))
}

func (w *Watch) withoutNetwork(call *sandbox.Call) syscall.Errno {
	if to := call.Address; !w.gate.network.IsResolver(to) && (to.Addr().IsLoopback() || to.Addr().IsUnspecified()) {
		return 0
	}
	return w.block(policy.Network, call.Address.String(), syscall.ENETUNREACH,
		"The sandbox has no network beyond loopback, so %s was not reached. The setting sandbox.network decides that.")
}

func attach(call *sandbox.Call, open func() (*os.File, error)) syscall.Errno {
	socket, err := open()
	if err != nil {
		return syscall.ECONNREFUSED
	}
	defer socket.Close()
	return call.Attach(socket)
}

// toResolver has each name judged before a DNS server hears of it.
func (w *Watch) toResolver(call *sandbox.Call) syscall.Errno {
	m, judge := w.gate.network.Map, w.judgeOf(call)
	proxies := m.Proxies()
	judgeName := func(host string, aliases ...string) error {
		if slices.ContainsFunc(proxies, func(u *url.URL) bool { return network.Normal(u.Hostname()) == host }) {
			return nil
		}
		return judge(host, aliases...)
	}
	if call.Action == sandbox.Connect {
		return attach(call, func() (*os.File, error) { return m.Resolver(call.Address, call.Stream(), judgeName) })
	}
	// The program insists on hearing from the server itself, so reeve asks first, to learn the same answer.
	call.Yield()
	_, err := m.Query(call.Address, call.Message(), judgeName)
	return errnoOf(err)
}

// judgeOf returns the judge of the hosts that the process which makes a call reaches. It may be kept.
func (w *Watch) judgeOf(call *sandbox.Call) network.Judge { return w.hostJudge(w.fetches(call)) }

func (w *Watch) hostJudge(fetches bool) network.Judge {
	return func(host string, aliases ...string) error {
		names := append([]string{host}, aliases...)
		verdict, _ := w.answers.LoadOrStore("judge "+strings.Join(names, " "), sync.OnceValue(func() policy.Decision { return w.JudgeHost(host, aliases...) }))
		d := verdict.(func() policy.Decision)()
		// A host that the command line names is the agent's choice, and not one that the user set the tool up for.
		if d.Action == config.Allow || fetches && d.Source == policy.FromDefault && !strings.Contains(strings.ToLower(w.launch.Target), host) {
			return nil
		}
		if d.Action == config.Deny {
			_ = w.deny(d) // the caller needs the words, and no error number
			return denial(d)
		}
		// An address stands for whichever of its names has been asked about.
		for _, name := range aliases {
			if _, asked := w.answers.Load("reach " + name); asked {
				host = name
			}
		}
		return w.hold(nil, "reach "+host, func() error { return w.put(d) })
	}
}

// Proxy starts the network gate for a process whose calls cannot be observed. It returns the variables
// that lead there. Nothing tells who connects, so only a line of package managers alone fetches freely.
func (w *Watch) Proxy() (env []string, stop func(), err error) {
	line, err := shell.Analyse(w.launch.Target, w.launch.Dir, w.gate.env)
	fetches := err == nil && !slices.ContainsFunc(line.Commands, func(c shell.Command) bool {
		name := shell.Stem(c.Name())
		manager := isPackageManager(name, c.Argv) || text.Among(name, "mvn mvnw gradle gradlew") || strings.Contains(shell.Join(c.Words), " -m pip ")
		return !manager && !c.Wrapper && !text.Among(name, "cd tail head echo true")
	})
	return w.gate.network.Listen(w.hostJudge(fetches))
}

// noteSocket remembers a Unix socket that a command is about to make.
func (r *reach) noteSocket(call *sandbox.Call) {
	taken := call.Path == "" || filesys.Exists(call.Seen(call.Path))
	if strings.HasPrefix(call.Path, "@") {
		table, _ := os.ReadFile("/proc/net/unix")
		taken = strings.Contains(string(table), " "+call.Path+"\n")
	}
	if !taken {
		r.sockets.Store(call.Path, true)
	}
}

func (r *reach) moveSocket(from, to string) {
	if _, made := r.sockets.Load(from); made {
		r.sockets.Store(to, true)
	}
}

// toUnixSocket closes the sockets that commands did not make, since whatever listens there acts outside the sandbox.
func (w *Watch) toUnixSocket(call *sandbox.Call) syscall.Errno {
	g, path := w.gate, call.Path
	_, made := g.network.sockets.Load(path)
	isFile := filepath.IsAbs(path)
	switch {
	case made, isFile && !filesys.Exists(call.Seen(path)):
		return 0
	case filesys.WithinAny(strings.Fields(sandbox.HostDaemons), path): // which would look up any name
		if g.Config.Sandbox.Network != nil && *g.Config.Sandbox.Network {
			return 0
		}
		return syscall.ECONNREFUSED
	case filesys.WithinAny(strings.Fields(sandbox.UserDaemons), path):
		return 0
	case path == "/dev/log" || filesys.Within("/run/systemd/journal", path):
		return syscall.ECONNREFUSED
	case isFile && (slices.Contains(resolved(g.env("SSH_AUTH_SOCK")), path) || filesys.WithinAny(g.policy.Writable, path)):
		return 0
	}
	if isFile && call.Action == sandbox.Connect && !w.scope.Governs(path) {
		if errno, decided := w.toService(call, path); decided {
			return errno
		}
	}
	return w.block(policy.Network, path, syscall.EACCES,
		"The sandbox closes the socket %s, which no command of reeve's made. Adding its path to the setting sandbox.writable opens it.")
}

// toService connects the programs that keep the user's credentials to their store, and asks about a container engine.
func (w *Watch) toService(call *sandbox.Call, path string) (errno syscall.Errno, decided bool) {
	name := w.program(call)
	keepsCredentials := name == "gh" || name == "glab" || strings.Contains(name, "-credential-") || name == "git" && gitVerb(call.Argv()) == "credential-cache"
	switch {
	case keepsCredentials && (filepath.Base(path) == "bus" || strings.Contains(path, "credential")):
	case text.Among(name, "docker docker-compose docker-buildx podman") && strings.HasSuffix(path, ".sock"):
		d := policy.Decision{
			Action: config.Ask, Key: policy.Network, Target: path, Always: path, Insist: true,
			Why: "containers run outside the sandbox, with access to the whole machine",
		}
		if !covered(d, w.approvals()) {
			if err := w.hold(call, "reach "+path, func() error { return w.put(d) }); err != nil {
				return syscall.EACCES, true
			}
		}
	default:
		return 0, false
	}
	// Landlock keeps the command itself from connecting.
	return attach(call, func() (*os.File, error) {
		conn, err := new(net.Dialer).DialContext(context.Background(), "unix", path)
		if err != nil {
			return nil, err
		}
		socket, err := conn.(*net.UnixConn).File()
		return socket, errors.Join(err, conn.Close())
	}), true
}
