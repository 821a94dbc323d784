package tui

import (
	"cmp"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/front/tui/transcript"
)

// view is what is known of the open session.
type view struct {
	id      string
	stored  bool // the engine has it: a new one is created by its first work
	running bool
	family  map[string]*chat.Session // it and its descendants
	cost    float64                  // of the whole family
	used    int                      // tokens of the context window
	checks  []string                 // that the user has added
	said    *chat.Message            // the last reply with text

	undoing    bool        // this terminal has asked for an undo, and has not seen its event
	handedOver []api.Words // jobs that wait their turn in the host

	transcript *transcript.Transcript
	crew       transcript.Crew
	watcher    func(chat.Event) // of a pager that follows a session

	loading bool
	held    []chat.Event // that came while it was loading
	loaded  int64        // the last event that was read from the log
}

func (a *app) newView(id string) *view {
	v := &view{id: id, family: map[string]*chat.Session{id: {ID: id}}, transcript: a.newTranscript(a.width(), false)}
	if a.view != nil {
		v.transcript.Follow(a.view.transcript)
	}
	return v
}

func (a *app) newTranscript(width int, full bool) *transcript.Transcript {
	return &transcript.Transcript{Width: width, Full: full, Dir: a.Config.Paths.Dir, Details: a.keys.key(details), Effects: a.effects}
}

// open turns to a stored session and prints its last messages.
func (a *app) open(s chat.Session, then func()) {
	v := a.newView(s.ID)
	a.view, a.work, a.asks, v.stored, v.loading = v, work{}, asks{}, true, true
	if a.Hosts != nil {
		a.connectTo(a.Hosts.Join(a.ctx, s))
	} else {
		a.connectTo(a.home)
	}
	try(a, api.Load, a.tail(), func(h api.History, err error) {
		if a.view != v {
			return
		}
		if v.loading = false; err != nil {
			v.transcript.Fail(err.Error())
			return
		}
		a.restore(h)
		a.replay(h)
		a.work.steering = h.Backlog.Steers
		a.offerCutOff(h.Backlog)
		a.apply(v.held)
		if v.held = nil; then != nil {
			then()
		}
	})
}

// tail asks for one message more than is replayed, which shows whether any are left out,
// and at least for enough to find the last reply.
func (a *app) tail() api.Tail {
	const least = 50
	return api.Tail{Session: a.view.id, Messages: max(a.Replay+1, least)}
}

// restore takes from a history all but its transcript.
func (a *app) restore(h api.History) {
	v := a.view
	v.used, v.checks, v.said, v.running, v.handedOver = 0, nil, nil, h.Busy, h.Backlog.Queued
	v.undoing = false // the event may come later, and then tells nothing new
	for _, s := range h.Family {
		v.note(s)
	}
	for _, e := range h.Events {
		v.measure(e)
		if v.loaded = max(v.loaded, e.Seq); h.Busy {
			v.crew.Apply(e)
		}
	}
	for _, ask := range h.Asks {
		if v.family[ask.Session] != nil {
			delete(a.elsewhere, ask.ID)
			a.addAsk(ask)
		}
	}
	a.work.since, a.work.resumable = h.Family[0].Updated, h.Family[0].State == chat.Interrupted
}

func (a *app) replay(h api.History) {
	t, from, left := a.view.transcript, 0, a.Replay
	for i, e := range slices.Backward(h.Events) {
		if e.Kind != string(chat.MessageEvent) {
			continue
		}
		if left--; left < 0 {
			from = i + 1
			break
		}
	}
	t.Heading(h.Family[0].Title)
	if from > 0 {
		t.Say("Earlier messages are left out here; /transcript has them all.")
	}
	for _, e := range h.Events[from:] {
		t.Apply(e)
	}
	if !h.Busy {
		t.Stop()
	}
}

func (a *app) apply(events []chat.Event) {
	v := a.view
	if v.loading {
		v.held = append(v.held, events...)
		return
	}
	for _, e := range events {
		a.noteOthers(e)
		if e.Kind == string(api.ConnectedEvent) {
			a.catchUp()
		}
		if s, ok := chat.SessionEvent.Of(e); ok && (v.family[s.ID] != nil || v.family[s.ParentID] != nil) {
			v.noteUndo(s)
			v.note(s)
		}
		if (e.Session == "" || v.family[e.Session] != nil) && (e.Seq == 0 || e.Seq > v.loaded) {
			a.applyAny(e)
		}
	}
}

// catchUp finds out where the session stands, after a lost connection or a host that died.
func (a *app) catchUp() {
	v := a.view
	if !v.stored {
		return
	}
	send(a, api.Load, a.tail(), func(h api.History) {
		if a.view != v {
			return
		}
		var ending api.Ending
		if h.Family[0].State == chat.Interrupted || !a.work.logged && a.work.current != nil {
			ending = api.Ending{Kind: api.Failed, Error: "The work was cut off, because its host ended."}
		}
		switch {
		case h.Busy || !a.busy():
		case a.keeps(h.Backlog): // what waits behind it goes on waiting
			a.work.current, a.work.stopping = nil, false
			v.transcript.Stop()
			a.offerCutOff(h.Backlog)
		case a.work.current != nil:
			a.done(api.JobState{ID: a.work.current.ID, Ending: ending})
		case ending.Kind != "":
			a.theirsEnded(true)
			v.transcript.Fail(ending.Error)
		default:
			a.theirsEnded(false)
		}
		loaded := v.loaded // the feed brings the logged events that were missed
		a.asks = asks{}
		a.countAsks()
		a.here = api.Whereabouts{}
		a.locate()
		a.restore(h)
		v.loaded = loaded
	})
}

