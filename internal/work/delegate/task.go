package delegate

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/check"
	"github.com/reeve/reeve/internal/core/job"
)

const (
	// TaskEvent is logged in the parent when a task starts and when it ends.
	TaskEvent chat.Kind[Task] = "task"
	// deliveredEvent holds the Key of a task whose end the parent has been told of.
	deliveredEvent chat.Kind[string] = "task.delivered"

	maxListed = 50 // files or ids in one message
)

// Task is one run of a child agent, a shell job, or a call's own long work. Times are epoch milliseconds.
type Task struct {
	ID          string        `json:"id"`  // an agent's is its session's
	Key         string        `json:"key"` // tells the runs of one child apart
	Description string        `json:"description"`
	Agent       string        `json:"agent,omitempty"` // empty unless it is a child's
	Tool        string        `json:"tool,omitempty"`  // set for the work of a call to this tool
	Model       chat.ModelRef `json:"model,omitzero"`  // that a child starts on
	Category    string        `json:"category,omitempty"`
	Background  bool          `json:"background,omitempty"`
	Isolated    bool          `json:"isolated,omitempty"` // it works in a worktree
	Checks      []check.Check `json:"checks,omitempty"`   // that its work must pass there
	Patch       string        `json:"patch,omitempty"`    // the id of its work that was not merged
	State       job.State     `json:"state"`
	Started     int64         `json:"started"`
	Ended       int64         `json:"ended,omitempty"`

	Result string `json:"result,omitempty"` // the agent's last words, or the command's output
	Error  string `json:"error,omitempty"`

	// Files, Usage and Cost include those of the task's own children. Files are
	// those changed by file tools, in this run and in earlier ones.
	Files []string   `json:"files,omitempty"`
	Usage chat.Usage `json:"usage,omitzero"`
	Cost  float64    `json:"cost,omitempty"`

	// RanCommands says that it may have changed other files too. For a task that did
	// not complete, ByCommands lists them, or is nil if that could not be found out.
	RanCommands bool     `json:"ranCommands,omitempty"`
	ByCommands  []string `json:"byCommands,omitzero"`
}

// Child reports whether the task is an agent's, and so has a session.
func (t Task) Child() bool { return t.Agent != "" }

// Shell reports whether the task is a command.
func (t Task) Shell() bool { return t.Agent == "" && t.Tool == "" }

// Report returns the task as its parent's model is told of it.
func (t Task) Report() string {
	var b strings.Builder
	t.Description, t.Result, t.Error = asText(t.Description), asText(t.Result), asText(t.Error)
	state := string(t.State)
	if t.State == job.Failed {
		state = "error" // OpenCode's word, which its clients look for
	}
	fmt.Fprintf(&b, "<task id=%q state=%q>\n<summary>%s</summary>\n", t.ID, state, t.Description)
	if t.Error != "" {
		fmt.Fprintf(&b, "<task_error>\n%s\n</task_error>\n", t.failure())
	}
	switch {
	case t.Result == "":
	case t.State == job.Completed || !t.Child():
		fmt.Fprintf(&b, "<task_result>\n%s\n</task_result>\n", t.Result)
	default:
		fmt.Fprintf(&b, "<task_progress>\n%s\n</task_progress>\n", t.Result)
	}
	if !t.State.Final() {
		fmt.Fprintf(&b, "Started %s ago.\n", time.Since(time.UnixMilli(t.Started)).Round(time.Second))
	}
	return b.String() + "</task>"
}

var ownTags = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<(/?(?:system-reminder|task_(?:result|error|progress))\b|/task>)`)
})

// asText keeps what a child says from closing its report, or from passing for reeve's words.
func asText(s string) string {
	if !strings.Contains(s, "<") {
		return s
	}
	return ownTags().ReplaceAllString(s, "&lt;$1")
}

func (t Task) failure() string {
	said := fmt.Sprintf("Task %s: %s", t.State, t.Error)
	if !t.Child() {
		return said
	}
	if t.Patch == "" { // the error lists a patch's files
		said += "\nFiles changed: " + cmp.Or(listFiles(t.Files), "none")
	}
	if t.RanCommands && t.ByCommands == nil {
		said += "\nIts commands may have changed others."
	} else if len(t.ByCommands) > 0 {
		said += "\nAlso changed while its commands ran: " + listFiles(t.ByCommands)
	}
	return fmt.Sprintf("%s\nTo continue it, delegate again with the id %s.", said, t.ID)
}

func listFiles(files []string) string {
	list := strings.Join(files[:min(len(files), maxListed)], ", ")
	if more := len(files) - maxListed; more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return list
}

// latest keeps the newest record of each task, in the order that they first appear.
func latest(records []Task) []Task {
	var tasks []Task
	at := map[string]int{}
	for _, t := range records {
		if i, seen := at[t.ID]; seen {
			tasks[i] = t
		} else {
			at[t.ID], tasks = len(tasks), append(tasks, t)
		}
	}
	return tasks
}
