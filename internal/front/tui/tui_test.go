package tui

import (
	"context"
	"strings"
	"testing"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/editor"
	"github.com/reeve/reeve/internal/front/tui/pane"
	"github.com/reeve/reeve/internal/front/tui/term"
)

func TestTypingNeverApproves(t *testing.T) {
	for _, c := range []struct {
		keys, draft string // a dot is a pause
		want        chat.Reply
	}{
		{keys: "a n y w a y enter enter"},
		{keys: "a n . y . a", draft: "anya"},
		{keys: ". a l s o . ", draft: "also"},
		{keys: ". y o u . enter"},
		{keys: ". p l e a . s e", draft: "please"},
		{keys: ". a backspace . "},
		{keys: ". ctrl+u a n d . ", draft: "and"},
		{keys: ". o k . ctrl+o y . ", draft: "oky"},
		{keys: ". o k . down y", draft: "ok", want: chat.Once},
		{keys: ". y . ", want: chat.Once},
		{keys: ". a . ", want: chat.Always},
		{keys: ". a enter", want: chat.Always},
		{keys: ". enter", want: chat.Once},
		{keys: ". a esc . ", want: chat.Reject},
		{keys: ". n a y enter", want: chat.Reject},
	} {
		var q asks
		var got chat.Reply
		q.waiting = []*pane.Asking{{
			Ask:    chat.Ask{Approval: &chat.Approval{Key: "bash", Always: []string{"*"}}},
			Answer: func(a chat.Answer) { got = a.Reply; q.remove(a.ID) },
			Open:   func(pane.Pane) {},
			Stop:   func() { got = chat.Reject; q.remove("") },
		}}
		q.advance()
		now, draft := q.readyAt.Add(-settleTime), ""
		for key := range strings.FieldsSeq(c.keys) {
			in := term.Input{Key: key}
			if now = now.Add(settleTime / 2); key == "." {
				now = now.Add(typingTime)
				q.tick(now)
				continue
			} else if len(key) == 1 {
				in.Text = key
			}
			for _, in := range q.press(in, now, draft != "") {
				if draft += in.Text; in.Key == "enter" {
					draft = ""
				}
			}
		}
		if got != c.want || draft != c.draft {
			t.Errorf("%s: the answer is %q and the draft %q, want %q and %q", c.keys, got, draft, c.want, c.draft)
		}
	}
}

func TestKeymapTakesOpenCodeBindings(t *testing.T) {
	k := newKeymap(map[string][]string{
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

// silentHost answers every command with nothing.
type silentHost struct{ api.Conn }

func (silentHost) Call(context.Context, string, any, any) error { return nil }

func TestWhatWaitsComesBackWhenAnotherClientsWorkIsInterrupted(t *testing.T) {
	a := &app{ctx: t.Context(), Options: Options{Backend: silentHost{}}, screen: &term.Screen{Width: 80}}
	a.view = a.newView("ses")
	a.applyOwn(chat.StateEvent.New(chat.Executing))
	a.dispatch(editor.NewDraft("later"), true)
	a.work.stopping = true
	a.applyOwn(chat.StateEvent.New(chat.Interrupted))
	if draft := a.editor.Draft().Text(); draft != "later" || a.work.waiting() || a.work.stopping {
		t.Errorf("the draft is %q, and the work %+v", draft, a.work)
	}
}
