package config

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/syntax"
)

// mask stands for a secret in what is shown.
const mask = "********"

// Files returns the files and variables that settings came from, weakest first.
func (c *Config) Files() []string {
	files := []string{}
	for _, layer := range c.layers {
		if !slices.Contains(files, layer.root.File) {
			files = append(files, layer.root.File)
		}
	}
	return files
}

// JSON returns the resolved settings: what was written, in the order written,
// then the defaults. Secrets are masked.
func (c *Config) JSON() (json.RawMessage, error) {
	root := c.merged(isAny).Clone()
	resolved, err := c.resolved()
	if err != nil {
		return nil, err
	}
	maskSecrets(root, false)
	maskSecrets(resolved, false)
	return syntax.Merge(root, resolved).JSON(), nil
}

// MaskOptions returns request options as JSON, masked as [Config.JSON] masks them.
func (c *Config) MaskOptions(options map[string]any) (json.RawMessage, error) {
	data, err := json.Marshal(options)
	if err != nil || len(options) == 0 {
		return nil, err
	}
	root, err := syntax.ParseJSON("", string(data))
	if err != nil {
		return nil, err
	}
	secret := map[string]bool{}
	c.merged(isAny).Walk(func(n *syntax.Node) { secret[n.Text] = secret[n.Text] || n.Secret })
	root.Walk(func(n *syntax.Node) { n.Secret = secret[n.Text] })
	maskSecrets(root, false)
	return root.JSON(), nil
}

// resolved returns the settings whose value is more than the layers merged:
// those with defaults, those that accumulate, those that variables change.
func (c *Config) resolved() (*syntax.Node, error) {
	var plugins []any
	for _, p := range c.Plugin {
		if p.Options != nil {
			plugins = append(plugins, []any{p.Spec, p.Options})
		} else {
			plugins = append(plugins, p.Spec)
		}
	}
	data, err := json.Marshal(map[string]any{
		"instructions": c.Instructions, "plugin": plugins, "snapshot": c.Snapshot,
		"disabled_agents": c.DisabledAgents, "disabled_commands": c.DisabledCommands, "disabled_hooks": c.DisabledHooks,
		"disabled_mcps": c.DisabledMCPs, "disabled_providers": c.DisabledProviders, "disabled_skills": c.DisabledSkills,
		"disabled_tools": c.DisabledTools, "algorithm": c.Algorithm, "background_task": c.BackgroundTask,
		"claude_code": c.ClaudeCode, "compaction": c.Compaction, "delegation": c.Delegation, "features": c.Features,
		"pressure": c.Pressure, "retention": c.Retention, "sandbox": c.Sandbox, "tool_output": c.ToolOutput,
	})
	if err != nil {
		return nil, err
	}
	root, err := syntax.ParseJSON("", string(data))
	root.Walk(func(n *syntax.Node) {
		n.Filter(func(m *syntax.Node) bool { return m.Kind != syntax.Null && (m.Kind != syntax.String || m.Text != "") })
	})
	return root, err
}

// maskSecrets hides text that came from a secret variable or a file, or that
// stands where credentials do. hidden says that n's parent is such a place.
func maskSecrets(n *syntax.Node, hidden bool) {
	switch {
	case n.Key == "permission":
		return
	case n.Kind != syntax.String:
		place := slices.Contains([]string{"headers", "environment", "env", "credentials"}, n.Key) && n.Kind == syntax.Object
		for _, item := range n.Items {
			flag := item.Str()
			maskSecrets(item, hidden || place)
			if n.Kind == syntax.Array {
				hidden = strings.HasPrefix(flag, "-") && SecretName(flag) && !strings.Contains(flag, "=")
			}
		}
	case n.Text == "":
	case hidden, SecretName(n.Key), n.Secret && !slices.Contains([]string{"prompt", "prompt_append", "template"}, n.Key):
		n.Text = mask
	default:
		n.Text = maskInside(n.Text)
	}
}

// maskInside hides the credentials in a URL, a KEY=value or a Header: value.
func maskInside(s string) string {
	if u, err := url.Parse(s); err == nil && u.Host != "" {
		if u.User != nil {
			s = strings.Replace(s, u.User.String()+"@", mask+"@", 1)
		}
		for pair := range strings.SplitSeq(u.RawQuery, "&") {
			if name, _, ok := strings.Cut(pair, "="); ok && SecretName(name) {
				s = strings.Replace(s, pair, name+"="+mask, 1)
			}
		}
		return s
	}
	if end := strings.IndexAny(s, "=:"); end > 0 && SecretName(s[:end]) && !strings.ContainsAny(s[:end], " /") {
		return s[:end+1] + mask
	}
	return s
}
