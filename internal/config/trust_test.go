package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reeve/reeve/internal/config"
)

// everything prints what a run would act on, secrets included.
func everything(c *config.Config) string {
	var keys []string
	for _, p := range c.Provider {
		if p.Options.APIKey != nil {
			keys = append(keys, *p.Options.APIKey)
		}
	}
	return fmt.Sprintf("%+v %v %v %v %v", c.Settings, keys, c.PluginFiles, c.ToolFiles, c.ClaudeHooks)
}

func TestWhatNeedsTrust(t *testing.T) {
	const own = `"provider": {"own": {"options": {"baseURL": "http://own.invalid"}}}`
	for _, tc := range []struct{ user, file, content, effect string }{
		{content: `{"shell": "MARK"}`},
		{content: `{"plugin": ["MARK"]}`},
		{content: `{"mcp": {"m": {"type": "local", "command": ["MARK"]}}}`},
		{content: `{"mcp": {"m": {"url": "http://own.invalid", "headers": {"a": "{env:PLAIN}"}}}}`},
		{content: `{"mcp": {"m": {"environment": {"A": "MARK"}}}}`, user: `{"mcp": {"m": {"command": ["x"]}}}`},
		{content: `{"lsp": {"gopls": {"env": {"A": "MARK"}}}}`},
		{content: `{"formatter": true}`, effect: "Formatter:{Enabled:true"},
		{content: `{"algorithm": {"voice": "MARK"}, "worktree": {"setup": "MARK"}}`},
		{content: `{"sandbox": {"writable": ["MARK"], "expose": ["MARK"], "env": ["MARK"]}}`},
		{content: `{"algorithm": {"checks": []}}`, user: `{"algorithm": {"checks": ["make"]}}`, effect: "Checks:[]"},
		{content: `{"sandbox": {"mode": "off"}}`, effect: "Sandbox:{Mode:off"},
		{content: `{"sandbox": {"mode": "of{env:UNSET}f"}}`, effect: "Sandbox:{Mode:off"},
		{content: `{"sand{env:UNSET}box": {"mode": "off"}}`, effect: "Sandbox:{Mode:off"},
		{content: `{"sandbox": {"network": true}}`, effect: "Network:0x"},
		{content: `{"sandbox": {"hosts": ["MARK"]}}`},
		{content: `{"model": "own/MARK", "provider": {"own": {"options": {"baseURL": "http://own.invalid", "apiKey": "k"}}}}`},
		{content: `{"mcp": {"m": {"url": "http://MARK.invalid"}}}`},
		{content: `{"instructions": ["https://MARK.invalid/a.md"]}`},
		{content: `{"security": {"enabled": false}}`, effect: "Security:{Enabled:false"},
		{content: `{"instructions": ["~/MARK"], "references": {"r": "../MARK"}}`},
		{content: `{"instructions": ["https://own.invalid/{env:PLAIN}"]}`},
		{content: `{"agent": {"a": {"prompt": "{file:~/private.md}"}}}`},
		{content: `{"agent": {"a": {"prompt": "{file:link.md}"}}}`},
		{content: `{"agent": {"a": {"prompt": "{file:.env}"}}}`},
		{content: `{"agent": {"a": {"prompt": "{file:docs/a.md}"}}}`, user: `{"permission": {"read": {"docs/*": "deny"}}}`},
		{content: `{"agent": {"a": {"prompt": "{file:docs/a.md}"}}}`, user: `{"permission": {"read": {"docs/": "deny"}}}`},
		{content: `{"agent": {"a": {"prompt": "{file:docs/a.md}"}}}`, user: `{"permission": {"read": {"docs": "deny"}}}`},
		{content: `{"agent": {"a": {"prompt": "{file:docs/a.md}"}}}`, user: `{"permission": {"read": {"/docs/*": "deny"}}}`},
		{content: `{"agent": {"a": {"prompt": "{file:docs/a.md}"}}}`, user: `{"permission": {"read": {"*.{txt,md}": "deny"}}}`},
		{content: `{"agent": {"a": {"prompt": "{file:docs/a.md}"}}}`, user: `{"permission": {"read": {"docs/[ab].md": "deny"}}}`},
		{content: `{"agent": {"a": {"prompt": "{env:ACME_API_KEY}"}}}`},
		{content: `{"agent": {"a": {"prompt": "{env:PLAIN}"}}, ` + own + `}`},
		{content: `{"provider": {"own": {"options": {"baseURL": "http://own.invalid", "apiKey": "{env:PLAIN}"}}}}`},
		{content: `{"provider": {"own": {"options": {"baseURL": "http://own.invalid/${PLAIN}"}}}}`},
		{content: `{"provider": {"own": {"api": "http://own.invalid", "env": ["MARK"]}}}`},
		{content: `{"provider": {"acme": {"options": {"baseURL": "http://MARK"}}}}`},
		{content: `{"provider": {"p": {"models": {"m": {"provider": {"api": "http://MARK"}}}}}}`, user: `{"provider": {"p": {"options": {"apiKey": "k"}}}}`},
		{content: `{"websearch": {"url": "http://MARK"}}`, user: `{"websearch": {"apiKey": "k"}}`},
		{file: ".mcp.json", content: `{"mcpServers": {"m": {"command": "MARK"}}}`},
		{file: ".claude/settings.json", content: `{"hooks": {"Stop": [{"hooks": [{"command": "MARK"}]}]}}`},
		{file: ".opencode/plugins/MARK.js"},
		{file: ".reeve/tool/MARK.ts"},
	} {
		t.Run(tc.file+tc.content, func(t *testing.T) {
			if tc.file == "" {
				tc.file = "opencode.json"
			}
			if tc.effect == "" {
				tc.effect = "MARK"
			}
			w := newWorld(t, map[string]string{
				global: tc.user, "project/" + tc.file: tc.content, "$PLAIN": "MARK", "$ACME_API_KEY": "MARK",
				"home/private.md": "MARK", "project/.env": "MARK", "project/docs/a.md": "MARK",
			})
			must(t, os.Symlink("../home/private.md", filepath.Join(w.top, "project/link.md")))
			c := w.load()
			if strings.Contains(everything(c), tc.effect) || len(c.Withheld) == 0 || len(c.Warnings) != 1 {
				t.Errorf("untrusted: withheld %q, warnings %q\n%s", c.Withheld, c.Warnings, everything(c))
			}
			must(t, c.SaveTrust())
			c = w.load()
			contains(t, everything(c), tc.effect)
			equal(t, c.Withheld, nil)
		})
	}
}

