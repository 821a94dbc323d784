package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reeve/reeve/internal/sys/testenv"
)

// queuedWork is two jobs of two requests each. The first waits for a file, so that the second can queue behind it.
const queuedWork = `
{"when": "FIRST", "until": "$REQ/go", "calls": [
	{"call": "write", "args": {"filePath": "file1.txt", "content": "whole 1\n"}},
	{"call": "bash", "args": {"command": "echo first >>ran; exec 9>>lock; flock -s 9; sleep 600 >/dev/null 2>&1 &"}}]}
{"when": "SECOND", "call": "bash", "args": {"command": "echo second >>ran"}}
{"when": "RESUME", "text": "Back."}`

// TestKillOfTheHostLosesNoJob kills the background host a seeded moment after a seeded request.
func TestKillOfTheHostLosesNoJob(t *testing.T) {
	testenv.Need(t, "ps")
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		testenv.Need(t, "flock")
		p := newProject(t)
		_, err := p.Model(queuedWork, modelOptions{})
		p.must(err)
		id := p.detach(t, "FIRST")
		p.detach(t, "-s", id, "SECOND job")
		host := p.hosts()[0]
		p.must(writeFile(filepath.Join(p.Requests, "go"), ""))
		p.must(awaitFile(filepath.Join(p.Requests, fmt.Sprint(1+random.IntN(4), ".txt")), regexp.MustCompile("")))
		time.Sleep(time.Duration(random.Int64N(int64(10 * time.Millisecond)))) // any moment will do
		_ = syscall.Kill(host, syscall.SIGKILL)                                // it may have finished

		wait := p.Command("reeve", "wait", id)
		said, _ := wait.CombinedOutput()
		checkFiles(t, p)
		ran, _ := os.ReadFile(filepath.Join(p.Dir, "ran"))
		t.Logf("wait: %s, after %q", wait.ProcessState, ran)
		explained := regexp.MustCompile("cut off|host was killed").Match(said)
		if finished := wait.ProcessState.Success(); finished && string(ran) != "first\nsecond\n" || !finished && !explained {
			t.Errorf("after the commands %q, wait ended with %s: %s", ran, wait.ProcessState, said)
		}
		if !strings.Contains(string(said), "SECOND job") && !strings.Contains(p.output(t, "export", id), "SECOND job") {
			t.Errorf("the queued job was neither begun nor handed back: %s", said)
		}

		p.detach(t, "-s", id, "RESUME")
		if out := p.output(t, "wait", id); !strings.Contains(out, "Back.") {
			t.Errorf("resumed with %q", out)
		}
		if again, _ := os.ReadFile(filepath.Join(p.Dir, "ran")); string(again) != string(ran) {
			t.Errorf("commands %q became %q on resuming", ran, again)
		}
		p.must(eventually("the new host to exit by itself", func() bool {
			sockets, _ := filepath.Glob(filepath.Join(p.Home, ".local/share/reeve/hosts/[0-9a-f]*"))
			return sockets == nil
		}))
	})
}

// TestKillOfTheHostDoublesNoJob kills the host while it takes over the jobs that another left.
func TestKillOfTheHostDoublesNoJob(t *testing.T) {
	testenv.Need(t, "ps")
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		p := newProject(t)
		_, err := p.Model(strings.Repeat(`{"when": "STALL", "stall": true}`, 3), modelOptions{})
		p.must(err)
		id, queued := p.detach(t, "STALL"), []string{"one", "two", "three", "four"}
		for _, job := range queued {
			p.detach(t, "-s", id, job)
		}
		p.signalHosts(syscall.SIGKILL)
		p.detach(t, "STALL") // which keeps a host there
		host := p.hosts()[0]

		stored := func() (size int) {
			files, _ := filepath.Glob(filepath.Join(p.Home, ".local/share/reeve/queued/*"))
			for _, file := range files {
				content, _ := os.ReadFile(file)
				size += len(content)
			}
			return size
		}
		before, resumed := stored(), make(chan error, 1)
		go func() { resumed <- p.Command("reeve", "resume", id).Run() }()
		for len(resumed) == 0 && stored() == before { // the hand-over is too short to wait for in steps
		}
		time.Sleep(time.Duration(random.Int64N(int64(2 * time.Millisecond)))) // any moment will do
		p.must(syscall.Kill(host, syscall.SIGKILL))
		<-resumed

		said, _ := p.Command("reeve", "wait", id).CombinedOutput()
		listed := regexp.MustCompile(`and kept:\n- (STALL|Carry on\.)\n- ` + strings.Join(queued, `\n- `) + `\n[^-]`)
		if !listed.Match(said) {
			t.Errorf("wait does not list each job once, and in order: %s", said)
		}
	})
}

// detach starts a job in the background, and returns its session.
func (p *project) detach(t *testing.T, args ...string) string {
	id, err := p.Command("reeve", append([]string{"run", "--detach"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(id))
}
