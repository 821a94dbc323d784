package store

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/reeve/reeve/api/chat"
)

const note chat.Kind[int] = "note"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t *testing.T, dir string) *Store {
	t.Helper()
	s := must(Open(dir))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func notes(events []chat.Event) (values []int) {
	for _, e := range events {
		if n, ok := note.Of(e); ok {
			values = append(values, n)
		}
	}
	return values
}

func add(w *Writer, values ...int) []chat.Event {
	var events []chat.Event
	for _, n := range values {
		events = append(events, note.New(n))
	}
	return must(w.Commit(Update{Events: events}))
}

func TestMovingTheLeafLosesNothing(t *testing.T) {
	s := open(t, t.TempDir())
	w := must(s.Create(chat.Session{ID: "ses_a"}, Update{}))
	first := add(w, 1, 2, 3)
	must(w.Commit(Update{Leaf: &first[0].Seq, Events: []chat.Event{note.New(4)}}))
	if got := notes(must(s.Path("ses_a"))); !slices.Equal(got, []int{1, 4}) {
		t.Errorf("the path is %v", got)
	}
	if got := notes(must(s.Events("ses_a", "note"))); !slices.Equal(got, []int{1, 2, 3, 4}) {
		t.Errorf("the log is %v", got)
	}
}

func TestOneWriterAtATime(t *testing.T) {
	s := open(t, t.TempDir())
	w := must(s.Create(chat.Session{ID: "ses_a"}, Update{Events: []chat.Event{chat.StateEvent.New(chat.Executing)}}))
	var inUse *InUseError
	if _, err := s.Acquire("ses_a"); !errors.As(err, &inUse) {
		t.Errorf("a second writer got %v", err)
	}
	if err := s.Delete("ses_a"); !errors.As(err, &inUse) {
		t.Errorf("deleting gave %v", err)
	}
	w.Release()
	if got := must(s.Session("ses_a")).State; got != chat.Interrupted {
		t.Errorf("a session at work that nobody holds is %s", got)
	}
}

func TestInboxDeliversEachKeyOnce(t *testing.T) {
	s := open(t, t.TempDir())
	w := must(s.Create(chat.Session{ID: "ses_a"}, Update{}))
	for _, want := range []int{1, 0} {
		if err := s.Post("ses_a", Item{Key: "k", Events: []chat.Event{note.New(7)}}); err != nil {
			t.Fatal(err)
		}
		items := must(w.Inbox())
		if len(items) != want {
			t.Fatalf("%d items wait, not %d", len(items), want)
		}
		for _, item := range items {
			must(w.Commit(Update{Events: item.Events, Delivered: []string{item.Key}}))
		}
	}
	if got := notes(must(s.Path("ses_a"))); !slices.Equal(got, []int{7}) {
		t.Errorf("the log is %v", got)
	}
}

func TestSlowAndLateReadersMissNoLoggedEvent(t *testing.T) {
	s := open(t, t.TempDir())
	w := must(s.Create(chat.Session{ID: "ses_a", Project: "/p"}, Update{}))
	start := add(w, -1)[0].Seq
	slow := s.Subscribe("/p", 0, nil)
	want := make([]int, backlog+3*pageSize)
	for i := range want {
		want[i] = i
	}
	add(w, want...)
	add(must(s.Create(chat.Session{ID: "ses_b", Project: "/other"}, Update{})), -2)
	for name, sub := range map[string]*Subscription{"slow": slow, "late": s.Subscribe("/p", start, nil)} {
		sub.Close()
		var got []int
		for events, err := sub.Next(t.Context()); !errors.Is(err, io.EOF); events, err = sub.Next(t.Context()) {
			got = append(got, notes(must(events, err))...)
		}
		if !slices.Equal(got, want) {
			t.Errorf("the %s reader got %d of %d events", name, len(got), len(want))
		}
	}
}

func TestNewerDatabaseIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := open(t, dir).script(fmt.Sprint("PRAGMA user_version = ", Version+1)); err != nil {
		t.Fatal(err)
	}
	var newer *NewerError
	if _, err := Open(dir); !errors.As(err, &newer) {
		t.Errorf("got %v", err)
	}
}
