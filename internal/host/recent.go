package host

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/filesys"
)

const maxRecentModels = 10

type modelState struct {
	Recent []chat.ModelRef `json:"recent"`
}

func (p *project) modelStateFile() string { return filepath.Join(p.Config.Paths.State, "model.json") }

// pickedModels returns the models that the user picked, the latest first.
func (p *project) pickedModels() []chat.ModelRef {
	var state modelState
	if data, err := os.ReadFile(p.modelStateFile()); err != nil || json.Unmarshal(data, &state) != nil {
		return nil
	}
	return state.Recent
}

// rememberModel makes a model the default where the settings name none.
func (p *project) rememberModel(ref chat.ModelRef) error {
	recent := slices.Insert(slices.DeleteFunc(p.pickedModels(), ref.Same), 0, ref)
	data, err := json.Marshal(modelState{recent[:min(len(recent), maxRecentModels)]})
	return errors.Join(err, filesys.Replace(p.modelStateFile(), data, 0o600))
}

func (p *project) recentModels(ctx context.Context, _ api.None) (usable []api.Model, _ error) {
	for _, ref := range p.pickedModels() {
		if m, err := p.findModel(ctx, ref); err == nil {
			usable = append(usable, m)
		}
	}
	return usable, nil
}
