package tui

import (
	"testing"
	"time"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/tui/editor"
	"github.com/reeve/reeve/internal/tui/pane"
	"github.com/reeve/reeve/internal/tui/term"
)

func TestTypingNeverAnswersAnAsk(t *testing.T) {
	var replies []chat.Reply
	q := asks{waiting: []*pane.Asking{{
		Ask:    chat.Ask{Approval: &chat.Approval{Key: "bash", Always: []string{"*"}}},
		Answer: func(a chat.Answer) { replies = append(replies, a.Reply) },
	}}}
	now := time.Now()
	q.advance()
	for _, key := range []string{"a", "n", "y", "w", "a", "y", "enter", "enter"} {
		if q.press(term.Input{Key: key}, now, true) {
			t.Fatalf("the ask took %q from a user who was typing", key)
		}
		now = now.Add(settleTime / 2)
	}
	if q.press(term.Input{Key: "a"}, q.readyAt, true) {
		t.Fatal("the ask took a letter from a user who had paused in a draft")
	}
	q.press(term.Input{Key: "down"}, q.readyAt, true)
	if q.press(term.Input{Key: "y"}, q.readyAt, true); len(replies) != 1 || replies[0] != chat.Once {
		t.Errorf("after a pause and an arrow, y gave %q", replies)
	}
}

func TestKeymapTakesOpenCodeBindings(t *testing.T) {
	k := newKeymap(map[string]config.Keys{
		leader: {"ctrl+a"}, newline: {"Return", "shift+ctrl+return"}, nextAgent: {}, "session_new": {"<leader>O"}, "sidebar_toggle": {"ctrl+p"},
	})
	for _, c := range [][2]string{
		{"enter", newline}, {"ctrl+shift+enter", newline}, {"tab", ""}, {"ctrl+p", palette}, {"ctrl+x", ""},
		{"ctrl+a", leader}, {"o", "session_new"}, {"o", ""},
	} {
		if got := k.action(c[0]); got != c[1] {
			t.Errorf("%s does %q, want %q", c[0], got, c[1])
		}
	}
}

func TestWhatWaitsComesBackWhenAnotherClientsWorkIsInterrupted(t *testing.T) {
	a := &app{Options: Options{Config: &config.Config{}}, screen: &term.Screen{Width: 80}}
	a.view = a.newView("ses")
	a.applyOwn(chat.StateEvent.New(chat.Executing))
	a.dispatch(editor.NewDraft("later"), true)
	a.work.stopping = true
	a.applyOwn(chat.StateEvent.New(chat.Interrupted))
	if draft := a.editor.Draft().Text(); draft != "later" || a.work.waiting() || a.work.stopping {
		t.Errorf("the draft is %q, and the work %+v", draft, a.work)
	}
}
