// Package wait has the ways of waiting, and of ending a wait, that the standard library lacks.
package wait

import (
	"context"
	"time"
)

// Seconds turns a number of seconds into a duration. One too large for that becomes some 30 years.
func Seconds(n float64) time.Duration { return time.Duration(min(n, 1e9) * float64(time.Second)) }

// Sleep reports whether the time passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Over reports whether a channel has been closed, without waiting for that.
func Over(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// Wake signals on a channel with room for one, and never waits. Signals that nobody has taken yet count as one.
func Wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
