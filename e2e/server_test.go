package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/reeve/reeve/internal/sys/testenv"
)

// servedProject is a repository with a scripted model, and a place where the
// JavaScript in testdata/server finds its packages.
type servedProject struct {
	*project
	scripts string
}

func newServedProject(t *testing.T, model string, files map[string]string) *servedProject {
	t.Helper()
	p := withScripts(t, newProject(t))
	turns, err := os.ReadFile(filepath.Join("testdata/server", model))
	if err == nil {
		_, err = p.Model(string(turns), modelOptions{})
	}
	for name, content := range files {
		err = errors.Join(err, writeFile(filepath.Join(p.Dir, name), content))
	}
	p.must(errors.Join(err, p.Repo()))
	return p
}

func withScripts(t *testing.T, plain *project) *servedProject {
	t.Helper()
	testenv.Need(t, "node")
	modules := filepath.Dir(filepath.Dir(testenv.Need(t, "playwright-core")))
	p := &servedProject{project: plain, scripts: t.TempDir()}
	p.must(errors.Join(os.CopyFS(p.scripts, os.DirFS("testdata/server")), os.Symlink(modules, filepath.Join(p.scripts, "node_modules"))))
	return p
}

// serve starts a server for the rest of the test, and sets $SERVER and $PASSWORD from what it prints.
func (p *project) serve(args ...string) (address, password string) {
	p.t.Helper()
	cmd := p.Command("reeve", args...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err := errors.Join(err, cmd.Start()); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() {
		if err := errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()); err != nil {
			p.t.Errorf("the server ended with %v: %s", err, &stderr)
		}
	})
	if _, err := fmt.Fscanf(stdout, "reeve server listening on %s\nusername: opencode\npassword: %s", &address, &password); err != nil {
		p.t.Fatalf("reading what the server printed: %v", err)
	}
	p.Env = append(p.Env, "SERVER="+address, "PASSWORD="+password)
	return address, password
}

