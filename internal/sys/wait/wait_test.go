package wait

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestSleepEndsWithItsTimeOrItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Minute)
		defer cancel()
		began := time.Now()
		if !Sleep(ctx, time.Hour) || time.Since(began) != time.Hour {
			t.Errorf("a whole sleep ended after %v, or reported false", time.Since(began))
		}
		if Sleep(ctx, time.Hour) || time.Since(began) != 90*time.Minute {
			t.Errorf("a sleep that was cut short ended after %v, or reported true", time.Since(began))
		}
	})
}

func TestOver(t *testing.T) {
	done := make(chan struct{})
	if Over(done) || Over(nil) {
		t.Error("a channel that is open, or nil, is over")
	}
	close(done)
	if !Over(done) {
		t.Error("a closed channel is not over")
	}
}

func TestWakeLeavesOneSignal(t *testing.T) {
	signal := make(chan struct{}, 1)
	Wake(signal)
	Wake(signal)
	if len(signal) != 1 {
		t.Errorf("%d signals wait", len(signal))
	}
}
