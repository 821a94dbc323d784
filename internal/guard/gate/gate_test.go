package gate_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/protect"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t testing.TB, o gate.Options, files map[string]string) *gate.Gate {
	root, home := t.TempDir(), t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	env := func(name string) string { return map[string]string{"HOME": home}[name] }
	o.Config = must(config.Load(config.Options{Paths: must(config.FindPaths(root, env)), Env: env}))
	return must(gate.Open(o))
}

func TestAlwaysCoversThePatternShownUntilRevoked(t *testing.T) {
	var asked []string
	g := open(t, gate.Options{Ask: func(_ context.Context, a chat.Ask) chat.Answer {
		asked = append(asked, a.Approval.Always...)
		return chat.Answer{Reply: chat.Always}
	}}, map[string]string{"opencode.json": `{"permission": {"bash": {"*": "ask", "touch x": "deny"}}}`})
	run := func(line string) error {
		return g.For("s", policy.Agent{}).Check(t.Context(), "c", policy.Request{Key: policy.Bash, Target: line})
	}
	err := errors.Join(run("touch a"), run("touch b"), run("rm a"))
	if run("touch x") == nil {
		t.Error("an approval outranked a deny")
	}
	must(g.Approvals.Revoke(func(a api.Approval) bool { return a.Pattern == "touch *" }))
	if err = errors.Join(err, run("touch c"), run("rm b")); err != nil || strings.Join(asked, ",") != "touch *,rm *,touch *" {
		t.Errorf("asked %q, error %v", asked, err)
	}
}

func TestApprovalsHoldWhileAnotherIsSaved(t *testing.T) {
	always := func(context.Context, chat.Ask) chat.Answer { return chat.Answer{Reply: chat.Always} }
	g := open(t, gate.Options{Ask: always}, map[string]string{"opencode.json": `{"permission": {"bash": "ask"}}`})
	rights, first := g.For("s", policy.Agent{}), policy.Request{Key: policy.Bash, Target: "first"}
	err := rights.Check(t.Context(), "c", first)
	var saved atomic.Bool
	go func() {
		defer saved.Store(true)
		for i := range 100 {
			_ = rights.Check(t.Context(), "c", policy.Request{Key: policy.Bash, Target: strings.Repeat("x", i+1)}) // counted below
		}
	}()
	lapsed := false
	for !saved.Load() {
		lapsed = lapsed || rights.Judge(first).Action != config.Allow
	}
	if list := must(g.Approvals.List()); err != nil || lapsed || len(list) != 101 {
		t.Errorf("%d approvals, lapsed %t, error %v", len(list), lapsed, err)
	}
}

func TestMaskSparesOrdinaryWords(t *testing.T) {
	g := open(t, gate.Options{}, map[string]string{".env": "MODE=development\nexport API_KEY='abc123'\nDB=postgres://me:hunter@db/x\n"})
	got := g.For("s", policy.Agent{}).Mask("development abc123 MODE=development me:hunter")
	if want := strings.ReplaceAll("development # MODE=# me:#", "#", "[REDACTED: credential]"); got != want {
		t.Errorf("got %q", got)
	}
}

func TestOnlyAValidTokenGivesARole(t *testing.T) {
	private, public, err := protect.NewKeys("")
	if err != nil {
		t.Fatal(err)
	}
	file := `{"version": "1.0", "roles": [{"name": "admin", "level": 9}, {"name": "guest", "level": 1}],
		"authentication": {"revokedTokens": ["old"], "publicKey": "` + strings.ReplaceAll(string(public), "\n", `\n`) + `"}}`
	sign := func(c protect.Claims) string { return must(protect.Sign(private, "", c)) }
	for token, want := range map[string]string{
		sign(protect.Claims{Role: "admin"}):             "admin",
		sign(protect.Claims{Role: "admin"}) + "AA":      "guest",
		sign(protect.Claims{Role: "admin", Expires: 1}): "guest",
		sign(protect.Claims{Role: "admin", ID: "old"}):  "guest",
		sign(protect.Claims{Role: "root"}):              "guest",
	} {
		if g := open(t, gate.Options{}, map[string]string{protect.FileName: file, protect.TokenName: token}); g.Security.Role != want {
			t.Errorf("role %s, want %s; %q", g.Security.Role, want, g.Warnings())
		}
	}
}

func BenchmarkCommand(b *testing.B) {
	r := open(b, gate.Options{}, map[string]string{".env": "TOKEN=dummy-value-1\n"}).For("s", policy.Agent{})
	for b.Loop() {
		err := r.Check(b.Context(), "c", policy.Request{Key: policy.Bash, Target: "go test ./..."})
		_, confineErr := r.Watch(b.Context(), gate.Launch{Request: policy.Request{Target: "go test ./..."}}).Confine("", true)
		if err = errors.Join(err, confineErr); err != nil {
			b.Fatal(err)
		}
		r.Mask("ok")
	}
}

func BenchmarkCanRead(b *testing.B) {
	g := open(b, gate.Options{}, nil)
	r, path := g.For("s", policy.Agent{}), g.Config.Paths.Root+"/src/a.go"
	for b.Loop() {
		r.CanRead(path)
	}
}