func (p *servedProject) node(script string) {
	p.t.Helper()
	if out, err := p.Command("node", filepath.Join(p.scripts, script)).CombinedOutput(); err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

const askingSettings = `{
  "permission": {"bash": {"*": "allow", "touch *": "ask"}},
  "command": {"greet": {"template": "HELLO to $ARGUMENTS"}}
}`

func TestOpenCodeSDK(t *testing.T) {
	t.Parallel()
	p := newServedProject(t, "sdk.jsonl", map[string]string{"opencode.json": askingSettings, "notes.txt": "one\n"})
	p.Env = append(p.Env, "OTHER="+t.TempDir())
	p.serve("serve")
	p.node("sdk-v2.mjs")
}

// The SDK's default entry point starts the server itself, under OpenCode's name.
func TestOpenCodeSDKStartsReeve(t *testing.T) {
	t.Parallel()
	p := newServedProject(t, "sdk.jsonl", map[string]string{"opencode.json": askingSettings, "notes.txt": "one\n"})
	if err := os.Symlink(filepath.Join(binDir, "reeve"), filepath.Join(p.scripts, "opencode")); err != nil {
		t.Fatal(err)
	}
	p.Env = append(p.Env, "PATH="+p.scripts+string(os.PathListSeparator)+os.Getenv("PATH"))
	p.node("sdk-v1.mjs")
}

// With $REEVE_SCREENSHOTS naming a folder, this also saves a picture of every view there.
func TestWebPage(t *testing.T) {
	t.Parallel()
	chromium := testenv.Need(t, "chromium")
	plan, err := os.ReadFile("testdata/server/plan.yaml")
	if err != nil {
		t.Fatal(err)
	}
	p := newServedProject(t, "page.jsonl", map[string]string{
		"opencode.json": `{"permission": {"bash": {"touch *": "ask"}, "read": {"secrets/*": "deny"}}}`,
		"plan.yaml":     string(plan), "secrets/key.txt": "hidden\n", "schema.sql": "CREATE TABLE accounts (\n  id INTEGER,\n  name TEXT\n);\n",
		"api.py": "def account(row):\n    return {\"id\": row[0], \"name\": row[1]}\n",
	})
	// This stands in for the user's browser, and passes on the address that it is given.
	browser := filepath.Join(p.Home, "browser")
	if err := os.WriteFile(browser, []byte("#!/bin/sh\nprintf %s \"$1\" >\"$HOME/opened\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	p.Env = append(p.Env, "BROWSER="+browser, "CHROMIUM="+chromium, "SCREENSHOTS="+os.Getenv("REEVE_SCREENSHOTS"))
	p.serve("web")
	if err := awaitFile(filepath.Join(p.Home, "opened"), regexp.MustCompile(`#ticket=\w+$`)); err != nil {
		t.Fatal(err)
	}
	p.node("page.mjs")
}

// The page must lose no words, and say truly what happened.
func TestWebPageControls(t *testing.T) {
	t.Parallel()
	chromium := testenv.Need(t, "chromium")
	p := newServedProject(t, "controls.jsonl", map[string]string{
		"opencode.json": `{"permission": {"bash": {"touch *": "ask"}}}`,
		"old.txt":       "it will move\n", "tool.sh": "true\n", "draft.txt": "it will move, and change a little\n",
		"plan.yaml": "goal: gated\nsteps:\n- {id: gated, prompt: GATED, approve: true, checks: [test -s gated.txt]}\n- {id: doomed, prompt: DOOMED, checks: ['false']}\n",
	})
	p.Env = append(p.Env, "CHROMIUM="+chromium, "SCREENSHOTS="+os.Getenv("REEVE_SCREENSHOTS"))
	p.serve("serve")
	p.node("controls.mjs")
}

func TestWebPageImportsExportsAndSignsIn(t *testing.T) {
	chromium := testenv.Need(t, "chromium")
	p := withScripts(t, newAccount(t).project)
	old := filepath.Join(p.Home, ".claude/projects", regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(p.Dir, "-"), "a.jsonl")
	p.must(errors.Join(p.Repo(), writeFile(old, `{"type": "user", "message": {"content": "An <b>old</b> question"}}`)))
	p.Env = append(p.Env, "CHROMIUM="+chromium, "SCREENSHOTS="+os.Getenv("REEVE_SCREENSHOTS"))
	p.Env = append(p.Env, `OPENCODE_CONFIG_CONTENT={"disabled_providers": ["ollama", "lmstudio", "llama.cpp", "vllm"]}`) // or the page would call this machine's
	p.serve("serve")
	p.node("setup.mjs")
}

func TestWebPageSharesTheBoard(t *testing.T) {
	chromium := testenv.Need(t, "chromium")
	turns, err := os.ReadFile("testdata/server/board.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	w := newWindow(t, string(turns), userSettings, `{"permission": {"bash": {"touch *": "ask"}}}`)
	p := withScripts(t, w.project)
	w.open("--prompt TERMINAL")
	p.Env = append(p.Env, "CHROMIUM="+chromium, "SCREENSHOTS="+os.Getenv("REEVE_SCREENSHOTS"), "TERMINAL="+w.state+"/socket")
	p.serve("serve")
	p.node("board.mjs")
}

func TestAttachedTerminal(t *testing.T) {
	w := newWindow(t, editPort+`{"text": "The port is 9090 now."}`, "app.conf", "port = 8080\n", userSettings, `{"permission": {"edit": "ask"}}`)
	address, password := w.serve("serve")
	w.open("attach " + address + " -p " + password)
	w.say("move the port")
	w.see(`Attached to`, `sisyphus wants to edit`, `1 \+ port = 9090`, `❯ y`)
	w.keys("y")
	w.idle(`(?s)The port is 9090 now\..*1 file changed`)
	w.holds("app.conf", "port = 9090\n")
}
