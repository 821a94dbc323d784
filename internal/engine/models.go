package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/internal/agent"
	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/provider"
)

const recentModels = 10

// AgentFor returns the agent that a prompt would get: the one named, the session's last, or the default.
func (e *Engine) AgentFor(sessionID, name string) (*agent.Agent, error) {
	info, _ := e.Session(sessionID) // it need not exist yet
	if name = cmp.Or(name, info.Agent); name != "" {
		return e.rt.Roster.Agent(name)
	}
	return e.rt.Roster.Default()
}

// ModelFor returns the model and the variant that a prompt would get.
func (e *Engine) ModelFor(ctx context.Context, sessionID string, a *agent.Agent, asked chat.ModelRef) (*provider.Model, string, error) {
	info, _ := e.Session(sessionID) // it need not exist yet
	choice, err := e.rt.ChooseModel(ctx, asked, a, info.Model)
	return choice.Model, choice.Ref.Variant, err
}

type modelState struct {
	Recent []chat.ModelRef `json:"recent"`
}

func (e *Engine) modelStateFile() string { return filepath.Join(e.Config.Paths.State, "model.json") }

// RecentModels returns the models that the user picked, the latest first.
func (e *Engine) RecentModels() []chat.ModelRef {
	var state modelState
	if data, err := os.ReadFile(e.modelStateFile()); err != nil || json.Unmarshal(data, &state) != nil {
		return nil
	}
	return state.Recent
}

// RememberModel makes a model the default where the settings name none.
func (e *Engine) RememberModel(ref chat.ModelRef) error {
	recent := slices.Insert(slices.DeleteFunc(e.RecentModels(), ref.Same), 0, ref)
	data, err := json.Marshal(modelState{recent[:min(len(recent), recentModels)]})
	return errors.Join(err, os.MkdirAll(e.Config.Paths.State, 0o700), os.WriteFile(e.modelStateFile(), data, 0o600))
}
