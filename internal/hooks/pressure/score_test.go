package pressure

import (
	"strings"
	"testing"
	"time"

	"github.com/reeve/reeve/api"
)

func TestPoints(t *testing.T) {
	words := func(n int) string { return strings.Repeat("word ", n) }
	for message, want := range map[string]int{
		words(29) + "a.go":            0,
		words(31):                     3,
		words(100):                    10,
		words(101):                    15,
		words(201):                    35,
		words(37) + "e.g. 1.5 and/or": 4,
		words(37) + "(src/a.go:12), `b.py` src/a.go": 10,
		words(39) + "https://example.invalid/a.html": 6,
		words(37) + "```\ncode\n```":                 7,
	} {
		if got := count(message).points(); got != want {
			t.Errorf("%d points, not %d, for %d words ending %q", got, want, len(strings.Fields(message)), message[len(message)-30:])
		}
	}
}

func TestScoreDecaysByTheHour(t *testing.T) {
	start := time.UnixMilli(1e12)
	score := Score{Value: 110, At: start.UnixMilli()}
	for hours, want := range []api.Pressure{
		{Score: 110, Level: api.PressurePurify}, {Score: 99, Level: api.PressureWarning}, {Score: 89.1, Level: api.PressureWarning},
	} {
		if got := score.Read(start.Add(time.Duration(hours)*time.Hour), 0.1); got != want {
			t.Errorf("after %d hours: %v", hours, got)
		}
	}
}
