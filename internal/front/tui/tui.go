// Package tui is the terminal interface.
//
// Finished output is printed once, into the terminal's own scrollback. Under it
// a small live area shows the work under way, the editor and a status line. One
// goroutine owns all of the state and never waits for the host, which it knows
// only as an [api.Conn]. While nothing runs, no timer is set and nothing is drawn.
package tui

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/editor"
	"github.com/reeve/reeve/internal/front/tui/pane"
	"github.com/reeve/reeve/internal/front/tui/term"
	"github.com/reeve/reeve/internal/front/tui/transcript"
	"github.com/reeve/reeve/internal/sys/environ"
)

const (
	// frameTime is the least time between two redraws that events cause. A key is drawn at once.
	frameTime = 33 * time.Millisecond
	// answerTime is how long the first output waits to learn the terminal's colour.
	answerTime = 150 * time.Millisecond
	leaveTime  = 2 * time.Second
)

// Config is what the interface takes from the machine that it runs on.
type Config struct {
	Paths    api.Paths
	Env      environ.Env
	Theme    string
	Keys     map[string][]string // by action
	Warnings []string            // about those two
	// PersistOnExit leaves work running without asking.
	PersistOnExit bool
}

// Options say what to open.
type Options struct {
	In, Out *os.File
	Config  Config
	Backend api.Conn
	// Hosts, if set, finds work that other terminals have left in the background.
	Hosts Hosts
	// Lasting says that work goes on after this process has ended.
	Lasting bool
	// StoreKeys offers to store a provider's key.
	StoreKeys bool
	// OpenBrowser, if set, shows an address in the user's browser.
	OpenBrowser func(address string) error

	// Session is the one to continue, if it has an id.
	Session chat.Session
	// Choice names the agent and the model.
	Choice api.Choice
	Title  string // of a new session
	Replay int    // how many of a continued session's last messages are printed
	Prompt string // sent at once
	Notice string // shown at the start
	Yes    bool   // the engine answers asks itself
}

// Hosts are the user's background hosts.
type Hosts interface {
	// Board adds the work of them all to the board of one.
	Board(ctx context.Context, home api.Conn, limit int) ([]api.Activity, error)
	// Join returns a client of the host that has a session, or else of the terminal's own.
	Join(context.Context, chat.Session) *api.Client
}

// Left is what the user left behind.
type Left struct {
	Session  string // the one that was open, if it is worth continuing
	Worktree string // the name of the worktree that it is in, if any
	Working  bool   // it is still at work
	Others   int    // how many other sessions are
}

// app is the state of the interface.
type app struct {
	Options
	ctx      context.Context
	terminal *term.Terminal
	screen   *term.Screen
	look     look
	keys     keymap

	posted   chan func()   // results, from other goroutines
	lastSent chan struct{} // closed once every command so far has been answered
	unfollow func()
	home     api.Conn // where new sessions begin
	begun    bool
	focused  bool // the terminal has said that the user is looking at it
	covered  bool // a pane has the whole screen
	quit     bool
	failure  error

	project  api.Project
	effects  chat.Effects // shared with the transcripts, and filled before any history is drawn
	chosen   api.Resolved
	here     api.Whereabouts
	sandbox  string
	probed   bool // the engine has been asked about the sandbox
	prompted bool // a prompt has run, and so has started the MCP servers
	view     *view
	work     work

	askBeforeEdits bool
	beforePlanning string // the agent that leaving the plan mode goes back to

	editor     editor.Editor
	history    editor.History
	completion completion
	panes      []pane.Pane // the last has the keyboard
	asks       asks
	elsewhere  map[string]bool // the ids of the asks that wait in other sessions
	refilled   string          // the prompt that the last undo put in the editor
	flash      string          // a hint that lasts until the next key
	lastFlash  string
}

