package e2e

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reeve/reeve/internal/host/fleet/fleettest"
)

var recordHistories = flag.String("record-histories", "", "save the fleet tests' workflow histories in this folder")

var buildFleet = sync.OnceValue(func() error { return build("../cmd/reeve-fleet") })

// fleet is a cluster with workers, and a model that only they have the key to.
type fleet struct {
	*fleettest.Cluster
	t       *testing.T
	model   *project
	workers []*fleettest.Process
}

func newFleet(t *testing.T, script string) *fleet {
	t.Helper()
	f := &fleet{Cluster: fleettest.Start(t), t: t, model: newProject(t)}
	f.must(buildFleet())
	_, err := f.model.Model(script, modelOptions{})
	f.must(err)
	settings, err := os.ReadFile(filepath.Join(f.model.Home, ".config/opencode/config.json"))
	f.must(err)
	for range 3 {
		f.workers = append(f.workers, f.Worker(filepath.Join(binDir, "reeve-fleet"), string(settings), "--slots", "1"))
	}
	return f
}

func (f *fleet) must(err error) {
	if f.t.Helper(); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fleet) project(plan string) *project {
	p := newProject(f.t)
	for name, content := range map[string]string{"plan.yaml": plan, "shared.txt": "first\n", "AGENTS.md": "private-rule\n"} {
		f.must(writeFile(filepath.Join(p.Dir, name), content))
	}
	return p
}

func (f *fleet) command(p *project, args ...string) *exec.Cmd {
	if args[0] == "run" {
		args = append(args, "plan.yaml", "--remote", f.Remote)
	}
	return p.Command(filepath.Join(binDir, "reeve-fleet"), append(args, "--address", f.Address)...)
}

// expect runs a command to its end, and returns what it printed.
func expect(t *testing.T, cmd *exec.Cmd, code int) string {
	t.Helper()
	out, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != code {
		t.Fatalf("%s: exit code %d, not %d:\n%s", cmd, got, code, out)
	}
	return string(out)
}

func (f *fleet) await(path, pattern string) {
	f.t.Helper()
	f.must(awaitFile(path, regexp.MustCompile(pattern)))
}

func (f *fleet) finish(p *fleettest.Process, code int) {
	f.t.Helper()
	if _ = p.Wait(); p.ProcessState.ExitCode() != code {
		f.t.Fatalf("exit code %d, not %d", p.ProcessState.ExitCode(), code)
	}
}

// audit checks what an ended run left in Temporal and on the remote.
func (f *fleet) audit(name, output string) {
	f.t.Helper()
	history := f.History(regexp.MustCompile(`on the fleet as (\S+)`).FindStringSubmatch(output)[1])
	plain := string(history)
	for _, payload := range regexp.MustCompile(`"data": *"([^"]+)"`).FindAllStringSubmatch(plain, -1) {
		decoded, _ := base64.StdEncoding.DecodeString(payload[1])
		plain += string(decoded)
	}
	if !strings.Contains(plain, `"parcel"`) || strings.Contains(plain, "private-") || strings.Contains(plain, "scripted-key") {
		f.t.Errorf("%s: the history should hold hashes, and nothing private:\n%s", name, plain)
	}
	if refs := f.Refs(); refs != "" {
		f.t.Errorf("%s left refs:\n%s", name, refs)
	}
	if *recordHistories != "" {
		f.must(writeFile(filepath.Join(*recordHistories, name+".json"), string(history)))
	}
}

func does(marker, command string) string {
	return fmt.Sprintf(`{"when": %q, "each": true, "call": "bash", "args": {"command": %q}}
		{"when": %q, "text": "private-report of the work"}`, marker, command, marker)
}

