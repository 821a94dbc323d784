// Package plugin runs OpenCode's JavaScript plugins and custom tools in one Node
// or Bun child process.
//
// Plugins are the user's own programs, so they are not confined. Through their
// hooks and their client, though, they can refuse, add and reword but never grant,
// and whatever they change of a conversation is logged. A plugin that fails is reported, and a
// call that it was to judge is refused.
package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/sys/rpc"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/workspace"
)

const (
	maxReport  = 600 // bytes of one warning
	maxReports = 200 // different warnings
)

// Project is what plugins can watch. An engine is one.
type Project interface {
	opencode.Source
	Subscribe(after int64, want func(chat.Event) bool) *store.Subscription
}

// Options say what a host works with.
type Options struct {
	Workspace *workspace.Workspace // starts the child, and has the settings
	Project   Project
	API       func() http.Handler // serves the plugins' client
	BuiltIn   func() []*tool.Tool
	Logger    *slog.Logger
	Notice    func(string)
}

// settings are the options of the hook "plugins".
type settings struct {
	Timeout     float64 `json:"timeout" min:"0" desc:"Seconds that a plugin may take over one hook."`
	ToolTimeout float64 `json:"tool_timeout" min:"0" desc:"Seconds that a custom tool may take."`
}

// unit is a plugin, or a file of custom tools.
type unit struct {
	Name      string         `json:"name"`
	Path      string         `json:"path"`
	Options   map[string]any `json:"options"`
	ToolsOnly bool           `json:"toolsOnly"`

	has    exports // as it first loaded
	broken error   // why a guard never loaded
}

type exports struct {
	Hooks     []string
	Providers []string // the ids that its auth and provider hooks are for
	Tools     []chat.ToolSpec
}

// Host runs a project's plugins. It is safe for concurrent use.
type Host struct {
	Options
	cfg      *config.Config
	settings settings

	loading sync.Once
	units   []*unit // once loading is done, those that loaded, and broken guards
	tools   []*tool.Tool

	children children
	watcher  watcher
	calls    sync.Map // token → runningCall
	specs    sync.Map // a tool's name and description → its chat.ToolSpec after tool.definition

	reports  sync.Mutex
	reported map[string]bool
	held     *[]string // where warnings go during Start
}

// New returns a host that has not started, or nil if there is nothing to run.
// The warning, if any, names the npm plugins that are not installed.
func New(o Options) (h *Host, warning string) {
	cfg := o.Workspace.Config()
	var units []*unit
	add := func(u *unit) {
		if !slices.ContainsFunc(units, func(other *unit) bool { return other.Path == u.Path }) {
			units = append(units, u)
		}
	}
	var missing []string
	for _, p := range cfg.Plugin {
		if filepath.IsAbs(p.Spec) {
			add(&unit{Name: filepath.Base(p.Spec), Path: p.Spec, Options: p.Options})
		} else if path := Installed(cfg.Paths, p.Spec); path != "" {
			add(&unit{Name: p.Spec, Path: path, Options: p.Options})
		} else {
			missing = append(missing, p.Spec)
		}
	}
	for i, path := range slices.Concat(cfg.PluginFiles, cfg.ToolFiles) {
		add(&unit{Name: filepath.Base(path), Path: path, ToolsOnly: i >= len(cfg.PluginFiles)})
	}
	if missing != nil {
		warning = fmt.Sprintf("these plugins are not installed, so they do not run: %s; `reeve plugin install` installs them", strings.Join(missing, ", "))
	}
	if units == nil {
		return nil, warning
	}
	o.API = sync.OnceValue(o.API)
	return &Host{Options: o, cfg: cfg, units: units, settings: settings{Timeout: 30, ToolTimeout: 600}, reported: map[string]bool{}}, warning
}

// Start loads the plugins now, and adds to the settings what their config, auth and
// provider hooks have. Without it they load when first needed, and add nothing.
func (h *Host) Start(ctx context.Context) (warnings []string) {
	h.holdReports(&warnings)
	h.configure(ctx)
	h.provide(ctx)
	h.holdReports(nil)
	return warnings
}

func (h *Host) holdReports(in *[]string) {
	h.reports.Lock()
	defer h.reports.Unlock()
	h.held = in
}

// report tells the user of a problem, once.
func (h *Host) report(format string, args ...any) {
	warning := text.Line(h.Workspace.Rights().Mask(fmt.Sprintf(format, args...)), maxReport)
	h.reports.Lock()
	defer h.reports.Unlock()
	if h.reported[warning] || len(h.reported) >= maxReports {
		h.Logger.Debug(warning)
		return
	}
	h.reported[warning] = true
	if h.held != nil {
		*h.held = append(*h.held, warning)
	} else {
		h.Notice(warning)
	}
}

func (h *Host) loaded() []*unit {
	h.loading.Do(h.load)
	return h.units
}

// with returns the plugins that have a hook, in the order loaded.
func (h *Host) with(hook string) (units []*unit) {
	for _, u := range h.loaded() {
		if slices.Contains(u.has.Hooks, hook) {
			units = append(units, u)
		}
	}
	return units
}

// call runs one plugin's hook, and returns the fields of output that it changed.
// The error is an [rpc.Error] if the plugin threw.
func (h *Host) call(ctx context.Context, u *unit, hook string, input, output any) (changed json.RawMessage, err error) {
	params := object{"path": u.Path, "name": hook, "input": input, "output": output}
	err = h.ask(ctx, u, h.settings.Timeout, "hook", params, &changed)
	return changed, err
}

// guard runs a hook that can refuse, and returns the reason if it throws or cannot answer.
func (h *Host) guard(ctx context.Context, u *unit, hook string, input, output, changes any) error {
	changed, err := h.call(ctx, u, hook, input, output)
	if _, threw := errors.AsType[*rpc.Error](err); threw {
		return fmt.Errorf("the plugin %s refused this: %s", u.Name, text.Head(err.Error(), maxSaid))
	}
	if err == nil {
		err = json.Unmarshal(changed, changes)
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	h.report("plugin %s: %s failed, so what it was to judge is refused: %v", u.Name, hook, err)
	return fmt.Errorf("the plugin %s has to judge this and could not (%w), so it is refused; tell the user", u.Name, err)
}

// change runs a hook that cannot refuse, and reports whether changes was filled.
func (h *Host) change(ctx context.Context, u *unit, hook string, input, output, changes any) bool {
	changed, err := h.call(ctx, u, hook, input, output)
	if err == nil {
		err = json.Unmarshal(changed, changes)
	}
	if err != nil && ctx.Err() == nil {
		h.report("plugin %s: %s failed: %v", u.Name, hook, err)
	}
	return err == nil
}
