package acp

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/rpc"
)

// listModelsWithin keeps a provider that is slow to list its models from holding up a session.
const listModelsWithin = 2 * time.Second

// thread is a session that the editor has open.
type thread struct {
	id      string
	server  *server
	client  capabilities
	conn    api.Conn
	paths   api.Paths
	effects chat.Effects
	models  []string // those on offer, the default first

	running atomic.Pointer[prompt]
	// These belong to the prompt that is running.
	title    string
	work     work
	warnings []string // not shown yet

	mu    sync.Mutex
	mode  string // the agent of the next prompt
	model string // empty until the user picks one
}

// do sends a command that is over at once to the thread's project.
func do[In, Out any](t *thread, command api.Command[In, Out], in In) (Out, error) {
	return command.Do(context.Background(), t.conn, in)
}

func (t *thread) handle(ctx context.Context, r *rpc.Request) {
	switch r.Method {
	case "session/prompt":
		t.start(ctx, r)
	case "session/cancel":
		if p := t.running.Load(); p != nil {
			p.cancel()
		}
		r.Reply(empty{}, nil)
	case "session/close":
		t.server.spawn(func() { r.Reply(empty{}, t.server.close(t.id)) })
	case "session/set_mode":
		r.Reply(empty{}, t.setMode(r))
	case "session/set_config_option":
		err := t.setOption(r)
		r.Reply(sdk.SetSessionConfigOptionResponse{ConfigOptions: t.options()}, err)
	}
}

// update tells the editor something about the session.
func (t *thread) update(update sdk.SessionUpdate) {
	_ = t.server.conn.Notify("session/update", sdk.SessionNotification{SessionId: sdk.SessionId(t.id), Update: update}) // Serve sees the editor go
}

// notice shows reeve's own words, in the conversation if the editor has no better place.
func (t *thread) notice(text string) {
	if t.client.Session.Notices != nil {
		t.update(sdk.SessionUpdate{Notice: &sdk.SessionUpdateNotice{Severity: sdk.NoticeSeverityWarning, Title: text}})
		return
	}
	t.say("reeve: " + text)
}

// say adds a block of reeve's own to the conversation.
func (t *thread) say(text string) {
	t.chunk(chat.TextPart, chat.NewID("msg"), "\n\n"+fenced(text)+"\n\n")
}

func (t *thread) choices() (mode, model string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.mode, t.model
}

// switched records the agent that the session has now, and tells the editor if that is news.
func (t *thread) switched(mode string) {
	t.mu.Lock()
	changed := t.mode != mode
	t.mode = mode
	t.mu.Unlock()
	if changed {
		t.update(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(mode)}})
		t.update(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: t.options()}})
	}
}

func (t *thread) setMode(r *rpc.Request) error {
	var params struct{ ModeID string }
	if err := r.Decode(&params); err != nil {
		return err
	}
	return t.pickAgent(params.ModeID)
}

func (t *thread) pickAgent(name string) error {
	if !slices.ContainsFunc(t.agents(), func(a api.Agent) bool { return a.Name == name }) {
		return rpc.Errorf(rpc.InvalidParams, "there is no mode %q; `reeve agent list` shows the primary agents", name)
	}
	t.switched(name)
	return nil
}

func (t *thread) setOption(r *rpc.Request) error {
	var params struct{ ConfigID, Value string }
	if err := r.Decode(&params); err != nil {
		return err
	}
	if params.ConfigID == "mode" {
		return t.pickAgent(params.Value)
	}
	if params.ConfigID != "model" || !slices.Contains(t.models, params.Value) {
		return rpc.Errorf(rpc.InvalidParams, "%q is not a choice for the option %q", params.Value, params.ConfigID)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.model = params.Value
	return nil
}

// agents lists those that the user can talk to, by name.
func (t *thread) agents() []api.Agent {
	mode, _ := t.choices()
	agents, _ := do(t, api.Agents, api.None{}) // opening the session has shown that they can be listed
	slices.SortFunc(agents, func(a, b api.Agent) int { return cmp.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(agents, func(a api.Agent) bool { return (a.Mode == "subagent" || a.Hidden) && a.Name != mode })
}

func (t *thread) modes() *sdk.SessionModeState {
	mode, _ := t.choices()
	state := &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(mode)}
	for _, a := range t.agents() {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(a.Name), Name: a.Name, Description: &a.Description})
	}
	return state
}

// findModels lists what it can. If there is no model, the first prompt says how to get one.
func (t *thread) findModels(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, listModelsWithin)
	defer cancel()
	info, _ := do(t, api.Session, t.id)
	if usual, err := api.FindModel.Do(ctx, t.conn, info.Model); err == nil {
		t.models = []string{usual.Ref.String()}
	}
	listed, _ := api.Models.Do(ctx, t.conn, api.None{})
	for _, m := range listed.Models {
		if name := m.Ref.String(); len(t.models) == 0 || name != t.models[0] {
			t.models = append(t.models, name)
		}
	}
}

func (t *thread) options() []sdk.SessionConfigOption {
	mode, model := t.choices()
	var agents, models sdk.SessionConfigSelectOptionsUngrouped
	for _, a := range t.agents() {
		agents = append(agents, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(a.Name), Name: a.Name, Description: &a.Description})
	}
	if model == "" {
		if next, err := do(t, api.Resolve, api.Choice{Session: t.id, Agent: mode}); err == nil && slices.Contains(t.models, next.Model.Ref.String()) {
			model = next.Model.Ref.String()
		}
	}
	for _, name := range t.models {
		models = append(models, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(name), Name: name})
	}
	all := []sdk.SessionConfigOption{selection(sdk.SessionConfigOptionCategoryMode, "Agent", mode, agents)}
	if len(models) > 0 {
		all = append(all, selection(sdk.SessionConfigOptionCategoryModel, "Model", cmp.Or(model, t.models[0]), models))
	}
	return all
}

// selection returns an option whose id is its category.
func selection(category sdk.SessionConfigOptionCategory, name, current string, choices sdk.SessionConfigSelectOptionsUngrouped) sdk.SessionConfigOption {
	return sdk.SessionConfigOption{Select: &sdk.SessionConfigOptionSelect{
		Id: sdk.SessionConfigId(category), Category: &category, Name: name,
		CurrentValue: sdk.SessionConfigValueId(current), Options: sdk.SessionConfigSelectOptions{Ungrouped: &choices},
	}}
}
