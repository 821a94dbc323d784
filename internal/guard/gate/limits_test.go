package gate_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/policy"
)

func askingGate(t testing.TB) func(key, target string) error {
	g := open(t, gate.Options{}, map[string]string{"opencode.json": `{"permission": {"bash": {"*": "ask", "rm *": "deny", "* | sh": "deny"}}}`})
	return func(key, target string) error {
		return g.For("s", policy.Agent{}).Check(gate.WithYes(t.Context()), "c", policy.Request{Key: key, Target: target})
	}
}

func TestALineOverALimitIsRefusedByName(t *testing.T) {
	check := askingGate(t)
	for line, want := range map[string]string{
		strings.Repeat("a", 256<<10+1):                                              "256 KiB",
		"echo $((" + strings.Repeat("(", 250_000):                                   "nesting",
		strings.Repeat("$(", 80_000):                                                "nesting",
		strings.Repeat("env ", 17) + "true":                                         "16 commands",
		"a='" + strings.Repeat("eval $a;", 100) + "'; eval $a":                      "16 commands",
		strings.Repeat("cd a;", 50_000):                                             "32 MiB",
		"a=" + strings.Repeat("b", 1000) + "; echo" + strings.Repeat(" $a", 80_000): "32 MiB",
	} {
		if err := check(policy.Bash, line); err == nil || !strings.Contains(err.Error(), "over the limit of") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: %v", line, err)
		}
	}
	if err := check(policy.Read, strings.Repeat("a/", 1<<20)); err == nil || !strings.Contains(err.Error(), "4,096 bytes") {
		t.Errorf("a long path: %.600v", err)
	}
}

// longLines repeat a piece, with a number for each #.
func longLines(size int) map[string]string {
	lines := map[string]string{}
	for name, piece := range map[string]string{"list": "a#;", "chain": "a#&&", "pipeline": "a#|", "files": "cat f#;", "redirections": ">f# ", "words": "a# "} {
		var line strings.Builder
		for i := 0; line.Len() < size; i++ {
			line.WriteString(strings.ReplaceAll(piece, "#", fmt.Sprint(10_000+i)))
		}
		lines[name] = line.String() + "true"
	}
	return lines
}

func TestJudgingALineTakesLinearMemory(t *testing.T) {
	check := askingGate(t)
	allocated := func(line string) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if err := check(policy.Bash, line); err != nil {
			t.Fatal(err)
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	long := longLines(16 << 10)
	for name, line := range longLines(4 << 10) {
		if small, large := allocated(line), allocated(long[name]); large > 6*small {
			t.Errorf("%s: %d bytes, and %d for four times as much", name, small, large)
		}
	}
}

func BenchmarkLongestLine(b *testing.B) {
	check := askingGate(b)
	for name, line := range longLines(255 << 10) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := check(policy.Bash, line); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
