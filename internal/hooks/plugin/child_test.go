package plugin

import (
	"testing"
	"time"
)

func TestOnlyRestartsInQuickSuccessionCount(t *testing.T) {
	all := children{current: &child{born: time.Now()}}
	for i := range maxRestarts + 1 {
		if may := all.mayRestart(); may != (i < maxRestarts) {
			t.Fatalf("restart %d: allowed is %v", i+1, may)
		}
	}
	if all.current.born = time.Now().Add(-2 * settledAfter); !all.mayRestart() {
		t.Error("a child that had settled is not started again")
	}
}