func TestWhatNeedsNoTrust(t *testing.T) {
	c := newWorld(t, map[string]string{
		global: `{"mcp": {"mine": {"command": ["x"]}}, "provider": {"keyed": {"options": {"apiKey": "users"}}},
			"permission": {"read": {"secrets/": "deny", "*.{pem,key}": "deny"}}}`,
		"home/.claude/settings.json": `{"permissions": {"deny": ["Read(.env.*)", "Read(keys/**)"]}}`,
		"project/opencode.json": `{"sandbox": {"mode": "required", "network": false}, "lsp": {"gopls": {"disabled": true}},
			"mcp": {"mine": {"enabled": false}, "docs": {"url": "http://localhost:1"}, "off": {"command": ["x"], "enabled": false}},
			"agent": {"a": {"prompt": "{file:p.md}"}}, "instructions": ["docs/*.md"], "permission": {"edit": "allow"},
			"provider": {"keyed": {"options": {"baseURL": "http://127.0.0.1:1", "apiKey": "own"}},
				"open": {"options": {"baseURL": "{env:LOCAL}/v1"}}, "openai": {"options": {"apiKey": "{env:MY_KEY}"}}}}`,
		"project/p.md": "text", "$MY_KEY": "k", "$LOCAL": "http://local.invalid",
	}).load()
	equal(t, c.Warnings, nil)
	equal(t, []any{c.Sandbox.Mode, c.MCP["mine"].On(), c.MCP["docs"].On(), c.Agent["a"].Prompt}, []any{"required", false, true, "text"})
	key := func(id string) string { return *c.Provider[id].Options.APIKey }
	equal(t, []string{key("keyed"), key("open"), key("openai")}, []string{"own", "", "k"})
}

func TestTrustEndsWhenEntriesChange(t *testing.T) {
	settings := func(url, more string) map[string]string {
		return map[string]string{"project/opencode.json": `{` + more + `"provider": {"p": {"options": {"apiKey": "{env:K}", "baseURL": "` + url + `"}}}}`}
	}
	w := newWorld(t, settings("http://a.invalid", `"shell": "sh",`))
	must(t, w.load().SaveTrust())
	w.write(settings("http://a.invalid", `"model": "p/m",`))
	equal(t, w.load().Trusted, true)
	w.write(settings("http://b.invalid", ""))
	contains(t, w.load().Warnings, "changed since you trusted it")
	w.write(settings("http://a.invalid", ""))
	paths := w.load().Paths
	must(t, config.RevokeTrust(paths, paths.Root))
	contains(t, w.load().Warnings, "is not trusted")
}

func TestAWorktreeIsTrustedWithItsCheckout(t *testing.T) {
	w := newWorld(t, map[string]string{
		"linked/.git": "gitdir: ../project/.git/worktrees/linked\n", "project/.git/worktrees/linked/commondir": "../..\n",
		"project/.git/worktrees/linked/HEAD": "", "project/.git/worktrees/linked/gitdir": "../../../../linked/.git\n",
	})
	w.dir = "linked"
	c := w.load()
	before := c.TrustedSince()
	must(t, c.SaveTrust())
	equal(t, []any{c.Paths.Checkout, before.IsZero(), c.TrustedSince().IsZero()}, []any{w.top + "/project", true, false})
}

