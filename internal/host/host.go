// Package host owns the work of one process: its open projects, each session's
// queue of jobs, the asks that wait, and the titles of new sessions. It answers
// the commands of package api, and is all that a front end needs.
//
// A session does one job at a time, in the order asked, whoever asks. A job does
// not depend on the call that began it. All projects share one store, and so one
// feed of events. A Host is safe for concurrent use.
//
// Start at commands.go, which lists every command, then read jobs.go and queue.go.
package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/work/dispatch"
	"github.com/reeve/reeve/internal/work/eval"
	"github.com/reeve/reeve/internal/work/history"
)

// Options say how a host runs.
type Options struct {
	// Config is the settings of any one project. It gives the environment and the data folder.
	Config *config.Config
	Logger *slog.Logger
	// Warn, if set, is told what is wrong with each project that is opened.
	Warn func(warnings ...string)
	// Secrets are masked like a provider's key.
	Secrets []string
	// PluginAPI returns the HTTP API that one project's plugins call.
	PluginAPI func(api.Conn) http.Handler
	// Fleet, if set, has the steps of each plan done on other machines.
	Fleet PlanRunner

	// KeepIdle, if set, frees a session for other processes once it has been idle
	// this long. Otherwise it is held until a client leaves it.
	KeepIdle time.Duration
	// Shared says that other processes hand it jobs. It keeps each on disk until it has ended, and logs its outcome.
	Shared bool
	// Background says that clients come and go, so a session or a project that nobody follows is let go.
	Background bool
	// Idle, if set, is called whenever the last job has ended.
	Idle func()
}

// Host is the work of one process.
type Host struct {
	Options
	store    *store.Store
	records  *history.Records // only for questions that name a session, and so need no project
	commands commands
	asks     asks

	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup

	// opening is held while a project opens, which waits for its plugins. It is taken before mu.
	opening  sync.Mutex
	overlays map[string][]json.RawMessage // by folder; "" is for all

	mu       sync.Mutex
	projects map[string]*project // by the key of their place
	watchers map[string]int      // open feeds, by the same key
	lanes    map[string]*lane    // by session
	shown    map[string]string   // the key of the terminal that shows a session, by session
	signIn   *signIn             // the latest, which may have ended
	closed   bool
}

var errClosed = errors.New("reeve is shutting down")

// New returns a host that has opened no project yet.
func New(o Options) *Host {
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	h := &Host{
		Options: o, store: store.Opening(cmp.Or(o.Config.Env(eval.SessionsVariable), o.Config.Paths.Data)), overlays: map[string][]json.RawMessage{},
		projects: map[string]*project{}, watchers: map[string]int{}, lanes: map[string]*lane{}, shown: map[string]string{},
	}
	h.records = history.New(o.Config, h.store)
	h.commands = h.table()
	h.life, h.end = context.WithCancel(context.Background())
	return h
}

// Close interrupts every job, waits for them, and closes the projects and the store.
func (h *Host) Close() error {
	h.mu.Lock()
	h.closed = true
	h.mu.Unlock()
	h.end()
	h.workers.Wait()
	if h.Shared {
		h.sweepKept()
	}

	h.opening.Lock()
	defer h.opening.Unlock()
	var errs []error
	for _, p := range h.opened() {
		errs = append(errs, h.closeProject(p))
	}
	return errors.Join(append(errs, h.store.Close())...)
}

// publish shows a live event in order with its session's others.
func (h *Host) publish(p *project, session string, event chat.Event) {
	event.Session = session
	h.store.Publish(p.Config.Paths.Root, event)
}

func (h *Host) report(err error) {
	if err != nil {
		h.Logger.Error("host", "error", err)
	}
}

// PlanJob is a plan that has begun, for a fleet to go on with.
type PlanJob struct {
	Host   *dispatch.Host
	Run    *plan.Run
	Prompt api.Prompt
	Yes    bool // its approvals are given in advance
}

// PlanRunner has a plan's steps done on other machines, and merges them.
type PlanRunner func(context.Context, PlanJob) error
