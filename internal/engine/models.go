package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/hooks/effort"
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

// warnOfVariant says so if the variant that a prompt asks for is not one of its model's.
func warnOfVariant(_ context.Context, _ *api.Prompt, in *session.Input) error {
	if asked := in.Model.Variant; asked != "" && !effort.Heeds(asked) {
		in.Prepare = append(in.Prepare, func(_ context.Context, s *tool.Scope, _ *chat.Message) error {
			if own := s.Model.Variants(); !slices.Contains(own, asked) {
				s.Publish(chat.NoticeEvent.New(fmt.Sprintf("%s has no variant %q; it has %s", s.Model.Ref, asked, cmp.Or(strings.Join(own, ", "), "none"))))
			}
			return nil
		})
	}
	return nil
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
