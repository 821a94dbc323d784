package session

import (
	"cmp"
	"context"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/workspace"
)

// AgentFor returns the agent that a prompt would get: the one named, the session's last, or the default.
func (rt *Runtime) AgentFor(sessionID, name string) (*agent.Agent, error) {
	info := rt.stored(sessionID)
	if name = cmp.Or(name, info.Agent); name != "" {
		return rt.Roster.Agent(name)
	}
	return rt.Roster.Default()
}

// ModelFor returns the model and the variant that a prompt would get.
func (rt *Runtime) ModelFor(ctx context.Context, sessionID string, a *agent.Agent, asked chat.ModelRef) (*provider.Model, string, error) {
	info := rt.stored(sessionID)
	choice, err := rt.ChooseModel(ctx, asked, a, info.Model)
	return choice.Model, choice.Ref.Variant, err
}

// View returns the workspace of a session's agent, for looking at files and running checks outside a run.
// Given "", it is that of the default agent.
func (rt *Runtime) View(id string) (*workspace.Workspace, error) {
	a, err := rt.AgentFor(id, "")
	if err != nil {
		return nil, err
	}
	return rt.Project.For(rt.Gate.For(id, a.Rules), nil), nil
}

// SharedWorkspace starts the programs that all agents share, under the top-level rules.
func (rt *Runtime) SharedWorkspace() *workspace.Workspace {
	return rt.Project.For(rt.Gate.For("", policy.Agent{}), nil)
}

// stored returns a session's details, or none if it does not exist yet.
func (rt *Runtime) stored(id string) (info chat.Session) {
	if id != "" {
		info, _ = rt.Store.Recall(id)
	}
	return info
}