// Run shows the interface until the user leaves or ctx ends, and leaves the
// terminal as it found it. Work that is under way is not interrupted, unless the user says so.
func Run(ctx context.Context, o Options) (left Left, err error) {
	a := &app{Options: o, home: o.Backend, elsewhere: map[string]bool{}, effects: chat.Effects{}, posted: make(chan func()), lastSent: make(chan struct{})}
	close(a.lastSent)
	var cancel context.CancelFunc
	a.ctx, cancel = context.WithCancel(ctx)
	defer cancel()
	a.look, a.keys, a.history.Path = newLook(o.Config, o.Config.Theme), newKeymap(o.Config.Keys), historyFile(o.Config.Paths)
	if a.terminal, err = term.Open(o.In, o.Out); err != nil {
		return left, err
	}
	defer a.terminal.Close()
	a.screen = newScreen(a.terminal, o.Out, o.Config.Env, a.look)
	a.view = a.newView(chat.NewID("ses"))
	a.greet(o.Config.Warnings)
	err = a.loop()
	a.view.transcript.Stop()
	a.screen.Print(a.view.transcript.Take()...)
	_ = a.screen.Release() // the terminal may be gone
	return a.leave(), err
}

func newScreen(t *term.Terminal, out *os.File, env environ.Env, l look) *term.Screen {
	s := &term.Screen{Out: out, Theme: l.theme(), Reflows: env("XTERM_VERSION") == "" || env("TMUX") != ""}
	s.Width, s.Height = t.Size()
	return s
}

func (a *app) loop() error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGWINCH)
	defer signal.Stop(signals)
	defer time.AfterFunc(answerTime, func() { a.post(a.begin) }).Stop()
	timer := time.NewTimer(0)
	defer timer.Stop()
	var drawn time.Time
	for urgent := true; !a.quit; {
		if wait := frameTime - time.Since(drawn); !urgent && wait > 0 {
			timer.Reset(wait)
		} else if drawn = time.Now(); a.draw(drawn) != nil {
			return errors.New("the terminal is gone")
		} else if wait := a.nextChange(drawn); wait > 0 {
			timer.Reset(wait)
		} else {
			timer.Stop()
		}
		urgent = true
		select {
		case inputs, open := <-a.terminal.Inputs:
			a.quit = !open
			for _, in := range inputs {
				a.input(in)
			}
		case do := <-a.posted:
			do()
			urgent = !a.busy()
		case <-signals:
			a.resize()
		case <-timer.C:
			a.asks.tick(time.Now())
		case <-a.ctx.Done():
			return context.Cause(a.ctx)
		}
	}
	return a.failure
}

// nextChange returns how soon the screen changes by itself, or 0 if it does not.
func (a *app) nextChange(now time.Time) time.Duration {
	switch {
	case a.covered:
		return 0
	case a.asks.shown != nil:
		return a.asks.nextChange(now)
	case a.busy():
		return transcript.SpinnerPace
	}
	return 0
}

func (a *app) resize() {
	a.screen.Resize(a.terminal.Size())
	a.view.transcript.Width = a.width()
}

func (a *app) stop(err error) { a.quit, a.failure = true, err }

// leave keeps what was typed in the history, and lets go of the session.
func (a *app) leave() (left Left) {
	a.remember(a.editor.Take())
	ctx, cancel := context.WithTimeout(context.WithoutCancel(a.ctx), leaveTime)
	defer cancel()
	if a.view.stored {
		for _, o := range a.handOver() {
			_, _ = api.Start.Do(ctx, a.Backend, a.address(o.Job)) // it is in the history too
		}
		if kept, err := api.Leave.Do(ctx, a.Backend, a.view.id); kept || err != nil {
			left.Session, left.Worktree = a.view.id, a.here.Worktree
		}
	}
	if !a.Lasting {
		return left
	}
	live, _ := api.Live.Do(ctx, a.Backend, api.None{}) // a host that has gone has no work
	for _, activity := range live {
		if activity.Session.ID == a.view.id {
			left.Working = true
		} else {
			left.Others++
		}
	}
	return left
}

// exit leaves, after asking what is to become of work that is under way.
func (a *app) exit(string) {
	if a.here.Worktree != "" && !a.busy() && a.view.stored {
		a.offerToFinish(true)
		return
	}
	if !a.busy() || !a.Lasting || a.Config.PersistOnExit {
		a.quit = true
		return
	}
	stop := func() {
		a.work.queued, a.work.stopping = nil, true
		try(a, api.Interrupt, a.view.id, func(api.None, error) { a.quit = true })
	}
	a.show(pane.NewPicker("Work is under way", []pane.Item{
		{Label: "Leave it running", Detail: "it carries on without this terminal", Pick: func() { a.quit = true }},
		{Label: "Stop it", Detail: "you can continue it later", Pick: stop},
	}))
}
