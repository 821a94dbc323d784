package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/reeve/reeve/internal/workspace"
)

// maxListed is the most files that are offered for completion.
const maxListed = 100_000

// readOnlyView returns the workspace of a session's agent, for looking at files without a run.
func (e *Engine) readOnlyView(id string) (*workspace.Workspace, error) {
	a, err := e.AgentFor(id, "")
	if err != nil {
		return nil, err
	}
	return e.rt.Project.For(e.rt.Gate.For(id, a.Rules), nil), nil
}

// ListFiles returns, sorted, the files that a session's prompt may mention.
func (e *Engine) ListFiles(ctx context.Context, id string) (paths []string, err error) {
	w, err := e.readOnlyView(id)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	enough := errors.New("enough")
	err = w.Walk(ctx, workspace.WalkOptions{}, func(f workspace.WalkFile) error {
		mu.Lock()
		defer mu.Unlock()
		if paths = append(paths, strings.TrimPrefix(f.Path, w.Dir()+"/")); len(paths) >= maxListed {
			return enough
		}
		return nil
	})
	if slices.Sort(paths); errors.Is(err, enough) {
		err = nil
	}
	return paths, err
}
