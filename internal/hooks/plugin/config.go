package plugin

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/config"
)

// configure shows each plugin the settings, and takes the agents and commands that it adds.
func (h *Host) configure(ctx context.Context) {
	for _, u := range h.with("config") {
		shown, err := h.cfg.JSON()
		var changes map[string]json.RawMessage
		if err == nil && h.change(ctx, u, "config", nil, json.RawMessage(shown), &changes) {
			err = h.adopt(u, changes)
		}
		if err != nil {
			h.report("plugin %s: its settings are not used: %v", u.Name, err)
		}
	}
}

func (h *Host) adopt(u *unit, changes map[string]json.RawMessage) error {
	ignored := slices.DeleteFunc(slices.Sorted(maps.Keys(changes)), func(key string) bool { return key == "agent" || key == "command" })
	if len(ignored) > 0 {
		h.report("plugin %s: its config hook can only add agents and commands, so its changes to %s are not used", u.Name, strings.Join(ignored, ", "))
	}
	agents, err := added(h.cfg.Agent, changes["agent"], func(a config.Agent) config.Agent {
		// What is left can narrow the user's rules but not widen them.
		a.Permission = slices.DeleteFunc(a.Permission, func(r config.Rule) bool { return r.Action == config.Allow })
		return a.Distrust()
	})
	if err != nil {
		return err
	}
	commands, err := added(h.cfg.Command, changes["command"], func(c config.Command) config.Command { return c })
	if err == nil {
		h.cfg.Agent, h.cfg.Command = agents, commands
	}
	return err
}

// added returns a copy of own with the entries of a JSON object whose names are new.
func added[T any](own map[string]T, encoded json.RawMessage, tame func(T) T) (map[string]T, error) {
	var entries map[string]json.RawMessage
	if encoded == nil {
		return own, nil
	}
	if err := json.Unmarshal(encoded, &entries); err != nil {
		return nil, err
	}
	all := map[string]T{}
	maps.Copy(all, own)
	for name, entry := range entries {
		if _, taken := own[name]; taken {
			continue
		}
		var value T
		if _, err := config.ParseData(name+".json", string(entry), &value); err != nil {
			return nil, err
		}
		all[name] = tame(value)
	}
	return all, nil
}
