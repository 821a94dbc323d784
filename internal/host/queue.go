package host

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/reeve/reeve/api"
)

// lane is one session's queue. It lasts for as long as the host holds the session. Host.mu guards it.
type lane struct {
	// holder is the project that has the session open, and so keeps other processes from it.
	holder *project
	queue  []*turn // the first has its turn
	ended  []*turn // jobs whose outcome may still be asked for
	idle   *time.Timer
	left   bool // its client has turned away, so the session is freed when its work ends
}

// turn is a place in a lane.
type turn struct {
	project *project
	session string
	job     string // its id; empty for a chore, such as an undo
	asked   time.Time
	behind  bool     // it found others in the lane
	kept    keptFile // has the job until it ends, in a shared host
	resumed bool     // the client that gave it has gone

	ctx     context.Context
	cancel  context.CancelFunc
	first   chan struct{} // closes when it is at the front
	done    chan struct{} // closes when it has left, and outcome is set
	outcome api.Outcome
}

// join reserves a session's next turn, which must be given to [Host.leave].
func (h *Host) join(p *project, session, job string) (*turn, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed || p.closed {
		return nil, errClosed
	}
	l := h.lanes[session]
	if l == nil {
		l = &lane{holder: p}
		h.lanes[session] = l
	}
	if l.idle != nil {
		l.idle.Stop()
	}
	t := &turn{
		project: p, session: session, job: job, asked: time.Now(), behind: len(l.queue) > 0,
		first: make(chan struct{}), done: make(chan struct{}),
	}
	t.ctx, t.cancel = context.WithCancel(h.life)
	if !t.behind {
		close(t.first)
	}
	l.queue = append(l.queue, t)
	p.users++
	h.workers.Add(1)
	return t, nil
}

// await waits for a turn, and takes its session from any other project that has it open.
func (h *Host) await(t *turn) error {
	select {
	case <-t.first:
	case <-t.ctx.Done():
	}
	if err := context.Cause(t.ctx); err != nil {
		return err
	}
	h.mu.Lock()
	l := h.lanes[t.session]
	former := l.holder
	l.holder = t.project
	h.mu.Unlock()
	if former != t.project {
		return former.Release(t.session)
	}
	return nil
}

// leave lets the next in the lane go.
func (h *Host) leave(t *turn) {
	defer h.workers.Done()
	t.cancel()
	h.mu.Lock()
	l := h.lanes[t.session]
	i := slices.Index(l.queue, t)
	l.queue = slices.Delete(l.queue, i, i+1)
	if t.job != "" {
		// The client that started a job asks for its outcome at once, so a minute is plenty.
		old := func(t *turn) bool { return time.Since(time.UnixMilli(t.outcome.Ended)) > time.Minute }
		l.ended = append(slices.DeleteFunc(l.ended, old), t)
	}
	switch {
	case len(l.queue) == 0:
		h.rest(t.session, l)
	case i == 0:
		close(l.queue[0].first)
	}
	t.project.users--
	h.sweepLater(t.project)
	h.mu.Unlock()
	close(t.done)
	if h.Idle != nil && !h.Working() {
		h.Idle()
	}
}

// rest forgets an empty lane whose session is not open, or has the session freed later. The caller holds h.mu.
func (h *Host) rest(session string, l *lane) {
	holder, open := l.holder, l.holder.holds(session)
	switch {
	case !open && len(l.ended) == 0:
		delete(h.lanes, session)
	case !open:
		l.idle = time.AfterFunc(time.Minute, func() { h.forget(session, l) })
	case h.KeepIdle > 0:
		l.idle = time.AfterFunc(h.KeepIdle, func() { _ = holder.release(session) }) // it fails only if work has come since
	}
}

func (h *Host) forget(session string, l *lane) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.lanes[session] == l && len(l.queue) == 0 && !l.holder.holds(session) {
		delete(h.lanes, session)
	}
}

// chore does something to a session between its jobs.
func (p *project) chore(session string, do func() error) error {
	t, err := p.host.join(p, session, "")
	if err != nil {
		return err
	}
	defer p.host.leave(t)
	if err := p.host.await(t); err != nil {
		return err
	}
	return do()
}

// turns returns the turns that match, of every lane.
func (h *Host) turns(match func(*turn) bool) (found []*turn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, l := range h.lanes {
		for _, t := range l.queue {
			if match(t) {
				found = append(found, t)
			}
		}
	}
	return found
}

// stop interrupts or drops the turns that match, and waits until they have left.
func (h *Host) stop(match func(*turn) bool) {
	turns := h.turns(match)
	for _, t := range slices.Backward(turns) { // those that wait go first, so that none of them begins
		t.cancel()
	}
	for _, t := range turns {
		<-t.done
	}
}

// Working reports whether any job is under way or waiting.
func (h *Host) Working() bool { return len(h.turns(func(*turn) bool { return true })) > 0 }

// busy reports whether a session has a job under way or waiting.
func (h *Host) busy(session string) bool {
	return len(h.turns(func(t *turn) bool { return t.session == session && t.job != "" })) > 0
}

// markLeft records whether a session's client has turned away from it, and reports whether it is at work.
func (h *Host) markLeft(session string, left bool) (busy bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	l := h.lanes[session]
	if l == nil {
		return false
	}
	busy = slices.ContainsFunc(l.queue, func(t *turn) bool { return t.job != "" })
	l.left = left && busy
	return busy
}

// holds reports whether the project has a session open, or is running a task, with this id.
func (p *project) holds(id string) bool { return p.Live(id) != nil || p.Crew.Running(id) != nil }

// holding returns the project that has a session or a task open, or else p. A
// client may join work that another began, on other terms.
func (p *project) holding(id string) *project {
	var holder *project
	for _, other := range p.host.opened() {
		if other.Config.Paths.Root == p.Config.Paths.Root && other.holds(id) {
			holder = other
		}
	}
	return cmp.Or(holder, p)
}
