package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/version"
)

type health struct {
	Healthy bool   `json:"healthy"`
	Version string `json:"version"`
}

func (c *call) health() (health, error) { return health{true, version.String()}, nil }

type pathInfo struct {
	Home      string `json:"home"`
	State     string `json:"state"`
	Config    string `json:"config"`
	Worktree  string `json:"worktree"`
	Directory string `json:"directory"`
}

func (c *call) paths() (pathInfo, error) {
	p := c.folders
	return pathInfo{Home: p.Home, State: p.State, Config: p.Config, Worktree: p.Root, Directory: p.Dir}, nil
}

type projectInfo struct {
	ID        string               `json:"id"`
	Worktree  string               `json:"worktree"`
	VCS       string               `json:"vcs,omitempty"`
	Time      opencode.SessionTime `json:"time"`
	Sandboxes []string             `json:"sandboxes"`
}

func (c *call) describeProject(paths api.Paths) projectInfo {
	info := projectInfo{ID: opencode.ProjectID(paths.Root), Worktree: paths.Root, Sandboxes: []string{}}
	if paths.Git {
		info.VCS = "git"
	}
	sessions, _ := api.Sessions.Do(c.r.Context(), c.Connect(api.Place{Dir: paths.Dir}), api.Listing{Archived: true})
	if len(sessions) > 0 { // it has no times but its sessions'
		info.Time = opencode.SessionTime{Created: sessions[len(sessions)-1].Created, Updated: sessions[0].Updated}
	}
	return info
}

func (c *call) currentProject() (projectInfo, error) { return c.describeProject(c.folders), nil }

func (c *call) listProjects() ([]projectInfo, error) {
	open, err := get(c, api.Projects)
	all := lists.Map(open, c.describeProject)
	slices.SortFunc(all, func(a, b projectInfo) int { return cmp.Compare(a.Worktree, b.Worktree) })
	return slices.CompactFunc(all, func(a, b projectInfo) bool { return a.ID == b.ID }), err
}

func (c *call) disposeProject() (bool, error) { return true, c.dispose(c.folders) }

func (c *call) disposeAll() (bool, error) {
	open, err := get(c, api.Projects)
	return true, errors.Join(append(lists.Map(open, c.dispose), err)...)
}

// dispose closes a project at once, interrupting its prompts, and ends its event streams.
func (c *call) dispose(paths api.Paths) error {
	_, err := api.Dispose.Do(c.r.Context(), c.Connect(api.Place{Dir: paths.Dir}), api.None{})
	if !c.Confined {
		c.hub.disposed(place{root: paths.Root, dir: paths.Dir})
	}
	return err
}

// settings is a JSON object of settings, as `reeve schema settings` describes them.
type settings = json.RawMessage

func (c *call) getConfig() (settings, error) { return get(c, api.Settings) }

func (c *call) patchConfig(patch settings) (settings, error) {
	return do(c, api.Configure, api.Overlay{Settings: patch})
}

func (c *call) patchGlobalConfig(patch settings) (settings, error) {
	return do(c, api.Configure, api.Overlay{Settings: patch, Everywhere: true})
}

func (c *call) setAuth(in api.Credential) (bool, error) {
	if in.Type != "api" && in.Type != "wellknown" || in.Key == "" {
		return false, api.Usagef(`reeve signs in with API keys: send {"type": "api", "key": "..."}`)
	}
	return act(c, api.SetKey, api.Key{Provider: c.r.PathValue("providerID"), Credential: &in})
}

func (c *call) removeAuth() (bool, error) {
	return act(c, api.SetKey, api.Key{Provider: c.r.PathValue("providerID")})
}

type logEntry struct {
	Service string         `json:"service" required:"true"`
	Level   string         `json:"level" enum:"debug,info,warn,error" required:"true"`
	Message string         `json:"message" required:"true"`
	Extra   map[string]any `json:"extra"`
}

func (c *call) log(in logEntry) (bool, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(in.Level)) != nil {
		return false, api.Usagef("level is %q, not debug, info, warn or error", in.Level)
	}
	return act(c, api.Log, api.LogEntry{Level: level, Service: in.Service, Message: in.Message, Extra: in.Extra})
}

type agentInfo struct {
	api.AgentInfo
	Variant    string          `json:"variant,omitempty"`
	Options    json.RawMessage `json:"options"`
	Permission []api.Rule      `json:"permission"`
}

func (c *call) agents() ([]agentInfo, error) {
	all, err := get(c, api.Agents)
	return lists.Map(all, func(a api.Agent) agentInfo {
		return agentInfo{
			AgentInfo: a.AgentInfo, Variant: a.Model.Variant, Options: json.RawMessage(cmp.Or(string(a.Options), "{}")),
			Permission: append([]api.Rule{}, a.Permission...),
		}
	}), err
}

type commandInfo struct {
	api.CommandInfo
	Model string   `json:"model,omitempty"`
	Hints []string `json:"hints"`
}

func (c *call) commands() ([]commandInfo, error) {
	all, err := get(c, api.Commands)
	return lists.Map(all, func(command api.CommandInfo) commandInfo {
		info := commandInfo{CommandInfo: command, Model: command.Model.String(), Hints: []string{}}
		for hint := range strings.FieldsSeq("$1 $2 $3 $4 $5 $6 $7 $8 $9 $ARGUMENTS") {
			if strings.Contains(command.Template, hint) {
				info.Hints = append(info.Hints, hint)
			}
		}
		return info
	}), err
}

func (c *call) skills() ([]api.SkillInfo, error) { return list(get(c, api.Skills)) }
