package host

import (
	"context"
	"encoding/json"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/provider/scripted"
)

// TestMain also fails if a closed host leaves a goroutine behind.
func TestMain(m *testing.M) {
	sandbox.Main()
	goleak.VerifyTestMain(m)
}

// fixture is a host with one project, one session and a scripted model.
type fixture struct {
	*testing.T
	host    *Host
	conn    api.Conn
	feed    api.Feed
	unread  []chat.Event
	session string
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newFixture(t *testing.T, script string) *fixture {
	model := must(scripted.Start(scripted.Options{Turns: must(scripted.Parse(strings.NewReader(script)))}))
	t.Cleanup(model.Close)
	settings := `{"permission": {"edit": "ask"},` + model.Settings("model", 200_000)[1:]
	variables := map[string]string{"HOME": t.TempDir(), "PATH": os.Getenv("PATH"), "OPENCODE_CONFIG_CONTENT": settings}
	place := api.Place{Dir: t.TempDir(), Audience: api.Person}
	f := &fixture{T: t, host: New(Options{Config: must(Settings(func(name string) string { return variables[name] }, place))})}
	t.Cleanup(func() {
		if err := f.host.Close(); err != nil {
			t.Error(err)
		}
	})
	f.conn = f.host.Connect(place)
	f.feed = must(f.conn.Subscribe(t.Context(), api.Follow{}))
	f.session = must(api.Create.Do(t.Context(), f.conn, chat.Session{})).ID
	return f
}

func (f *fixture) start(id string, asks api.Policy) api.JobRef {
	must(api.Start.Do(f.Context(), f.conn, api.Job{ID: id, Asks: asks, Prompt: api.Prompt{Session: f.session, Text: id}}))
	return api.JobRef{Session: f.session, ID: id}
}

func (f *fixture) wait(job api.JobRef) api.Outcome {
	return must(api.Wait.Do(f.Context(), f.conn, job))
}

// next returns the next event of a kind.
func next[T any](f *fixture, kind chat.Kind[T]) T {
	for {
		for len(f.unread) > 0 {
			e := f.unread[0]
			f.unread = f.unread[1:]
			if v, ok := kind.Of(e); ok {
				return v
			}
		}
		f.unread = must(f.feed.Next(f.Context()))
	}
}

const write = `{"call": "write", "args": {"filePath": "a.txt", "content": "a"}}`

func TestEveryCommandHasAHandler(t *testing.T) {
	handlers, declared := new(Host).table(), 0
	for _, file := range must(filepath.Glob("../../api/*.go")) {
		for n := range ast.Preorder(must(parser.ParseFile(token.NewFileSet(), file, nil, 0))) {
			spec, ok := n.(*ast.ValueSpec)
			if !ok || spec.Type == nil || !strings.HasPrefix(types.ExprString(spec.Type), "Command[") {
				continue
			}
			declared++
			if name := must(strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)); handlers[name] == nil {
				t.Errorf("%s has no handler", name)
			}
		}
	}
	if declared != len(handlers) {
		t.Errorf("%d commands have %d names", declared, len(handlers))
	}
}

func TestEveryCommandTakesAnEmptyRequest(t *testing.T) {
	f := newFixture(t, "")
	for name := range f.host.commands {
		if name != string(api.LocalModels) { // it would call whatever listens on this machine
			request, result := json.RawMessage("null"), json.RawMessage(nil)
			if err := f.conn.Call(f.Context(), name, &request, &result); err == nil && !json.Valid(result) {
				t.Errorf("%s answered %q", name, result)
			}
		}
	}
}

