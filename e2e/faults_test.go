package e2e

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reeve/reeve/internal/testenv"
)

var kills = flag.Int("kills", 6, "how many seeded runs TestKillLosesNothing kills")

// work is a run that edits, runs commands, delegates and compacts. Its commands
// hold a lock, by which a survivor would be found.
const work = `
{"when": "WORK", "repeat": 4, "text": "Step $N.", "calls": [
	{"call": "write", "args": {"filePath": "file$N.txt", "content": "whole $N\n"}},
	{"call": "bash", "args": {"command": "echo $N >> ran; exec 9>>lock; flock -s 9; sleep 600 >/dev/null 2>&1 & seq $N 3000"}},
	{"call": "task", "args": {"description": "Help", "prompt": "CHILD $N", "subagent_type": "general"}}]}
{"when": "CHILD", "each": true, "text": "The child's report."}
{"when": "RESUME", "text": "Back."}`

// TestKillLosesNothing kills a run after a seeded number of events and a seeded
// moment more, then a collection at a seeded moment.
func TestKillLosesNothing(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "flock")
	for seed := range uint64(*kills) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, p := rand.New(rand.NewPCG(seed, 0)), newProject(t)
			if _, err := p.Model(work, modelOptions{Window: 14000}); err != nil {
				t.Fatal(err)
			}
			session, seen := killRun(t, p, random)
			checkFiles(t, p)

			gc := p.Command("reeve", "gc")
			gc.Env = append(gc.Env, `OPENCODE_CONFIG_CONTENT={"retention": {"archive_after_days": 0}}`)
			killSoon(t, gc, random, 40*time.Millisecond)

			export := p.output(t, "export", session)
			for _, part := range seen {
				if !strings.Contains(export, part) {
					t.Errorf("the part %s was printed, but is not stored", part)
				}
			}
			ran, _ := os.ReadFile(filepath.Join(p.Dir, "ran"))
			if out := p.output(t, "run", "-s", session, "RESUME"); !strings.Contains(out, "Back.") {
				t.Errorf("resumed with %q", out)
			}
			if again, _ := os.ReadFile(filepath.Join(p.Dir, "ran")); string(again) != string(ran) {
				t.Errorf("commands %q became %q on resuming", ran, again)
			}
		})
	}
}

// killRun returns the session, and the ids of the finished parts that the run printed.
func killRun(t *testing.T, p *project, random *rand.Rand) (session string, parts []string) {
	run := p.Command("reeve", "run", "--format", "json", "WORK")
	stdout, err := run.StdoutPipe()
	if err == nil {
		err = run.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, 1<<20)
	for left := 1 + random.IntN(28); lines.Scan(); left-- {
		var event struct {
			Type, SessionID string
			Part            struct{ ID string }
		}
		if json.Unmarshal(lines.Bytes(), &event) != nil {
			break // the kill cut it short
		}
		if session = event.SessionID; event.Type == "text" || event.Type == "tool_use" {
			parts = append(parts, event.Part.ID)
		}
		if left == 1 {
			time.AfterFunc(time.Duration(random.Int64N(int64(5*time.Millisecond))), func() { _ = run.Process.Kill() })
		}
	}
	_ = run.Wait()
	return session, parts
}

func killSoon(t *testing.T, cmd *exec.Cmd, random *rand.Rand, within time.Duration) {
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(time.Duration(random.Int64N(int64(within))), func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait()
}

// checkFiles waits for the run's commands to end, and looks for a half-written file.
func checkFiles(t *testing.T, p *project) {
	if lock, err := os.Open(filepath.Join(p.Dir, "lock")); err == nil {
		defer lock.Close()
		if err := eventually("the commands to end", func() bool { return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil }); err != nil {
			t.Fatal(err)
		}
	}
	for n := 1; n <= 4; n++ {
		if content, err := os.ReadFile(filepath.Join(p.Dir, fmt.Sprintf("file%d.txt", n))); err == nil && string(content) != fmt.Sprintf("whole %d\n", n) {
			t.Errorf("file%d.txt holds %q", n, content)
		}
	}
}

// output runs reeve, which must succeed, and returns what it printed.
func (p *project) output(t *testing.T, args ...string) string {
	t.Helper()
	out, err := p.Command("reeve", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("reeve %s: %v: %s", strings.Join(args, " "), err, out)
	}
	return string(out)
}
