package e2e

import (
	"bufio"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reeve/reeve/internal/sys/testenv"
)

var kills = flag.Int("kills", 3, "how many seeded runs each fault test breaks off")

// work is a run that edits, runs commands, delegates and compacts. Its commands
// hold a lock, by which a survivor would be found.
var work = `
{"when": "WORK", "repeat": 4, "text": "Step $N.` + strings.Repeat(" Only a summary can shorten this.", 300) + `", "calls": [
	{"call": "write", "args": {"filePath": "file$N.txt", "content": "whole $N\n"}},
	{"call": "bash", "args": {"command": "echo $N >> ran; exec 9>>lock; flock -s 9; sleep 600 >/dev/null 2>&1 & seq $N 3000"}},
	{"call": "task", "args": {"description": "Help", "prompt": "CHILD $N", "subagent_type": "general"}}]}
{"when": "CHILD", "each": true, "text": "The child's report."}
{"side": true, "repeat": 99, "delay_ms": 4, "text": "Notes."}
{"when": "RESUME", "text": "Back."}`

func workProject(t *testing.T) *project {
	testenv.Need(t, "flock")
	p := newProject(t)
	if _, err := p.Model(work, modelOptions{Window: 14000}); err != nil {
		t.Fatal(err)
	}
	return p
}

// eachSeed runs a fault test once for each seed.
func eachSeed(t *testing.T, test func(*testing.T, *rand.Rand)) {
	t.Parallel()
	for seed := range uint64(*kills) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			test(t, rand.New(rand.NewPCG(seed, 0)))
		})
	}
}

// TestKillLosesNothing kills a run after a seeded number of events and a seeded
// moment more, then its archiving at a seeded moment.
func TestKillLosesNothing(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		p := workProject(t)
		run := watchRun(t, p, "WORK", killAfter(random))
		checkFiles(t, p)

		gc := func(args ...string) *exec.Cmd {
			cmd := p.Command("reeve", append([]string{"gc"}, args...)...)
			cmd.Env = append(cmd.Env, `OPENCODE_CONFIG_CONTENT={"retention": {"archive_after_days": 0}}`)
			return cmd
		}
		// A dry run takes as long as a real one needs to reach the archiving.
		began := time.Now()
		if out, err := gc("--dry-run").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		killed := killAt(t, gc(), time.Duration(float64(time.Since(began))*(0.6+random.Float64())))
		summaries, _ := filepath.Glob(filepath.Join(p.Requests, "side-*.txt"))
		t.Logf("run: exit %d after %s, with %d compactions and %d summaries begun; gc killed: %t", run.code, run.last, run.compactions, len(summaries), killed)
		checkResumes(t, p, run)
	})
}

// TestKillSparesOtherProcesses kills one of three runs that share a new data folder.
func TestKillSparesOtherProcesses(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		p := workProject(t)
		projects := [3]*project{p, workProject(t), workProject(t)}
		var runs [3]watched
		var running sync.WaitGroup
		for i := range runs {
			var onEvent func(*os.Process)
			if i == 0 {
				onEvent = killAfter(random)
			}
			projects[i].Env = append(projects[i].Env, "XDG_DATA_HOME="+filepath.Join(p.Home, "shared"))
			running.Go(func() { runs[i] = watchRun(t, projects[i], "WORK", onEvent) })
		}
		running.Wait()
		for i, run := range runs {
			if i > 0 && run.code != 0 {
				t.Errorf("a run that nobody killed exited %d: %s", run.code, run.stderr)
			}
			checkFiles(t, projects[i])
			checkResumes(t, projects[i], run)
		}
	})
}

// watched is what a run printed before it ended.
type watched struct {
	code, compactions     int
	session, last, stderr string
	parts                 []string // the ids of finished text and calls
}

// watchRun runs a prompt, and calls onEvent, if there is one, after each event.
func watchRun(t *testing.T, p *project, prompt string, onEvent func(*os.Process)) (run watched) {
	var stderr strings.Builder
	cmd := p.Command("reeve", "run", "--format", "json", prompt)
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Error(err)
		return run
	}
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		var event struct {
			Type, SessionID string
			Part            struct{ ID string }
		}
		if json.Unmarshal(lines.Bytes(), &event) != nil {
			break // a kill cut it short
		}
		switch run.session, run.last = cmp.Or(run.session, event.SessionID), event.Type; event.Type {
		case "text", "tool_use":
			run.parts = append(run.parts, event.Part.ID)
		case "compaction":
			run.compactions++
		}
		if onEvent != nil {
			onEvent(cmd.Process)
		}
	}
	_ = cmd.Wait()
	run.code, run.stderr = cmd.ProcessState.ExitCode(), stderr.String()
	return run
}

func killAfter(random *rand.Rand) func(*os.Process) {
	left, delay := 1+random.IntN(32), time.Duration(random.Int64N(int64(5*time.Millisecond)))
	return func(process *os.Process) {
		if left--; left == 0 {
			time.AfterFunc(delay, func() { _ = process.Kill() })
		}
	}
}

// killAt reports whether the command was still running after the delay.
func killAt(t *testing.T, cmd *exec.Cmd, delay time.Duration) bool {
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(delay, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait()
	return !cmd.ProcessState.Exited()
}

// checkResumes looks for all that a run printed in its stored session, and
// resumes it, which must run no command again.
func checkResumes(t *testing.T, p *project, run watched) {
	export := p.output(t, "export", run.session)
	for _, part := range run.parts {
		if !strings.Contains(export, part) {
			t.Errorf("the part %s was printed, but is not stored", part)
		}
	}
	ran, _ := os.ReadFile(filepath.Join(p.Dir, "ran"))
	if out := p.output(t, "run", "-s", run.session, "RESUME"); !strings.Contains(out, "Back.") {
		t.Errorf("resumed with %q", out)
	}
	if again, _ := os.ReadFile(filepath.Join(p.Dir, "ran")); string(again) != string(ran) {
		t.Errorf("commands %q became %q on resuming", ran, again)
	}
}

// checkFiles waits for the run's commands to end, and looks for a half-written file.
func checkFiles(t *testing.T, p *project) {
	p.must(awaitUnlocked(filepath.Join(p.Dir, "lock")))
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
