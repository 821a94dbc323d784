package gate_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/policy"
)

func git(t *testing.T, g *gate.Gate, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=a", "-c", "user.email=a@example.test"}, args...)...)
	cmd.Dir, cmd.Env = g.Config.Paths.Root, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %s: %v: %s", args[0], err, output)
	}
}

func TestUnobservedOnlyALineOfGitMayChangeItsSettings(t *testing.T) {
	g := open(t, gate.Options{}, nil)
	git(t, g, "init", "-q")
	for line, want := range map[string]bool{
		"git remote add a b && git push -u a": true,
		"git remote add a b; make":            false,
		"git status > log":                    false,
		"git -c core.pager=x log":             false,
		"GIT_PAGER=x git log":                 false,
	} {
		if got := !slices.Contains(confine(t, g, line).ReadOnly, g.Config.Paths.Root+"/.git/config"); got != want {
			t.Errorf("%s: writable is %t", line, got)
		}
	}
}

func TestGitsSettingsAreJudgedByKey(t *testing.T) {
	g := open(t, gate.Options{}, nil)
	git(t, g, "init", "-q")
	for setting, free := range map[string]bool{
		"remote.origin.url=../elsewhere": true,
		"branch.a.b.merge=refs/heads/x":  true,
		"commit.template=.message":       true,
		"diff.colorMoved=zebra":          true,
		"remote.other.url=ext::program":  false,
		"remote.origin.uploadpack=prog":  false,
		"submodule.a.update=!program":    false,
		"core.hooksPath=elsewhere/hooks": false,
		"diff.external=program":          false,
		"include.path=../more":           false,
	} {
		w := g.For("s", policy.Agent{}).Watch(gate.WithYes(t.Context()), gate.Launch{Request: policy.Request{Target: "git config"}})
		must(w.Confine("", false))
		key, value, _ := strings.Cut(setting, "=")
		git(t, g, "config", key, value)
		w.Settle()
		kept := strings.Contains(string(must(os.ReadFile(g.Config.Paths.Root+"/.git/config"))), value)
		if refusals, _ := w.Record(); kept != free || (refusals == nil) != free {
			t.Errorf("%s: kept is %t, refusals are %q", setting, kept, refusals)
		}
	}
}

func TestUnobservedHistoryIsMaskedAndTheMaskIsNotWrittenBack(t *testing.T) {
	const line = "the phrase that opens the vault\n"
	g := open(t, gate.Options{}, map[string]string{"opencode.json": `{"permission": {"read": {"*": "allow", "vault": "deny"}}}`, "vault": line})
	git(t, g, "init", "-q")
	git(t, g, "add", "-A")
	git(t, g, "commit", "-qm", "start")
	confine(t, g, "git log -p")
	r := g.For("s", policy.Agent{})
	shown := r.MaskOutput(line)
	if strings.Contains(shown, "phrase") {
		t.Errorf("got %q", shown)
	}
	if r.CheckChange(g.Config.Paths.Root+"/notes", []byte(line), []byte(shown)) == nil {
		t.Error("the mask could replace the real line")
	}
}

func TestUnobservedADeniedFileWithAnotherNameIsMasked(t *testing.T) {
	g := open(t, gate.Options{}, map[string]string{
		"opencode.json": `{"permission": {"read": {"secrets/*": "deny"}}}`, "secrets/a": "a made-up phrase\n",
	})
	root := g.Config.Paths.Root
	if err := os.Link(root+"/secrets/a", root+"/notes"); err != nil {
		t.Fatal(err)
	}
	w := g.For("s", policy.Agent{}).Watch(t.Context(), gate.Launch{Request: policy.Request{Key: policy.Bash, Target: "make"}})
	must(w.Confine(root, false))
	if shown := w.MaskOutput("a made-up phrase\n"); strings.Contains(shown, "phrase") {
		t.Errorf("the command may print %q", shown)
	}
}
