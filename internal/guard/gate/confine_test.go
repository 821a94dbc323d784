package gate_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/protect"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
)

const segments = `{"version": "1.0", "segments": {"markers": [{"start": "BEGIN", "end": "END", "deniedOperations": ["read"]}]}}`

// confine returns the spec of a command whose calls cannot be observed.
func confine(t *testing.T, g *gate.Gate, line string) sandbox.Spec {
	t.Helper()
	spec, err := g.For("s", policy.Agent{}).Watch(t.Context(), gate.Launch{Request: policy.Request{Target: line}}).Confine("", false)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestSettingsGovernAndTheWorkBesideThemDoesNot(t *testing.T) {
	g := open(t, gate.Options{}, map[string]string{".omo/omo.json": "{}", "web/.mcp.json": "{}", "shared/keep": ""})
	root := g.Config.Paths.Root
	if err := os.Symlink("shared", root+"/.claude"); err != nil {
		t.Fatal(err)
	}
	g = must(gate.Open(g.Options))
	for name, governs := range map[string]bool{
		".omo/omo.json": true, ".omo/plans/a.md": false, "shared/settings.json": true, "shared/skills/a/SKILL.md": false,
	} {
		if d := g.For("s", policy.Agent{}).Judge(policy.Request{Key: policy.Edit, Target: name}); d.Insist != governs {
			t.Errorf("%s: %s", name, d.Reason())
		}
	}
	locked := confine(t, g, "make").ReadOnly
	if !slices.Contains(locked, root+"/.omo/omo.json") || !slices.Contains(locked, root+"/web/.mcp.json") || slices.Contains(locked, root+"/.omo") {
		t.Errorf("read-only: %q", locked)
	}
}

func TestOtherProgramsHomesAreGuardedWhereverTheyLie(t *testing.T) {
	o := open(t, gate.Options{}, nil).Options
	home := o.Config.Paths.Home
	o.Config.Env = func(name string) string {
		return map[string]string{"CLAUDE_CONFIG_DIR": "~/cc", "CODEX_HOME": home + "/cx", "AWS_SHARED_CREDENTIALS_FILE": home + "/aws"}[name]
	}
	rights := must(gate.Open(o)).For("s", policy.Agent{})
	for name := range strings.FieldsSeq(".codex/hooks.json cx/config.toml .omo/omo.json cc/settings.json .claude/hooks/a") {
		if d := rights.Judge(policy.Request{Key: policy.Edit, Target: home + "/" + name}); !d.Insist {
			t.Errorf("%s: %s", name, d.Reason())
		}
	}
	for name := range strings.FieldsSeq("cc/.credentials.json cx/auth.json aws") {
		if rights.CanRead(home + "/" + name) {
			t.Errorf("%s can be read", name)
		}
	}
}

func TestANestedSecurityFileIsFoundAnywhereInARepository(t *testing.T) {
	files := map[string]string{".git/HEAD": "ref: refs/heads/main\n", "z/target/key": "", "z/target/" + protect.FileName: `{"version": "1.0", "rules": [{"pattern": "key", "deniedOperations": ["read"]}]}`}
	g := open(t, gate.Options{}, files)
	for i := range 5001 {
		if err := os.Mkdir(fmt.Sprint(g.Config.Paths.Root, "/", i), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if hidden := confine(t, g, "true").Hidden; !slices.Contains(hidden, g.Config.Paths.Root+"/z/target/key") {
		t.Errorf("only %q are hidden", hidden)
	}
}

func TestTrustedCommandsRunAloneAndOnlyInATrustedFolder(t *testing.T) {
	g := open(t, gate.Options{}, map[string]string{protect.FileName: `{"version": "1.0", "trusted_commands": ["make"]}`})
	if confine(t, g, "make").Off {
		t.Error("an untrusted folder lifted the sandbox")
	}
	g.Config.Trusted = true
	for line, want := range map[string]bool{"make all": true, "/usr/bin/make": true, "./make": false, "make; ls": false, "make $(ls)": false, "make > a": false, "PATH=. make": false} {
		if got := confine(t, g, line).Off; got != want {
			t.Errorf("%s: unconfined is %v", line, got)
		}
	}
}

func TestAnAllowlistClosesTheRest(t *testing.T) {
	g := open(t, gate.Options{}, map[string]string{protect.FileName: `{"version": "1.0", "allowlist": [{"pattern": "src/open", "type": "directory"}]}`, "src/open/a": "", "src/b": ""})
	r, root, spec := g.For("s", policy.Agent{}), g.Config.Paths.Root, confine(t, g, "true")
	if !r.CanRead(root+"/src/open/a") || r.CanRead(root+"/src/b") || !slices.Contains(spec.Hidden, root+"/src/b") ||
		!slices.Contains(spec.Writable, root+"/src/open") || !slices.Contains(spec.ReadOnly, root) {
		t.Errorf("got %+v", spec)
	}
}

func TestAFolderDeniedInsideAGrantedOneIsReadOnly(t *testing.T) {
	dir := filesys.Resolve(t.TempDir())
	if err := os.Mkdir(dir+"/keep", 0o700); err != nil {
		t.Fatal(err)
	}
	g := open(t, gate.Options{}, map[string]string{"opencode.json": fmt.Sprintf(`{"permission": {"external_directory": {%q: "allow", %q: "deny"}}}`, dir+"/*", dir+"/keep/*")})
	if spec := confine(t, g, "true"); !slices.Contains(spec.ReadOnly, dir+"/keep") || slices.Contains(spec.ReadOnly, dir) {
		t.Errorf("got %+v", spec)
	}
}

func TestTheSecurityLogHasAHashAndNoText(t *testing.T) {
	g := open(t, gate.Options{}, map[string]string{protect.FileName: segments})
	err := g.For("s", policy.Agent{}).CheckChange(g.Config.Paths.Root+"/a.js", []byte("// BEGIN\nhidden\n"), nil)
	if log := must(g.SecurityLog()); err == nil || len(log) != 1 || len(log[0].ContentHash) != 16 || strings.Contains(fmt.Sprint(log), "hidden") {
		t.Errorf("got %v, %+v", err, log)
	}
}

func TestTheAuditLogKeepsItsOrderAcrossRotation(t *testing.T) {
	const refusals = 1800 // of over 600 bytes each
	g := open(t, gate.Options{}, map[string]string{"opencode.json": `{"permission": {"skill": "deny"}}`})
	r := g.For("s", policy.Agent{})
	for i := range refusals {
		_ = r.Check(t.Context(), "c", policy.Request{Key: "skill", Target: fmt.Sprintf("%0480d", i)})
	}
	log, files := must(g.Audit()), must(os.ReadDir(g.Config.Paths.Data+"/audit"))
	if sorted := slices.IsSortedFunc(log, func(a, b api.AuditEntry) int { return strings.Compare(a.Target, b.Target) }); len(log) != refusals || !sorted || len(files) != 2 {
		t.Errorf("%d entries in %d files, in order: %v", len(log), len(files), sorted)
	}
}

func TestMaskKnowsAddressesShortPasswordsAndLateFiles(t *testing.T) {
	const hook = "https://hooks.example.com/services/T0/dummy123"
	g := open(t, gate.Options{}, map[string]string{".env": "HOOK=" + hook + "\nPASSWORD=pw123\nPORT=3000\n", "app.env.ts": "export default settings;\n", "api/main.ts": ""})
	confine(t, g, "true")
	if err := os.WriteFile(g.Config.Paths.Root+"/api/.env", []byte("KEY=dummy-late\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	confine(t, g, "cat api/.env")
	got := g.For("s", policy.Agent{}).Mask(hook + " PASSWORD=pw123 dummy-late PORT=3000 export default settings;")
	if want := strings.ReplaceAll("# PASSWORD=# # PORT=3000 export default settings;", "#", "[REDACTED: credential]"); got != want {
		t.Errorf("got %q", got)
	}
}
