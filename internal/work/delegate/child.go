package delegate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/job"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/workspace"
)

const (
	progressCalls = 5    // the latest calls shown as a running child's progress
	progressBytes = 1000 // of its latest words
)

// child is a child agent during one task.
type child struct {
	handle    *Handle
	session   *session.Session
	in        session.Input
	before    chat.Session // its details when the task began
	promptID  string       // of the prompt that led to it
	earlier   int          // task events in its log by then
	workspace *workspace.Workspace
	answer    string
	merged    []string // the files merged from its worktree; nil if it had none
	patch     string   // the id of its unmerged work
	retries   retries

	mu       sync.Mutex
	calls    map[string]time.Time // those under way, by id
	commands []span               // when its commands ran
}

func (k *child) run(ctx context.Context, j *job.Ticket) error {
	in := k.in
	k.in.Message = nil
	clock := hook.Hook{Name: "task-clock", Observe: func(e chat.Event) { k.observe(j, e) }}
	in.Hooks = append(slices.Concat(in.Hooks, k.retry(j)), clock)
	for {
		answer, err := k.session.Run(ctx, in)
		if answer = strings.TrimSpace(answer); answer != "" {
			if k.answer = answer; k.session.Log().LastReply().Finish == chat.FinishLength {
				k.answer += "\n[The model's output limit cut this answer short. Continue the task for the rest.]"
			}
		}
		if err != nil {
			return err
		}
		if k.missedSteering() {
			in.Message, in.Prepare, in.Events = nil, nil, nil
			continue
		}
		if k.answer == "" && len(in.Tools) == 0 {
			return ErrNoAnswer
		}
		return nil
	}
}

// missedSteering reports whether words arrived too late for the run that has just
// ended. If none did, no more are taken.
func (k *child) missedSteering() bool {
	h := k.handle
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.unread) == 0 {
		h.unread = nil
		return false
	}
	clear(h.unread)
	return true
}

// observe drives the stale clock. An ask happens within a call, so it stops the clock too.
func (k *child) observe(j *job.Ticket, e chat.Event) {
	m, _ := chat.MessageEvent.Of(e)
	retry, retrying := chat.RetryEvent.Of(e)
	call, calling := chat.CallEvent.Of(e)
	switch {
	case retrying:
		j.BackOff(retry.Wait)
	case calling:
		k.callBegan(j, call.ID)
	case m != nil && m.Result != nil:
		k.callEnded(j, m.Result)
	case m != nil && m.FromUser():
		k.handle.mu.Lock()
		delete(k.handle.unread, m.ID)
		k.handle.mu.Unlock()
	default:
		j.Progress()
	}
}

func (k *child) callBegan(j *job.Ticket, id string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if _, twice := k.calls[id]; !twice {
		k.calls[id] = time.Now()
		j.Pause()
	}
}

// callEnded ignores the results that stand in for calls which an earlier process never finished.
func (k *child) callEnded(j *job.Ticket, result *chat.Result) {
	k.mu.Lock()
	defer k.mu.Unlock()
	began, ok := k.calls[result.CallID]
	if !ok {
		return
	}
	delete(k.calls, result.CallID)
	j.Resume()
	if k.handle.crew.rt.Effect(result.Tool) == chat.Executes {
		k.commands = append(k.commands, span{began, time.Now()})
	}
}

// progress describes what the child has done lately.
func (k *child) progress() string {
	var calls []*chat.Call
	var words string
	for _, m := range k.session.Log().Messages() {
		if m.Role == chat.Assistant {
			calls = append(calls, m.Calls()...)
			if said := strings.TrimSpace(m.Text()); said != "" {
				words = said
			}
		}
	}
	lines := []string{text.Count(len(calls), "tool call") + " so far"}
	for _, call := range calls[max(len(calls)-progressCalls, 0):] {
		lines = append(lines, fmt.Sprintf("- %s %s", call.Tool, text.Line(call.Subject(), descriptionLength)))
	}
	return strings.TrimSpace(strings.Join(append(lines, text.Tail(words, progressBytes)), "\n"))
}

// conclude sums up the task, and lets go of the child's session.
func (k *child) conclude(t *api.Task) {
	defer k.session.Close()
	if m := k.in.Message; m != nil { // it never left the queue, so keep its prompt for when it is continued
		_ = k.handle.crew.rt.Post(t.ID, m.ID, chat.MessageEvent.New(m))
	}
	now, log := k.session.Info(), k.session.Log()
	t.Result, t.Files = k.answer, changedFiles(log, k.workspace)
	if k.merged != nil {
		t.Files, t.Patch = k.merged, k.patch
	}
	t.Usage, t.Cost = since(k.before.Usage, now.Usage), now.Cost-k.before.Cost
	for _, e := range log.Events(string(api.TaskEvent))[k.earlier:] {
		below, _ := api.TaskEvent.Of(e)
		t.Usage, t.Cost = t.Usage.Add(below.Usage), t.Cost+below.Cost
		if below.State.Final() && (below.Shell() || below.RanCommands) {
			k.commands = append(k.commands, span{time.UnixMilli(below.Started), time.UnixMilli(below.Ended + 1)})
		}
	}
	t.RanCommands = len(k.commands) > 0 && !t.Isolated
	if t.RanCommands && k.handle.scheduled().State() != api.TaskCompleted {
		t.ByCommands = k.changedByCommands(t.Files)
	}
}

func changedFiles(log *chat.Log, w *workspace.Workspace) []string {
	var files []string
	for _, touch := range log.Files() {
		if touch.Changed {
			files = append(files, w.Rel(touch.Path))
		}
	}
	for _, below := range api.TaskEvent.All(log) {
		files = append(files, below.Files...)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func since(before, now chat.Usage) chat.Usage {
	return chat.Usage{
		Input: now.Input - before.Input, Output: now.Output - before.Output, Reasoning: now.Reasoning - before.Reasoning,
		Cache: chat.CacheUsage{Read: now.Cache.Read - before.Cache.Read, Write: now.Cache.Write - before.Cache.Write},
	}
}
