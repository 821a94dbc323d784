package transcript

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/style"
)

func plain(rows []style.Line) string {
	var lines []string
	for _, row := range rows {
		lines = append(lines, strings.TrimRight(row.String(), " "))
	}
	return strings.Join(lines, "\n")
}

func printed(t Transcript, events ...chat.Event) string {
	t.Effects = chat.Effects{"bash": chat.Executes}
	for _, e := range events {
		t.Apply(e)
	}
	return plain(t.Take())
}

func TestReplyIsPrintedOnceWhateverWasStreamed(t *testing.T) {
	whole := chat.MessageEvent.New(chat.NewMessage(chat.Assistant, chat.Text("one\ntwo")))
	for streamed, want := range map[string]string{
		"":             "  one\n  two",
		"one\nt":       "  one\n  two",
		"\none\ntwo\n": "  one\n  two",
		"two":          "  two\n\n  Part of the reply was missed. In full:\n\n  one\n  two",
	} {
		delta := chat.DeltaEvent.New(chat.Delta{Type: chat.TextPart, Text: streamed})
		if got := printed(Transcript{Width: 60}, delta, whole); got != want {
			t.Errorf("after %q:\n%s\nwant\n%s", streamed, got, want)
		}
	}
}

func TestATaskThatEndsDoesNotSplitTheReply(t *testing.T) {
	got := printed(Transcript{Width: 60},
		chat.DeltaEvent.New(chat.Delta{Type: chat.TextPart, Text: "one\n"}),
		api.TaskEvent.New(api.Task{Agent: "explore", Description: "look", State: api.TaskCompleted}),
		chat.MessageEvent.New(chat.NewMessage(chat.Assistant, chat.Text("one\ntwo"))))
	if want := "  one\n  two\n\n  ✓ explore  look  0 s"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestOutputIsFoldedToItsEnd(t *testing.T) {
	m := chat.NewMessage(chat.Tool)
	m.Result = &chat.Result{Tool: "bash", Title: "make", Detail: json.RawMessage(`{"exit": 2, "output": "1\n2\n3\n4\n5\n6\n10%\r100%\n"}`)}
	got := printed(Transcript{Width: 60, Details: "ctrl+o"}, chat.MessageEvent.New(m))
	if want := "  ✗ bash  make  exit 2\n    │ … 2 more lines · ctrl+o\n    │ 3\n    │ 4\n    │ 5\n    │ 6\n    │ 100%"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if full := printed(Transcript{Width: 60, Full: true}, chat.MessageEvent.New(m)); !strings.Contains(full, "│ 1\n") {
		t.Errorf("unfolded:\n%s", full)
	}
}

func TestCrewIsATreeOfWhatStillRuns(t *testing.T) {
	var c Crew
	in := func(session string, e chat.Event) {
		e.Session = session
		c.Apply(e)
	}
	task := func(parent, id string, state api.TaskState) {
		in(parent, api.TaskEvent.New(api.Task{ID: id, Agent: id, Description: "work", State: state}))
	}
	task("top", "lead", api.TaskRunning)
	task("top", "next", api.TaskPending)
	task("lead", "aide", api.TaskRunning)
	task("lead", "gone", api.TaskRunning)
	task("lead", "gone", api.TaskCompleted)
	in("aide", chat.CallEvent.New(chat.Call{Tool: "grep"}))
	if got, want := plain(c.Rows("top", 4000, 60, 5)), "  ◐ lead  work  4 s\n    ◐ aide  work  grep · 1 call · 4 s\n  ○ next  work  queued"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := plain(c.Rows("top", 0, 60, 2)); !strings.HasSuffix(got, "and 2 more · /tasks") {
		t.Errorf("in two rows:\n%s", got)
	}
}

func TestCommandTimeLeavesOutItsApproval(t *testing.T) {
	answer := chat.AnswerEvent.New(chat.Answer{ID: "ask"})
	answer.Time = 60_000
	got := printed(Transcript{Width: 80},
		chat.CallEvent.New(chat.Call{ID: "call", Tool: "bash"}), chat.AskEvent.New(chat.Ask{ID: "ask", CallID: "call"}), answer,
		chat.MessageEvent.New(&chat.Message{Role: chat.Tool, Start: 1, End: 62_000, Result: &chat.Result{
			CallID: "call", Tool: "bash", Title: "make", Detail: json.RawMessage(`{"output": "", "exit": 0}`),
		}}))
	if want := "  ✓ bash  make  2 s"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
