package kit

import (
	"path/filepath"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/server"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/host/daemon"
	"github.com/reeve/reeve/internal/host/machine"
)

// Place completes a place with what the global flags say.
func (a *App) Place(place api.Place) api.Place {
	place.Dir, place.Trust, place.Pure, place.AddDirs = a.Dir, a.Trust, a.Pure, a.AddDirs
	if absolute, err := filepath.Abs(a.Dir); err == nil && a.Dir != "" {
		place.Dir = absolute
	}
	return place
}

// Equip completes the options of a host. Without settings, it loads the project's.
func (a *App) Equip(o host.Options) (_ host.Options, err error) {
	if o.Config == nil {
		cfg, err := a.Config()
		if err != nil {
			return o, err
		}
		o.Config = cfg.Config
	}
	o.PluginAPI = server.ForPlugins
	o.Logger, err = a.Logger(&machine.Setup{Config: o.Config})
	return o, err
}

// Machine returns settings for a host whose projects are not known yet. A fault
// in those of the working folder is left for whoever opens a project there.
func (a *App) Machine() (*machine.Setup, error) {
	if cfg, err := a.Config(); err == nil {
		return cfg, nil
	}
	return machine.At(a.Env, "/")
}

// Host starts a host in this process. It is closed when the command ends.
func (a *App) Host(o host.Options) (*host.Host, error) {
	o, err := a.Equip(o)
	if err != nil {
		return nil, err
	}
	h := host.New(o)
	a.OnClose(h.Close)
	return h, nil
}

// Open opens the project in a host of this process.
func (a *App) Open(place api.Place, o host.Options) (api.Conn, error) {
	h, err := a.Host(o)
	if err != nil {
		return nil, err
	}
	return h.Open(a.Place(place), h.Config)
}

// Read opens the project for a command that starts no agent.
func (a *App) Read() (api.Conn, error) { return a.Open(api.Place{}, host.Options{}) }

// Hosts returns the user's background hosts.
func (a *App) Hosts() (daemon.Hosts, error) {
	top, err := machine.At(a.Env, "/")
	return daemon.Hosts{Data: top.Paths.Data, Args: []string{"host", "--log-level", a.LogLevel}}, err
}
