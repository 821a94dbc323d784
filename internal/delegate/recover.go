package delegate

import (
	"slices"
	"time"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/job"
	"github.com/reeve/reeve/internal/tool"
)

// recover takes up the tasks in a reopened session's log that its model was never
// told the end of. It returns the records of those that died with their process.
func (c *Crew) recover(s *tool.Scope) (events []chat.Event) {
	var found []*Handle
	for _, t := range undelivered(s.Log) {
		if c.Running(t.ID) != nil || slices.ContainsFunc(c.handles(s.SessionID), func(h *Handle) bool { return h.status().Key == t.Key }) {
			continue
		}
		if !t.State.Final() {
			t = c.inquest(s, t)
			events = append(events, TaskEvent.New(t))
		}
		t.Background = true // the call that waited for it is gone
		found = append(found, c.ended(s.SessionID, t))
	}
	if len(found) > 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.open[s.SessionID] = append(found, c.open[s.SessionID]...)
	}
	return events
}

// undelivered returns the last record of each task that has no mark of delivery.
func undelivered(log *chat.Log) []Task {
	delivered := map[string]bool{}
	for _, key := range deliveredEvent.All(log) {
		delivered[key] = true
	}
	return slices.DeleteFunc(latest(TaskEvent.All(log)), func(t Task) bool { return delivered[t.Key] })
}

// inquest finds out how far a task got whose end was never logged. A child may
// have finished just before the process died.
func (c *Crew) inquest(s *tool.Scope, t Task) Task {
	t.State, t.Error, t.Ended = job.Failed, "it was interrupted when reeve stopped", time.Now().UnixMilli()
	log := &chat.Log{}
	if t.Shell() || c.rt.Store.Walk(t.ID, log.Apply) != nil {
		return t
	}
	t.Files = changedFiles(log, s.Workspace)
	reply := log.LastReply()
	if reply == nil || reply.Start < t.Started {
		return t
	}
	if t.Result = reply.Text(); t.Result != "" && len(reply.Calls()) == 0 && len(log.Unread()) == 0 {
		t.State, t.Error = job.Completed, ""
	}
	return t
}
