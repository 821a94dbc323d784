package config

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
)

// discoverOMO reads oh-my-opencode's files in the config folders, the global one
// aside, and then the project's files that replaced those.
func (l *loader) discoverOMO() {
	for _, folder := range l.Folders {
		if !folder.Project && folder.Path != l.Paths.OpenCodeConfig && folder.Path != l.Paths.Config {
			l.addClassicOMO(folder)
		}
	}
	for _, folder := range slices.Backward(l.Folders) {
		if folder.Project {
			l.addClassicOMO(folder)
		}
	}
	chain := l.projectChain()
	for len(chain) > 0 && filesys.Within(l.Paths.Home, chain[0]) && chain[0] != l.Paths.Home {
		chain = slices.Insert(chain, 0, filepath.Dir(chain[0]))
	}
	for _, dir := range chain {
		if dir != l.Paths.Home {
			l.addOMO(dir, true)
		}
	}
}

func (l *loader) readFirst(dir string, names ...string) *syntax.Node {
	for _, name := range names {
		if root := l.read(filepath.Join(dir, name)); root != nil {
			return root
		}
	}
	return nil
}

func (l *loader) addClassicOMO(f Folder) {
	root := l.readFirst(f.Path, "oh-my-openagent.jsonc", "oh-my-openagent.json", "oh-my-opencode.jsonc", "oh-my-opencode.json")
	if root != nil {
		l.add(l.lowerOMO(root), f.Path, f.Project)
	}
}

func (l *loader) addOMO(dir string, project bool) {
	dir = filepath.Join(dir, ".omo")
	root := l.readFirst(dir, "omo.jsonc", "omo.json")
	profile := root.Take("profiles").Get(l.Env("OMO_PROFILE"))
	for _, block := range []*syntax.Node{root, root.Take("[opencode]"), profile, profile.Take("[opencode]")} {
		if block.Is(syntax.Object) {
			l.add(l.lowerOMO(block), dir, project)
		}
	}
}

// omoIgnored lists the keys that configure parts of oh-my-opencode which reeve
// does differently or not at all.
const omoIgnored = "$schema google_auth runtime_fallback model_fallback goal git_master experimental agent_order" +
	" agent_definitions mcp_env_allowlist hashline_edit ralph_loop keyword_detector default_mode start_work comment_checker" +
	" notification tmux team_mode monitor codegraph babysitting browser_automation_engine websearch model_capabilities" +
	" openclaw sisyphus new_task_system_enabled i18n tui telemetry auto_update _migrations"

// lowerOMO turns a block of oh-my-opencode's settings into reeve's.
func (l *loader) lowerOMO(omo *syntax.Node) *syntax.Node {
	root, unknown := omo.Scalar(syntax.Object, ""), omo.Scalar(syntax.Object, "")
	for _, m := range slices.Clone(omo.Items) {
		switch m.Key {
		case "agents":
			root.Set("agent", lowerOMOAgents(m))
		case "categories":
			for _, category := range m.Members() {
				lowerOMOModel(category)
			}
			root.Set(m.Key, m)
		case "disabled_agents":
			for _, name := range m.Elements() {
				name.Text = OMOAgentName(name.Text)
			}
			root.Set(m.Key, m)
		case "disabled_hooks":
			for _, name := range m.Elements() {
				name.Text = strings.Replace(name.Text, "anthropic-context-window", "context-window", 1)
			}
			root.Set(m.Key, m)
		case "fallback_models":
			for _, entry := range m.Elements() {
				lowerOMOModel(entry)
			}
			root.Set(m.Key, m)
		case "disabled_mcps", "disabled_skills", "disabled_commands", "disabled_tools", "disabled_providers":
			root.Set(m.Key, m)
		case "background_task":
			root.Set(m.Key, only(m, "defaultConcurrency", "providerConcurrency", "modelConcurrency", "staleTimeoutMs", "maxDepth", "persist_on_exit"))
		case "claude_code":
			root.Set(m.Key, only(m, "mcp", "commands", "skills", "agents", "hooks", "plugins"))
		case "lsp":
			for _, server := range m.Members() {
				server.Take("priority")
			}
			root.Set(m.Key, m)
		case "default_run_agent":
			m.Text = OMOAgentName(m.Text)
			root.Set("default_agent", m)
		case "sisyphus_agent", "omo_agent":
			if m.Get("disabled").True() {
				root.Default("default_agent", m.Scalar(syntax.String, "build"))
			}
		case "skills":
		default:
			if !text.Among(m.Key, omoIgnored) && !strings.HasPrefix(m.Key, "[") {
				unknown.Items = append(unknown.Items, m)
			}
		}
	}
	l.check(l.decoder.Decode(unknown, &struct{}{})) // to warn of them as of any others
	lowerOMOSkills(root, omo.Get("skills"))
	enableOMODefault(root)
	return root
}

