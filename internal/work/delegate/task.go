package delegate

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	// deliveredEvent holds the Key of a task whose end the parent has been told of.
	deliveredEvent chat.Kind[string] = "task.delivered"

	maxListed = 50 // files or ids in one message
)

// taskReport returns the task as its parent's model is told of it.
func taskReport(t api.Task) string {
	var b strings.Builder
	t.Description, t.Result, t.Error = asText(t.Description), asText(t.Result), asText(t.Error)
	state := string(t.State)
	if t.State == api.TaskFailed {
		state = "error" // OpenCode's word, which its clients look for
	}
	fmt.Fprintf(&b, "<task id=%q state=%q>\n<summary>%s</summary>\n", t.ID, state, t.Description)
	if t.Error != "" {
		fmt.Fprintf(&b, "<task_error>\n%s\n</task_error>\n", taskFailure(t))
	}
	switch {
	case t.Result == "":
	case t.State == api.TaskCompleted || !t.Child():
		fmt.Fprintf(&b, "<task_result>\n%s\n</task_result>\n", t.Result)
	default:
		fmt.Fprintf(&b, "<task_progress>\n%s\n</task_progress>\n", t.Result)
	}
	if !t.State.Final() {
		fmt.Fprintf(&b, "Started %s ago.\n", time.Since(time.UnixMilli(t.Started)).Round(time.Second))
	}
	return b.String() + "</task>"
}

var ownTags = text.Pattern(`(?i)<(/?(?:system-reminder|task_(?:result|error|progress))\b|/task>)`)

// asText keeps what a child says from closing its report, or from passing for reeve's words.
func asText(s string) string {
	if !strings.Contains(s, "<") {
		return s
	}
	return ownTags().ReplaceAllString(s, "&lt;$1")
}

func taskFailure(t api.Task) string {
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

func listFiles(files []string) string { return text.List(files, maxListed) }

// latest keeps the newest record of each task, in the order that they first appear.
func latest(records []api.Task) []api.Task {
	return lists.Latest(records, func(t api.Task) string { return t.ID })
}
