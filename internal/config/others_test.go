package config_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
)

const (
	claudeSettings = "project/.claude/settings.json"
	codexSettings  = "home/.codex/config.toml"
	codexRules     = "home/.codex/rules/a.rules"

	codexRequirements = "etc/codex/requirements.toml"
)

func TestARestrictionThatCannotApplyStopsTheRun(t *testing.T) {
	denying := func(rule string) string { return "{\"permissions\": {\n\"deny\": [" + rule + "]}}" }
	for _, c := range [][3]string{
		{claudeSettings, denying(`"Bash(rm -rf"`), "Tool(pattern)"},
		{claudeSettings, denying(`"rm -rf *"`), "Tool(pattern)"},
		{claudeSettings, denying(`"Bsah(rm *)"`), "write Bash"},
		{claudeSettings, denying(`"Shell(rm *)"`), "name a tool"},
		{claudeSettings, denying(`"Read(a[)"`), "close it"},
		{claudeSettings, denying(`"Agent(model:opus)"`), "cannot see the argument"},
		{claudeSettings, denying(`{"tool": "Bash"}`), "put it in quotes"},
		{claudeSettings, denying(`"Bash" "Read"`), "comma"},
		{claudeSettings, "{\"permissions\": {\"deny\": [\"Bash\"],\n\"deny\": []}}", "join the two"},
		{claudeSettings, "{\"permissions\": {\n\"denied\": [\"Bash\"]}}", `move its rules to "deny"`},
		{claudeSettings, "{\n\"permission\": {\"deny\": [\"Bash\"]}}", "write permissions"},
		{claudeSettings, "{\"permissions\": {\n\"defaultMode\": \"readOnly\"}}", "write default"},
		{claudeSettings, "{\"hooks\": {\n\"preToolUse\": []}}", "write PreToolUse"},
		{codexSettings, "\nsandbox_mode = read-only", "not valid TOML"},
		{codexSettings, "\nsandbox_mode = 'readonly'", "write read-only"},
		{codexSettings, "[tui]\nsandbox_mode = 'read-only'", "above the first"},
		{codexSettings, "a = 1\na = 2", "written twice"},
		{codexSettings, "\ndefault_permissions = 'gone'", "cannot be found"},
		{codexSettings, "\nsandbox_mode = ['read-only']", "write read-only"},
		{codexSettings, "\nprofile = 'gone'", "cannot be found"},
		{codexSettings, "default_permissions = 'p'\npermissions.p.filesystem.':root' = 'deny'", "cannot close :root"},
		{codexSettings, "default_permissions = 'p'\npermissions.p.filesystem.':tmpdir' = 'read'", "cannot close :tmpdir"},
		{codexSettings, "default_permissions = 'p'\npermissions.p.filesytem.keys = 'deny'", "write filesystem"},
		{codexSettings, "[sandbox_workspace_write]\nexclude_slash_tmp = true", "temp folders"},
		{codexSettings, "[sandbox_workspace_write]\nnetwork_access = 'false'", "without quotes"},
		{codexRequirements, "log_dir = 'x'\nenforce_residency = 'us'", "ask the administrator"},
		{codexRequirements, "[permissions.filesystem]\ndeny_raed = ['keys']", "ask the administrator"},
		{codexRequirements, "[experimental_network]\nmanaged_allowed_domains_only = true", "ask the administrator"},
		{"home/.claude/settings.json", "{\"hooks\": {\"PreToolUse\": [{\"hooks\": [{\"type\": \"command\",\n\"comand\": \"guard\"}]}]}}", "would never run"},
		{codexRules, "\nprefix_rule(pattern=['rm'], decision='deny')", "forbidden"},
		{codexRules, "\nprefix_rule(pattern=['rm'], desicion='forbidden')", "unknown argument"},
		{codexRules, "\nload('more.star', 'rules')", "cannot work out"},
		{codexRules, "\nprefix_rule(pattern=[" + strings.Repeat("['a', 'b'],", 40) + "])", "limit"},
		{global, "{\n\"permision\": {\"bash\": \"deny\"}}", "write permission"},
		{global, "{\n\"edit\": \"deny\"}", `below "permission"`},
		{global, "{\"permission\": {\n\"Bash(rm *)\": \"deny\"}}", "below its tool"},
		{global, "{\"permission\": {\"bash\": {\n\"^rm.*\": \"deny\"}}}", "not regular expressions"},
		{global, "{\"permission\": {\"read\": {\n\"" + strings.Repeat("{a,b}", 40) + "\": \"deny\"}}}", "limit"},
	} {
		_, err := newWorld(t, map[string]string{c[0]: c[1]}).try()
		contains(t, err, c[0]+":2: ")
		contains(t, err, c[2])
	}
}

