package engine

import (
	"cmp"
	"errors"
	"time"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/opencode"
	"github.com/reeve/reeve/internal/store"
)

// Export returns a session with its children, in a form that OpenCode reads too.
func (e *Engine) Export(id string) (opencode.Export, error) {
	info, infoErr := e.Session(id)
	path, pathErr := e.store.Path(id)
	history, historyErr := e.transitions(info)
	children, childrenErr := e.store.Children(id)
	if err := cmp.Or(infoErr, pathErr, historyErr, childrenErr); err != nil {
		return opencode.Export{}, err
	}
	x, err := opencode.NewExport(info, path, history)
	for i := 0; err == nil && i < len(children); i++ {
		var child opencode.Export
		child, err = e.Export(children[i].ID)
		x.Reeve.Children = append(x.Reeve.Children, child)
	}
	return x, err
}

// Import adds an export to this project under its own ids. If the session is
// here already, only the messages that it lacks are added.
func (e *Engine) Import(x *opencode.Export) error {
	if err := x.Validate(); err != nil {
		return &UsageError{err}
	}
	return e.importUnder(x, "")
}

func (e *Engine) importUnder(x *opencode.Export, parent string) error {
	_, err := e.Session(x.Info.ID)
	if errors.Is(err, store.ErrNotFound) {
		err = e.importNew(x, parent)
	} else if err == nil {
		err = e.importMore(x)
	}
	for i := 0; err == nil && x.Reeve != nil && i < len(x.Reeve.Children); i++ {
		err = e.importUnder(&x.Reeve.Children[i], x.Info.ID)
	}
	return err
}

func (e *Engine) importNew(x *opencode.Export, parent string) error {
	info := chat.Session{
		ID: x.Info.ID, ParentID: parent, Project: e.Config.Paths.Root, Directory: e.Config.Paths.Dir,
		Title: x.Info.Title, Created: cmp.Or(x.Info.Time.Created, time.Now().UnixMilli()),
	}
	// The model is left to this machine's settings, as is an agent that it lacks.
	if _, err := e.rt.Roster.Agent(x.Info.Agent); err == nil {
		info.Agent = x.Info.Agent
	}
	w, err := e.store.Create(info, store.Change{Events: append(x.Events(nil), chat.StateEvent.New(chat.Custom))})
	if err == nil {
		w.Release()
	}
	return err
}

func (e *Engine) importMore(x *opencode.Export) error {
	return e.rewrite(x.Info.ID, func(w *store.Writer) error {
		known := map[string]bool{}
		err := e.store.Walk(x.Info.ID, func(event chat.Event) {
			if m, ok := chat.MessageEvent.Of(event); ok {
				known[m.ID] = true
			}
		})
		if err == nil {
			_, err = w.Commit(store.Change{
				Events: append(x.Events(known), chat.StateEvent.New(chat.Custom)),
				Edit:   func(s *chat.Session) { s.Project, s.Directory = e.Config.Paths.Root, e.Config.Paths.Dir },
			})
		}
		return err
	})
}
