package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// absent fails the test if the model was sent one of these requests.
func (f *fleet) absent(requests string) {
	f.t.Helper()
	if again, _ := filepath.Glob(filepath.Join(f.model.Requests, requests)); again != nil {
		f.t.Errorf("steps that had passed were done again: %v", again)
	}
}

func TestFleetOutlivesItsWorkflow(t *testing.T) {
	t.Parallel()
	f := newFleet(t, does("EARLY", "echo early >> log")+does("LATE", "echo late >> log")+
		`{"when": "MIDDLE", "until": "$HOME/go", "call": "bash", "args": {"command": "echo middle >> log"}} {"when": "MIDDLE", "text": "Added a line."}
		{"when": "FINAL", "text": "thinking", "stall": true} {"when": "FINAL", "call": "bash", "args": {"command": "echo final >> log"}}`)
	// The order of the merges is not that of the file.
	p := f.project(`{steps: [{id: d, prompt: FINAL, blocked_by: [c], checks: [grep final log]}, {id: c, prompt: LATE, blocked_by: [b], checks: [grep late log]},
		{id: b, prompt: MIDDLE, blocked_by: [a], checks: [grep middle log]}, {id: a, prompt: EARLY, checks: [grep early log]}]}`)
	submitter := f.Spawn(f.command(p, "run"))
	f.await(submitter.Log, "a passed")
	submitter.Kill()
	if out := expect(t, p.Command("reeve", "plan", "resume"), 2); !strings.Contains(out, "reeve-fleet resume") {
		t.Errorf("a local resume said:\n%s", out)
	}
	f.must(writeFile(filepath.Join(f.model.Home, "go"), ""))
	f.await(filepath.Join(f.model.Requests, "FINAL-1.txt"), "")
	f.ReplaceServer()

	refs := f.Refs()
	if out := expect(t, f.command(p, "resume"), 2); !strings.Contains(out, "--server-lost") || f.Refs() != refs || refs == "" {
		t.Errorf("another server should change nothing. It said:\n%s\nThe refs were:\n%s\nThey are:\n%s", out, refs, f.Refs())
	}
	expect(t, f.command(p, "resume", "--server-lost"), 0)
	f.await(filepath.Join(p.Dir, "log"), `\Aearly\nmiddle\nlate\nfinal\n\z`)
	f.absent("*[EY]-3.txt")
}

func TestFleetOutlivesItsRemote(t *testing.T) {
	t.Parallel()
	f := newFleet(t, does("EARLY", "echo early >> log"))
	hook := filepath.Join(f.Remote, "hooks", "update")
	f.must(writeFile(hook, "#!/bin/sh\ncase $1 in */merge/*) exit 1;; */work/*) test -f refused || ! touch refused;; esac\n"))
	f.must(os.Chmod(hook, 0o755))
	p := f.project(`{steps: [{id: a, prompt: EARLY, checks: [grep early log]}]}`)
	inHook := func(cmd *exec.Cmd) *exec.Cmd { // of the user's own repository
		cmd.Env = append(cmd.Env, "GIT_WORK_TREE="+p.Dir)
		return cmd
	}
	expect(t, inHook(f.command(p, "run")), 1)
	f.must(os.Remove(hook))
	expect(t, f.command(p, "resume"), 0)
	f.await(filepath.Join(p.Dir, "log"), `\Aearly\n\z`)
	f.absent("EARLY-3.txt")
}

func TestFleetResumesWhatNobodyFollowed(t *testing.T) {
	t.Parallel()
	f := newFleet(t, does("EARLY", "echo early >> log")+
		`{"when": "HALF", "call": "bash", "args": {"command": "touch half"}} {"when": "HALF", "text": "thinking", "stall": true}`)
	p := f.project(`{steps: [{id: a, prompt: HALF, checks: ['true']}, {id: b, prompt: EARLY, approve: true, blocked_by: [a], checks: [grep early log]},
		{id: c, pattern: gate, approve: true, blocked_by: [b]}]}`)
	submitter := f.Spawn(f.command(p, "run"))
	f.await(filepath.Join(f.model.Requests, "HALF-2.txt"), "")
	submitter.Kill()
	expect(t, f.command(p, "cancel"), 0)

	submitter = f.Spawn(f.command(p, "resume", "--history-events", "20"))
	f.await(submitter.Log, "b waits for approval")
	submitter.Kill()
	f.audit("approved", expect(t, f.command(p, "resume", "--yes"), 0))
	f.await(filepath.Join(p.Dir, "log"), `\Aearly\n\z`)
	if kept := p.output(t, "patch", "show"); !strings.Contains(kept, "b/half") {
		t.Errorf("the cancelled work was not kept:\n%s", kept)
	}
}

func TestFleetRedoesOnlyWhatConflictsWithTheUser(t *testing.T) {
	t.Parallel()
	f := newFleet(t, does("EARLY", "echo early >> log")+does("LATE", "echo late >> log")+
		`{"when": "SHARE", "each": true, "until": "$HOME/go", "call": "bash", "args": {"command": "echo step >> shared.txt"}} {"when": "SHARE", "text": "Added a line."}
		{"when": "SHARE", "call": "bash", "args": {"command": "echo step >> shared.txt"}} {"when": "SHARE", "text": "Added it again."}`)
	p := f.project(`{steps: [{id: a, prompt: EARLY, checks: [grep early log]}, {id: b, prompt: SHARE, checks: [grep step shared.txt]},
		{id: c, prompt: LATE, blocked_by: [a, b], checks: [grep late log]}, {id: bad, pattern: gate, checks: ['false']}]}`)
	submitter := f.Spawn(f.command(p, "run"))
	f.await(submitter.Log, "on the fleet")
	f.must(writeFile(filepath.Join(p.Dir, "shared.txt"), "first\nmine\n"))
	f.must(writeFile(filepath.Join(f.model.Home, "go"), ""))
	f.finish(submitter, 3)
	f.await(filepath.Join(p.Dir, "shared.txt"), `\Afirst\nmine\nstep\n\z`)
	f.await(filepath.Join(p.Dir, "log"), `\Aearly\nlate\n\z`)
	f.absent("EARLY-3.txt")
	f.absent("LATE-3.txt")
	if out := submitter.Output(); strings.Count(out, "bad started") != 1 || !strings.Contains(out, "3 of 4 steps passed") {
		t.Errorf("only the step that conflicts should run again:\n%s", out)
	}
}
