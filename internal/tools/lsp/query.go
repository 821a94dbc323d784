package lsp

import (
	"context"
	"errors"
	"fmt"

	"github.com/reeve/reeve/internal/workspace"
)

// query is one agent's use of a server that is up to date with the disk.
type query struct {
	*server
	*view
	file *file
	aim  aim // of a question about a position
}

// with runs ask against one kind's server for a file.
func (s *Servers) with(ctx context.Context, w *workspace.Workspace, k *kind, path string, ask func(*query) error) error {
	srv, err := s.acquire(ctx, w, k, path)
	if err != nil {
		return fmt.Errorf("the language server %s is unavailable: %w", k.id, err)
	}
	defer s.release(srv)
	stamps, err := scan(ctx, w, k, srv.root)
	if err == nil {
		err = srv.Sync(stamps, path)
	}
	if err != nil {
		return err
	}
	v := &view{w: w, stamps: stamps, files: map[string]*file{}}
	q := &query{server: srv, view: v, file: v.open(path)}
	if q.file == nil {
		return fmt.Errorf("%s is not among the files that you may search", w.Rel(path))
	}
	return ask(q)
}

var errUnsupported = errors.New("this file's language server does not offer that; use grep")

// ask has the gate judge a read of the file, and runs a question against the first server that can answer it.
func (s *Servers) ask(ctx context.Context, w *workspace.Workspace, name, capability string, question func(*query) error) error {
	path, kinds, err := s.admit(ctx, w, name)
	for _, k := range kinds {
		able := false
		err = s.with(ctx, w, k, path, func(q *query) error {
			if able = q.Can(capability); !able {
				return errUnsupported
			}
			q.loaded.Do(func() { q.AwaitLoaded(ctx, path) })
			return question(q)
		})
		if able {
			break
		}
	}
	return err
}

// admit has the gate judge a read of a file, and returns its real path and its servers.
func (s *Servers) admit(ctx context.Context, w *workspace.Workspace, name string) (path string, kinds []*kind, err error) {
	name = w.Respell(name)
	f, err := w.Untouched().Open(ctx, name) // a touch would say that the model has seen the file
	if err != nil {
		return "", nil, err
	}
	defer f.Close()
	if f.IsDir {
		return "", nil, fmt.Errorf("%s is a folder; name a file in it", name)
	}
	path = w.RealPath(name)
	kinds, err = s.choose(w, path)
	return path, kinds, err
}

// call makes a request about the query's file.
func (q *query) call(ctx context.Context, method string, params map[string]any, result any) error {
	if err := q.Call(ctx, method, params, result); err != nil {
		return fmt.Errorf("%s: %s", q.kind.id, q.scrub(q.file, err.Error()))
	}
	return nil
}
