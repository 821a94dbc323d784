package e2e

import (
	"regexp"
	"strings"
	"testing"
)

const (
	userSettings = "~/.config/opencode/opencode.json"
	editPort     = `{"call": "edit", "args": {"filePath": "app.conf", "oldString": "8080", "newString": "9090"}}`
)

func TestTerminalFixWithApproval(t *testing.T) {
	w := newWindow(t, `{"thinking": "Look first.\nA hidden second line.", "call": "read", "args": {"filePath": "app.conf"}}`+editPort+editPort+`
		{"call": "write", "args": {"filePath": "notes.txt", "content": "moved\n"}}
		{"text": "The port is **9090** now."}`,
		"app.conf", "port = 8080\n", userSettings, `{"permission": {"edit": "ask"}}`)
	w.open("")
	w.say("move the port")
	w.see(`sisyphus wants to edit`, `1 - port = 8080`, `1 \+ port = 9090`, `Why: .*edit: ask \(~/.config`, `Always allow edit "\*"`, `❯ y`)
	w.keys("n")
	w.say("ask again nicely")
	w.asked("3", "ask again nicely")
	w.holds("app.conf", "port = 8080\n")
	w.see(`(?s)✗ edit.*❯ y`)
	w.keys("a")
	text := w.idle(`The port is 9090 now.\n\n  Unverified: 2 files changed`)
	w.holds("app.conf", "port = 9090\n")
	w.once(text, `Allowed from now on: edit "*"`, "❯ move the port", "✓ read  app.conf", "✓ edit  app.conf  +1 -1", "∴ thought  Look first.", "% of context · $")
	if strings.Contains(text, "wants to") || strings.Contains(text, "hidden second") {
		t.Errorf("the approval or the reasoning stayed on the screen:\n%s", text)
	}

	w.say("/diff")
	w.see(`Changes  2 files  \+2 -1`, `notes.txt  \+1 -0`, `1 \+ port = 9090`)
	w.keys("q", "C-o")
	w.see(`Transcript`)
	w.keys("g")
	w.see(`A hidden second line`)
	w.keys("q")
	w.say("/context")
	w.see(`Context  .* of 200k tokens`, `results of read`, `system prompt: role`)
	w.say("/cost")
	w.see(`sisyphus +scripted/model .*\$0\.\d\d`)
	w.say("/permissions")
	w.see(`❯ edit \*`)
	w.keys("Enter")
	w.once(w.idle(`Revoked: edit \*`), "❯ move the port")
}

func TestTerminalAskLeavesTheDraftAlone(t *testing.T) {
	w := newWindow(t, `{"until": "$HOME/proceed", "call": "bash", "args": {"command": "touch ran"}}`, userSettings, `{"permission": {"bash": "ask"}}`)
	w.open("--prompt work")
	w.typeText("anyway")
	w.see(`^❯ anyway`)
	w.write("~/proceed", "")
	w.see(`your draft has the keyboard.*\n❯ anyway`)
	w.keys("a")
	w.see(`your draft has the keyboard.*\n❯ anywaya`)
	w.keys("Enter")
	w.see(`❯ y  Yes, once`)
	w.typeText("also this")
	w.see(`your draft has the keyboard.*\n❯ also this`)
	w.keys("Escape")
	w.see(`Interrupted\.(?s:.*)❯ anywaya\s+also this`)
}

func TestTerminalSteerQueueAndInterrupt(t *testing.T) {
	w := newWindow(t, `{"until": "$HOME/proceed", "call": "glob", "args": {"pattern": "*"}} {"text": "steered"} {"text": "dequeued"}
		{"call": "bash", "args": {"command": "echo begun; sleep 600"}} {"text": "carried on"}`)
	w.open("")
	w.say("first")
	w.asked("1", "first")
	w.say("a typo")
	w.see(`next step  a typo`)
	w.keys("Up")
	w.see(`^❯ a typo`)
	w.keys("C-w")
	w.say("nudge")
	w.typeText("afterwards")
	w.keys("M-Enter")
	w.see(`next step  a nudge`, `when done  afterwards`)
	w.write("~/proceed", "")
	w.see(`(?s)❯ a nudge.*steered.*❯ afterwards.*dequeued`)
	if second := w.asked("2", "a nudge"); strings.Contains(second, "afterwards") || strings.Contains(second, "typo") {
		t.Errorf("the second request has what was queued or taken back:\n%s", second)
	}

	w.idle("dequeued")
	w.say("run it")
	w.see(`│ begun`)
	w.say("never sent")
	w.typeText("nor this")
	w.keys("M-Enter")
	w.see(`when done  nor this`)
	w.keys("Escape")
	w.see(`sleep 600  stopped\n +│ begun\n\n  Interrupted\.\n\n❯ never sent\n  nor this\n`)
	w.keys("C-c", "Enter")
	w.see(`^❯ Carry on\.`)
	w.idle("carried on")
	if last := w.asked("5", "run it"); strings.Contains(last, "never sent") {
		t.Errorf("words that were handed back reached the model:\n%s", last)
	}
}

