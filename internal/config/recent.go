package config

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/filesys"
)

const recentFile, maxRecent = "model.json", 10

type recentModels struct {
	Recent []chat.ModelRef `json:"recent"`
}

// RecentModels returns the models that the user picked, the latest first, from a state folder of
// reeve's or OpenCode's. The list is a convenience: one that cannot be read is empty.
func RecentModels(dir string) []chat.ModelRef {
	var state recentModels
	if text, err := ReadText(filepath.Join(dir, recentFile)); dir == "" || err != nil || json.Unmarshal([]byte(text), &state) != nil {
		return nil
	}
	return state.Recent
}

// RememberModel makes a model the default where the settings name none.
func RememberModel(dir string, ref chat.ModelRef) error {
	recent := slices.Insert(slices.DeleteFunc(RecentModels(dir), ref.Same), 0, ref)
	data, err := json.Marshal(recentModels{recent[:min(len(recent), maxRecent)]})
	return errors.Join(err, filesys.Replace(filepath.Join(dir, recentFile), data, 0o600))
}