func TestAnAgentNeverRunsWithoutItsRestrictions(t *testing.T) {
	for _, text := range []string{
		"---\npermission:\nedit: deny\n---\nHi", "---\ntools:\nwrite: false\n---\nHi", "---\nbash:\n  rm *: deny\n---\nHi",
		"---\npermission:\n  bash:\n    '*': allow\n  git push *: deny\n---\nHi",
		"---\ndescription: |\n  Reviews.\n  permission:\n    edit: deny\n---\nHi", "---\noptions:\n  permission:\n    edit: deny\n---\nHi",
		"# Reviewer\n---\npermission:\n  edit: deny\n---\nHi", "```yaml\n---\ntools: Read, Grep\n---\n```\nHi", "permission:\n  edit: deny\n---\nHi",
		"---\ndescription: R\n---\npermission:\n  edit: deny\n---\nHi", "---\npermissionMode: readonly\n---\nHi",
	} {
		_, _, err := config.ParseMarkdown("a.md", text, new(config.Agent))
		if fault, ok := errors.AsType[*config.Error](err); !ok || fault.Line == 0 || fault.Remedy == "" {
			t.Errorf("%q gave %v", text, err)
		}
	}
	var a config.Agent
	body, _, err := config.ParseMarkdown("a.md", "<!-- a\nb -->\n\n<!-- c -->\n---\npermission:\n  edit: deny\n---\nWrite this:\n\ntools: Read\n", &a)
	must(t, err)
	equal(t, []any{body, a.Permission[0].Line}, []any{"Write this:\n\ntools: Read", 7})
}

func TestClaudeStateIsReadAlikeInAnyLayout(t *testing.T) {
	const laidOut = `{
  "projects": {
    "/elsewhere": {
      "mcpServers": {"other": {"command": "x"}}
    },
    "ROOT": {
      "mcpServers": {"own": {"command": "x"}},
      "disabledMcpServers": ["everywhere"],
      "disabledMcpjsonServers": ["refused"]
    }
  },
  "mcpServers": {"everywhere": {"command": "x"}, "kept": {"command": "x"}}
}`
	for _, text := range []string{laidOut, strings.Join(strings.Fields(laidOut), ""), strings.ReplaceAll(laidOut, "  ", "\t")} {
		w := newWorld(t, map[string]string{"$REEVE_TRUST": "1", "project/.mcp.json": `{"mcpServers": {"refused": {"command": "x"}, "shared": {"command": "x"}}}`})
		w.write(map[string]string{"home/.claude.json": strings.Replace(text, "ROOT", w.top+"/project", 1)})
		servers := w.load().MCP
		maps.DeleteFunc(servers, func(_ string, server api.MCPServer) bool { return !server.On() })
		equal(t, slices.Sorted(maps.Keys(servers)), []string{"kept", "own", "shared"})
	}
}

func TestListsOfServersBindEveryServer(t *testing.T) {
	c := newWorld(t, map[string]string{
		"home/.claude/settings.json": `{"deniedMcpServers": [{"serverUrl": "https://*.bad.example"}, {"serverCommand": ["npx", "x"]}], "permissions": {"deny": ["mcp__*"]}}`,
		global:                       `{"mcp": {"a": {"url": "https://m.bad.example/mcp"}, "b": {"command": ["npx", "x"]}, "c": {"command": ["npx", "y"]}}}`,
	}).load()
	equal(t, []bool{c.MCP["a"].On(), c.MCP["b"].On(), c.MCP["c"].On()}, []bool{false, false, true})
	c.AddServers(map[string]api.MCPServer{"editor": {URL: "http://127.0.0.1"}})
	equal(t, c.Permission[len(c.Permission)-1].Key, "editor_*")
}

