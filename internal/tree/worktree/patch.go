package worktree

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// Keep saves a patch and returns its id, or "" if it changes nothing.
func (r *Repo) Keep(p plan.Patch) (string, error) {
	if p.Tree == "" || p.Tree == p.Base {
		return "", nil
	}
	p.ID, p.Created = fmt.Sprintf("%.4x", sha256.Sum256(fmt.Append(nil, p.Origin, p.Base, p.Tree))), time.Now()
	content, err := json.Marshal(p)
	if err == nil {
		err = filesys.Replace(r.patchPath(p.ID), content, 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("cannot save a patch: %w", err)
	}
	return p.ID, nil
}

func (r *Repo) patchPath(id string) string { return r.home + "/patches/" + id + ".json" }

// Patches returns the project's patches, newest first.
func (r *Repo) Patches() ([]plan.Patch, error) {
	entries, err := os.ReadDir(r.home + "/patches")
	patches := []plan.Patch{}
	for _, entry := range entries {
		var p plan.Patch
		if id, whole := strings.CutSuffix(entry.Name(), ".json"); whole {
			content, readErr := os.ReadFile(r.patchPath(id))
			if err = errors.Join(err, readErr); json.Unmarshal(content, &p) == nil {
				patches = append(patches, p)
			}
		}
	}
	slices.SortFunc(patches, func(a, b plan.Patch) int { return b.Created.Compare(a.Created) })
	return patches, err
}

// Drop deletes a patch.
func (r *Repo) Drop(p plan.Patch) error { return os.Remove(r.patchPath(p.ID)) }

// Pin keeps trees from the collector until a month after the last pin under this name.
func (r *Repo) Pin(name string, trees ...plan.ObjectID) error {
	f, err := os.OpenFile(r.home+"/pins/"+filesys.NameFor(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	var lines []byte
	for _, tree := range trees {
		lines = fmt.Appendln(lines, tree)
	}
	_, err = f.Write(lines)
	return errors.Join(err, f.Close())
}
