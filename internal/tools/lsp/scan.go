package lsp

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tools/lsp/client"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/workspace"
)

const (
	scanTimeout = 10 * time.Second
	// maxIgnored is how many files an ignored folder may have before it is taken for a build's output.
	maxIgnored = 1000
)

var errOutput = errors.New("the folder is too large to hold sources")

// scanner gathers the stamps of the files that bear on one kind of server.
type scanner struct {
	kind *kind

	mu     sync.Mutex
	stamps map[string]client.Stamp
}

// scan stamps the files that bear on a server, whoever may read them. Most
// servers rely on their client to notice what a command or the user changed.
// They also read what git ignores, which is where generated code and secrets are.
func scan(ctx context.Context, w *workspace.Workspace, k *kind, root string) (map[string]client.Stamp, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, scanTimeout, errors.New("the project is too large to keep a language server up to date; use grep"))
	defer cancel()
	s := scanner{kind: k, stamps: map[string]client.Stamp{}}
	options := tree.Options{
		Env: w.Config().Env, Top: w.Root(),
		Enter:   func(dir string) bool { return !strings.HasSuffix(dir, "/node_modules") },
		Ignored: func(path string) { s.addIgnored(ctx, w, path) },
	}
	err := tree.Walk(ctx, root, options, func(f tree.File) error {
		s.add(f.Path, false)
		return nil
	})
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return s.stamps, err
}

func (s *scanner) add(path string, ignored bool) {
	if !s.kind.watches(path) {
		return
	}
	if stamp := filesys.StampOf(path); stamp != (filesys.Stamp{}) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.stamps[path] = client.Stamp{Stamp: stamp, Ignored: ignored}
	}
}

// addIgnored stamps an ignored file, or the files of an ignored folder that is small.
func (s *scanner) addIgnored(ctx context.Context, w *workspace.Workspace, path string) {
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		s.add(path, true)
		return
	}
	enter := func(dir string) bool { return !foreign(filepath.Base(dir)) }
	if !enter(path) {
		return
	}
	var files atomic.Int32
	inner := scanner{kind: s.kind, stamps: map[string]client.Stamp{}}
	err := tree.Walk(ctx, path, tree.Options{Env: w.Config().Env, NoIgnore: true, Enter: enter}, func(f tree.File) error {
		if files.Add(1) > maxIgnored {
			return errOutput
		}
		inner.add(f.Path, true)
		return nil
	})
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		maps.Copy(s.stamps, inner.stamps)
	}
}
