package history

import (
	"cmp"
	"errors"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/store"
)

// Export returns a session with its children, in a form that OpenCode reads too.
func (r *Records) Export(id string) (opencode.Export, error) {
	info, infoErr := r.Session(id)
	path, pathErr := r.store.Path(id)
	history, historyErr := r.transitions(info)
	children, childrenErr := r.store.Children(id)
	if err := cmp.Or(infoErr, pathErr, historyErr, childrenErr); err != nil {
		return opencode.Export{}, err
	}
	x, err := opencode.NewExport(info, path, history)
	for i := 0; err == nil && i < len(children); i++ {
		var child opencode.Export
		child, err = r.Export(children[i].ID)
		x.Reeve.Children = append(x.Reeve.Children, child)
	}
	return x, err
}

// Import adds a valid export to this project under its own ids. If the session is
// here already, only the messages that it lacks are added. The warnings name what was left out.
func (r *Records) Import(x *opencode.Export, roster *agent.Roster) (warnings []string, err error) {
	for _, c := range disown(x) {
		warnings = append(warnings, "this check was left out, since a file cannot give one for you; add it with --check or /check: "+c.String())
	}
	return warnings, r.importUnder(x, "", roster, "")
}

// importUnder takes the version of the original, if that is in another program's store.
func (r *Records) importUnder(x *opencode.Export, parent string, roster *agent.Roster, version string) error {
	_, err := r.Session(x.Info.ID)
	if errors.Is(err, store.ErrNotFound) {
		err = r.importNew(x, parent, roster, version)
	} else if err == nil {
		err = r.importMore(x, version)
	}
	for i := 0; err == nil && x.Reeve != nil && i < len(x.Reeve.Children); i++ {
		err = r.importUnder(&x.Reeve.Children[i], x.Info.ID, roster, "")
	}
	return err
}

func (r *Records) importNew(x *opencode.Export, parent string, roster *agent.Roster, version string) error {
	info := chat.Session{
		ID: x.Info.ID, ParentID: parent, Project: r.cfg.Paths.Root, Directory: r.cfg.Paths.Dir,
		Title: x.Info.Title, Created: cmp.Or(x.Info.Time.Created, time.Now().UnixMilli()),
	}
	// The model is left to this machine's settings, as is an agent that it lacks.
	if _, err := roster.Agent(x.Info.Agent); err == nil {
		info.Agent = x.Info.Agent
	}
	w, err := r.store.Create(info, stamped(store.Update{Events: append(x.Events(nil), chat.StateEvent.New(chat.Custom))}, version))
	if err == nil {
		w.Release()
	}
	return err
}

func (r *Records) importMore(x *opencode.Export, version string) error {
	w, err := r.store.Acquire(x.Info.ID)
	if err != nil {
		return err
	}
	defer w.Release()
	known := map[string]bool{}
	err = r.store.Walk(x.Info.ID, func(event chat.Event) {
		if m, ok := chat.MessageEvent.Of(event); ok {
			known[m.ID] = true
		}
	})
	if err == nil {
		_, err = w.Commit(stamped(store.Update{
			Events: append(x.Events(known), chat.StateEvent.New(chat.Custom)),
			Edit:   func(s *chat.Session) { s.Project, s.Directory = r.cfg.Paths.Root, r.cfg.Paths.Dir },
		}, version))
	}
	return err
}