// noteUndo says when another client has taken back what the screen still shows.
func (v *view) noteUndo(s chat.Session) {
	if s.ID != v.id || len(s.Undone) <= len(v.family[v.id].Undone) {
		return
	}
	if !v.undoing {
		v.transcript.Say("Another client has undone work in this session. /transcript shows what is left.")
	}
	v.undoing = false
}

func (v *view) note(s chat.Session) {
	if old := v.family[s.ID]; old != nil {
		v.cost -= old.Cost
	}
	v.family[s.ID], v.cost = &s, v.cost+s.Cost
}

// applyAny takes in an event of the session or of one of its descendants.
func (a *app) applyAny(e chat.Event) {
	v := a.view
	if v.crew.Apply(e); v.watcher != nil {
		v.watcher(e)
	}
	if m, ok := chat.MessageEvent.Of(e); ok {
		v.family[e.Session].Cost, v.cost = v.family[e.Session].Cost+m.Cost, v.cost+m.Cost
	} else if notice, ok := chat.NoticeEvent.Of(e); ok {
		v.transcript.Warn(notice)
	} else if call, ok := chat.AttentionEvent.Of(e); ok && !a.focused {
		a.screen.Notify(call.Text, call.Sound)
	} else if ask, ok := chat.AskEvent.Of(e); ok {
		a.addAsk(ask)
	} else if answer, ok := chat.AnswerEvent.Of(e); ok {
		a.asks.remove(answer.ID)
	} else if call, ok := chat.CallEvent.Of(e); ok && a.effects[call.Tool] == chat.Executes || e.Kind == string(receipt.ProgressEvent) {
		a.askAboutSandbox()
	}
	if e.Session == v.id {
		a.applyOwn(e)
	}
}

func (a *app) applyOwn(e chat.Event) {
	v := a.view
	v.measure(e)
	if m, ok := chat.MessageEvent.Of(e); ok && m.FromUser() {
		a.accepted(m)
		return
	}
	if failure := e.Kind == string(chat.ErrorEvent) || e.Kind == string(chat.HaltEvent); failure && a.work.current != nil && !a.work.logged {
		return // shown with the draft that comes back
	} else if failure {
		a.work.reported = true
	}
	v.transcript.Apply(e)
	if state, ok := chat.StateEvent.Of(e); ok && state != chat.Compacted {
		if state == chat.Executing && !a.busy() {
			a.work.since = e.Time
		}
		theirs := v.running && a.work.current == nil
		if v.running = state == chat.Executing; a.work.current == nil { // whoever began it
			a.work.resumable, a.work.cutOff = state == chat.Interrupted, false
		}
		if a.work.logged = a.work.logged || v.running; theirs && !v.running {
			a.theirsEnded(state == chat.Interrupted)
		}
	} else if d, ok := api.JobEvent.Of(e); ok {
		a.followJob(d)
	} else if e.Kind == string(api.WithdrawnEvent) {
		a.work.steering = nil
	} else if agent, ok := chat.SwitchEvent.Of(e); ok {
		a.setAgent(agent)
	} else if step, ok := chat.StepEvent.Of(e); ok && (step.Agent != a.chosen.Agent || !step.Model.Same(a.chosen.Model.Ref)) {
		a.resolve(nil)
	}
}

func (a *app) followJob(job api.JobState) {
	v := a.view
	if job.State == api.Queued || len(v.handedOver) > 0 {
		send(a, api.Waiting, v.id, func(b api.Backlog) { v.handedOver = b.Queued })
	}
	if job.State == api.Ended {
		a.done(job)
	}
}

// measure notes what the status line and /copy need.
func (v *view) measure(e chat.Event) {
	if m, ok := chat.MessageEvent.Of(e); ok && m.Role == chat.Assistant {
		if v.used = cmp.Or(m.Usage.Total(), v.used); m.Text() != "" {
			v.said = m
		}
	} else if c, ok := chat.CompactionEvent.Of(e); ok {
		v.used = c.TokensAfter
	} else if command, ok := receipt.StandingEvent.Of(e); ok && command == "" {
		v.checks = nil
	} else if ok && !slices.Contains(v.checks, command) {
		v.checks = append(v.checks, command)
	}
}

// askAboutSandbox waits for the first command, because finding out starts a process.
func (a *app) askAboutSandbox() {
	if !a.probed {
		a.probed = true
		call(a, nil, api.Sandbox, api.None{}, func(state string, _ error) { a.sandbox = state }) // the command reports a failure
	}
}
