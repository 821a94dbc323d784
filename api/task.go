package api

import (
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
)

// TaskState is where a job stands.
type TaskState string

// A job goes from Pending to Running, and from either to one of the rest.
const (
	TaskPending   TaskState = "pending"
	TaskRunning   TaskState = "running"
	TaskCompleted TaskState = "completed"
	TaskFailed    TaskState = "failed"
	TaskCancelled TaskState = "cancelled"
)

// Final reports whether a job in this state has ended.
func (s TaskState) Final() bool { return s != TaskPending && s != TaskRunning }

// TaskEvent is logged in the parent when a task starts and when it ends.
const TaskEvent chat.Kind[Task] = "task"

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
	State       TaskState     `json:"state"`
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
