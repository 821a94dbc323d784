package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/engine"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/sys/environ"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// unwatchedLife is how long the background host keeps a project that nobody uses or follows.
const unwatchedLife = 2 * time.Second

// project is the engine of one place.
type project struct {
	*engine.Engine
	host *Host
	conn conn // leads to this project, whatever becomes of its place

	// Guarded by Host.mu.
	users  int  // commands and jobs under way
	stale  bool // its settings or keys have changed, so it is opened again once it has no users
	closed bool
	sweep  *time.Timer
}

// Settings loads the settings of a place.
func Settings(env environ.Env, place api.Place) (*config.Config, error) {
	paths, err := config.FindPaths(place.Dir, env)
	if err != nil {
		return nil, err
	}
	if place.Pure {
		env = env.With("OPENCODE_PURE", "1")
	}
	cfg, err := config.Load(config.Options{Paths: paths, Env: env, Trust: place.Trust, AddDirs: place.AddDirs})
	if err != nil || place.MCP == nil {
		return cfg, err
	}
	servers := maps.Clone(place.MCP)
	for name := range cfg.MCP {
		delete(servers, name)
	}
	cfg.AddServers(servers)
	return cfg, nil
}

// settings loads a place's settings with the overlays on top. The caller holds h.opening.
func (h *Host) settings(place api.Place, more ...json.RawMessage) (*config.Config, error) {
	const variable = "OPENCODE_CONFIG_CONTENT"
	env, overlays := h.Config.Env, slices.Concat(h.overlays[""], h.overlays[place.Dir], more)
	for _, overlay := range overlays {
		under, err := syntax.ParseJSON("$"+variable, cmp.Or(env(variable), "{}"))
		if err != nil {
			return nil, err
		}
		over, err := syntax.ParseJSON("the patch", string(overlay))
		if err != nil {
			return nil, err
		}
		env = env.With(variable, string(syntax.Merge(under, over).JSON()))
	}
	return Settings(env, place)
}

// open returns a new project that has one user. The caller holds h.opening.
func (h *Host) open(c *conn, cfg *config.Config) (*project, error) {
	if err := refuseYes(cfg, c.place.Yes); err != nil {
		return nil, err
	}
	p := &project{host: h, conn: *c, users: 1}
	p.conn.pinned = p
	var once sync.Once // plugins may call back before engine.Open has returned
	adopt := func(e *engine.Engine) { once.Do(func() { p.Engine = e }) }
	audience := c.place.Audience
	o := engine.Options{
		Config: cfg, Store: h.store, Logger: h.Logger, Secrets: h.Secrets, Keyless: h.Fleet != nil,
		Sandbox: c.place.Sandbox, Plugins: audience != api.Reader, OffersResume: audience == api.Terminal,
	}
	if audience.Answers() {
		o.Ask = p.ask
	}
	if h.PluginAPI != nil {
		o.API = func(e *engine.Engine) http.Handler {
			adopt(e)
			return h.PluginAPI(&p.conn)
		}
	}
	e, err := engine.Open(o)
	if err != nil {
		return nil, err
	}
	adopt(e)
	if h.Warn != nil {
		h.Warn(e.Warnings()...)
	}
	return p, nil
}

func (h *Host) add(p *project) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.projects[p.conn.key] = p
}

// use returns a connection's project, which stays open until it is given to [Host.done].
func (h *Host) use(c *conn) (*project, error) {
	if c.err != nil {
		return nil, c.err
	}
	if p, usable, err := h.take(c); usable || err != nil {
		return p, err
	}
	h.opening.Lock()
	defer h.opening.Unlock()
	outdated, usable, err := h.take(c) // another call may have opened it meanwhile
	if usable || err != nil {
		return outdated, err
	}
	if outdated != nil {
		h.report(h.closeProject(outdated))
	}
	cfg, err := h.settings(c.place)
	if err != nil {
		return nil, err
	}
	p, err := h.open(c, cfg)
	if err == nil {
		h.add(p)
	}
	return p, err
}

// take counts one more user of a connection's project, unless that is missing or due to be opened again.
func (h *Host) take(c *conn) (p *project, usable bool, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if p = cmp.Or(c.pinned, h.projects[c.key]); p != nil && (c.pinned != nil || !p.stale || p.users > 0) {
		p.users++
		return p, true, nil
	}
	if h.closed {
		return nil, false, errClosed
	}
	return p, false, nil
}

func (h *Host) done(p *project) {
	h.mu.Lock()
	defer h.mu.Unlock()
	p.users--
	h.sweepLater(p)
}

// watch counts the feeds of a place.
func (h *Host) watch(key string, change int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.watchers[key] += change
	if h.watchers[key] == 0 {
		delete(h.watchers, key)
		maps.DeleteFunc(h.shown, func(_, by string) bool { return by == key })
		h.sweepLater(h.projects[key])
	}
}

