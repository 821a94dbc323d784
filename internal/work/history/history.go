// Package history answers questions about stored sessions, and copies them: it
// lists, describes, adds up, forks, exports and imports.
//
// It reads the store alone, so it works for sessions that another process is
// driving, and it never asks a model or touches a project's files.
package history

import (
	"fmt"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/store"
)

// Records is the stored sessions, as one project sees them. It is safe for concurrent use.
type Records struct {
	cfg   *config.Config
	store *store.Store
}

// New returns the records in a store, for the project that cfg describes.
func New(cfg *config.Config, s *store.Store) *Records { return &Records{cfg: cfg, store: s} }

// Session returns a session of any project. Naming an archived one restores it, with its children.
func (r *Records) Session(id string) (chat.Session, error) { return r.store.Recall(id) }

// Sessions lists the project's top-level sessions, newest first. A limit of 0 is none.
func (r *Records) Sessions(limit int, archived bool) ([]chat.Session, error) {
	return r.store.List(store.Query{Project: r.cfg.Paths.Root, Limit: limit, Archived: archived})
}

// Events returns a session's events from its start to its leaf.
func (r *Records) Events(id string) ([]chat.Event, error) {
	if _, err := r.Session(id); err != nil {
		return nil, err
	}
	return r.store.Path(id)
}

// Find returns the session with this id, or with none the project's latest.
func (r *Records) Find(id string) (chat.Session, error) {
	if id != "" {
		return r.Session(id)
	}
	latest, err := r.Sessions(1, true)
	if err != nil {
		return chat.Session{}, err
	}
	if len(latest) == 0 {
		return chat.Session{}, fmt.Errorf("%w: this project has none yet; start one with `reeve run`", store.ErrNotFound)
	}
	return r.Session(latest[0].ID)
}
