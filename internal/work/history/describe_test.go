package history

import (
	"fmt"
	"testing"
	"time"

	"github.com/reeve/reeve/api/chat"
)

func TestTheClockBringsIdleAndStale(t *testing.T) {
	at := func(state chat.State, minutes int64) chat.Event {
		return chat.Event{Kind: string(chat.StateEvent), Time: minutes * 60_000, Data: state}
	}
	events := []chat.Event{at(chat.Executing, 0), at(chat.BetweenTurn, 60), at(chat.Executing, 100), at(chat.Interrupted, 101)}
	for now, want := range map[int64]string{
		2980: "executing@0 between_turn@60 idle@90 executing@100 interrupted@101 ",
		2981: "executing@0 between_turn@60 idle@90 executing@100 interrupted@101 stale@2981 ",
	} {
		got := ""
		for _, step := range stateHistory(events, time.UnixMilli(now*60_000)) {
			got += fmt.Sprintf("%s@%d ", step.State, step.At/60_000)
		}
		if got != want {
			t.Errorf("at minute %d: %s", now, got)
		}
	}
}
