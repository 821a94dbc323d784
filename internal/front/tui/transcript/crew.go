package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/sys/text"
)

// task prints the end of one of the session's own tasks.
func (t *Transcript) task(task api.Task) {
	if !task.State.Final() {
		return
	}
	facts := []string{Duration(time.Duration(task.Ended-task.Started) * time.Millisecond)}
	if len(task.Files) > 0 {
		facts = append(facts, text.Count(len(task.Files), "file")+" changed")
	}
	if task.Cost > 0 {
		facts = append(facts, Dollars(task.Cost))
	}
	rows := t.heading(TaskMark(task.State), TaskName(task), task.Description, style.Muted.Text(style.Dotted(facts...)))
	if task.State == api.TaskFailed || t.Full && task.Background {
		rows = append(rows, t.excerpt(cmp.Or(task.Error, task.Result))...)
	}
	if t.reply.said.Len() > 0 {
		t.reply.held = append(t.reply.held, rows...)
	} else {
		t.print(steps, rows...)
	}
}

// TaskName returns the name of a task's agent, or "job" for a command.
func TaskName(task api.Task) string { return cmp.Or(task.Category, task.Agent, "job") }

// TaskMark returns the sign for a task's state.
func TaskMark(state api.TaskState) style.Line {
	switch state {
	case api.TaskPending:
		return style.Muted.Text("○")
	case api.TaskRunning:
		return style.Accent.Text("◐")
	case api.TaskCancelled:
		return style.Muted.Text("–")
	case api.TaskCompleted, api.TaskFailed:
	}
	return outcome(state == api.TaskCompleted)
}

// Crew follows the tasks that are under way anywhere below a session. The zero value is ready to use.
type Crew struct {
	members map[string]*member   // by id
	under   map[string][]*member // by the session that started them, oldest first
}

type member struct {
	api.Task
	parent string
	doing  string
	calls  int
}

// Apply takes in an event of the session or of one of its descendants.
func (c *Crew) Apply(e chat.Event) {
	if task, ok := api.TaskEvent.Of(e); ok {
		c.set(e.Session, task)
	}
	m := c.members[e.Session]
	if m == nil {
		return
	}
	if e.Kind == string(chat.StepEvent) {
		if m.State == api.TaskPending {
			m.State, m.Started = api.TaskRunning, e.Time
		}
		m.doing = cmp.Or(m.doing, "thinking")
	} else if call, ok := chat.CallEvent.Of(e); ok {
		m.doing, m.calls = call.Tool, m.calls+1
	} else if retry, ok := chat.RetryEvent.Of(e); ok {
		m.doing = fmt.Sprint("retry ", retry.Attempt)
	} else if e.Kind == string(chat.AskEvent) {
		m.doing = "waits for you"
	} else if e.Kind == string(chat.AnswerEvent) {
		m.doing = "working"
	}
}

func (c *Crew) set(parent string, task api.Task) {
	if c.members == nil {
		c.members, c.under = map[string]*member{}, map[string][]*member{}
	}
	if old := c.members[task.ID]; old != nil {
		c.under[old.parent] = slices.DeleteFunc(c.under[old.parent], func(m *member) bool { return m == old })
		delete(c.members, task.ID)
	}
	if !task.State.Final() {
		m := &member{Task: task, parent: parent}
		c.members[task.ID], c.under[parent] = m, append(c.under[parent], m)
	}
}

func (c *Crew) hasAgents() bool {
	for _, m := range c.members {
		if m.Child() {
			return true
		}
	}
	return false
}

// Rows draws the tree under a session in at most limit rows. With a now of 0 it leaves out the times.
func (c *Crew) Rows(session string, now int64, width, limit int) (rows []style.Line) {
	var walk func(parent string, depth int)
	walk = func(parent string, depth int) {
		for _, m := range c.under[parent] {
			if len(rows) < limit {
				rows = append(rows, m.row(depth, now, width))
				walk(m.ID, depth+1)
			}
		}
	}
	if walk(session, 0); len(rows) == limit && len(c.members) > limit {
		rows[limit-1] = style.Muted.Text(fmt.Sprintf("  … and %d more · /tasks", len(c.members)-limit+1))
	}
	return rows
}

func (m *member) row(depth int, now int64, width int) style.Line {
	facts := []string{m.doing}
	switch {
	case m.Shell():
		facts[0] = inBackground
	case m.State == api.TaskPending:
		facts[0] = "queued"
	case m.calls > 0:
		facts = append(facts, text.Count(m.calls, "call"))
	}
	if now > 0 && m.State == api.TaskRunning {
		facts = append(facts, Since(m.Started, now))
	}
	left := style.Join(style.Plain.Text(strings.Repeat("  ", depth+1)), TaskMark(m.State), style.Bold.Text(" "+text.Line(TaskName(m.Task), 24)).Pad(5))
	right := style.Muted.Text("  " + style.Dotted(facts...))
	what := style.Plain.Text("  " + text.Line(m.Description, 200)).Clip(max(width-left.Width()-right.Width(), 8))
	return style.Join(left, what, right)
}
