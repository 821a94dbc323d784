package store

import (
	"slices"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/text"
)

// recapOutput is how many bytes of a running call's output are kept for those who come late.
const recapOutput = 64 << 10

// recap holds the live events of one session that no logged event stands for yet.
type recap struct {
	project string
	events  []chat.Event
}

// SubscribeWithRecap is [Store.Subscribe] from now on, for a reader that joins work
// under way. It first gets each reply as far as it has come, and each running call
// with the end of its output.
func (s *Store) SubscribeWithRecap(project string, want func(chat.Event) bool) *Subscription {
	sub := &Subscription{store: s, project: project, want: want, wake: make(chan struct{}, 1)}
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	for _, r := range s.feed.recaps {
		for _, e := range r.events {
			if (project == "" || project == r.project) && want(e) {
				sub.queue = append(sub.queue, e)
			}
		}
	}
	s.feed.subscribers = append(s.feed.subscribers, sub)
	return sub
}

// remember brings a session's recap up to date. The caller holds f.mu.
func (f *feed) remember(project string, e chat.Event) {
	r := f.recaps[e.Session]
	r.project = project
	switch data := e.Data.(type) {
	case chat.State:
		if data != chat.Executing && data != chat.Compacted {
			r.events = nil
		}
	case *chat.Message:
		r.message(e, data)
	case chat.Retry:
		r.events = slices.DeleteFunc(r.events, func(e chat.Event) bool { return e.Kind == string(chat.DeltaEvent) })
	case chat.Delta, chat.Call:
		r.events = append(r.events, e)
	case chat.Output:
		r.output(e, data)
	default:
		return
	}
	if len(r.events) == 0 {
		delete(f.recaps, e.Session)
		return
	}
	if f.recaps == nil {
		f.recaps = map[string]recap{}
	}
	f.recaps[e.Session] = r
}

// message takes the start of a request, a finished reply, or the result of a call.
func (r *recap) message(e chat.Event, m *chat.Message) {
	switch {
	case e.Kind == string(chat.StepEvent):
		r.events = []chat.Event{e}
	case m.Role == chat.Assistant:
		r.events = nil
	case m.Result != nil:
		r.events = slices.DeleteFunc(r.events, func(e chat.Event) bool {
			call, _ := e.Data.(chat.Call)
			output, _ := e.Data.(chat.Output)
			return call.ID == m.Result.CallID || output.CallID == m.Result.CallID
		})
	}
}

// output keeps one event for each call, with the end of all that it has printed.
func (r *recap) output(e chat.Event, more chat.Output) {
	for i, earlier := range r.events {
		if so, ok := earlier.Data.(chat.Output); ok && so.CallID == more.CallID {
			more.Text = so.Text + more.Text
			r.events = slices.Delete(r.events, i, i+1)
			break
		}
	}
	more.Text = text.Tail(more.Text, recapOutput)
	e.Data = more
	r.events = append(r.events, e)
}
