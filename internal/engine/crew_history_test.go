package engine

import (
	"context"
	"strings"
	"testing"

	"github.com/reeve/reeve/internal/scripted"
)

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
		_, _ = f.Run(ctx, Prompt{Session: f.session, Text: "go"}) // it is cancelled
	}()
	defer func() { stop(); <-stopped }()
	<-working
	meanwhile()
}

func TestUndoTakesBackAnUndeliveredResult(t *testing.T) {
	f := newFixture(t, stalledChild)
	f.stopWithChild(func() {})
	_, err := f.Undo(f.session, Rewind{Conversation: true})
	f.check(err)
	if transcript := f.run("something else"); strings.Contains(transcript, "<task id") {
		t.Errorf("the model is told of a task that it never started:\n%s", transcript)
	}
}

func TestForkDoesNotWaitForTheOriginalsTask(t *testing.T) {
	f := newFixture(t, stalledChild)
	var fork string
	f.stopWithChild(func() {
		info, err := f.Fork(f.session, "")
		f.check(err)
		fork = info.ID
	})
	f.session = fork
	f.expect(f.run("and here?"), "belongs to the session that this one was copied from")
}
