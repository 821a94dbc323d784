package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/reeve/reeve/internal/text"
)

const (
	maxSpill      = 256 << 20
	spillLifetime = 7 * 24 * time.Hour
)

// Spill saves output that is too long to show, masked and up to 256 MiB, in a
// file that the agent can read for the next seven days.
func (w *Workspace) Spill(output string) (path string, err error) {
	file, err := w.createSpill()
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text.Head(w.rights.Mask(output), maxSpill))
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

// createSpill makes an empty spill file, and removes those that have expired.
func (w *Workspace) createSpill() (*os.File, error) {
	dir := filepath.Join(w.project.cfg.Paths.Data, "tool-output")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > spillLifetime {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return os.CreateTemp(dir, "tool_")
}
