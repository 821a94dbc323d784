package config_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
)

const global = "home/.config/opencode/opencode.json"

// world is a home folder and a git project. Names in files that start with $ are variables.
type world struct {
	tb  testing.TB
	top string
	dir string
	env map[string]string
}

func newWorld(tb testing.TB, files map[string]string) *world {
	top, err := filepath.EvalSymlinks(tb.TempDir())
	must(tb, err)
	w := &world{tb: tb, top: top, dir: "project", env: map[string]string{"HOME": filepath.Join(top, "home")}}
	w.write(map[string]string{"project/.git/HEAD": "", "project/sub/keep": "", "home/keep": ""})
	w.write(files)
	return w
}

func (w *world) write(files map[string]string) {
	for name, content := range files {
		if variable, ok := strings.CutPrefix(name, "$"); ok {
			w.env[variable] = content
			continue
		}
		path := filepath.Join(w.top, name)
		must(w.tb, os.MkdirAll(filepath.Dir(path), 0o755))
		must(w.tb, os.WriteFile(path, []byte(content), 0o644))
	}
}

func (w *world) try() (*config.Config, error) {
	env := func(name string) string { return w.env[name] }
	paths, err := config.FindPaths(filepath.Join(w.top, w.dir), env)
	must(w.tb, err)
	paths.System = w.top
	return config.Load(config.Options{Paths: paths, Env: env})
}

func (w *world) load() *config.Config {
	w.tb.Helper()
	c, err := w.try()
	must(w.tb, err)
	return c
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func contains(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("%v\nlacks %q", got, want)
	}
}

