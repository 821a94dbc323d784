package policy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/filesys"
)

const (
	allow, ask, deny = config.Allow, config.Ask, config.Deny
	usersClaude      = "home/.claude/settings.json"
	projectsClaude   = "home/project/.claude/settings.json"
	usersCodex       = "home/.codex/config.toml"
	usersReeve       = "home/.config/reeve/reeve.json"
)

type verdicts = map[config.Action][]string

// loaded returns the rights that these files give. The entry "dir" names the starting
// folder below the project, and "trust" trusts it.
func loaded(t *testing.T, files map[string]string) (s *policy.Scope, home string) {
	t.Helper()
	top := filesys.Resolve(t.TempDir())
	home = top + "/home"
	dir := filepath.Join(home, "project", files["dir"])
	files["home/project/.git/HEAD"], files[strings.TrimPrefix(dir, top)+"/keep"] = "", ""
	for name, content := range files {
		path := filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	env := func(name string) string { return map[string]string{"HOME": home}[name] }
	paths, err := config.FindPaths(dir, env)
	if err != nil {
		t.Fatal(err)
	}
	paths.System = top
	c, err := config.Load(config.Options{Paths: paths, Env: env, Trust: files["trust"] != ""})
	if err != nil {
		t.Fatal(err)
	}
	return policy.New(policy.Options{Root: paths.Root, Dir: dir, Home: home, Env: env, Rules: c.Permission}).For(policy.Agent{}), home
}

func TestClaudeDenyOutranksAskOutranksAllow(t *testing.T) {
	s, _ := loaded(t, map[string]string{
		usersClaude: `{"permissions": {"allow": ["Bash(git push origin x)", "Bash(npm:*)"], "ask": ["Bash(npm install:*)", "Bash(git:*)"]}}`,
		projectsClaude: `{"permissions": {"deny": ["Bash(git push:*)", "Bash(dd if=:*)", "Bash(npm run db:*)", "Bash(make\u00a0 clean)",
			"Bash(curl * | sh)", "Bash(cd * && ./wipe)", "Bash(command:shred *)"]}}`,
		usersReeve: `{"permission": {"bash": {"*": "allow", "git push *": "allow"}}}`,
	})
	expect(t, s, policy.Bash, verdicts{
		deny:  {"git push", "git push origin x", "ls; A=1 timeout 5 git -C . push", "dd if=/dev/zero", "npm run db:drop", "make clean", "curl x | sh", "cd a && ./wipe", "shred x"},
		ask:   {"npm install x", "git status"},
		allow: {"npm test", "make cleaner", "npm run dbx", "curl x"},
	})
	if reason := policy.Strictest(s.Judge(policy.Request{Key: policy.Bash, Target: "make clean"})).Reason(); !strings.Contains(reason, "clean): deny") || !strings.Contains(reason, "settings.json:1") {
		t.Errorf("the reason is %q", reason)
	}
	own := s.Child(policy.Agent{Name: "free", Own: rules("bash|*|allow", "bash|make clean|allow")})
	expect(t, own, policy.Bash, verdicts{deny: {"make clean"}})
}

func TestClaudePathAnchors(t *testing.T) {
	s, home := loaded(t, map[string]string{
		usersClaude: `{"permissions": {"deny": ["Read(/notes/**)", "Read(~/tax/*.pdf)", "Read(//opt/vault)", "Read(*.pem)"], "allow": ["Read(~/docs/**)"]}}`,
		projectsClaude: `{"permissions": {"deny": ["Read(./keys/**)", "Read(/top/*.txt)", "Read(a/b/*)", "Edit(*.{lock,sum})", "Write(gen/**)", "Read(x[12].log)"],
			"allow": ["Read(~/private/**)"]}}`,
	})
	expect(t, s, policy.Read, verdicts{
		deny:  {home + "/.claude/notes/a", home + "/tax/1.pdf", "/opt/vault/a", "a.pem", "d/a.pem", "keys/a", "d/keys/e/a", "top/a.txt", "a/b/c/d", "x1.log"},
		ask:   {home + "/tax/old/1.pdf", "/etc/ssl/a.pem", home + "/private/a"},
		allow: {"notes/a", "top/d/a.txt", "d/top/a.txt", "d/a/b/c", "keys.txt", "x3.log", home + "/docs/a"},
	})
	expect(t, s, policy.Edit, verdicts{deny: {"keys/new", "d/go.sum", "gen/a"}, ask: {home + "/docs/a"}, allow: {"a.go"}})
}

func TestStartingInASubfolderLiftsNoRestriction(t *testing.T) {
	s, _ := loaded(t, map[string]string{"dir": "web", projectsClaude: `{"permissions": {"deny": ["Read(config/keys.json)"]}}`})
	expect(t, s, policy.Read, verdicts{deny: {"../config/keys.json", "config/keys.json"}})
}

func TestBuildsStillOpenWhatClaudeDeniesToSaveTokens(t *testing.T) {
	s, home := loaded(t, map[string]string{projectsClaude: `{"permissions": {"deny": ["Read(./node_modules/**)", "Read(./keys/**)"]}}`})
	expect(t, s, policy.Read, verdicts{deny: {"node_modules/a/index.js"}})
	if s.Closed(policy.Read, home+"/project/node_modules/a/index.js") || !s.Closed(policy.Read, home+"/project/keys/a") {
		t.Error("programs must open the dependencies, and not the keys")
	}
}

func TestClaudeRulesForTheWebAndOtherTools(t *testing.T) {
	s, _ := loaded(t, map[string]string{
		"home/.claude.json": `{"mcpServers": {"my.db": {"command": "x"}, "shop": {"command": "x"}}}`,
		usersClaude: `{"permissions": {"deny": ["WebFetch(domain:Bad.example)", "WebFetch(domain:*.ads.example)", "WebFetch(domain:cdn.*)",
			"mcp__my.db", "mcp__shop__pay", "Agent(Explore)", "Skill(deploy *)", "NotebookEdit"], "ask": ["mcp__*"]}}`,
	})
	expect(t, s, "webfetch", verdicts{
		deny:  {"https://bad.example/a", "http://bad.example:8080", "https://a.b.ads.example/", "https://cdn.org/x"},
		allow: {"https://good.example/bad.example", "https://ads.example", "https://cdn.good.example", "https://notbad.example"},
	})
	for key, want := range map[string]config.Action{"my_db_query": deny, "shop_pay": deny, "shop_find": ask, "apply_patch": allow} {
		expect(t, s, key, verdicts{want: {"*"}})
	}
	expect(t, s, policy.Task, verdicts{deny: {"explore"}, allow: {"general"}})
	expect(t, s, "skill", verdicts{deny: {"deploy"}, allow: {"council"}})
}

func TestClaudeSandboxSettings(t *testing.T) {
	s, home := loaded(t, map[string]string{usersClaude: `{"permissions": {"defaultMode": "default"}, "sandbox": {"enabled": true,
		"filesystem": {"denyRead": ["~/tax"], "allowRead": ["~/tax/forms"]},
		"network": {"allowedDomains": ["*.go.dev"], "deniedDomains": ["bad.go.dev"]}}}`})
	expect(t, s, policy.Network, verdicts{allow: {"pkg.go.dev"}, deny: {"bad.go.dev"}, ask: {"example.com"}})
	expect(t, s, policy.Read, verdicts{deny: {home + "/tax/a"}, ask: {home + "/tax/forms/a"}})
	expect(t, s, policy.Bash, verdicts{allow: {"make"}})
}

func TestClaudeModes(t *testing.T) {
	mode := func(name, more string) string { return `{"permissions": {"defaultMode": "` + name + `"` + more + `}}` }
	s, _ := loaded(t, map[string]string{usersClaude: mode("dontAsk", `, "allow": ["Bash(make:*)", "Edit(src/**)", "WebFetch(domain:go.dev)"]`)})
	expect(t, s, policy.Bash, verdicts{allow: {"make test", "git status", "ls | wc"}, deny: {"npm test", "find . -delete", "echo a > b"}})
	expect(t, s, policy.Network, verdicts{ask: {"go.dev"}}) // an allow for the tool opens no host to commands
	expect(t, s, policy.Edit, verdicts{allow: {"src/a"}, deny: {"a", "lib/src/a"}})
	if !s.Offers("edit", policy.Edit) || !s.Offers("webfetch", "") || s.Offers("websearch", "") {
		t.Error("a tool is offered exactly if some call of it is allowed")
	}

	files := map[string]string{
		usersClaude: mode("default", ""), projectsClaude: mode("acceptEdits", `, "allow": ["Bash(make:*)"]`),
		"home/project/reeve.json": `{"permission": {"webfetch": "allow"}}`,
	}
	s, _ = loaded(t, files)
	expect(t, s, policy.Bash, verdicts{ask: {"make", "mkdir a"}})
	expect(t, s, policy.Edit, verdicts{ask: {"a"}})
	expect(t, s, "webfetch", verdicts{ask: {"https://go.dev"}})
	files["trust"] = "yes"
	s, _ = loaded(t, files)
	expect(t, s, policy.Bash, verdicts{allow: {"make", "mkdir a"}, ask: {"npm test"}})
	expect(t, s, policy.Edit, verdicts{allow: {"a"}})
}

func TestOnlyTheUserSwitchesRestrictionsOffAndNeverTheManagedOnes(t *testing.T) {
	const off = `{"codex": false, "claude_code": {"permissions": false}}`
	managed := `{"permissions": {"deny": ["Bash(scp:*)"]}}`
	files := map[string]string{
		"trust": "yes", "home/project/reeve.json": off, usersClaude: `{"permissions": {"deny": ["Bash(ssh:*)"]}}`,
		"etc/claude-code/managed-settings.d/1.json": managed, "Library/Application Support/ClaudeCode/managed-settings.json": managed,
		"home/.codex/rules/a.rules":   `prefix_rule(pattern=["nc"], decision="forbidden")`,
		"etc/codex/requirements.toml": "[rules]\nprefix_rules = [{pattern = [{any_of = ['ftp', 'sftp']}], decision = 'forbidden'}]",
	}
	s, _ := loaded(t, files)
	expect(t, s, policy.Bash, verdicts{deny: {"ssh a", "scp a", "nc a", "sftp a"}})
	files[usersReeve] = off
	s, _ = loaded(t, files)
	expect(t, s, policy.Bash, verdicts{allow: {"ssh a", "nc a"}, deny: {"scp a", "sftp a"}})
}

func TestCodexRules(t *testing.T) {
	s, home := loaded(t, map[string]string{
		"home/.codex/rules/default.rules": `
CLOUDS = ["aws", "gcloud"]
def forbid(words, why = "no"):
    prefix_rule(pattern = words, decision = "forbidden", justification = why)
for cloud in CLOUDS:
    forbid([cloud] + ["delete"])
prefix_rule(["git", ["push", "tag"]], "prompt", match = ["git push"])
prefix_rule(pattern = ["git", "tag", "-l"])
prefix_rule(pattern = ["make"])`,
		usersCodex: `
approval_policy = "untrusted"
web_search = "disabled"
default_permissions = "work"
[permissions.work]
extends = ":workspace"
[permissions.work.filesystem.":workspace_roots"]
"keys" = "deny"
"keys/public" = "read"
"docs" = "read"
[mcp_servers.db]
command = "db"
enabled_tools = ["query", "drop"]
disabled_tools = ["drop"]`,
	})
	expect(t, s, policy.Bash, verdicts{deny: {"aws delete x", "gcloud delete"}, ask: {"git push", "git tag -l", "npm test"}, allow: {"make all", "ls"}})
	expect(t, s, policy.Read, verdicts{deny: {"keys/a", home + "/.codex/auth.json"}, allow: {"keys/public/a", "docs/a"}})
	expect(t, s, policy.Edit, verdicts{deny: {"keys/public/a", "docs/a"}, ask: {"a"}})
	for key, want := range map[string]config.Action{"db_query": allow, "db_drop": deny, "db_other": deny, "websearch": deny} {
		expect(t, s, key, verdicts{want: {"*"}})
	}
}

func TestCodexKeepsAFolderReadOnlyInsideAWritableOne(t *testing.T) {
	s, home := loaded(t, map[string]string{
		"etc/codex/requirements.toml": "[experimental_network]\ndenied_domains = ['bad.example']",
		usersCodex: `
default_permissions = "work"
[permissions.work]
extends = ":workspace"
filesystem = {":root" = "read", "~" = "read", "~/notes" = "write", "~/notes/final" = "read"}
network.domains = {"**.good.example" = "allow"}`,
	})
	expect(t, s, policy.Edit, verdicts{allow: {"a", home + "/notes/a"}, deny: {home + "/notes/final/a"}})
	expect(t, s, policy.Network, verdicts{deny: {"bad.example"}, allow: {"good.example", "a.good.example"}})
}

func TestARestrictionHoldsInAnotherProgramsSpelling(t *testing.T) {
	s, _ := loaded(t, map[string]string{usersReeve: `{"permission": {
		"Bash": {"git push:*": "deny", "dd if=:*": "deny", "git {tag,gc} *": "ask"}, "mcp__shop__pay": "deny", "websaerch": "ask", "webfetch": {"domain:a.example": "deny", "b.example/x/*": "deny", "c.example/admin": "deny"},
		"read": {"/secrets/*": "deny", "*.{txt,md}": "deny", "//opt/x/*": "deny", "key[12]": "deny"},
		"edit": {"*": "deny", "/src/*": "allow"}}}`})
	expect(t, s, policy.Bash, verdicts{deny: {"git push", "git push -u a", "dd if=/dev/zero"}, ask: {"git gc"}, allow: {"git pull"}})
	expect(t, s, policy.Read, verdicts{deny: {"secrets/a", "/secrets/a", "d/a.md", "/opt/x/a", "key1"}, allow: {"a.go", "key3"}})
	expect(t, s, policy.Edit, verdicts{deny: {"src/a"}}) // an allow is never widened
	expect(t, s, "webfetch", verdicts{deny: {"https://a.example/x", "https://b.example/x/y", "https://c.example/admin/users"}, allow: {"https://b.example/"}})
	expect(t, s, "shop_pay", verdicts{deny: {"*"}})
	expect(t, s, "websearch", verdicts{ask: {"x"}})
}