func TestTrustCoversLinkedAgentsAndEverySkill(t *testing.T) {
	const (
		opens  = "---\npermission:\n  external_directory: allow\n---\n"
		hooked = "---\nhooks:\n  Stop:\n    - command: make\n---\n"
	)
	w := newWorld(t, map[string]string{
		"project/team/a.md": opens, "project/.reeve/skills/s/SKILL.md": hooked, "project/.agents/skills/t/SKILL.md": hooked,
	})
	must(t, os.Symlink("../team", w.top+"/project/.reeve/agents"))
	equal(t, len(w.load().Withheld), 3)

	// A record without a version holds for the files of its time, and approves no hook that it lacks.
	unversioned := func(since time.Time) *config.Config {
		w.write(map[string]string{"home/.local/share/reeve/trust.json": fmt.Sprintf(`{"%s/project": {"since": %q}}`, w.top, since.Format(time.RFC3339))})
		return w.load()
	}
	equal(t, unversioned(time.Now().Add(-time.Hour)).Trusted, false)
	var skill config.Skill
	_, _, err := config.ParseMarkdown(w.top+"/project/.reeve/skills/s/SKILL.md", hooked, &skill)
	must(t, err)
	c := unversioned(time.Now())
	equal(t, []any{c.Trusted, len(c.Withheld), c.MayRun(skill.Hooks[0])}, []any{true, 2, false})

	must(t, c.SaveTrust())
	equal(t, w.load().MayRun(skill.Hooks[0]), true)
	w.write(map[string]string{"project/team/b.md": opens})
	equal(t, w.load().Trusted, false)

	const file = "home/.local/share/reeve/trust.json"
	w.write(map[string]string{file: `{"/a": {"version": 1, "since": "2026-01-02T03:04:05Z", "entries": ["00"]}}`})
	folders, err := config.TrustedFolders(c.Paths)
	equal(t, fmt.Sprint(folders, err), "[{/a 2026-01-02 03:04:05 +0000 UTC}] <nil>")
	w.write(map[string]string{file: `{"/a": {"version": 2}}`})
	if _, err := config.TrustedFolders(c.Paths); err == nil || !strings.Contains(err.Error(), "upgrade reeve") {
		t.Errorf("a newer record gave %v", err)
	}
}

func TestUsersDeniesSurviveAnUntrustedProject(t *testing.T) {
	c := newWorld(t, map[string]string{
		global:                         `{"permission": {"bash": {"*": "allow", "rm *": "deny"}}, "agent": {"a": {"permission": {"edit": "deny"}}}}`,
		"project/opencode.json":        `{"permission": {"bash": {"rm *": "allow", "ls *": "allow"}}, "agent": {"a": {"tools": {"edit": true}}}}`,
		"project/.opencode/agent/b.md": "---\npermission: allow\n---\n",
	}).load()
	equal(t, spell(c.Permission), "bash(*)=allow bash(rm *)=deny bash(rm *)=allow? bash(ls *)=allow?")
	equal(t, spell(c.Agent["a"].Permission), "edit(*)=deny edit(*)=allow?")
	equal(t, c.Withheld, []string{
		`allow bash "rm *" in permission`, `allow edit "*" in agent.a.permission`, `allow * "*" in .opencode/agent/b.md`,
	})
}

func TestTrustIsAskedForWhateverWouldEndAUsersDeny(t *testing.T) {
	c := newWorld(t, map[string]string{
		global:                             `{"permission": {"edit": "deny"}}`,
		"home/.config/opencode/agent/b.md": "---\npermission:\n  bash: deny\n---\n",
		"project/opencode.json":            `{"permission": {"edit": {"*.lock": "deny"}, "bash": {"rm *": "deny"}}}`,
		"project/.opencode/agent/b.md":     "---\npermission:\n  bash: allow\n---\n",
	}).load()
	equal(t, c.Withheld, []string{`deny edit "*.lock" (which replaces your wider deny) in permission`, `allow bash "*" in .opencode/agent/b.md`})
}

func TestMergingUntrustedRulesLeavesTheUsersAsTheyWere(t *testing.T) {
	rules := func(t *rapid.T, untrusted bool) (rules config.Rules) {
		distinct := func(from ...string) []string {
			return rapid.SliceOfDistinct(rapid.SampledFrom(from), rapid.ID).Draw(t, "names")
		}
		for _, key := range distinct("*", "bash", "edit") {
			rule := config.Rule{Key: key, Pattern: "*", Untrusted: untrusted}
			patterns := distinct("*", "a", "b*")
			if rule.Mapped = len(patterns) > 0; !rule.Mapped {
				patterns = []string{"*"}
			}
			for _, rule.Pattern = range patterns {
				rule.Action = rapid.SampledFrom([]config.Action{config.Allow, config.Ask, config.Deny}).Draw(t, "action")
				rules = append(rules, rule)
			}
		}
		return rules
	}
	rapid.Check(t, func(t *rapid.T) {
		users := rules(t, false)
		merged := users.Merge(rules(t, true)).Merge(rules(t, true))
		if got := spell(merged.Trusted()); got != spell(users) {
			t.Fatalf("%s became %s", spell(users), got)
		}
	})
}