func TestTerminalSubagentAsksAndIsSteered(t *testing.T) {
	w := newWindow(t, `{"call": "task", "args": {"description": "tidy the build", "prompt": "CHILD", "subagent_type": "general"}}
		{"when": "CHILD", "call": "bash", "args": {"command": "touch tidied"}}
		{"when": "CHILD", "until": "$HOME/proceed", "call": "glob", "args": {"pattern": "*"}}
		{"when": "CHILD", "stall": true}
		{"call": "question", "args": {"questions": [{"question": "Try again?", "header": "Retry", "options": [{"label": "Yes", "description": "now"}]}]}}
		{"text": "left alone"}`, userSettings, `{"permission": {"bash": "ask"}}`)
	w.open("--prompt delegate")
	w.see(`◐ general  tidy the build  waits for you`, `general wants to run a command`, `\$ touch tidied`, `❯ y`)
	w.keys("Enter")
	w.asked("CHILD-2", "")
	choose := func(action string) {
		w.say("/tasks")
		w.see(`❯ ◐ general +tidy the build +running`)
		w.keys("Enter")
		w.say(action)
	}
	choose("open")
	w.see(`general: tidy the build`, `✓ bash  touch tidied`)
	w.keys("q")
	choose("steer")
	w.say("mind the cache")
	w.see(`To general: mind the cache`)
	w.write("~/proceed", "")
	w.asked("CHILD-3", "mind the cache")
	choose("cancel")
	w.see(`– general  tidy the build`, `sisyphus asks`, `❯ 1  Yes  now`)
	w.say("not today")
	w.see("left alone")
	w.asked("last", "not today")
}

func TestTerminalSendsACommandToTheBackground(t *testing.T) {
	w := newWindow(t, `{"call": "bash", "args": {"command": "echo serving; sleep 600"}} {"text": "it runs"}`)
	w.open("--prompt serve")
	w.see(`│ serving`)
	w.keys("C-b")
	w.see(`it runs\n\n  ◐ job .*in the background\n\n❯`)
}

func TestTerminalSendsTheUsersOwnCommandToTheBackground(t *testing.T) {
	w := newWindow(t, `{"text": "it runs"}`)
	w.open("")
	w.say("!echo serving; sleep 600")
	w.see(`│ serving`)
	w.keys("C-b")
	w.see(`◐ job .*in the background`)
	w.say("is it up")
	w.see(`it runs\n\n  ◐ job .*in the background\n\n❯`)
	w.asked("last", "task_id: job_")
	w.say("!sleep 601 &")
	w.see(`A process that it started is still running`)
	w.see(`◐ job +sleep 601`)
}

func TestTerminalSendsACheckToTheBackground(t *testing.T) {
	w := newWindow(t, editPort+`{"text": "moved it"} {"text": "still here"}`,
		"app.conf", "port = 8080\n", "check.sh", "until [ -e \"$HOME/proceed\" ]; do sleep 0.05; done\n")
	w.open("")
	w.say("/check sh check.sh")
	w.say("move the port")
	w.see(`◐ check +sh check.sh`)
	w.keys("C-b")
	w.say("are you there")
	w.see(`still here\n\n  ◐ check +sh check.sh  in the background`)
	w.write("~/proceed", "")
	w.idle(`(?s)Without the change +passes\n +PASSED`)
}

func TestTerminalShowsTheBranchThatUndoReturnsTo(t *testing.T) {
	w := newWindow(t, `{"call": "bash", "args": {"command": "git switch -c topic"}} {"text": "switched"}`, "app.conf", "port = 8080\n")
	w.needObserver()
	w.open("--prompt 'start a branch'")
	w.idle("switched")
	w.see(`· topic ·`)
	w.say("/undo files")
	w.see(`restored .git/HEAD`, `· (main|master) ·`)
}

