package engine

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/agent"
	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/text"
)

const (
	recentModels = 10
	titleTime    = 30 * time.Second
)

//go:embed title.md
var titlePrompt string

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

// Retitle has the small model, or else the session's, replace a title that is
// only the clipped start of the first prompt. Any other title stays.
func (e *Engine) Retitle(ctx context.Context, id, prompt string) error {
	info, err := e.Session(id)
	if off := e.Config.Agent["title"].Disable; err != nil || !strings.HasSuffix(info.Title, "…") || off != nil && *off {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, titleTime)
	defer cancel()
	model, err := e.rt.Models.Resolve(ctx, e.smallModel(ctx, info.Model))
	if err != nil {
		return err
	}
	reply, err := model.Stream(ctx, &provider.Request{
		Session: id, System: titlePrompt, Params: provider.Params{MaxOutput: 1024},
		Messages: []*chat.Message{chat.NewMessage(chat.User, chat.Text(text.Head(prompt, 4000)))},
	}, func(provider.Progress) {})
	if err != nil {
		return err
	}
	title, _, _ := strings.Cut(strings.TrimSpace(reply.Text()), "\n")
	return e.EditSession(id, func(s *chat.Session) {
		s.Usage, s.Cost = s.Usage.Add(reply.Usage), s.Cost+reply.Cost
		if s.Title == info.Title {
			s.Title = cmp.Or(text.Line(strings.Trim(title, "\"'`#*. "), 60), s.Title)
		}
	})
}
