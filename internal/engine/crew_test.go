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

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/job"
	"github.com/reeve/reeve/internal/sandbox"
	"github.com/reeve/reeve/internal/scripted"
	"github.com/reeve/reeve/internal/store"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

// fixture is an interactive engine with one session and a scripted model.
type fixture struct {
	*Engine
	t       *testing.T
	session string
	last    atomic.Pointer[scripted.Request] // of the top session
	// received, if set before a run, is told of each request.
	received func(*scripted.Request)
}

func newFixture(t *testing.T, script string) *fixture {
	t.Helper()
	f := &fixture{t: t}
	turns, err := scripted.Parse(strings.NewReader(script))
	f.check(err)
	dir, home := t.TempDir(), t.TempDir()
	server, err := scripted.Start(scripted.Options{
		Turns: turns, Values: map[string]string{"WORK": dir},
		Received: func(r *scripted.Request, invalid error) {
			if invalid != nil {
				t.Error(invalid)
			}
			if !strings.HasPrefix(r.Route, "CHILD") {
				f.last.Store(r)
			}
			if f.received != nil {
				f.received(r)
			}
		},
	})
	f.check(err)
	t.Cleanup(server.Close)
	settings := map[string]string{"HOME": home, "PATH": os.Getenv("PATH"), "OPENCODE_CONFIG_CONTENT": server.Settings("model", 200_000)}
	env := func(name string) string { return settings[name] }
	paths, err := config.FindPaths(dir, env)
	f.check(err)
	o := Options{Interactive: true}
	o.Config, err = config.Load(config.Options{Paths: paths, Env: env})
	f.check(err)
	o.Store, err = store.Open(paths.Data)
	f.check(err)
	f.Engine, err = Open(o)
	f.check(err)
	t.Cleanup(func() { f.check(errors.Join(f.Close(), o.Store.Close())) })
	top, err := f.NewSession(chat.Session{})
	f.check(err)
	f.session = top.ID
	return f
}

func (f *fixture) check(err error) {
	if f.t.Helper(); err != nil {
		f.t.Fatal(err)
	}
}

// run sends a prompt, and returns the last request of the top session as text.
func (f *fixture) run(text string) string {
	f.t.Helper()
	_, err := f.Run(f.t.Context(), Prompt{Session: f.session, Text: text})
	f.check(err)
	return f.last.Load().Transcript()
}

// on calls react with each event of a kind, until the test ends.
func on[T any](f *fixture, kind chat.Kind[T], react func(T)) {
	sub := f.Subscribe(0, func(e chat.Event) bool { return e.Kind == string(kind) })
	f.t.Cleanup(sub.Close)
	go func() {
		for {
			events, err := sub.Next(context.Background())
			if err != nil {
				return
			}
			for _, e := range events {
				v, _ := kind.Of(e)
				react(v)
			}
		}
	}()
}

func (f *fixture) expect(transcript string, patterns ...string) {
	f.t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(transcript) {
			f.t.Errorf("%s is not in:\n%s", pattern, transcript)
		}
	}
}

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
		_ = f.Answer(chat.Answer{ID: ask.ID, Reply: chat.Once, Answers: [][]string{{answers[0]}}})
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
	on(f, chat.OutputEvent, func(chat.Output) { f.SendToBackground(f.session) })
	var detach, steer atomic.Bool
	f.received = func(r *scripted.Request) {
		if r.Route == "CHILD" && !detach.Swap(true) {
			f.SendToBackground(f.session)
		}
		if ids := f.UnfinishedTasks()[f.session]; r.Route == "" && len(ids) == 1 && !steer.Swap(true) {
			if err := errors.Join(f.SteerTask(ids[0], "look again"), os.WriteFile(filepath.Join(f.Config.Paths.Root, "steered"), nil, 0o644)); err != nil {
				t.Error(err)
			}
		}
	}
	f.expect(f.run("go"), `ready-42\s+The user sent this to the background`, "task_id: ses_", "the steered answer")

	// The command outlives the prompt, and the model hears of its end with the next.
	tasks, err := f.Tasks(f.session)
	f.check(err)
	if len(tasks) != 2 || tasks[0].State != job.Running || tasks[1].State != job.Completed || tasks[1].Cost == 0 {
		t.Fatalf("tasks: %+v", tasks)
	}
	ended := make(chan Task, 1)
	on(f, TaskEvent, func(task Task) { ended <- task })
	f.check(f.CancelTask(tasks[0].ID))
	<-ended
	f.crew.Close()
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
	events, err := f.store.Path(f.session)
	f.check(err)
	first := slices.IndexFunc(events, func(e chat.Event) bool { return e.Kind == string(chat.EpochEvent) })
	cut := first + pick(len(events)-first)
	for cut+1 < len(events) && events[cut+1].Kind == "task.delivered" { // it is in one commit with the result
		cut++
	}
	w, err := f.store.Acquire(f.session)
	f.check(err)
	_, err = w.Commit(store.Change{Leaf: &events[cut].Seq})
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
			f.received = func(*scripted.Request) {
				if requests.Add(1) == stopAt {
					stop()
				}
			}
			if _, err := f.Run(ctx, Prompt{Session: f.session, Text: "go"}); !errors.Is(err, context.Canceled) {
				f.check(err)
			}
			if random.IntN(4) > 0 {
				f.restartAt(random.IntN)
			}
			transcript := f.run("LATER")
			tasks, err := f.Tasks(f.session)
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
