package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// commitAll commits the window's project on the branch main.
func (w *window) commitAll() {
	w.check(w.Command("sh", "-c", `git checkout -qB main && git config user.name T && git config user.email t@example.test &&
git add -A && git commit -qm start --allow-empty`).Run())
}

func (w *window) gitStatus() string {
	status, err := w.Command("git", "status", "--porcelain").Output()
	w.check(err)
	return string(status)
}

func TestTerminalPlanIsReadEditedAndApproved(t *testing.T) {
	plan := strings.ReplaceAll(numberedLines(30), "\n", `\n`)
	w := newWindow(t, `{"call": "write", "args": {"filePath": ".reeve/plans/port.md", "content": "# Steps\n`+plan+`"}}
{"call": "plan_exit", "args": {}}
{"text": "Carried out."}`, "app.conf", "port = 8080\n", "~/edit.sh", `echo "and one step of mine" >>"$1"`)
	w.commitAll()
	w.start(80, 24, "EDITOR='sh ~/edit.sh' reeve")
	w.see(`sisyphus.* · main`)
	w.say("/mode plan")
	w.see(`^  plan · `)
	w.say("plan it")
	w.see(`(?s)The plan ──.*line1\..*line30\..*ctrl\+g edits it`)
	w.keys("C-o")
	w.see(`(?s)plan is waiting for your answer.*Steps\n.*line1\..*q closes`)
	w.keys("q")
	w.see(`ctrl\+g edits it`)
	w.keys("C-g")
	w.see(`(?s)and one step of mine.*❯ 1`)
	w.keys("Enter")
	w.asked("3", `(?s)You are now the sisyphus agent.*edited the plan.*and one step of mine`)
	if text := w.idle(`Carried out\.(?s:.*)`); strings.Contains(text, "plan_exit") {
		t.Errorf("a tool's own name is shown:\n%s", text)
	}
	if saved := w.read(".reeve/plans/port.md"); !strings.HasSuffix(saved, "and one step of mine\n") || w.gitStatus() != "" {
		t.Errorf("the plan is %q, and git sees %q", saved, w.gitStatus())
	}
}

func TestTerminalAsksBeforeEditsAndEscStops(t *testing.T) {
	w := newWindow(t, `{"call": "task", "args": {"description": "Move it", "prompt": "move it", "subagent_type": "general"}}`+
		editPort+editPort+`{"text": "Moved."}`, "app.conf", "port = 8080\n",
		userSettings, `{"agent": {"prometheus": {"enabled": true}}}`)
	w.commitAll()
	w.open("")
	w.say("/mode plan")
	w.see(`^  prometheus · `)
	w.say("/mode ask")
	w.see(`sisyphus.*ask before edits`)
	w.say("move the port")
	w.see(`general wants to edit`, `Why: .*ask before edits`, `❯ y  Yes, once\n.*n  No`)
	w.keys("Escape")
	w.see(`Interrupted\.`)
	w.holds("app.conf", "port = 8080\n")

	w.say("/mode free")
	w.say("try again")
	w.idle(`Moved\.(?s:.*)`)
	w.holds("app.conf", "port = 9090\n")
	w.say("/status")
	w.see(`Branch +main`, `Mode +work freely`)
	w.write("mine.txt", "by hand\n")
	w.say("/diff tree")
	w.see(`Changes  2 files  \+2 -1  the uncommitted changes`, `mine.txt`)
	w.keys("q")
	w.say("/new")
	w.say("/sessions 9090")
	w.see(`Sessions · 9090`, `❯ .*sisyphus`)
}

func TestTerminalWorksInAWorktreeAndMergesIt(t *testing.T) {
	w := newWindow(t, editPort+`{"text": "Moved."}`, "app.conf", "port = 8080\n")
	w.commitAll()
	w.open("")
	w.say("/board")
	w.see(`ctrl\+t new in a worktree`)
	w.keys("C-t")
	w.see(`Name the worktree`)
	w.say("port")
	w.see(`New session on reeve/port`, `sisyphus.* · reeve/port`)
	w.say("move the port")
	w.idle(`Moved\.(?s:.*)`)
	w.holds("app.conf", "port = 8080\n")
	w.keys("C-d")
	w.see(`reeve/port has 0 commits · 1 uncommitted file`)
	w.keys("Down", "Enter")
	w.see(`Merged 1 commit of reeve/port into main`, `^exit 0`)
	w.holds("app.conf", "port = 9090\n")
}

func TestWorktreesShareApprovalsAndAreListed(t *testing.T) {
	turns := func(name string) string {
		return `{"when": "` + name + `", "call": "bash", "args": {"command": "touch made"}} {"when": "` + name + `", "text": "Finished."}`
	}
	w := newWindow(t, turns("MAIN")+turns("NAMED")+turns("OWN"), userSettings, `{"permission": {"bash": {"touch *": "ask"}}}`)
	w.commitAll()
	w.open("--prompt MAIN")
	w.see(`❯ y`)
	w.keys("Down", "Down", "Enter")
	w.idle(`Finished\.(?s:.*)`)

	own := filepath.Join(t.TempDir(), "own")
	w.check(w.Command("git", "worktree", "add", "-q", own).Run())
	w.reeve("run", "--dir", own, "OWN")
	w.reeve("run", "--worktree", "named", "NAMED")
	named, _ := filepath.Glob(filepath.Join(w.Home, ".local/share/reeve/checkouts/*/named/made"))
	if _, err := os.Stat(filepath.Join(own, "made")); err != nil || len(named) != 1 {
		t.Errorf("the approval did not reach both worktrees: %v, %q", err, named)
	}
	if list := w.reeve("session", "list"); !strings.Contains(list, "OWN") || !strings.Contains(list, "NAMED") {
		t.Errorf("the main checkout lists:\n%s", list)
	}
	w.say("/board")
	w.see(`NAMED .*reeve/named`)
}

func TestTerminalReviewShowsFindings(t *testing.T) {
	w := newWindow(t, `{"call": "findings", "args": {"summary": "It moves the port.", "findings": [
		{"severity": "high", "file": "app.conf", "line": 1, "title": "Wrong port", "body": "Nothing listens there."}]}}
		{"text": "Done."}`, "app.conf", "port = 8080\n")
	w.commitAll()
	w.write("app.conf", "port = 9090\n")
	w.open("")
	w.say("/review")
	w.idle(`app\.conf:1.*Wrong port(?s:.*)Nothing listens there(?s:.*)`)
	w.holds("app.conf", "port = 9090\n")
}
