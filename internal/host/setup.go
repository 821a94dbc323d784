package host

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/provider/catalog"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tools/ask"
)

func (p *project) describe() (described api.Project, err error) {
	builder, _ := ask.UsualBuilder(p.Roster) // without one, a screen offers the first that does not plan
	for _, a := range p.Roster.Agents() {
		if !a.Hidden {
			described.Agents = append(described.Agents, api.AgentSummary{
				Name: a.Name, Description: a.Description, HasModel: a.Model.Provider != "",
				Primary: a.Mode != agent.Subagent, Subagent: a.Mode != agent.Primary, Plans: a.Plans(), Builds: a == builder,
			})
		}
	}
	for _, c := range p.Roster.Commands() {
		described.Commands = append(described.Commands, api.SlashCommand{Name: c.Name, Description: c.Description, Hint: c.Hint})
	}
	described.Warnings = p.Warnings()
	latest, _ := p.Sessions(1, false) // the first prompt reports a store that fails
	if len(latest) > 0 && latest[0].Died && p.Config.HookEnabled("session-recovery") {
		described.CutOff = latest[0].Title
	}
	return described, nil
}

func (p *project) describeAgent(a *agent.Agent) (api.Agent, error) {
	options, err := p.Config.MaskOptions(a.Options)
	described := api.Agent{AgentInfo: a.AgentInfo, Options: options}
	described.AgentInfo.Options = nil
	for _, r := range slices.Concat(a.Rules.Unnamed, a.Rules.Builtin, p.Config.Permission, a.Rules.Own) {
		described.Permission = append(described.Permission, api.Rule{Permission: r.Key, Pattern: r.Pattern, Action: string(r.Action)})
	}
	return described, err
}

func (p *project) agents() (all []api.Agent, err error) {
	first, _ := p.Roster.Default() // without one, the order is by name alone
	for _, a := range p.Roster.Agents() {
		described, err := p.describeAgent(a)
		if err != nil {
			return nil, err
		}
		at := len(all)
		if a == first {
			at = 0
		}
		all = slices.Insert(all, at, described)
	}
	return all, nil
}

func (p *project) findAgent(name string) (api.Agent, error) {
	a, err := p.AgentFor("", name)
	if err != nil {
		return api.Agent{}, api.Usage(err)
	}
	return p.describeAgent(a)
}

func (p *project) commands() (all []api.CommandInfo, _ error) {
	for _, c := range p.Roster.Commands() {
		all = append(all, c.CommandInfo)
	}
	return all, nil
}

func (p *project) findCommand(name string) (api.CommandInfo, error) {
	c, err := p.Roster.Command(name)
	if err != nil {
		return api.CommandInfo{}, err
	}
	return c.CommandInfo, nil
}

func (p *project) skills() (all []api.SkillInfo, _ error) {
	for _, s := range p.Roster.Skills() {
		all = append(all, s.SkillInfo)
	}
	return all, nil
}

func (p *project) resolve(ctx context.Context, c api.Choice) (api.Resolved, error) {
	a, err := p.AgentFor(c.Session, c.Agent)
	if err != nil {
		return api.Resolved{}, err
	}
	m, variant, problem := p.ModelFor(ctx, c.Session, a, c.Model)
	r := api.Resolved{Agent: a.Name}
	if problem != nil {
		r.Problem, r.Unconnected = problem.Error(), provider.Unconnected(problem)
	} else {
		r.Model = describeModel(m)
		r.Model.Ref.Variant = variant
	}
	return r, nil
}

func providers(context.Context, *conn, api.None) (all []api.Provider, _ error) {
	for _, p := range catalog.Providers() {
		usual, _ := catalog.BuiltIn().Default(p.ID)
		all = append(all, api.Provider{
			ID: p.ID, NPM: p.NPM, URL: p.URL, Keys: strings.Fields(p.Keys), Model: usual.ID,
			Offered: !p.Local && !p.General, SignIn: api.SignInLabel(p.ID),
		})
	}
	return all, nil
}

func describeModel(m *provider.Model) api.Model {
	return api.Model{
		Ref: m.Ref, ID: m.ID, Name: m.Name, Context: m.Context, Input: m.Input, Output: m.Output, Variants: m.Variants(),
		Tools: m.Tools, Reasoning: m.Reasoning, Images: m.Images, PDF: m.PDF, Temperature: m.Temperature,
		Price: api.Price{Input: m.Price().Input, Output: m.Price().Output, CacheRead: m.Price().CacheRead, CacheWrite: m.Price().CacheWrite},
	}
}

func describeModels(models []*provider.Model) (described []api.Model) {
	for _, m := range models {
		described = append(described, describeModel(m))
	}
	return described
}

func (p *project) models(ctx context.Context, _ api.None) (api.Catalog, error) {
	listed, err := p.Models.List(ctx, "")
	return api.Catalog{Models: describeModels(listed), Ending: endingOf(err)}, nil
}

func (p *project) findModel(ctx context.Context, ref chat.ModelRef) (api.Model, error) {
	m, err := p.Models.Resolve(ctx, ref)
	if err != nil {
		return api.Model{}, err
	}
	return describeModel(m), nil
}

func (p *project) localModels(ctx context.Context, _ api.None) ([]api.Model, error) {
	return describeModels(p.Models.ProbeLocal(ctx, provider.LocalServers())), nil
}

func (p *project) sandbox() (string, error) {
	switch status, err := p.Sandbox.Probe(); {
	case err != nil:
		return "", err
	case status.Method == sandbox.None:
		return "not sandboxed", nil
	case status.Gap != "":
		return "partly sandboxed", nil
	}
	return api.Sandboxed, nil
}

// welcome returns two lines that say what was taken from other programs' files. It returns
// them once for each project, and nothing where there are no such files.
func (p *project) welcome() ([]string, error) {
	marker := filepath.Join(p.Config.Paths.State, "welcomed", opencode.ProjectID(p.Config.Paths.Root))
	if filesys.Exists(marker) {
		return nil, nil
	}
	summary := p.Config.PickedUp()
	if summary == "" {
		return nil, nil
	}
	_ = filesys.Replace(marker, nil, 0o600) // without it, the lines are shown again
	return []string{"Picked up from " + summary + ".", "`reeve doctor` has the details, and /sessions offers your earlier sessions."}, nil
}

func (p *project) mcpPrompts(ctx context.Context, _ api.None) (all []api.CommandInfo, _ error) {
	for _, prompt := range p.MCP.Prompts(ctx) {
		all = append(all, prompt.CommandInfo)
	}
	return all, nil
}

func (p *project) recentModels(ctx context.Context, _ api.None) (usable []api.Model, _ error) {
	for _, ref := range config.RecentModels(p.Config.Paths.State) {
		if m, err := p.findModel(ctx, ref); err == nil {
			usable = append(usable, m)
		}
	}
	return usable, nil
}