func TestBothRunnersGiveTheSameTreesAndVerdicts(t *testing.T) {
	t.Parallel()
	script := does("MAKE-A", "echo private-a$TEMPORAL_NAMESPACE > a; chmod +x a") + does("MAKE-B", "ln -s a b") + does("JOIN", "cat b > c; rm shared.txt") +
		does("RIGHT", "echo right > answer") + does("WRONG", "echo wrong > answer") +
		does("REPLACE", "sed -i.old s/first/second/ shared.txt; rm shared.txt.old")
	graph := `{steps: [{id: a, prompt: MAKE-A, checks: [test -x a]}, {id: b, prompt: MAKE-B, checks: [test -L b]},
		{id: c, prompt: JOIN, blocked_by: [a, b], checks: [grep private-a c]}, {id: ok, pattern: gate, approve: true, blocked_by: [c]}]}`
	f := newFleet(t, script)
	for _, c := range []struct {
		name, plan string
		code       int
		flags      []string
	}{
		{"graph", graph, 0, []string{"--yes"}},
		{"failure", `{steps: [{id: bad, prompt: WRONG, checks: [grep right answer]}, {id: next, prompt: NEVER, blocked_by: [bad]},
			{id: good, prompt: REPLACE, checks: [grep second shared.txt]}]}`, 3, nil},
		{"tournament", `{steps: [{id: best, prompt: Try, pattern: tournament, approaches: [WRONG way, RIGHT way], checks: [grep right answer]}]}`, 0, []string{"--no-merge"}},
	} {
		here, there := f.project(c.plan), f.project(c.plan)
		_, err := here.Model(script, modelOptions{})
		f.must(err)
		expect(t, here.Command("reeve", append([]string{"plan", "run", "plan.yaml"}, c.flags...)...), c.code)
		f.audit(c.name, expect(t, f.command(there, append([]string{"run"}, c.flags...)...), c.code))
		if local, remote := here.result(t), there.result(t); local != remote {
			t.Errorf("%s:\nhere  %s\nthere %s", c.name, local, remote)
		}
	}
	f.await(filepath.Join(f.model.Requests, "JOIN-1.txt"), `(?s)private-rule.*private-report`)
}

// result sums up a project's last plan: its receipt, its files and its patches.
func (p *project) result(t *testing.T) string {
	var receipt struct {
		Verdict, Tree string
		Changed       []string
		Criteria      []struct{ ID, Status string }
	}
	var patches []any
	if err := json.Unmarshal([]byte(p.output(t, "receipt", "--format", "json")), &receipt); err != nil || receipt.Tree == "" {
		t.Fatalf("no receipt: %v", err)
	}
	_ = json.Unmarshal([]byte(p.output(t, "patch", "list", "--format", "json")), &patches)
	files, _ := filepath.Glob(filepath.Join(p.Dir, "*"))
	return fmt.Sprint(receipt, " files: ", len(files), " patches: ", len(patches))
}

func TestFleetSurvivesKills(t *testing.T) {
	t.Parallel()
	var script, steps string
	for i := 1; i <= 4; i++ {
		script += fmt.Sprintf(`{"when": "STEP%d", "repeat": 2, "until": "$HOME/go%[1]d", "call": "bash", "args": {"command": "grep -q %[1]d log || echo %[1]d >> log"}}`, i)
		steps += fmt.Sprintf("{id: s%d, prompt: STEP%[1]d, checks: [grep %[1]d log], blocked_by: [s%d]},", i, i-1)
	}
	f := newFleet(t, script)
	p := f.project("{steps: [{id: s0, pattern: gate, checks: ['true']}, " + steps + "]}")
	reached := func(step int) { f.await(filepath.Join(f.model.Requests, fmt.Sprintf("STEP%d-1.txt", step)), "") }
	release := func(step int) { f.must(writeFile(filepath.Join(f.model.Home, fmt.Sprint("go", step)), "")) }

	submitter := f.Spawn(f.command(p, "run", "--history-events", "40"))
	release(1)
	reached(2)
	f.workers[slices.IndexFunc(f.workers, func(w *fleettest.Process) bool { return strings.Contains(w.Output(), "step=s2") })].Kill()
	release(2)
	reached(3)
	submitter.Kill()
	release(3)
	reached(4)
	submitter = f.Spawn(f.command(p, "resume"))
	f.await(submitter.Log, "s3 passed")
	f.CrashServer()
	release(4)
	f.finish(submitter, 0)

	f.await(filepath.Join(p.Dir, "log"), `\A1\n2\n3\n4\n\z`)
	f.absent("STEP[13]-4.txt")
	f.audit("continued", submitter.Output())
}

