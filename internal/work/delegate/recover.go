package delegate

import (
	"slices"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
)

// recover takes up the tasks in a reopened session's log that its model was never
// told the end of. It returns the records of those that died with their process.
func (c *Crew) recover(s *tool.Scope) (events []chat.Event) {
	c.dropUndone(s)
	var found []*Handle
	for _, t := range undelivered(s.Log) {
		if slices.ContainsFunc(c.handles(s.SessionID), func(h *Handle) bool { return h.status().Key == t.Key }) {
			continue
		}
		if !t.State.Final() {
			t = c.inquest(s, t)
			events = append(events, api.TaskEvent.New(t))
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

// dropUndone forgets the ended tasks that an undo has taken out of the log.
func (c *Crew) dropUndone(s *tool.Scope) {
	logged := api.TaskEvent.All(s.Log)
	for _, h := range c.handles(s.SessionID) {
		if key := h.status().Key; h.hasEnded() && !slices.ContainsFunc(logged, func(t api.Task) bool { return t.Key == key }) {
			h.claim()
		}
	}
}

// undelivered returns the last record of each run that has no mark of delivery. A
// run that stopped short and was then continued is left to the later one to report.
func undelivered(log *chat.Log) (tasks []api.Task) {
	seen, continued := map[string]bool{}, map[string]bool{}
	for _, key := range deliveredEvent.All(log) {
		seen[key] = true
	}
	for _, t := range slices.Backward(api.TaskEvent.All(log)) {
		if !seen[t.Key] && (!continued[t.ID] || t.State == api.TaskCompleted) {
			tasks = append(tasks, t)
		}
		seen[t.Key], continued[t.ID] = true, true
	}
	slices.Reverse(tasks)
	return tasks
}

// inquest finds out how far a task got whose end was never logged. A child may
// have finished just before the process died.
func (c *Crew) inquest(s *tool.Scope, t api.Task) api.Task {
	t.State, t.Error, t.Ended = api.TaskFailed, "it was interrupted when reeve stopped", time.Now().UnixMilli()
	if info, err := c.rt.Store.Session(t.ID); c.Running(t.ID) != nil || err == nil && info.ParentID != s.SessionID {
		t.State, t.Error = api.TaskCancelled, "it belongs to the session that this one was copied from, and only that one can continue it"
	}
	log := &chat.Log{}
	if !t.Child() || c.rt.Store.Walk(t.ID, log.Apply) != nil {
		return t
	}
	messages := log.Messages()
	if len(messages) == 0 {
		t.Error += "; it had not begun, so it needs its whole prompt again"
	}
	if t.Isolated { // even its last words say nothing of the checks and the merge
		t.Error += "; it worked in a worktree, so check whether its changes were merged"
		return t
	}
	t.Files, t.RanCommands = changedFiles(log, s.Workspace), slices.ContainsFunc(messages, c.runsCommand)
	reply := log.LastReply()
	if reply == nil || reply.Start < t.Started {
		return t
	}
	if t.Result = reply.Text(); t.Result != "" && len(reply.Calls()) == 0 && len(log.Unread()) == 0 {
		t.State, t.Error = api.TaskCompleted, ""
	}
	return t
}

func (c *Crew) runsCommand(m *chat.Message) bool {
	return slices.ContainsFunc(m.Calls(), func(call *chat.Call) bool { return c.rt.Effect(call.Tool) == chat.Executes })
}