// sweepLater closes a visitor's project soon, or any of a background host, unless it is wanted again. The caller holds h.mu.
func (h *Host) sweepLater(p *project) {
	unwanted := func() bool { return p.users == 0 && h.watchers[p.conn.key] == 0 && !p.closed }
	if p == nil || !h.Background && p.conn.place.Visit == "" || !unwanted() {
		return
	}
	if p.sweep != nil {
		p.sweep.Stop()
	}
	p.sweep = time.AfterFunc(unwatchedLife, func() {
		h.opening.Lock()
		defer h.opening.Unlock()
		h.mu.Lock()
		due := unwanted()
		p.stale = p.stale || due // so that nobody takes it from here on
		h.mu.Unlock()
		if due {
			h.report(h.closeProject(p))
		}
	})
}

// closeProject interrupts a project's jobs, waits for them, and closes its engine.
func (h *Host) closeProject(p *project) error {
	h.mu.Lock()
	again := p.closed
	p.closed = true
	if h.projects[p.conn.key] == p {
		delete(h.projects, p.conn.key)
	}
	h.mu.Unlock()
	if again {
		return nil
	}
	h.stop(func(t *turn) bool { return t.project == p })
	err := p.Close()
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.lanes, func(_ string, l *lane) bool { return l.holder == p && len(l.queue) == 0 })
	return err
}

// opened returns the open projects, sorted by folder.
func (h *Host) opened() []*project {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.SortedFunc(maps.Values(h.projects), func(a, b *project) int { return cmp.Compare(a.conn.key, b.conn.key) })
}

// outdate has the projects in a folder, or all for "", opened again when they are next free.
func (h *Host) outdate(dir string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.projects {
		p.stale = p.stale || dir == "" || dir == p.conn.place.Dir
	}
}

func (h *Host) listProjects(_ context.Context, c *conn, _ api.None) (all []api.Paths, err error) {
	if c.pinned != nil {
		return []api.Paths{c.pinned.Config.Paths}, nil
	}
	for _, p := range h.opened() {
		all = append(all, p.Config.Paths)
	}
	return all, nil
}

func (h *Host) dispose(_ context.Context, c *conn, _ api.None) (api.None, error) {
	if c.pinned != nil {
		return api.None{}, api.Usagef("a plugin cannot close the project that it runs in")
	}
	var errs []error
	for _, p := range h.opened() {
		if p.conn.key == c.key {
			errs = append(errs, h.closeProject(p))
		}
	}
	return api.None{}, errors.Join(errs...)
}

// finishWorktree also closes the worktree's projects, so that a later one of that name starts afresh.
func (h *Host) finishWorktree(ctx context.Context, c *conn, in api.Finishing) (string, error) {
	p, err := h.use(c)
	if err != nil {
		return "", err
	}
	said, err := p.Worktrees.Finish(ctx, in)
	h.done(p)
	for _, p := range h.opened() {
		if p != c.pinned && !filesys.IsDir(p.Config.Paths.Root) {
			h.report(h.closeProject(p))
		}
	}
	return said, err
}

// configure keeps an overlay if the project opens with it.
func (h *Host) configure(_ context.Context, c *conn, overlay api.Overlay) (json.RawMessage, error) {
	switch {
	case c.pinned != nil:
		return nil, api.Usagef("a plugin changes settings in its config hook, not through the client")
	case !strings.HasPrefix(string(overlay.Settings), "{"):
		return nil, api.Usagef("the body must be a JSON object of settings")
	case c.err != nil:
		return nil, c.err
	}
	h.opening.Lock()
	defer h.opening.Unlock()
	cfg, err := h.settings(c.place, overlay.Settings)
	if err != nil {
		return nil, err
	}
	trial, err := h.open(c, cfg)
	if err != nil {
		return nil, err
	}
	scope := c.place.Dir
	if overlay.Everywhere {
		scope = ""
	}
	h.overlays[scope] = append(h.overlays[scope], overlay.Settings)
	h.outdate(scope)
	shown, err := cfg.JSON()
	return shown, errors.Join(err, h.closeProject(trial))
}

func (h *Host) setKey(ctx context.Context, c *conn, key api.Key) (said string, err error) {
	providers := provider.New(h.Config, nil)
	if key.Credential == nil {
		if said, err = providers.SignOut(ctx, key.Provider); said != "" {
			h.Logger.Warn(said)
		}
	} else {
		said = "Saved the key for " + key.Provider + ". It is first tried with your next prompt."
		if why := providers.WhyUnused(key.Provider); why != nil {
			said = "Saved the key for " + key.Provider + ", but " + why[0] + "."
		}
		err = config.SaveAuth(h.Config.Paths, key.Provider, *key.Credential)
	}
	if c.pinned == nil { // a plugin may be calling while its project opens
		h.opening.Lock() // one that is being opened may have read what is now out of date
		defer h.opening.Unlock()
		h.outdate("")
	}
	return said, err
}
