package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reeve/reeve/internal/config"
)

// project loads the settings of a new project. A name that starts with ~ is in the home folder.
func project(t testing.TB, files map[string]string) *config.Config {
	t.Helper()
	home, dir := t.TempDir(), t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if rest, ok := strings.CutPrefix(name, "~"); ok {
			path = home + rest
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
	env := func(name string) string { return map[string]string{"HOME": home}[name] }
	paths, err := config.FindPaths(dir, env)
	must(t, err)
	cfg, err := config.Load(config.Options{Paths: paths, Env: env})
	must(t, err)
	return cfg
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func get[T any](t testing.TB, find func(string) (T, error), name string) T {
	t.Helper()
	found, err := find(name)
	must(t, err)
	return found
}

func refused[T any](t *testing.T, find func(string) (T, error), name string, words ...string) {
	t.Helper()
	_, err := find(name)
	if err == nil {
		t.Fatalf("%s is usable", name)
	}
	contains(t, err.Error(), words...)
}

func contains(t *testing.T, s string, words ...string) {
	t.Helper()
	for _, w := range words {
		if !strings.Contains(s, w) {
			t.Errorf("%q is not in:\n%s", w, s)
		}
	}
}

func system(r *Roster, a *Agent, child bool) string {
	prompt := a.Prompt
	for _, s := range r.Sections(a, Situation{Child: child, May: func(_, name string) bool { return name != "secret" }}) {
		prompt += "\n\n" + s.Text
	}
	return prompt
}

func TestBuiltinFilesParseAsTheyAreScanned(t *testing.T) {
	for name, text := range builtins("agents") {
		var def config.Agent
		prompt, warnings, err := config.ParseMarkdown(name, text, &def)
		e := &entry{builtin: text}
		if err != nil || len(warnings) > 0 || len(def.Options) > 0 || strings.TrimSpace(prompt) != body(text) ||
			def.Description != e.description() || def.Mode != e.mode() || (def.Enabled != nil) != e.optIn() {
			t.Errorf("%s: %+v, %q, %v", name, def, warnings, err)
		}
	}
}

func TestPromptsStayShort(t *testing.T) {
	r := Load(project(t, nil))
	for name, limit := range map[string]int{Sisyphus: 3000, Build: 1400} {
		if size := len(system(r, get(t, r.Agent, name), false)); size > limit {
			t.Errorf("%s's prompt has %d bytes, over %d", name, size, limit)
		}
	}
}

func TestOptIn(t *testing.T) {
	usual := Load(project(t, nil))
	refused(t, usual.Agent, "librarian", "agent.librarian.enabled", "oracle")
	for settings, want := range map[string]string{
		`{"librarian": {"model": "a/b"}}`:                                        "",
		`{"executor": {"enabled": true}}`:                                        "builder executor",
		`{"executor": {"enabled": true}, "builder": {"disable": true}}`:          "executor",
		`{"supreme-coordinator": {"enabled": true}}`:                             "builder debugger executor high-governance planner researcher verifier",
		`{"atlas": {"enabled": true, "permission": {"task": {"metis": "ask"}}}}`: "atlas metis",
	} {
		r := Load(project(t, map[string]string{"reeve.json": `{"agent": ` + settings + `}`}))
		added := slices.DeleteFunc(r.Subagents(), func(name string) bool { return slices.Contains(usual.Subagents(), name) })
		if got := strings.Join(added, " "); got != want {
			t.Errorf("%s adds %q, want %q", settings, got, want)
		}
	}
}

func TestUsersAgentUnderAnOptInNameIsTheirOwn(t *testing.T) {
	r := Load(project(t, map[string]string{".claude/agents/debugger.md": "---\ndescription: Mine\n---\nFix it."}))
	if a := get(t, r.Agent, "debugger"); a.Native || a.Prompt != "Fix it." || len(a.Rules.Builtin) > 0 || a.Mode != Subagent {
		t.Errorf("got %+v", a)
	}
}

func TestOverridesAndCategories(t *testing.T) {
	r := Load(project(t, map[string]string{
		"opencode.json": `{
			"agent": {"oracle": {"model": "a/b/c", "prompt_append": "Be terse.", "permission": {"webfetch": "deny"}},
				"title": {"model": "a/small"}, "prometheus": {"enabled": true}, "general": {"model": "a/general"}},
			"categories": {"quick": {"model": "a/fast", "prompt_append": "Hurry."}, "deep": {"variant": "max"}, "writing": {"disable": true}}}`,
		".opencode/agents/oracle.md":   "---\ntemperature: 0.7\n---\n",
		".opencode/agents/team/qa.md":  "---\ncategory: quick\n---\nTest.",
		".opencode/modes/teacher.md":   "Teach.",
		".opencode/agents/team/around": "-> ..",
	}))
	oracle := get(t, r.Agent, "Oracle")
	contains(t, oracle.Prompt, "You advise", "Be terse.")
	if oracle.Model.Model != "b/c" || *oracle.Temperature != 0.7 || len(oracle.Rules.Own) != 1 || len(oracle.Rules.Builtin) == 0 {
		t.Errorf("got %+v", oracle)
	}
	got := fmt.Sprintln(get(t, r.Agent, Plan).Name, get(t, r.Agent, "teacher").Mode, get(t, r.Agent, "team/qa").Model,
		get(t, r.ForCategory, "quick").Model, get(t, r.ForCategory, "deep").Model, get(t, r.ForCategory, "deep").Model.Variant)
	if want := "prometheus primary a/fast a/fast a/general max\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	contains(t, get(t, r.ForCategory, "quick").Prompt, "one task", "small job", "Hurry.")
	refused(t, r.Agent, "title", "unknown agent")
	refused(t, r.ForCategory, "writing", "disable", "ultrabrain")
}

func TestBrokenFileDisablesOnlyItself(t *testing.T) {
	r := Load(project(t, map[string]string{
		".opencode/agents/sisyphus.md": "---\npermission:\n  edit: never\n---\n",
		".opencode/agents/x.md":        "---\nname: general\npermission: [\n---\n",
		".opencode/agents/leak.md":     "-> ../../.env",
		".opencode/agents/fine.md":     "Fine.",
		".opencode/commands/bad.md":    "---\nsubtask: [1]\n---\nGo.",
		".opencode/agents/empty.md":    "",
		".env":                         "KEY=1",
	}))
	refused(t, func(string) (*Agent, error) { return r.Default() }, "the default", "sisyphus.md:3")
	refused(t, r.Agent, General, "x.md")
	refused(t, r.Agent, "empty", "unknown agent")
	refused(t, r.Agent, "leak", "not Markdown")
	refused(t, r.Command, "bad", "bad.md:2", "review")
	get(t, r.Agent, "fine")
	if warnings := r.Warnings(); len(warnings) != 4 {
		t.Errorf("warnings: %q", warnings)
	}
}

func TestDefault(t *testing.T) {
	for settings, want := range map[string]string{
		`{}`:                                Sisyphus,
		`{"default_agent": "plan"}`:         Plan,
		`{"disabled_agents": ["Sisyphus"]}`: Build,
		`{"default_agent": "explore"}`:      "",
	} {
		a, err := Load(project(t, map[string]string{"reeve.json": settings})).Default()
		if (err != nil) != (want == "") || err == nil && a.Name != want {
			t.Errorf("%s gives %+v, %v; want %q", settings, a, err, want)
		}
	}
}

func TestSkillsAndCommands(t *testing.T) {
	r := Load(project(t, map[string]string{
		"~/.claude/skills/ship/SKILL.md":   "---\ndescription: Old\n---\nOld way.",
		".agents/skills/ship/SKILL.md":     "---\ndescription: Ships it\ncontext: fork\n---\nTag $1.",
		".agents/skills/ship/notes.txt":    "",
		".opencode/skill/a/b/SKILL.md":     "---\nname: manual\ndescription: By hand\ndisable-model-invocation: true\n---\nx",
		".opencode/skills/secret/SKILL.md": "---\ndescription: Denied\n---\nx",
		".claude/commands/git/push.md":     "---\nargument-hint: [remote]\nmodel: inherit\n---\nPush.",
		".opencode/command/init.md":        "Mine.",
		"opencode.json":                    `{"command": {"review": {"model": "a/b"}}, "agent": {"explore": {"skills": ["ship"]}}}`,
	}))
	prompt := system(r, get(t, r.Agent, Sisyphus), false)
	contains(t, prompt, "- ship: Ships it", "- explore: ", "When you delegate")
	for _, unwanted := range []string{"By hand", "Denied", "Tag", "## Report"} {
		if strings.Contains(prompt, unwanted) {
			t.Errorf("the prompt has %q", unwanted)
		}
	}
	contains(t, system(r, get(t, r.Agent, "explore"), true), "Tag $1.", "notes.txt", "## Report")
	build := get(t, r.Agent, Build)
	ship, review, push := get(t, r.Command, "/ship"), get(t, r.Command, "review"), get(t, r.Command, "git:push")
	if !ship.InChild(build) || !review.Reviews || review.Model.String() != "a/b" || push.InChild(build) || push.Model.Model != "" ||
		get(t, r.Command, "init").Template != "Mine." {
		t.Errorf("got %+v, %+v, %+v", ship, review, push)
	}
}

func TestANameDisablesWhatItWouldFind(t *testing.T) {
	r := Load(project(t, map[string]string{
		".claude/commands/git/push.md": "Push.",
		"reeve.json":                   `{"disabled_skills": ["Council"], "disabled_commands": ["/review", "git:push"], "disabled_agents": ["Oracle"]}`,
	}))
	refused(t, r.Skill, "council", "disable")
	refused(t, r.Command, "review", "disable")
	refused(t, r.Command, "git/push", "disable")
	refused(t, r.Agent, "oracle", "disable")
}

func BenchmarkDefaultPrompt(b *testing.B) {
	cfg := project(b, nil)
	for b.Loop() {
		r := Load(cfg)
		a, err := r.Default()
		must(b, err)
		system(r, a, false)
	}
}