func TestFleetConflictsApprovalsAndLimits(t *testing.T) {
	t.Parallel()
	f := newFleet(t, does("FAST", "echo fast > shared.txt")+strings.Repeat(`{"when": "MAKE", "call": "bash", "args": {"command": "touch made"}} {"when": "MAKE", "text": "Made the file."}`, 4)+
		`{"when": "SLOW", "each": true, "until": "$HOME/merged", "call": "bash", "args": {"command": "echo slow >> shared.txt"}} {"when": "SLOW", "text": "Added a line."}`+
		`{"when": "DEAR", "repeat": 4, "call": "bash", "args": {"command": "touch dear$N"}}`)

	p := f.project(`{steps: [{id: fast, prompt: FAST, checks: [grep fast shared.txt]}, {id: slow, prompt: SLOW, checks: [grep slow shared.txt]},
		{id: gate, pattern: gate, approve: true, blocked_by: [slow]}, {id: last, prompt: MAKE, approve: true, blocked_by: [gate], checks: [test -f made]}]}`)
	submitter := f.Spawn(f.command(p, "run"))
	f.await(submitter.Log, "fast passed")
	f.must(writeFile(filepath.Join(f.model.Home, "merged"), ""))
	f.await(submitter.Log, `(?s)slow was not merged.*gate waits for approval`)
	if out := expect(t, f.command(p, "status"), 0); !regexp.MustCompile(`gate +awaiting approval`).MatchString(out) {
		t.Errorf("status says:\n%s", out)
	}
	expect(t, f.command(p, "approve", "", "last"), 2)
	expect(t, f.command(p, "approve", "", "gate"), 0)
	f.await(submitter.Log, "last waits for approval")
	expect(t, f.command(p, "cancel"), 0)
	f.finish(submitter, 4)
	f.await(filepath.Join(p.Dir, "shared.txt"), `\Afast\nslow\n\z`)
	f.audit("cancelled", submitter.Output())
	if kept := p.output(t, "patch", "show"); !strings.Contains(kept, "b/made") {
		t.Errorf("the work that waited for approval was not kept:\n%s", kept)
	}

	submitter = f.Spawn(f.command(p, "resume"))
	f.await(submitter.Log, "last waits for approval")
	expect(t, f.command(p, "approve", "", "last", "--reject"), 0)
	f.finish(submitter, 3)
	expect(t, f.command(p, "resume", "--yes"), 0)
	f.await(filepath.Join(p.Dir, "made"), "")

	p = f.project(`{steps: [{id: a, prompt: MAKE, checks: [test -f made]}, {id: b, prompt: DEAR, blocked_by: [a], checks: ['true']}]}`)
	if out := expect(t, f.command(p, "run", "--max-turns", "3"), 4); !strings.Contains(out, "limit of 3 turns") || !strings.Contains(out, "reeve-fleet resume") {
		t.Errorf("halted with:\n%s", out)
	}
	f.await(filepath.Join(p.Dir, "made"), "")
	if _, err := os.Stat(filepath.Join(f.model.Requests, "DEAR-2.txt")); err == nil {
		t.Error("the second step was given more than was left of the budget")
	}
	if kept := p.output(t, "patch", "show"); !strings.Contains(kept, "b/dear1") {
		t.Errorf("the work that the limit stopped was not kept:\n%s", kept)
	}

	for want, args := range map[string][]string{
		"cannot reach the remote":  {"--remote", filepath.Join(p.Home, "missing.git"), "--address", f.Address},
		"holds credentials":        {"--remote", "https://me:secret@127.0.0.1/repo.git", "--address", f.Address},
		"cannot reach Temporal":    {"--remote", f.Remote, "--address", strings.TrimPrefix(closedURL(t), "http://")},
		`flag(s) "remote" not set`: {"--address", f.Address},
	} {
		if out, err := p.Command(filepath.Join(binDir, "reeve-fleet"), append([]string{"run", "plan.yaml"}, args...)...).CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("wanted %q, got %v: %s", want, err, out)
		}
	}
}

// closedURL returns the address of a server of the test's own that has stopped.
func closedURL(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(nil)
	server.Close()
	return server.URL
}
