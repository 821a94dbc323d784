package progress

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/workspace"
)

// fingerprintWithin bounds the look at the tree that tells a loop from progress.
const fingerprintWithin = 2 * time.Second

// project returns the project's tree, which remembers what it has hashed.
type project func() *tree.Tree

// fingerprint identifies the state of an agent's files. Where the tree is too
// large to look at, the files that its own tools changed stand for it.
func (p project) fingerprint(ctx context.Context, s *tool.Scope) string {
	ctx, cancel := context.WithTimeout(ctx, fingerprintWithin)
	defer cancel()
	files, cfg := p(), s.Workspace.Config()
	if root := s.Workspace.Root(); root != cfg.Paths.Root {
		files = tree.Open("", root, cfg.Env)
	}
	if snapshot, err := files.Snapshot(ctx, tree.SnapshotOptions{MaxFiles: 200_000, MaxBytes: 2 << 30}); err == nil {
		return snapshot.Fingerprint(ownOutput(cfg.Paths)...)
	}
	changed := slices.DeleteFunc(s.Log.Files(), func(t chat.Touch) bool { return !t.Changed })
	return workspace.Hash(fmt.Append(nil, changed))
}

// ownOutput names the files that reeve's output is redirected to, which grow
// whatever the agent does. Only Linux tells.
func ownOutput(paths api.Paths) (names []string) {
	for _, link := range []string{"/proc/self/fd/1", "/proc/self/fd/2"} {
		if path, err := os.Readlink(link); err == nil && filepath.IsAbs(path) {
			names = append(names, paths.Below(path))
		}
	}
	return names
}