// enableOMODefault lets the default agent start a session, where reeve would
// otherwise have it off, or only as a subagent.
func enableOMODefault(root *syntax.Node) {
	name := root.Get("default_agent")
	if !slices.Contains([]string{"prometheus", "hephaestus", "atlas"}, name.Str()) {
		return
	}
	root.Default("agent", name.Scalar(syntax.Object, ""))
	root.Get("agent").Default(name.Text, name.Scalar(syntax.Object, ""))
	agent := root.Get("agent").Get(name.Text)
	agent.Default("enabled", name.Scalar(syntax.Bool, "true"))
	if name.Text != "prometheus" {
		agent.Default("mode", name.Scalar(syntax.String, "all"))
	}
}

func lowerOMOSkills(root, skills *syntax.Node) {
	if disabled := skills.Get("disable"); disabled.Is(syntax.Array) {
		disabled.Items = append(disabled.Items, root.Get("disabled_skills").Elements()...)
		root.Set("disabled_skills", disabled)
	}
	if sources := skills.Get("sources"); sources.Is(syntax.Array) {
		for i, source := range sources.Items {
			if path := source.Get("path"); path != nil {
				sources.Items[i] = path
			}
		}
		root.Set("skills", sources)
	}
}

// lowerOMOAgents renames the agents and enables them. It drops the entries of
// retired agents, which could only override something that no longer exists.
func lowerOMOAgents(agents *syntax.Node) *syntax.Node {
	agents.Filter(func(agent *syntax.Node) bool {
		retired := agent.Key == "document-writer" || agent.Key == "frontend-ui-ux-engineer"
		return !retired || agent.Get("prompt") != nil
	})
	for _, agent := range agents.Members() {
		agent.Key = OMOAgentName(agent.Key)
		agent.Default("enabled", agent.Scalar(syntax.Bool, "true"))
		lowerOMOModel(agent)
	}
	return agents
}

// OMOAgentName returns the present name of one of oh-my-opencode's agents, and any other name as it is.
func OMOAgentName(name string) string {
	switch lower := strings.ToLower(name); lower {
	case "omo":
		return "sisyphus"
	case "omo-plan", "planner-sisyphus":
		return "prometheus"
	case "orchestrator-sisyphus":
		return "atlas"
	case "plan-consultant":
		return "metis"
	case "opencode-builder":
		return "build"
	default:
		// Some versions wrote a role after the name: "Metis (Plan Consultant)".
		lower, _, _ = strings.Cut(lower, " (")
		known := "sisyphus hephaestus prometheus atlas metis momus oracle librarian explore multimodal-looker sisyphus-junior build plan"
		if text.Among(lower, known) {
			return lower
		}
		return name
	}
}

// lowerOMOModel rewrites the keys of an agent, category or fallback that would otherwise
// be sent to the provider as request options.
func lowerOMOModel(n *syntax.Node) {
	rename(n, "providerOptions", "options")
	if n.Get("reasoning").Is(syntax.String) {
		rename(n, "reasoning", "reasoningEffort")
	}
	if models := n.Take("models"); len(models.Elements()) > 0 {
		if first := models.Items[0]; n.Get("model") == nil {
			models.Items = models.Items[1:]
			for _, m := range first.Members() {
				n.Default(m.Key, m)
			}
			n.Default("model", first)
		}
		n.Default("fallback_models", models)
	}
	for _, entry := range n.Get("fallback_models").Elements() {
		lowerOMOModel(entry)
	}
	for _, key := range []string{"displayName", "ultrawork", "compaction", "is_unstable_agent", "max_prompt_tokens"} {
		n.Take(key)
	}
	for _, prompt := range []*syntax.Node{n.Get("prompt"), n.Get("prompt_append")} {
		if path, ok := strings.CutPrefix(prompt.Str(), "file://"); ok {
			prompt.Text = "{file:" + path + "}"
		}
	}
}
