package engine

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
)

func TestUndoInAForkLeavesLaterPromptsAlone(t *testing.T) {
	f := newFixture(t, `{"text": "Hello."} {"call": "write", "args": {"filePath": "later.txt", "content": "x"}}`)
	f.run("one")
	f.run("two")
	fork, err := f.Fork(f.Live(f.session).Info(), f.Live(f.session).Log().Prompts()[1].ID)
	f.check(err)
	undone, err := f.Rewinder.Undo(fork.ID, api.Rewind{Files: true, Conversation: true})
	f.check(err)
	if _, err := os.Stat(filepath.Join(f.Config.Paths.Dir, "later.txt")); err != nil || undone.Prompt != "one" {
		t.Errorf("took back %q; the later prompt's file: %v", undone.Prompt, err)
	}
}

func TestSteeringAttachesWhatItMentions(t *testing.T) {
	f := newFixture(t, "")
	f.check(os.WriteFile(filepath.Join(f.Config.Paths.Dir, "notes.txt"), []byte("some notes"), 0o644))
	f.check(f.Intake.Steer(f.session, "and see @notes.txt"))
	_, err := f.Run(t.Context(), api.Prompt{Session: f.session, Text: "go", Mentions: true})
	f.check(err)
	f.expect(f.last.Load().Transcript(), "1: some notes")
}

func TestUndoEmptiesTheInbox(t *testing.T) {
	f := newFixture(t, "")
	f.run("one")
	f.check(f.Intake.Steer(f.session, "too late"))
	f.check(f.Post(f.session, "note", chat.Reminder("test", "about the undone work")))
	undone, err := f.Rewinder.Undo(f.session, api.Rewind{Conversation: true})
	f.check(err)
	f.expect(strings.Join(undone.Notes, "\n"), "had not yet read this message.*too late$")
	if transcript := f.run("two"); strings.Contains(transcript, "too late") || strings.Contains(transcript, "undone work") {
		t.Errorf("the inbox outlived the undo:\n%s", transcript)
	}
}

func TestASlowClosingHookHoldsUpNoOtherSession(t *testing.T) {
	f := newFixture(t, `{"text": "One."} {"text": "Two."} {"text": "Three."}`)
	slow, begun, proceed := f.session, make(chan struct{}), make(chan struct{})
	begin := sync.OnceFunc(func() { close(begun) })
	f.Hooks = f.Hooks.With(hook.Hook{
		Name: "slow",
		Closed: func(context.Context, *hook.Closed) (hook.Outcome, error) {
			begin()
			<-proceed
			return hook.Outcome{}, nil
		},
	})
	f.run("first")
	released := make(chan error)
	go func() { released <- f.Release(slow) }()
	<-begun

	other, err := f.NewSession(chat.Session{})
	f.check(err)
	f.session = other.ID
	f.expect(f.run("meanwhile"), "meanwhile")

	close(proceed)
	f.check(<-released)
	f.session = slow
	f.expect(f.run("again"), `(?s)first.*One\..*again`)
}
