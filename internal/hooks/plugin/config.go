package plugin

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/lists"
)

// configure shows each plugin the settings, and takes what it may add.
func (h *Host) configure(ctx context.Context) {
	for _, u := range h.with("config") {
		var changes map[string]json.RawMessage
		shown, err := h.cfg.JSON()
		if err != nil {
			h.report("plugin %s: its config hook cannot be shown the settings: %v", u.Name, err)
		} else if h.change(ctx, u, "config", nil, shown, &changes) {
			h.adopt(u, changes)
		}
	}
}

func (h *Host) adopt(u *unit, changes map[string]json.RawMessage) {
	var ignored []string
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		var err error
		switch value := changes[key]; key {
		case "agent":
			err = addEntries(&h.cfg.Agent, value, func(a *config.Agent) {
				// What is left can narrow the user's rules but not widen them.
				a.Permission = slices.DeleteFunc(a.Permission, func(r config.Rule) bool { return r.Action == config.Allow })
				*a = a.Distrust()
			})
		case "command":
			err = addEntries(&h.cfg.Command, value, func(*config.Command) {})
		case "provider":
			err = addEntries(&h.cfg.Provider, value, func(*config.Provider) {})
		case "instructions":
			var listed []string
			err = json.Unmarshal(value, &listed)
			h.cfg.Instructions = lists.Union(h.cfg.Instructions, listed)
		case "skills":
			var skills config.Skills
			err = json.Unmarshal(value, &skills)
			h.cfg.Skills.Paths = lists.Union(h.cfg.Skills.Paths, skills.Paths)
		default:
			ignored = append(ignored, key)
		}
		if err != nil {
			h.report("plugin %s: its setting %s is not used: %v", u.Name, key, err)
		}
	}
	if ignored != nil {
		h.report("plugin %s: its config hook can only add agents, commands, providers, skills and instructions, so its changes to %s are not used", u.Name, strings.Join(ignored, ", "))
	}
}

// addEntries replaces own with a copy that has the entries of a JSON object whose names are new.
func addEntries[T any](own *map[string]T, encoded json.RawMessage, tame func(*T)) error {
	var entries map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &entries); err != nil {
		return err
	}
	added := map[string]T{}
	for name, entry := range entries {
		if _, taken := (*own)[name]; taken {
			continue
		}
		var value T
		if _, err := config.ParseData(name+".json", string(entry), &value); err != nil {
			return err
		}
		tame(&value)
		added[name] = value
	}
	*own = over(added, *own)
	return nil
}
