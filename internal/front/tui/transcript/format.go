package transcript

import (
	"fmt"
	"strings"
	"time"
)

// Spinner returns the mark of something that is running, at a time in epoch milliseconds.
func Spinner(now int64) string {
	const frames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
	i := now / SpinnerPace.Milliseconds() % 10 * 3
	return frames[i : i+3]
}

// SpinnerPace is how often a [Spinner] changes.
const SpinnerPace = 125 * time.Millisecond

// Duration writes a time as briefly as a person would. It is a stopwatch, for which text.Age is too coarse.
func Duration(d time.Duration) string {
	switch seconds := int(d.Seconds()); {
	case d < 10*time.Second && d%time.Second != 0:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < time.Minute:
		return fmt.Sprint(seconds, " s")
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%d h %d min", seconds/3600, seconds/60%60)
	}
}

// Since returns the whole seconds between two times in epoch milliseconds, as [Duration] writes them.
func Since(start, now int64) string {
	return Duration(time.Duration(max(now-start, 0)/1000) * time.Second)
}

// Tokens writes a count to three figures or so.
func Tokens(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 100_000:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/1e3), ".0") + "k"
	case n < 1_000_000:
		return fmt.Sprint(n/1000, "k")
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/1e6), ".0") + "M"
}

// Dollars writes a cost.
// It keeps to cents, since it changes on screen. The command line's reports give more digits.
func Dollars(cost float64) string {
	if cost > 0 && cost < 0.005 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", cost)
}