// spell writes rules on one line, with ? after an untrusted one.
func spell(rules config.Rules) string {
	var words []string
	for _, r := range rules {
		word := fmt.Sprintf("%s(%s)=%s", r.Key, r.Pattern, r.Action)
		if r.Untrusted {
			word += "?"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestLayersApplyInOrder(t *testing.T) {
	order := []string{
		"home/.config/opencode/config.json", global, global + "c", "home/extra.json", "home/.config/reeve/reeve.jsonc",
		"project/opencode.json", "project/opencode.jsonc", "project/sub/opencode.json",
		"project/sub/.opencode/opencode.json", "project/.opencode/opencode.json", "home/.opencode/opencode.json",
		"home/dir/opencode.json", "project/reeve.json", "project/.reeve/reeve.json",
		"$OPENCODE_CONFIG_CONTENT",
	}
	w := newWorld(t, map[string]string{"$OPENCODE_CONFIG": "~/extra.json", "$OPENCODE_CONFIG_DIR": "~/dir"})
	w.dir = "project/sub"
	for _, name := range order {
		w.write(map[string]string{name: fmt.Sprintf(`{"username": %q, "instructions": ["same", %[1]q]}`, name)})
		equal(t, w.load().Username, name)
	}
	equal(t, w.load().Instructions, append([]string{"same"}, order...))

	w.env["OPENCODE_DISABLE_PROJECT_CONFIG"] = "true"
	if got := fmt.Sprint(w.load().Instructions); strings.Contains(got, "project") {
		t.Errorf("project settings were read: %s", got)
	}
}

func TestRulesKeepTheirPlaceWhenMerged(t *testing.T) {
	c := newWorld(t, map[string]string{
		global:                  `{"permission": {"bash": {"*": "ask", "git *": "allow"}, "edit": {"a": "deny"}}, "tools": {"webfetch": false}}`,
		"project/opencode.json": `{"permission": {"read": "ask", "edit": "ask", "bash": {"ls": "allow", "*": "deny"}}}`,
		"$OPENCODE_PERMISSION":  `{"read": "deny"}`,
		"$REEVE_TRUST":          "1",
	}).load()
	equal(t, spell(c.Permission), "webfetch(*)=deny bash(*)=deny bash(git *)=allow bash(ls)=allow edit(*)=ask read(*)=deny")
}

func TestDisabledToolsAreReadAsRulesAre(t *testing.T) {
	c := newWorld(t, map[string]string{global: `{"disabled_tools": ["shell", "mcp__shop__pay", "look_at", "a b"]}`}).load()
	equal(t, spell(c.Permission), "shell(*)=deny bash(*)=deny mcp__shop__pay(*)=deny shop_pay(*)=deny look_at(*)=deny a b(*)=deny")
	equal(t, len(c.Warnings), 1)
	contains(t, c.Warnings, `no tool is called "a b"`)
}

func TestOtherSpellings(t *testing.T) {
	c := newWorld(t, map[string]string{global: `{
		"model": {"providerID": "p", "model": "a/b", "variant": "max"},
		"agents": {"a": {"system": "new", "disabled": true, "maxSteps": 4}}, "agent": {"a": {"prompt": "old"}},
		"mode": {"m": {"reasoningEffort": "low"}}, "snapshots": false, "subagent_depth": 2,
		"skills": ["./s", "https://example.invalid/s"], "compaction": {"keep": {"tokens": 9}, "buffer": 8},
		"mcp": {"servers": {"x": {"url": "u", "disabled": true, "oauth": {"client_id": "i"}}}, "gone": {"enabled": false}},
		"plugin": ["oh-my-opencode@3", "a@1", "./p.js", ["a@2", {"k": 1}]], "lsp": false, "theme": "x", "tui": {},
		"provider": {"p": {"options": {"timeout": false, "region": "r"}}}}`}).load()
	equal(t, c.Warnings, nil)
	equal(t, c.Model, "p/a/b#max")
	equal(t, []any{c.Agent["a"].Prompt, *c.Agent["a"].Disable, c.Agent["a"].Steps}, []any{"old", true, 4})
	equal(t, []any{c.Agent["m"].Mode, c.Agent["m"].Options["reasoningEffort"]}, []any{"primary", "low"})
	equal(t, []any{c.Snapshot, c.LSP.Enabled, c.Delegation.MaxDepth, c.Delegation.MaxAgents}, []any{false, false, 2, 200})
	equal(t, c.Skills, config.Skills{Paths: []string{"./s"}, URLs: []string{"https://example.invalid/s"}})
	equal(t, []int{c.Compaction.PreserveRecentTokens, c.Compaction.Reserved}, []int{9, 8})
	equal(t, []any{len(c.MCP), c.MCP["x"].Type, c.MCP["x"].On(), c.MCP["x"].OAuth.ClientID}, []any{1, "remote", false, "i"})
	equal(t, c.Plugin, config.Plugins{{Spec: c.Paths.OpenCodeConfig + "/p.js"}, {Spec: "a@2", Options: map[string]any{"k": 1.0}}})
	equal(t, []any{c.Provider["p"].Options.Timeout.Or(5).String(), c.Provider["p"].Options.Extra["region"]}, []any{"0s", "r"})
}

func TestSubstitution(t *testing.T) {
	c := newWorld(t, map[string]string{
		global: `{
			// {file:missing}
			"username": "{env:QUOTED}|{env:UNSET}|{file:{env:HOME}/name}|{fi{env:UNSET}le:x}",
			"provider": {"p": {"options": {"baseURL": "${HOST}/v1"}}}, "permission": {"read": {"{env:HOST}/*": "deny"}}}`,
		"home/name": " two\nlines {env:HOST}\n", "$QUOTED": `a", "model": "b`, "$HOST": "h",
	}).load()
	equal(t, c.Username, "a\", \"model\": \"b||two\nlines {env:HOST}|{file:x}")
	equal(t, c.Provider["p"].Options.BaseURL, "h/v1")
	equal(t, spell(c.Permission), "read(h/*)=deny")
}

func TestFaultsNameFileLineAndRemedy(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\n\"model\": mock/x}":                        ":3: expected a value",
		"{\n\"caf\xe9\": 1}":                             ":2: this string has bytes that are not UTF-8; save the file as UTF-8",
		"{\n\"a\": 1\n\"b\": 2}":                         ":2: found '\"' after this value; add a comma",
		"{\n\"agent\": {\n":                              "expected a key",
		"{\n\"snapshot\": \"yes\"}":                      `:2: snapshot cannot be "yes"; write true or false`,
		"{\"sandbox\": {\n\"mode\": \"on\"}}":            `:2: sandbox.mode cannot be "on"; write one of auto, required, off`,
		"{\"permission\": {\"bash\": {\n\"rm\": null}}}": "permission.bash.rm cannot be empty; write allow, ask or deny",
		`{"permissions": {}}`:                            `write "permission"`,
		`{"agent": {"a": {"Permission": "deny"}}}`:       "would restrict nothing",
		`{"agent": {"a": {"steps": 0}}}`:                 "agent.a.steps cannot be 0; write 1 or more",
		`{"username": "{file:nowhere}"}`:                 "does not exist",
		`[]`:                                             "not a JSON object",
		strings.Repeat("[", 1<<20):                       "limit of 64 levels",
		strings.Repeat(" ", config.MaxFileSize+1):        "limit of 4 MiB",
	} {
		_, err := newWorld(t, map[string]string{global: text}).try()
		fault, ok := errors.AsType[*config.Error](err)
		if !ok || fault.Remedy == "" || !strings.HasSuffix(fault.File, global) {
			t.Fatalf("%.40q: %#v", text, err)
		}
		contains(t, err, want)
	}
}

func TestUnknownAndRepeatedKeysWarn(t *testing.T) {
	c := newWorld(t, map[string]string{global: "{\"username\": \"a\",\n\"username\": \"b\",\n\"modek\": 1}"}).load()
	equal(t, len(c.Warnings), 2)
	contains(t, c.Warnings, `:2: the key "username" is written twice`)
	contains(t, c.Warnings, `:3: unknown key "modek" is ignored; did you mean "model"?`)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = `{"username": "é"}`
	wide := func(bom string, big bool) string {
		out := []byte(bom)
		for _, r := range clean {
			if big {
				out = append(out, 0, byte(r))
			} else {
				out = append(out, byte(r), 0)
			}
		}
		return string(out)
	}
	for _, text := range []string{
		"\ufeff{\r\n// a comment\r\n/* another */\"username\": \"é\",\r\n}\r\n", "// caf\xe9\n{\"username\": \"é\"}",
		wide("\xff\xfe", false), wide("\xfe\xff", true),
	} {
		equal(t, newWorld(t, map[string]string{global: text, global + "c": ""}).load().Username, "é")
	}
}

func TestOhMyOpenCode(t *testing.T) {
	c := newWorld(t, map[string]string{
		"home/.config/opencode/oh-my-opencode.json": `{"google_auth": false, "disabled_hooks": ["anthropic-context-window-limit-recovery"], "disabled_agents": ["OmO-Plan"],
			"agents": {"OmO": {"model": "p/old", "displayName": "x", "fallback_models": ["p/a", {"model": "p/b", "variant": "max"}]},
				"Metis (Plan Consultant)": {}, "document-writer": {"model": "p/x"}},
			"background_task": {"maxDepth": 5, "taskTtlMs": 1}, "claude_code": {"skills": false, "plugins": false}}`,
		"project/.omo/omo.jsonc": `{"disabled_hooks": ["b"], "[opencode]": {"categories": {"quick": {"models": ["p/q", "p/r"]}}},
			"profiles": {"work": {"[opencode]": {"agents": {"sisyphus": {"model": "p/new"}}}}}}`,
		"$OMO_PROFILE": "work",
	}).load()
	equal(t, c.Warnings, nil)
	main := c.Agent["sisyphus"]
	equal(t, []any{len(c.Agent), string(main.Model), len(main.Options), *c.Agent["metis"].Enabled}, []any{2, "p/new", 0, true})
	equal(t, main.FallbackModels.List()[1].Variant, "max")
	equal(t, []config.ModelName{c.Categories["quick"].Model, c.Categories["quick"].FallbackModels[0].Model}, []config.ModelName{"p/q", "p/r"})
	equal(t, append(c.DisabledHooks, c.DisabledAgents...), []string{"context-window-limit-recovery", "b", "prometheus"})
	equal(t, []any{c.Delegation.MaxDepth, c.ClaudeCode.Skills, c.ClaudeCode.Plugins}, []any{5, false, false})
}

func TestClaudeCodesSwitchesAreShownAsDecided(t *testing.T) {
	cc := newWorld(t, map[string]string{
		global:               `{"claude_code": {"mcp": false, "hooks": false}}`,
		"project/reeve.json": `{"claude_code": {"mcp": true, "hooks": true, "permissions": false, "plugins": false}}`,
	}).load().ClaudeCode
	equal(t, []bool{cc.MCP, cc.Hooks, cc.Permissions, cc.Plugins}, []bool{false, false, true, true})
}

func TestClaudeCode(t *testing.T) {
	c := newWorld(t, map[string]string{
		"home/.claude.json":             "{\n  \"projects\": {\"mcpServers\": 1},\n  \"mcpServers\": {\"mine\": {\"url\": \"u\"}, \"both\": {\"url\": \"u\"}}\n}",
		"project/.mcp.json":             `{"mcpServers": {"both": {"command": "run", "args": ["${A}", "${B:-b}"]}, "bad": {"url": []}}}`,
		"project/.claude/settings.json": `{"hooks": {"Stop": [{"matcher": "m", "hooks": [{"command": "echo ${A}", "timeout": 2}]}]}}`,
		"$A":                            "a", "$REEVE_TRUST": "1",
	}).load()
	equal(t, c.MCP, map[string]api.MCPServer{"mine": {Type: "remote", URL: "u"}, "both": {Type: "local", Command: []string{"run", "a", "b"}}})
	contains(t, c.Warnings, "mcp.bad is left out")
	hook := c.ClaudeHooks[0]
	equal(t, []any{hook.Event, hook.Matcher, hook.Type, hook.Command, hook.Timeout}, []any{"Stop", "m", "command", "echo ${A}", 2.0})
}

func TestMarkdownSitsBetweenLayers(t *testing.T) {
	c := newWorld(t, map[string]string{
		"project/opencode.json":           `{"agent": {"a": {"prompt": "below"}}}`,
		"project/.opencode/opencode.json": `{"agent": {"a": {"description": "above"}}}`,
		global:                            "",
	}).load()
	above := c.AgentAbove(c.Folders[0], "a")
	equal(t, []string{above.Prompt, above.Description, c.AgentAbove(c.Folders[1], "a").Description}, []string{"", "above", ""})
}

func TestUsersSettingsOutrankTheirOwnMarkdownAndNotTheProjects(t *testing.T) {
	c := newWorld(t, map[string]string{
		"home/.config/opencode/oh-my-opencode.json": `{"agents": {"a": {"variant": "users"}}}`,
		"home/.config/reeve/reeve.json":             `{"agent": {"a": {"model": "p/users"}}, "permission": {"bash": "allow"}}`,
		"project/opencode.json":                     `{"permission": {"bash": {"git push *": "deny"}}}`,
		"project/.opencode/keep":                    "",
	}).load()
	users, projects := c.AgentAbove(c.Folders[0], "a"), c.AgentAbove(c.Folders[2], "a")
	equal(t, []string{string(users.Model), users.Variant, string(projects.Model), projects.Variant}, []string{"p/users", "users", "", ""})
	equal(t, c.Permission[len(c.Permission)-1].Action, config.Deny)
}

func TestSlipsWarnWhereAnyKeyIsTaken(t *testing.T) {
	c := newWorld(t, map[string]string{
		global: `{"provider": {"p": {"options": {"baseUrl": "u", "region": "r"}}}, "agent": {"a": {"Disable": true, "top_k": 1}}}`,
	}).load()
	equal(t, len(c.Warnings), 2)
	contains(t, c.Warnings, `"provider.p.options.baseUrl" is taken as an option for the provider; did you mean "baseURL"?`)
	_, warnings, err := config.ParseMarkdown("s.md", "---\ndisable_model_invocation: true\nlicense: MIT\n---\n", new(config.Skill))
	must(t, err)
	equal(t, warnings, []string{`s.md:2: unknown key "disable_model_invocation" is ignored; did you mean "disable-model-invocation"?`})
}

func TestHookOptionsAndInterface(t *testing.T) {
	c := newWorld(t, map[string]string{
		global:                           `{"theme": "old", "hooks": {"h": {"threshold": 5, "enabled": false}, "bad": {"threshold": "x"}}}`,
		"home/.config/opencode/tui.json": `{"theme": "tui", "keybinds": {"a": "x,y", "b": "z"}}`,
		"project/reeve.json":             `{"keybinds": {"b": "none"}}`,
	}).load()
	options := struct {
		Threshold int `json:"threshold"`
		Other     int `json:"other"`
	}{1, 2}
	warnings, err := c.HookOptions("h", &options)
	must(t, err)
	equal(t, []any{options.Threshold, options.Other, len(warnings), c.HookEnabled("h"), c.HookEnabled("i")}, []any{5, 2, 0, false, true})
	_, err = c.HookOptions("bad", &options)
	contains(t, err, "opencode.json:1: threshold cannot be")
	ui, _, err := c.LoadInterface()
	must(t, err)
	equal(t, ui, config.Interface{Theme: "tui", Keybinds: map[string]config.Keys{"a": {"x", "y"}, "b": {}}})
}

func TestShownSettingsHideSecrets(t *testing.T) {
	shown, err := newWorld(t, map[string]string{"$MY_TOKEN": "SECRET", global: `{"username": "ann", "provider": {"p": {"options": {
		"apiKey": "SECRET", "headers": {"X": "SECRET"}, "baseURL": "https://u:SECRET@h/v1?api_key=SECRET&v=1"}}},
		"mcp": {"m": {"command": ["run", "--token", "SECRET", "--api-key=SECRET", "{env:MY_TOKEN}", "plain"], "environment": {"DB": "SECRET"}}}}`}).load().JSON()
	must(t, err)
	if strings.Contains(string(shown), "SECRET") {
		t.Errorf("a secret is shown:\n%s", shown)
	}
	for _, want := range []string{`{"username":"ann","provider"`, `"plain"`, "&v=1", `"max_depth":3`} {
		contains(t, string(shown), want)
	}
}

func TestStoredCredentials(t *testing.T) {
	c := newWorld(t, map[string]string{"home/.local/share/opencode/auth.json": `{"a": {"type": "api", "key": "theirs"}, "bad": 1,
		"https://org.invalid": {"type": "wellknown", "key": "K", "token": "t"}}`}).load()
	contains(t, c.Warnings, "https://org.invalid publishes are not fetched")
	contains(t, c.Warnings, `auth.json:1: the entry for "bad" is ignored`)
	key := func() string {
		auth, err := config.LoadAuth(c.Paths, c.Env)
		must(t, err)
		equal(t, len(auth), 2)
		return auth["a"].Key
	}
	must(t, config.SaveAuth(c.Paths, "a", api.Credential{Type: "api", Key: "ours"}))
	equal(t, key(), "ours")
	info, err := os.Stat(c.Paths.AuthFile())
	must(t, err)
	equal(t, info.Mode(), 0o600)
	must(t, config.RemoveAuth(c.Paths, "a"))
	equal(t, key(), "theirs")
}

func BenchmarkLoad(b *testing.B) {
	w := newWorld(b, map[string]string{
		global: `{"permission": {"bash": {"*": "allow", "rm *": "deny"}}}`,
		"project/opencode.json": `{"model": "p/m", "provider": {"p": {"options": {"baseURL": "http://127.0.0.1:1/v1", "apiKey": "k"},
			"models": {"m": {"tool_call": true, "limit": {"context": 200000, "output": 8192}}}}}}`,
	})
	b.ReportAllocs()
	for b.Loop() {
		w.load()
	}
}

// Time per byte should not grow with the size of the file.
func BenchmarkLoadLarge(b *testing.B) {
	for _, entries := range []int{1000, 20_000} {
		section := func(format string) string {
			var s strings.Builder
			for i := range entries {
				fmt.Fprintf(&s, `"n%d":%s,`, i, format)
			}
			return "{" + s.String() + "}"
		}
		text := `{"mcp":` + section(`{"command":["x"]}`) + `,"provider":` + section(`{"api":"u"}`) +
			`,"agent":` + section(`{"steps":1}`) + `,"permission":{"bash":` + section(`"allow"`) + `}}`
		b.Run(fmt.Sprint(entries), func(b *testing.B) {
			w := newWorld(b, map[string]string{global: `{"permission":{"bash":{"*":"deny"}}}`, "project/opencode.json": text})
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				w.load()
			}
		})
	}
}
