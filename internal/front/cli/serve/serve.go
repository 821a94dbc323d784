package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/front/server"
	"github.com/reeve/reeve/internal/front/server/page"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/host/machine"
	"github.com/reeve/reeve/internal/sys/filesys"
)

const (
	headerTimeout = 30 * time.Second
	idleTimeout   = 5 * time.Minute
	drainTimeout  = 2 * time.Second
	// keepIdle is how long a session stays in memory, and closed to other processes, after its last job.
	keepIdle = 2 * time.Minute
)

// serveFlags are the flags of a command that listens.
type serveFlags struct {
	Port     int
	Hostname string
	CORS     []string
	noAuth   bool
	sandbox  string
	options  host.Options
}

func (f *serveFlags) register(c *cobra.Command) {
	flags := c.Flags()
	flags.IntVar(&f.Port, "port", 0, "listen on this port; 0 picks a free one")
	flags.StringVar(&f.Hostname, "hostname", "127.0.0.1", "listen on this address")
	flags.StringArrayVar(&f.CORS, "cors", nil, "let pages from this origin call the server (repeatable)")
	flags.BoolVar(&f.noAuth, "no-auth", false, "ask for no password (loopback only)")
	kit.SandboxFlag(c, &f.sandbox)
	flags.Bool("mdns", false, "not offered")
	flags.String("mdns-domain", "", "not offered")
	_, _ = flags.MarkHidden("mdns"), flags.MarkHidden("mdns-domain")
}

// settle fills in from the settings what the command line leaves out.
func (f *serveFlags) settle(c *cobra.Command, cfg *machine.Setup) error {
	settings := cfg.Server
	if !c.Flags().Changed("port") {
		f.Port = settings.Port
	}
	if !c.Flags().Changed("hostname") {
		f.Hostname = cmp.Or(settings.Hostname, f.Hostname)
	}
	f.CORS = append(f.CORS, settings.CORS...)
	return kit.RefuseFlags(c, "mdns", "mdns-domain")
}

func (a *app) serveCommand() *cobra.Command {
	f := serveFlags{}
	c := &cobra.Command{
		Use: "serve", Short: "Serve the HTTP API and the web page", Args: cobra.NoArgs,
		Long: "Serve OpenCode's HTTP API, reeve's own and the web page. The password is\n" +
			"$REEVE_SERVER_PASSWORD or $OPENCODE_SERVER_PASSWORD; without either, one is made and printed.",
		RunE: func(c *cobra.Command, _ []string) error { return a.serve(c, &f, func(string, *server.Guard) {}) },
	}
	f.register(c)
	return c
}

// serve listens until a signal comes. It calls ready once requests are being taken.
func (a *app) serve(c *cobra.Command, f *serveFlags, ready func(address string, guard *server.Guard)) error {
	cfg, err := a.Config()
	if err != nil {
		return err
	}
	if err := f.settle(c, cfg); err != nil {
		return err
	}
	ctx, login, name := a.Interruptible(c.Context()), a.Login(), "reeve"
	if filepath.Base(os.Args[0]) == "opencode" { // OpenCode's SDK has started it, and knows of no password
		name, f.noAuth = "opencode", f.noAuth || login.Password == ""
	}
	listener, err := f.listen(ctx)
	if err != nil {
		return err
	}
	defer listener.Close()
	shown, err := a.settlePassword(&login, f, cfg.Paths)
	if err != nil {
		return err
	}
	h, handler, err := a.openServer(cfg, f)
	if err != nil {
		return err
	}
	hostname, _ := os.Hostname()
	guard := &server.Guard{
		Next: handler, Page: page.Handler(), Username: login.Username, Password: login.Password,
		Hosts: []string{f.Hostname, cmp.Or(hostname, "localhost")}, Origins: f.CORS,
	}
	bound := listener.Addr().(*net.TCPAddr)
	address := "http://" + net.JoinHostPort(cmp.Or(f.Hostname, "0.0.0.0"), strconv.Itoa(bound.Port))
	fmt.Fprintf(a.Stdout, "%s server listening on %s\n%s", name, address, shown)
	if printed := shown != ""; printed { // another reeve's agents could find it in a log
		guard.Peer = machine.RefuseAgents
	}
	switch {
	case f.noAuth:
		guard.Peer = machine.PeerCheck()
	case !bound.IP.IsLoopback():
		a.Warn("the password crosses the network in the clear; put the server behind TLS or a tunnel")
	}
	ready(address, guard)
	return listenUntil(ctx, listener, guard, h)
}

func (f *serveFlags) listen(ctx context.Context) (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(f.Hostname, strconv.Itoa(f.Port)))
	if err != nil {
		return nil, api.Usagef("cannot listen there: %w; check --hostname and --port", err)
	}
	if f.noAuth && machine.PeerCheck() == nil {
		return nil, api.Usagef("on this system a server with no password could not tell an agent's own command from you; set REEVE_SERVER_PASSWORD")
	}
	if f.noAuth && !address.IP.IsLoopback() {
		return nil, api.Usagef("a server with no password may listen on loopback only, not on %q; set REEVE_SERVER_PASSWORD", f.Hostname)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address.String())
	if err != nil {
		return nil, fmt.Errorf("%w; choose another --port, or 0 for a free one", err)
	}
	return listener, nil
}

func listenUntil(ctx context.Context, listener net.Listener, guard *server.Guard, h *host.Host) error {
	web := &http.Server{
		Handler: guard, ConnContext: guard.ConnContext, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(h.Logger.Handler(), slog.LevelError),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	err = errors.Join(err, h.Close())
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if web.Shutdown(drain) != nil {
		_ = web.Close() // some reader is not taking its last events
	}
	return err
}

// openServer starts the host, opens the first project, and lets the user's terminals in.
func (a *app) openServer(cfg *machine.Setup, f *serveFlags) (*host.Host, http.Handler, error) {
	f.options.Config, f.options.Warn, f.options.KeepIdle, f.options.Shared = cfg.Config, a.Warn, keepIdle, true
	o, err := a.Equip(f.options)
	if err != nil {
		return nil, nil, err
	}
	hosts, err := a.Hosts()
	if err != nil {
		return nil, nil, err
	}
	h, home := host.New(o), a.Place(api.Place{Audience: api.Person, Sandbox: f.sandbox})
	first, err := h.Open(home, cfg.Config)
	if err != nil {
		return nil, nil, errors.Join(err, h.Close())
	}
	others, stop, err := hosts.Share(server.New(server.Options{Connect: h.Connect}))
	if err != nil {
		a.Warn("terminals cannot join this server's sessions: " + err.Error())
	} else {
		a.OnClose(stop)
	}
	return h, server.New(server.Options{Connect: func(asked api.Place) api.Conn {
		if asked.Shared && asked.Session != "" {
			if s, err := api.Session.Do(context.Background(), first, asked.Session); err == nil && filesys.IsDir(s.Directory) {
				asked.Dir = s.Directory
			}
		}
		conn, place := first, home
		if place.Dir = cfg.Paths.Abs(cfg.Paths.Dir, asked.Dir); place.Dir != cfg.Paths.Dir {
			there, err := machine.At(a.Env, place.Dir)
			place.Trust = a.Trust && err == nil && there.Paths.Checkout == cfg.Paths.Checkout // --trust is for one repository
			conn = h.Connect(place)
		}
		if asked.Shared {
			place.Session = asked.Session
			conn = others.Around(conn, place)
		}
		return conn
	}}), nil
}
