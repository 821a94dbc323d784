package engine

import (
	"context"
	"errors"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/provider/scripted"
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
	answers chan chat.Answer
	last    atomic.Pointer[scripted.Request] // of the top session
	// received, if set before a run, is told of each request.
	received func(*scripted.Request)
}

func newFixture(t *testing.T, script string) *fixture {
	t.Helper()
	return newFixtureOn(t, "model", script)
}

// newFixtureOn speaks Anthropic's protocol if the model's name starts with "claude".
func newFixtureOn(t *testing.T, model, script string) *fixture {
	t.Helper()
	f := &fixture{t: t, answers: make(chan chat.Answer)}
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
	settings := map[string]string{"HOME": home, "PATH": os.Getenv("PATH"), "OPENCODE_CONFIG_CONTENT": server.Settings(model, 200_000)}
	env := func(name string) string { return settings[name] }
	paths, err := config.FindPaths(dir, env)
	f.check(err)
	o := Options{Ask: f.ask}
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
	_, err := f.Run(f.t.Context(), api.Prompt{Session: f.session, Text: text})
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

// ask stands in for the host: it shows an ask, and takes the test's next answer.
func (f *fixture) ask(ctx context.Context, ask chat.Ask) chat.Answer {
	f.Publish(ask.Session, chat.AskEvent.New(ask))
	select {
	case answer := <-f.answers:
		return answer
	case <-ctx.Done():
		return chat.Answer{Reply: chat.Reject}
	}
}