func TestTerminalUndoRedoAndResume(t *testing.T) {
	w := newWindow(t, editPort+`{"call": "write", "args": {"filePath": "notes.txt", "content": "agent\n"}} {"text": "moved it"} {"text": "resumed"}`,
		"app.conf", "port = 8080\n")
	w.open("--prompt 'move the port'")
	w.idle("Unverified")
	w.write("notes.txt", "agent\nthe user's own line\n")
	w.say("/undo")
	w.see(`spare +notes.txt`, `restore +app.conf`, `❯ both`, `force`)
	w.keys("Enter")
	w.see(`restored app.conf`, `spared +notes.txt`, `\n❯ move the port\n  sisyphus`)
	w.holds("app.conf", "port = 8080\n")
	w.holds("notes.txt", "agent\nthe user's own line\n")
	w.keys("C-x", "r")
	w.see(`Reversed the last undo`, `^❯\n  sisyphus`)
	w.holds("app.conf", "port = 9090\n")
	w.say("/undo files")
	w.see(`Took back in part the changes of: move the port`)
	w.holds("app.conf", "port = 8080\n")
	w.say("/diff session")
	w.see(`has left no file changed`)
	w.keys("C-c", "C-c")

	resume := regexp.MustCompile(`To carry on: (reeve -s \w+)`).FindStringSubmatch(w.see(`^exit 0`))
	if resume == nil {
		t.Fatalf("no command to resume:\n%s", w.text())
	}
	w.start(80, 24, resume[1])
	w.see(`── move the port ──`, `✓ edit  app.conf  \+1 -1`, `moved it`, `% of context`)
	w.say("and now")
	w.idle("resumed")
	w.asked("last", "move the port.*moved it.*and now")

	w.say("/new")
	w.see(`New session`)
	w.say("/sessions")
	w.see(`❯ move the port .*just now`)
	w.keys("Enter")
	w.see(`(?s)New session.*── move the port ──.*resumed`)
	w.say("/fork")
	w.see(`Fork at`)
	w.keys("Down", "Enter")
	w.see(`move the port \(fork\)`, `Unverified.*\n\n❯ and now\n  sisyphus`)
}

func TestTerminalProviderErrorKeepsTheWork(t *testing.T) {
	w := newWindow(t, `{"text": "half a\nreply that", "cut": true} {"status": 401, "text": "bad key"} {"text": "back again"}`)
	w.open("")
	w.say("/nonsense")
	w.see(`✗ unknown command "nonsense"`, `^❯ /nonsense`)
	w.keys("C-u")
	w.say("hello")
	w.typeText("a draft")
	w.once(w.see(`Trying again in`, `enter tries again`, `^❯ a draft`), "bad key")
	w.keys("C-u", "Enter")
	w.idle("back again")
}

func TestTerminalCommandsMentionsAndShell(t *testing.T) {
	w := newWindow(t, `{"text": "one"} {"text": "two"} {"text": "three"} {"side": true, "text": "\"Tidy the parser\""} {"side": true, "text": "A summary."}`,
		"src/deep/parser.go", "package marker\n", ".opencode/command/greet.md", "---\ndescription: Say hello\n---\nGreet $ARGUMENTS warmly\n",
		"dot.png", "GIF89a\x01\x00\x01\x00\x00\x00\x00;")
	w.open("")
	w.typeText("please tidy, without changing what it does, the file @prsr")
	w.see(`❯ src/deep/parser.go`)
	w.keys("Tab", "Enter")
	w.see(`\+ src/deep/parser.go`)
	w.asked("1", "package marker")
	w.idle("one")
	w.check(eventually("the title", func() bool { return strings.Contains(w.raw(), "\x1b]2;reeve: Tidy the parser\a") }))

	w.say("!echo sum$((40+2))")
	w.idle(`│ sum42`)
	w.keys("C-p")
	w.say("say hello")
	w.say("Ada")
	w.see(`^❯ /greet Ada`)
	w.asked("2", "sum42.*Greet Ada warmly")
	w.idle("two")

	w.typeText("/ag")
	w.keys("Down", "Up", "Tab")
	w.say("plan")
	w.say("/model scripted/other")
	w.see(`^  plan · other`)
	w.paste("'" + w.path("dot.png") + "'")
	w.say("what is this")
	w.see(`❯ \[image dot.png\] what is this\n  \+ dot.png`)
	w.idle("three")
	w.check(awaitFile(w.Requests+"/3.json", regexp.MustCompile(`"model":"other"`)))
	w.keys("Tab")
	w.see(`^  sisyphus · other`)

	w.say("/export out.md")
	w.idle(`out.md`)
	w.once(w.read("out.md"), "# Tidy the parser", "Greet Ada warmly", "## plan (scripted/other)")
	w.say("/export out.md")
	w.see(`out.md exists already`)
	w.say("/copy")
	w.see(`asked the terminal to copy`)
	w.check(eventually("the copy", func() bool { return strings.Contains(w.raw(), "\x1b]52;c;dGhyZWU=\a") }))
	w.say("/compact")
	w.idle(`Compacted the conversation`)
}

