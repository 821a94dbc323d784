package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/reeve/reeve/api"
)

// gated returns the turns of a prompt whose command prints a line, and then waits for a file of that name.
func gated(name string) string {
	return strings.ReplaceAll(`
		{"when": "NAME", "call": "bash", "args": {"command": "echo so far $((40+2)); until test -e NAME; do sleep 0.05; done"}}
		{"when": "NAME", "text": "NAME is finished.", "pace_ms": 5}`, "NAME", name)
}

func (w *window) reeve(args ...string) string {
	w.t.Helper()
	out, err := w.Command("reeve", args...).Output()
	if err != nil {
		w.t.Fatalf("reeve %s: %v: %s", args[0], err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestTerminalBoardHasThreeSessionsAtOnce(t *testing.T) {
	w := newWindow(t, gated("ALPHA")+gated("GAMMA")+`
		{"when": "BETA", "call": "bash", "args": {"command": "touch asked.txt"}} {"when": "BETA", "text": "BETA is finished."}`,
		userSettings, `{"permission": {"bash": {"touch *": "ask"}}}`)
	w.reeve("run", "--detach", "GAMMA") // in another host, since tmux changes the environment
	w.open("--prompt ALPHA")
	w.see(`so far 42`)
	w.say("/new")
	w.see(`New session`)
	w.say("BETA")
	w.see(`wants to.* in "BETA"(.*\n)*.*❯ y`)
	w.keys("C-x", "b")
	w.see(`Board.*\n.*\? BETA +needs you · main · open.*\n.*▸ GAMMA +working · main.*\n.*▸ ALPHA +working`)

	w.typeText("GAMMA\r")
	w.see(`(?s)GAMMA.*❯ GAMMA.*so far 42`)
	w.write("GAMMA", "")
	w.idle(`GAMMA is finished(.*\n)*?`)

	w.write("ALPHA", "")
	w.say("/board")
	w.see(`ALPHA +idle`)
	w.keys("Enter")
	w.see(`wants to.* in "BETA"(.*\n)*.*❯`)
	w.keys("Enter")
	w.see(`BETA is finished`)
	w.holds("asked.txt", "")
}

func TestWorkOutlivesItsTerminal(t *testing.T) {
	w := newWindow(t, gated("ALPHA")+`{"when": "AFTER", "text": "The queued one ran."}`)
	w.open("--prompt ALPHA")
	w.see(`so far 42`)
	w.typeText("AFTER")
	w.keys("M-Enter")
	w.see(`when done +AFTER`)
	w.tmux("kill-session", "-t", w.target())
	w.awaitExit()

	id := regexp.MustCompile(`ses_\w+`).FindString(w.reeve("ps"))
	w.open("-s " + id)
	w.see(`so far 42`)
	w.keys("C-d")
	w.see(`Leave it running`)
	w.keys("Enter")
	w.see(`^It is still at work. To join it`, `^exit 0`)

	w.write("ALPHA", "")
	if said := w.reeve("wait", id); !strings.Contains(said, "The queued one ran.") {
		t.Errorf("wait printed %q", said)
	}
	w.check(eventually("the host to exit by itself", func() bool { return len(w.hosts()) == 0 }))
}

func TestTerminalStopsWorkOnLeavingIfAsked(t *testing.T) {
	w := newWindow(t, gated("ALPHA"))
	w.open("--prompt ALPHA")
	w.see(`so far 42`)
	w.say("/exit")
	w.see(`Stop it`)
	w.keys("Down", "Enter")
	w.see(`^To carry on`, `^exit 0`)
	w.check(eventually("the host to exit by itself", func() bool { return len(w.hosts()) == 0 }))
}

func TestTerminalSurvivesAKilledHost(t *testing.T) {
	w := newWindow(t, gated("ALPHA"))
	w.open("--prompt ALPHA")
	w.see(`so far 42`)
	w.signalHosts(syscall.SIGKILL)
	w.see(`Cut off when the host ended`, `Nothing is lost`)
	w.keys("Enter")
	w.see(`ALPHA is finished`)
}

func TestTerminalStartsNothingBehindACutOffJob(t *testing.T) {
	w := newWindow(t, gated("ALPHA"))
	w.open("--prompt ALPHA")
	w.see(`so far 42`)
	w.keys("now commit it")
	w.see(`❯ now commit it`)
	w.keys("M-Enter")
	w.see(`when done  now commit it`)
	w.signalHosts(syscall.SIGKILL)
	w.see(`Nothing is lost`)
	w.say("/new")
	w.see(`New session(.*\n)*❯ now commit it`)
}

// cutOffJobs kills a host that has one job under way and one waiting, each with its own terms, and returns their session.
func cutOffJobs(t *testing.T) (w *window, id string) {
	w = newWindow(t, gated("ALPHA")+`{"when": "AFTER", "text": "The queued one ran."}`, "note.txt", "an attached note")
	id = w.reeve("run", "--detach", "--check", "true", "--receipt", "first.json", "--append-system-prompt", "Be terse.", "ALPHA")
	w.reeve("run", "--detach", "-s", id, "--agent", "build", "--check", "test -d .", "AFTER that", "-f", "note.txt")
	w.asked("ALPHA-1", "")
	w.signalHosts(syscall.SIGKILL)
	w.write("ALPHA", "")
	said, err := w.Command("reeve", "wait", id).CombinedOutput()
	if err == nil || !regexp.MustCompile(`(?s)- ALPHA.*- AFTER that · agent build · check test -d \. · 1 attachment.*reeve resume`).Match(said) {
		t.Errorf("wait ended with %v, and printed %q", err, said)
	}
	return w, id
}

func TestCutOffJobsResumeWhole(t *testing.T) {
	w, id := cutOffJobs(t)
	w.reeve("resume", id)
	if said := w.reeve("wait", id); !strings.Contains(said, "The queued one ran.") || !strings.Contains(said, "test -d .") {
		t.Errorf("wait printed %q", said)
	}
	w.asked("ALPHA-2", `Be terse\..*Carry on\.`)
	w.asked("AFTER-1", "an attached note")
	if !strings.Contains(w.read("first.json"), `"verdict"`) || !strings.Contains(w.reeve("export", id), `"agent": "build"`) {
		t.Error("a job lost its receipt or its agent")
	}
	if first := regexp.MustCompile(`"text": .*`).FindString(w.reeve("export", id)); !strings.Contains(first, `"ALPHA"`) {
		t.Errorf("the export starts with %s", first)
	}
	if said, _ := w.Command("reeve", "resume", id).CombinedOutput(); !strings.Contains(string(said), "has no job") {
		t.Errorf("a second resume printed %q", said)
	}
}

func TestCutOffJobsOutlastANewPrompt(t *testing.T) {
	w, id := cutOffJobs(t)
	w.open("-s " + id)
	w.see(`(?s)and kept:.*- ALPHA.*- AFTER that`)
	w.say("go on")
	w.see(`ALPHA is finished(.*\n)*.*and kept:\n.*- AFTER that`)
	w.keys("Enter")
	if text := w.idle(`The queued one ran(?s:.*)`); strings.Contains(text, "❯ enter carries on") {
		t.Errorf("it still offers to carry on:\n%s", text)
	}
}

func TestKilledHostKeepsASteer(t *testing.T) {
	w := newWindow(t, gated("ALPHA"))
	w.open("--prompt ALPHA")
	w.see(`so far 42`)
	w.say("a late thought")
	w.see(`next step +a late thought`)
	w.say("/status") // it is answered after the steer has been stored
	w.see(`Branch +main`)
	w.signalHosts(syscall.SIGKILL)
	w.see(`(?s)Cut off when the host ended.*a late thought`)
	w.keys("Enter")
	w.asked("ALPHA-2", "a late thought")
}

func TestTerminalJoinsAServersSession(t *testing.T) {
	w := newWindow(t, `{"call": "bash", "args": {"command": "touch asked.txt"}} {"text": "It is made."} {"text": "Later."}`, userSettings, `{"permission": {"bash": {"touch *": "ask"}}}`)
	address, password := w.serve("serve")
	conn, err := api.NewClient(address, "", api.Login{Password: password})
	w.check(err)
	_, err = api.Start.Do(t.Context(), conn, api.Job{Create: true, Prompt: api.Prompt{Session: "ses_served", Text: "make it"}})
	w.check(err)
	w.check(eventually("ps to list it", func() bool { return strings.Contains(w.reeve("ps"), "needs you") }))
	w.reeve("run", "--detach", "-s", "ses_served", "--check", "true", "--receipt", "later.json", "and later")
	w.open("-s ses_served")
	w.see(`wants to(.*\n)*.*❯ y`)
	w.keys("Enter")
	w.see(`It is made`, `Later\.`)
	if said := w.reeve("wait", "ses_served"); !strings.Contains(said, "Later.") || w.read("later.json") == "" {
		t.Errorf("wait printed %q", said)
	}
}

func TestAgentsCannotReachAServersSocket(t *testing.T) {
	w := newWindow(t, `
		{"when": "PRY", "call": "bash", "args": {"command": "reeve ps >seen 2>&1; echo exit $? >>seen"}}
		{"when": "PRY", "text": "Looked."}`)
	address, password := w.serve("serve")
	w.reeve("run", "--attach", address, "-p", password, "--yes", "PRY")
	mustShow(t, w.read("seen"), "!ses_", "!not found", "exit 1")
}

func TestAgentsCannotReadQueuedJobs(t *testing.T) {
	w := newWindow(t, gated("ALPHA")+`
		{"when": "PRY", "call": "bash", "args": {"command": "sh look.sh"}}
		{"when": "PRY", "text": "Looked."}`, "look.sh", "grep -rh made-up ~/.local/share/reeve/queued >seen; echo tried >>seen")
	cmdConfined(nil, w.project, nil)
	id := w.reeve("run", "--detach", "ALPHA")
	w.reeve("run", "--detach", "-s", id, "a made-up secret")
	w.reeve("run", "PRY")
	w.reeve("stop", id)
	w.holds("seen", "tried\n")
}

// cutOffJob runs a job in the background until it has made a request, kills its host, and returns its session.
func (w *window) cutOffJob(request string, args ...string) string {
	id := w.reeve(append([]string{"run", "--detach"}, args...)...)
	w.asked(request, "")
	w.signalHosts(syscall.SIGKILL)
	w.check(eventually("the host to end", func() bool { return len(w.hosts()) == 0 }))
	return id
}

func (w *window) fails(pattern string, args ...string) {
	w.t.Helper()
	if said, err := w.Command("reeve", args...).CombinedOutput(); err == nil || !regexp.MustCompile(pattern).Match(said) {
		w.t.Errorf("reeve %s ended with %v, and printed %q", args[0], err, said)
	}
}

func TestResumedJobGetsOnlyWhatIsLeftOfItsLimits(t *testing.T) {
	const dear = `{"when": "DEAR", "input": 100000, "call": "bash", "args": {"command": "echo $N"}}`
	for flag, limit := range map[string]string{"--max-cost=0.5": `cost limit of \$0.5`, "--max-turns=2": "limit of 2 turns"} {
		t.Run(flag, func(t *testing.T) {
			w := newWindow(t, dear+`{"when": "DEAR", "stall": true}`+dear+`{"when": "DEAR", "text": "Overspent."}`)
			id := w.cutOffJob("DEAR-2", flag, "DEAR")
			w.reeve("resume", id)
			w.fails(limit, "wait", id)
			w.asked("DEAR-3", "Carry on")
		})
	}
}

func TestResumedJobGetsNoOtherRules(t *testing.T) {
	w := newWindow(t, `{"stall": true} {"text": "Carried on."}`)
	plain := w.Env
	strict := append(slices.Clip(plain), `OPENCODE_PERMISSION={"bash": "deny"}`)
	w.Env = strict
	id := w.cutOffJob("1", "--yes", "go")
	w.Env = plain
	w.fails(`(?s)OPENCODE_PERMISSION.*still kept`, "resume", id)
	w.Env = strict
	w.reeve("resume", id)
	mustShow(t, w.reeve("wait", id), "Carried on")
}

func TestJobThatCannotResumeIsStillKept(t *testing.T) {
	w, id := cutOffJobs(t)
	const model = "~/.config/opencode/config.json"
	settings := w.read(model)
	w.write(model, "{}")
	w.fails("still kept", "resume", id)
	w.write(model, settings)

	w.check(os.Remove(w.path("note.txt")))
	w.reeve("resume", id)
	w.fails(`(?s)and kept:.*- AFTER that`, "wait", id)
	w.write("note.txt", "an attached note")
	w.reeve("resume", id)
	mustShow(t, w.reeve("wait", id), "The queued one ran")
}
