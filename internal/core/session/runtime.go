// Package session runs the turn loop: ask the model, run its calls, and go on
// until nothing is left to do.
//
// The loop knows no tool, hook or provider by name. It commits each message before
// acting on it. While it runs, other goroutines hand it messages through the inbox,
// and it logs them between steps. Work that takes its place, in [Session.Do], logs
// its own. Within an epoch every request starts with the one before.
// Cancelling a run's context stops it and its calls; nothing but another
// [Session.Run] starts it again.
//
// A [Runtime] holds what a project's sessions share, a [Session] is one open log,
// and a run is one [Input] being worked on. Read run.go, then loop.go. A turn goes
// through inbox.go, epoch.go (the frozen start of each request), wire.go (the log as
// a provider takes it), request.go and calls.go, and at times compaction.go and summary.go.
package session

import (
	"log/slog"
	"sync"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/tree/undo"
	"github.com/reeve/reeve/internal/workspace"
)

// Runtime is what the sessions of one project share. Its exported fields are
// set before the first session opens, and left alone afterwards.
type Runtime struct {
	Config  *config.Config
	Store   *store.Store
	Models  *provider.Registry
	Roster  *agent.Roster
	Gate    *gate.Gate
	Project *workspace.Project
	Undo    *undo.Store
	Logger  *slog.Logger

	Tools   []*tool.Tool
	Sources []tool.Source
	Hooks   hook.Chains

	mu   sync.Mutex
	open map[string]*Session

	holding sync.Mutex          // taken before mu
	held    map[string]*Session // top sessions, until they are released
}

// Create starts a session. Of info, it fills in the id, the folders, the state
// and the times.
func (rt *Runtime) Create(info chat.Session) (*Session, error) {
	if info.ID == "" {
		info.ID = chat.NewID("ses")
	}
	info.Project, info.Directory = rt.Config.Paths.Root, rt.Config.Paths.Dir
	info.State, info.Created = chat.Beginning, time.Now().UnixMilli()
	info.Updated = info.Created
	w, err := rt.Store.Create(info, store.Update{
		Events: []chat.Event{chat.StateEvent.New(chat.Beginning)}, NoHistory: !rt.Config.Features.SessionStateTracking,
	})
	if err != nil {
		return nil, err
	}
	return rt.adopt(w, &chat.Log{}), nil
}

// Open takes hold of a stored session, or returns a [store.InUseError].
func (rt *Runtime) Open(id string) (*Session, error) {
	w, err := rt.Store.Acquire(id)
	if err != nil {
		return nil, err
	}
	log := &chat.Log{}
	if err := rt.Store.Walk(id, log.Apply); err != nil {
		w.Release()
		return nil, err
	}
	s := rt.adopt(w, log)
	s.mail.Store(true)
	return s, nil
}

func (rt *Runtime) adopt(w *store.Writer, log *chat.Log) *Session {
	info := w.Info()
	s := &Session{ID: info.ID, rt: rt, writer: w, log: log, opened: info, wake: make(chan struct{}, 1)}
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if rt.open == nil {
		rt.open = map[string]*Session{}
	}
	rt.open[s.ID] = s
	return s
}

// Live returns a session that this runtime holds, or nil. A tool or a hook
// finds its own this way.
func (rt *Runtime) Live(id string) *Session {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	return rt.open[id]
}

// Effect returns the effect of the built-in tool with that name.
func (rt *Runtime) Effect(name string) chat.Effect {
	for _, t := range rt.Tools {
		if t.Name == name {
			return t.Effect
		}
	}
	return chat.Unspecified
}

// Effects returns the effect of each built-in tool.
func (rt *Runtime) Effects() chat.Effects {
	effects := chat.Effects{}
	for _, t := range rt.Tools {
		effects[t.Name] = t.Effect
	}
	return effects
}

// Notice shows the user a warning that belongs to no session.
func (rt *Runtime) Notice(text string) {
	rt.Logger.Warn(text)
	rt.Store.Publish(rt.Config.Paths.Root, chat.NoticeEvent.New(text))
}