func TestAJobWhoseLimitOrGlobWouldBindNothingIsRefused(t *testing.T) {
	f := newFixture(t, "")
	var costly, unprotected api.Prompt
	costly.Limits.Cost, unprotected.Proof.Protect = -1, []string{"src/[a"}
	for want, p := range map[string]api.Prompt{"must be a positive number": costly, "is not a glob": unprotected} {
		p.Session, p.Text = f.session, "go"
		if _, err := api.Start.Do(t.Context(), f.conn, api.Job{Prompt: p}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestJobsTakeTurnsAndOneCanBeDropped(t *testing.T) {
	f := newFixture(t, write+`{"text": "one"} {"text": "three"}`)
	first := f.start("first", "")
	ask := next(f, chat.AskEvent)
	second, third := f.start("second", ""), f.start("third", "")
	if live := must(api.Live.Do(f.Context(), f.conn, api.None{})); len(live) != 1 || live[0].Queued != 2 || live[0].State() != "needs you" {
		t.Errorf("live: %+v", live)
	}
	if _, err := api.Undo.Do(f.Context(), f.conn, api.Rewinding{Session: f.session}); api.KindOf(err) != api.Busy {
		t.Errorf("an undo in the middle of a job: %v", err)
	}
	must(api.Cancel.Do(f.Context(), f.conn, second))
	if dropped := f.wait(second); dropped.Kind != api.Interrupted || dropped.Began != 0 {
		t.Errorf("the dropped job: %+v", dropped)
	}
	must(api.Answer.Do(f.Context(), f.conn, chat.Answer{ID: ask.ID, Reply: chat.Once}))
	if got := []string{f.wait(first).Reply.Text, f.wait(third).Reply.Text}; !slices.Equal(got, []string{"one", "three"}) {
		t.Errorf("the replies are %q", got)
	}
}

func TestEachJobHasItsOwnPolicyForAsks(t *testing.T) {
	f := newFixture(t, write+`{"text": "refused"}`+write+`{"text": "approved"}`)
	refused, approved := f.start("first", api.RefuseAsks), f.start("second", api.ApproveAsks)
	if r := f.wait(refused).Reply.Receipt; r != nil {
		t.Errorf("the refused job changed %v", r.Changed)
	}
	if f.wait(approved).Reply.Receipt == nil {
		t.Error("the approved job changed nothing")
	}
}

func TestYesCoversAJobAndItsChildrenAndNoOther(t *testing.T) {
	f := newFixture(t, `
		{"when": "PARENT", "call": "task", "args": {"subagent_type": "general", "description": "d", "prompt": "CHILD"}}
		{"when": "CHILD", "call": "write", "args": {"filePath": "child.txt", "content": "a"}}
		{"when": "LATER", "call": "write", "args": {"filePath": "later.txt", "content": "a"}}`)
	must(api.Start.Do(f.Context(), f.conn, api.Job{Yes: true, Asks: api.RefuseAsks, Prompt: api.Prompt{Session: f.session, Text: "PARENT"}}))
	later := f.start("LATER", api.RefuseAsks)
	f.wait(later)
	var answers []string
	for _, entry := range must(api.Audit.Do(f.Context(), f.conn, api.None{})) {
		if entry.Answer != "" {
			answers = append(answers, filepath.Base(entry.Target)+" "+entry.Answer)
		}
	}
	if !slices.Equal(answers, []string{"child.txt --yes", "later.txt reject"}) {
		t.Errorf("the asks were answered with %q", answers)
	}
}

func TestASettingForbidsEveryWayToApproveInAdvance(t *testing.T) {
	f := newFixture(t, "")
	folder := filepath.Join(f.host.Config.Env("HOME"), ".claude")
	settings := []byte(`{"permissions": {"disableBypassPermissionsMode": "disable"}}`)
	if err := errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, "settings.json"), settings, 0o600)); err != nil {
		t.Fatal(err)
	}
	conn := f.host.Connect(api.Place{Dir: t.TempDir(), Audience: api.Person})
	for _, job := range []api.Job{{Yes: true}, {Asks: api.ApproveAsks}} {
		job.Create, job.Prompt = true, api.Prompt{Session: chat.NewID("ses"), Text: "go"}
		if _, err := api.Start.Do(f.Context(), conn, job); err == nil || !strings.Contains(err.Error(), "forbids approving everything in advance") {
			t.Errorf("yes %v, asks %q: %v", job.Yes, job.Asks, err)
		}
	}
}

func TestInterruptEndsTheJobAndThoseThatWait(t *testing.T) {
	f := newFixture(t, write)
	first, second := f.start("first", ""), f.start("second", "")
	next(f, chat.AskEvent)
	must(api.Interrupt.Do(f.Context(), f.conn, f.session))
	if f.host.Working() || f.wait(first).Kind != api.Interrupted || f.wait(second).Began != 0 {
		t.Error("some of the work went on")
	}
	if asks := must(api.Asks.Do(f.Context(), f.conn, true)); len(asks) > 0 {
		t.Errorf("%v still waits", asks)
	}
}

func TestTheBoardShowsAnErrorUntilTheNextPrompt(t *testing.T) {
	f := newFixture(t, `{"status": 400, "text": "no such thing"} {"text": "Fine."}`)
	for _, want := range []string{"error", "idle"} {
		f.wait(f.start(want, ""))
		if board := must(api.Board.Do(f.Context(), f.conn, 0)); len(board) != 1 || board[0].State() != want {
			t.Errorf("want %s, got %+v", want, board)
		}
	}
}

func TestALateReaderGetsTheReplySoFar(t *testing.T) {
	f := newFixture(t, `{"stall": true, "text": "Now I"}`)
	f.start("first", "")
	early := next(f, chat.DeltaEvent)
	f.feed, f.unread = must(f.conn.Subscribe(f.Context(), api.Follow{Recap: true})), nil
	if step, late := next(f, chat.StepEvent), next(f, chat.DeltaEvent); late != early || step.ID != late.MessageID {
		t.Errorf("the late reader got %+v, and the early one %+v", late, early)
	}
}

func TestAProjectThatIsOpeningHoldsUpNoOther(t *testing.T) {
	f := newFixture(t, "")
	begun, release, done := make(chan struct{}), make(chan struct{}), make(chan error)
	f.host.Warn = func(...string) {
		close(begun)
		<-release
	}
	go func() {
		_, err := api.Locate.Do(context.Background(), f.host.Connect(api.Place{Dir: t.TempDir()}), api.None{})
		done <- err
	}()
	<-begun
	must(api.Sessions.Do(f.Context(), f.conn, api.Listing{}))
	close(release)
	if err := <-done; err != nil {
		t.Error(err)
	}
}