func TestTerminalCheckFailsThenPasses(t *testing.T) {
	w := newWindow(t, `{"call": "edit", "args": {"filePath": "app.conf", "oldString": "8080", "newString": "9000"}} {"text": "all done"}
		{"call": "edit", "args": {"filePath": "app.conf", "oldString": "9000", "newString": "9090"}} {"text": "really done"}`,
		"app.conf", "port = 8080\n", "check.sh", "grep 9090 app.conf || { echo wrong port; exit 1; }\n")
	w.open("")
	w.say("/check")
	w.say("sh check.sh")
	w.see(`CHECK +sh check.sh must pass`, `· 1 check`)
	w.say("/check sh check.sh")
	w.say("/verify")
	w.idle(`FAILED  no file changed`)
	w.see(`· 1 check`)
	w.say("move the port")
	text := w.idle(`PROVEN  1 file changed`)
	w.see(`(?s)all done.*VERIFY  ✗ .*sh check.sh.*│ wrong port.*retry 1 of 3.*really done.*VERIFY  ✓ .*sh check.sh`)
	w.once(text, "retry 1", "PROVEN")
	w.say("/receipt")
	w.see(`Receipt: proven`)
	w.say("/receipt proof.MD")
	w.see(`Saved`)
	w.once(w.read("proof.MD"), "## Receipt: proven")
}

func TestTerminalShowsCriteriaAndAPlan(t *testing.T) {
	w := newWindow(t, `{"call": "criteria", "args": {"criteria": [{"id": "made", "state": "The first file exists in the project", "checks": ["test -f one"]}]}}
		{"call": "dispatch", "args": {"steps": [{"id": "first", "state": "One exists", "prompt": "ONE", "checks": ["test -f one"]},
			{"id": "second", "pattern": "gate", "checks": ["false"], "blocked_by": ["first"]},
			{"id": "third", "prompt": "never", "blocked_by": ["second"]}]}}
		{"when": "ONE", "until": "$HOME/proceed", "call": "bash", "args": {"command": "touch one"}}`)
	w.start(80, 40, "reeve --prompt build")
	w.see(`GOAL +○ The first file exists in the project  test -f one`, `○ first  One exists`, `○ second .*after first`,
		`◐ plan  0 of 3 steps passed\n    ◐ step  first`)
	w.keys("C-b")
	w.see(`✓ dispatch .*in the background(?s:.*)◐ plan  0 of 3`)
	w.write("~/proceed", "")
	w.see(`✓ step  first`, `✗ step  second`, `– step  third  blocked`, `VERIFY  ✓ The first file exists`)
}

func TestTerminalListsServersThatFail(t *testing.T) {
	w := newWindow(t, `{"text": "unused"}`, userSettings, `{"mcp": {"broken": {"type": "local", "command": ["sh", "-c", "echo no luck >&2; exit 1"]}}}`)
	w.open("")
	w.say("/mcp")
	w.see(`broken: (?s:.*)no luck`, `❯ ✗ broken +failed`)
}

func TestTerminalAsksBeforeATestMayChange(t *testing.T) {
	const bend = `{"call": "write", "args": {"filePath": "app_test.sh", "content": "grep -q 8080 app.conf\n"}}`
	w := newWindow(t, `{"call": "read", "args": {"filePath": "app_test.sh"}}`+bend+`{"text": "fixed"} {"text": "the test is wrong"}`,
		"app.conf", "port = 8080\n", "app_test.sh", "grep -q 9090 app.conf\n")
	w.open("--yes")
	w.say("/check sh app_test.sh")
	w.say("make it pass")
	w.see(`retry 1 of 3`, `the test is wrong`, `(?s)changes to tests accepted.*app_test.sh.*\+ grep -q 8080`, `❯ y +Yes, once`)
	w.keys("y")
	w.idle(`(?s)SELF-CHECKED.*allowed to change: app_test.sh`)
}
