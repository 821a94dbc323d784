package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/scripted"
	"github.com/reeve/reeve/internal/store"
)

func TestQuestionsAndPlanMode(t *testing.T) {
	long := strings.Repeat("x", 300)
	f := newFixture(t, `
		{"call": "question", "args": {"questions": [{"question": "Which?", "options": [{"label": "`+long+`"}]}]}}
		{"call": "task", "args": {"prompt": "CHILD", "subagent_type": "general"}}
		{"when": "CHILD", "call": "question", "args": {"questions": [{"question": "May I?"}]}}
		{"call": "plan_enter", "args": {}}
		{"call": "plan_exit", "args": {}}
		{"calls": [{"call": "write", "args": {"filePath": "early.txt", "content": "x"}}, {"call": "write", "args": {"filePath": ".reeve/plans/p.md", "content": "x"}}]}
		{"call": "plan_exit", "args": {}}
		{"call": "write", "args": {"filePath": "late.txt", "content": "x"}}`)
	answers := []string{long, "Yes", "add a rollback first", "Yes"}
	on(f, chat.AskEvent, func(ask chat.Ask) {
		if len(answers) == 0 || ask.Approval != nil {
			t.Errorf("an unexpected ask: %+v", ask)
			answers = append(answers, "")
		}
		f.answers <- chat.Answer{ID: ask.ID, Reply: chat.Once, Answers: [][]string{{answers[0]}}}
		answers = answers[1:]
	})
	f.expect(f.run("go"), `"Which\?": x{199}…\n`, "now the plan agent", "They said: add a rollback first", "now the sisyphus agent")
	for name, want := range map[string]bool{"early.txt": false, ".reeve/plans/p.md": true, "late.txt": true} {
		if _, err := os.Stat(filepath.Join(f.Config.Paths.Root, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSendToBackgroundAndSteer(t *testing.T) {
	f := newFixture(t, `
		{"call": "bash", "args": {"command": "echo ready-$((6*7)); sleep 600"}}
		{"call": "task", "args": {"prompt": "CHILD", "subagent_type": "general"}}
		{"when": "CHILD", "until": "$WORK/steered", "text": "the first answer"}
		{"when": "CHILD", "text": "the steered answer"}`)
	on(f, chat.OutputEvent, func(chat.Output) { f.Crew.Detach(f.session) })
	var detach, steer atomic.Bool
	f.received = func(r *scripted.Request) {
		if r.Route == "CHILD" && !detach.Swap(true) {
			f.Crew.Detach(f.session)
		}
		if tasks, _ := f.Crew.Tasks(f.session); r.Route == "" && len(tasks) == 2 && !steer.Swap(true) {
			if err := errors.Join(f.Crew.SteerTask(tasks[1].ID, "look again"), os.WriteFile(filepath.Join(f.Config.Paths.Root, "steered"), nil, 0o644)); err != nil {
				t.Error(err)
			}
		}
	}
	f.expect(f.run("go"), `ready-42\s+The user sent this to the background`, "task_id: ses_", "the steered answer")

	// The command outlives the prompt, and the model hears of its end with the next.
	tasks, err := f.Crew.Tasks(f.session)
	f.check(err)
	if len(tasks) != 2 || tasks[0].State != api.TaskRunning || tasks[1].State != api.TaskCompleted || tasks[1].Cost == 0 {
		t.Fatalf("tasks: %+v", tasks)
	}
	ended := make(chan api.Task, 1)
	on(f, api.TaskEvent, func(task api.Task) { ended <- task })
	f.check(f.Crew.CancelTask(tasks[0].ID))
	<-ended
	f.Crew.Close()
	f.expect(f.run("and now?"), `<task id="job_\w+" state="cancelled">`)
}

// randomWork scripts a session that starts tasks in every way, some of which
// fail, and that may cancel them.
func randomWork(random *rand.Rand) string {
	var script strings.Builder
	encoder := json.NewEncoder(&script)
	for reply := range 3 {
		var turn scripted.Turn
		for i := range random.IntN(4) {
			marker := fmt.Sprint("CHILD", reply, i)
			args := fmt.Appendf(nil, `{"prompt": %q, "category": "quick", "run_in_background": %t}`, marker, random.IntN(3) > 0)
			turn.Calls = append(turn.Calls, scripted.Call{Tool: "delegate_task", Args: args})
			_ = encoder.Encode(scripted.Turn{When: marker, Text: "a full report", DelayMS: random.IntN(15), Status: []int{0, 0, 400}[random.IntN(3)]})
		}
		if len(turn.Calls) == 0 || random.IntN(4) == 0 {
			turn.Calls = append(turn.Calls, scripted.Call{Tool: "background_cancel", Args: []byte(`{"all": true}`)})
		}
		_ = encoder.Encode(turn)
	}
	return script.String() + `{"when": "LATER", "text": "noted"}`
}

// restartAt reopens the project as if it had been killed after one of the session's commits.
func (f *fixture) restartAt(pick func(n int) int) {
	f.check(f.Close())
	events, err := f.Store.Path(f.session)
	f.check(err)
	first := slices.IndexFunc(events, func(e chat.Event) bool { return e.Kind == string(chat.EpochEvent) })
	cut := first + pick(len(events)-first)
	for cut+1 < len(events) && events[cut+1].Kind == "task.delivered" { // it is in one commit with the result
		cut++
	}
	w, err := f.Store.Acquire(f.session)
	f.check(err)
	_, err = w.Commit(store.Update{Leaf: &events[cut].Seq})
	f.check(err)
	w.Release()
	f.Engine, err = Open(f.options)
	f.check(err)
}

func TestEachResultArrivesOnceAcrossStopsAndCrashes(t *testing.T) {
	checked := 0
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			f := newFixture(t, randomWork(random))
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			var requests atomic.Int32
			stopAt := 2 + random.Int32N(14)
			var later atomic.Pointer[scripted.Request] // a request of the stopped run may reach the server after these
			f.received = func(r *scripted.Request) {
				if r.Route == "LATER" {
					later.Store(r)
				}
				if requests.Add(1) == stopAt {
					stop()
				}
			}
			if _, err := f.Run(ctx, api.Prompt{Session: f.session, Text: "go"}); !errors.Is(err, context.Canceled) {
				f.check(err)
			}
			if random.IntN(4) > 0 {
				f.restartAt(random.IntN)
			}
			f.run("LATER")
			transcript := later.Load().Transcript()
			tasks, err := f.Crew.Tasks(f.session)
			f.check(err)
			for _, task := range tasks {
				checked++
				report := regexp.MustCompile(`<task id="` + task.ID + `" state="(completed|error|cancelled)">`)
				if n := len(report.FindAllString(transcript, -1)); n != 1 || !task.State.Final() {
					t.Errorf("%+v was reported %d times:\n%s", task, n, transcript)
				}
			}
		})
	}
	if checked == 0 {
		t.Error("no task was started")
	}
}

const stalledChild = `
	{"call": "delegate_task", "args": {"prompt": "CHILD", "subagent_type": "general", "run_in_background": true}}
	{"when": "CHILD", "stall": true, "text": "Now I"}`

// stopWithChild runs a prompt until its child is at work, calls meanwhile, and stops it.
func (f *fixture) stopWithChild(meanwhile func()) {
	ctx, stop := context.WithCancel(f.t.Context())
	working, stopped := make(chan struct{}), make(chan struct{})
	f.received = func(r *scripted.Request) {
		if r.Route == "CHILD" {
			close(working)
		}
	}
	go func() {
		defer close(stopped)
		_, _ = f.Run(ctx, api.Prompt{Session: f.session, Text: "go"}) // it is cancelled
	}()
	defer func() { stop(); <-stopped }()
	<-working
	meanwhile()
}

func TestUndoTakesBackAnUndeliveredResult(t *testing.T) {
	f := newFixture(t, stalledChild)
	f.stopWithChild(func() {})
	_, err := f.Rewinder.Undo(f.session, api.Rewind{Conversation: true})
	f.check(err)
	if transcript := f.run("something else"); strings.Contains(transcript, "<task id") {
		t.Errorf("the model is told of a task that it never started:\n%s", transcript)
	}
}

func TestForkDoesNotWaitForTheOriginalsTask(t *testing.T) {
	f := newFixture(t, stalledChild)
	var fork string
	f.stopWithChild(func() {
		info, err := f.Fork(f.Live(f.session).Info(), "")
		f.check(err)
		fork = info.ID
	})
	f.session = fork
	f.expect(f.run("and here?"), "belongs to the session that this one was copied from")
}