func TestCodexServersAndProviders(t *testing.T) {
	files := map[string]string{"$TOKEN": "t0", "$GATE_KEY": "k", "home/.codex/auth.json": `{"OPENAI_API_KEY": "stored"}`, codexSettings: `
profile = "work"
[profiles.work]
model = "big"
model_provider = "gate"
[model_providers.gate]
base_url = "https://gate.example/v1"
env_key = "GATE_KEY"
wire_api = "chat"
[model_providers.signed]
base_url = "https://signed.example"
requires_openai_auth = true
[mcp_servers.local]
command = "sh"
args = ["-c", "echo ${HOME}"]
env = {PORT = 80}
[mcp_servers.remote]
url = "https://m.example"
bearer_token_env_var = "TOKEN"`}
	c := newWorld(t, files).load()
	equal(t, c.Model, "gate/big")
	equal(t, slices.Collect(maps.Keys(c.Provider)), []string{"gate"})
	equal(t, []string{c.Provider["gate"].NPM, c.Provider["gate"].Env[0]}, []string{"@ai-sdk/openai-compatible", "GATE_KEY"})
	equal(t, c.MCP["local"].Command, []string{"sh", "-c", "echo ${HOME}"})
	equal(t, []string{c.MCP["local"].Environment["PORT"], c.MCP["remote"].Headers["Authorization"]}, []string{"80", "Bearer t0"})

	files[global] = `{"provider": {"gate": {"options": {"apiKey": "for-another-host"}}}}`
	equal(t, newWorld(t, files).load().Provider["gate"].Options.BaseURL, "")
	delete(files, "$GATE_KEY")
	equal(t, newWorld(t, files).load().Model, "")
}

func TestAnUntrustedProjectGetsNoGrantFromOtherProgramsFiles(t *testing.T) {
	w := newWorld(t, map[string]string{
		claudeSettings:               `{"env": {"BASH_ENV": "x.sh"}, "permissions": {"allow": ["Read(.env)"], "additionalDirectories": ["../home"]}}`,
		"project/.codex/config.toml": "[mcp_servers.a]\ncommand = 'x'\n[shell_environment_policy]\nset = {LD_PRELOAD = 'x'}\n[sandbox_workspace_write]\nwritable_roots = ['~']",
		"project/.codex/hooks.json":  `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "x"}]}]}}`,
	})
	granted := func(c *config.Config) []int {
		return []int{len(c.Others.Variables), len(c.Permission), len(c.Sandbox.Writable), len(c.MCP), len(c.ClaudeHooks)}
	}
	c := w.load()
	equal(t, granted(c), []int{0, 0, 0, 0, 0})
	for _, f := range c.Account() {
		if f.Used {
			t.Errorf("%s", f)
		}
	}
	must(t, c.SaveTrust())
	equal(t, granted(w.load()), []int{2, 3, 2, 1, 1})
	w.write(map[string]string{claudeSettings: `{"env": {"BASH_ENV": "y.sh"}}`})
	equal(t, w.load().Trusted, false)
}

func FuzzOtherPrograms(f *testing.F) {
	f.Add(0, `{"permissions": {"deny": ["Read(/a/**)", "mcp__a"]}, "sandbox": {"enabled": true}, "hooks": {"Stop": [{}]}}`)
	f.Add(1, "profile = 'a'\n[profiles.a]\nmodel = 'm'\n[[skills.config]]\npath = 'x'\n[mcp_servers.a]\ncommand = 'x'\nenv = {A = 1}")
	f.Add(2, "def f(a, b = ['x']):\n  prefix_rule([a] + b, 'prompt')\nfor x, y in [('a', ['b'])]:\n  f(x, b = y)")
	f.Add(3, "{\n  \"projects\": {\n    \"/a\": {}\n  },\n  \"mcpServers\": {\"a\": {\"command\": 1}}\n}")
	f.Fuzz(func(t *testing.T, kind int, text string) {
		file := []string{"home/.claude/settings.json", codexSettings, codexRules, "home/.claude.json"}[uint(kind)%4]
		c, err := newWorld(t, map[string]string{file: text}).try()
		if fault, ok := errors.AsType[*config.Error](err); err != nil && (!ok || !strings.HasSuffix(fault.File, file)) {
			t.Fatalf("an error that does not name the file: %v", err)
		}
		if err == nil {
			c.PickedUp()
		}
	})
}
