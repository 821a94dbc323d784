package config

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/compat/claude"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// agentFields is [Agent] without its decoder.
type agentFields Agent

// Aliases implements [bind.Aliased].
func (*agentFields) Aliases() any {
	return struct {
		Tools           toolsForm `json:"tools" desc:"A map of tool to true or false; or, as in Claude Code, the only tools it is offered."`
		DisallowedTools List      `json:"disallowedTools" desc:"Tools that it is not offered."`
		MaxSteps        int       `json:"maxSteps" min:"1" desc:"Older name of steps."`
	}{}
}

// toolsForm describes an agent's `tools` in the schema.
type toolsForm struct{ List }

func (*toolsForm) Forms() []any { return []any{ToolRules{}, List{}} }

// Forms implements [bind.Custom].
func (*Agent) Forms() []any { return []any{agentFields{}} }

// DecodeNode implements [bind.Custom].
func (a *Agent) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	if !n.Is(syntax.Object) {
		return d.Mismatch(n, "an object of keys and values")
	}
	n = n.Clone()
	if err := lowerAgent(d, n); err != nil {
		return err
	}
	var written Agent
	if err := d.Decode(n.Take("hooks"), &written.Hooks); err != nil {
		return err
	}
	tools, refused, mode := n.Take("tools"), n.Take("disallowedTools"), n.Take("permissionMode")
	if err := d.Decode(n, (*agentFields)(&written)); err != nil {
		return err
	}
	if err := written.decodeTools(d, tools); err != nil {
		return err
	}
	if err := written.decodeToolList(d, refused, false); err != nil {
		return err
	}
	switch name := mode.Str(); {
	case name == "plan":
		written.Permission = append(written.Permission, newRule(d, mode, "edit", Deny))
	case name == "dontAsk": // a deny here would outrank the allows in the settings, so the policy denies these asks
		written.Unnamed = modeRules([]*setup.Mode{{Pos: mode.Pos, Written: "permissionMode dontAsk", Edit: setup.Ask, Run: setup.Ask, Reach: setup.Ask}})
	case name != "" && claude.Mode(mode.Pos, mode.Key, name) == nil:
		return d.Mismatch(mode, "default, acceptEdits, plan, auto, dontAsk or bypassPermissions")
	}
	written.Claude = written.Claude || mode != nil
	*a = a.Merge(written)
	return nil
}

// lowerAgent gives other spellings their usual names, and removes the keys that
// must not reach a provider as request options.
func lowerAgent(d *bind.Decoder, n *syntax.Node) error {
	rename(n, "maxSteps", "steps", "maxTurns", "steps", "system", "prompt", "disabled", "disable",
		"allowed-tools", "tools", "allowedTools", "tools", "disallowed-tools", "disallowedTools")
	if plural := n.Take("permissions"); plural != nil {
		d.Warnf(plural, `"permissions" is read as "permission"`)
		n.Set("permission", syntax.Merge(plural, n.Get("permission")))
	}
	for _, key := range []string{"mcpServers", "memory", "isolation", "background", "initialPrompt"} {
		if unsupported := n.Take(key); unsupported != nil {
			d.Warnf(unsupported, "an agent's %q is not supported, and is ignored", key)
		}
	}
	for _, m := range n.Items {
		if meant := restrictionLike(m.Key); meant != "" && meant != m.Key {
			return m.Errorf("write "+meant, "the unknown key %q would restrict nothing", m.Key)
		}
		if restrictionLike(m.Key) == "" && m.Key != "hooks" {
			if err := cmp.Or(strayRule(m, new(agentFields)), buriedRule(m)); err != nil {
				return err
			}
		}
	}
	return nil
}

// buriedRule returns an error if too deep an indent has made restrictions a part of another key.
func buriedRule(m *syntax.Node) (err error) {
	m.Walk(func(n *syntax.Node) {
		buried := n != m && slices.Contains([]string{"permission", "permissions", "disallowedTools", "permissionMode"}, n.Key)
		if m.Key != "prompt" && m.Key != "prompt_append" && strings.Contains(n.Str(), "\n") {
			_, found := restrictionIn(strings.Split(n.Text, "\n"), true)
			buried = buried || found
		}
		if buried && err == nil {
			err = n.Errorf("start its line with the key", "a restriction is indented below %s, where it would restrict nothing", m.Key)
		}
	})
	return err
}

// decodeLimits reads what a command or a skill imposes while it is in use: its hooks,
// and one that refuses the calls for each entry of disallowed-tools.
func decodeLimits(d *bind.Decoder, n *syntax.Node, hooks *ClaudeHooks) error {
	refused := cmp.Or(n.Get("disallowed-tools"), n.Get("disallowedTools"))
	var entries List
	if err := cmp.Or(d.Decode(n.Get("hooks"), hooks), new(Agent).decodeToolList(d, refused, false), d.Decode(refused, &entries)); err != nil {
		return err
	}
	for _, entry := range splitOutsideBrackets(strings.Join(entries, ","), ", ") {
		if strings.HasPrefix(entry, "mcp__") && strings.Count(entry, "__") == 1 {
			entry += "__*"
		}
		*hooks = append(*hooks, ClaudeHook{Event: "PreToolUse", If: entry, Type: DenyHook, Pos: refused.Pos})
	}
	return nil
}

// restrictionLike returns the key for restrictions that key is, or could be a slip for.
func restrictionLike(key string) string {
	for _, known := range []string{"permission", "permissions", "tools", "disallowedTools", "allowedTools", "permissionMode"} {
		if bind.Resembles(key, known) {
			return known
		}
	}
	return ""
}

// decodeTools puts a map of tools under the agent's rules, whose keys replace
// equal ones whole, in place.
func (a *Agent) decodeTools(d *bind.Decoder, n *syntax.Node) error {
	if !n.Is(syntax.Object) {
		return a.decodeToolList(d, n, true)
	}
	var tools ToolRules
	if err := d.Decode(n, &tools); err != nil {
		return err
	}
	// write: true allows the key edit, which must not bring back a refused edit tool.
	overruled := slices.ContainsFunc(tools, func(r Rule) bool { return r.Key == "edit" && r.Action == Allow })
	if overruled && n.Get("edit").False() && !slices.ContainsFunc(a.Permission, func(r Rule) bool { return r.Key == "edit" }) {
		a.Tools = append(a.Tools, api.ToolList{Tools: []string{"edit", "apply_patch"}})
	}
	a.Permission = mergeGroups(Rules(tools), a.Permission, func(r Rule) string { return r.Key }, replace)
	return nil
}

// decodeToolList reads one of Claude Code's lists, such as "Read, Bash(git log:*)".
// An entry with a pattern becomes a rule.
func (a *Agent) decodeToolList(d *bind.Decoder, n *syntax.Node, only bool) error {
	if n == nil || n.Kind == syntax.Null {
		return nil
	}
	var entries List
	if err := d.Decode(n, &entries); err != nil {
		return err
	}
	list, action := api.ToolList{Only: only}, Deny
	if only {
		action = Allow
	}
	var rules Rules
	for _, entry := range splitOutsideBrackets(strings.Join(entries, ","), ", ") {
		name, patterns, scoped := strings.Cut(entry, "(")
		if name == "" || strings.ContainsAny(name, `:{}[]"'`) || scoped && !strings.HasSuffix(patterns, ")") {
			return n.Errorf("list tools by name, separated by commas", "%s: cannot read %q", n.Key, entry)
		}
		ids := claude.ToolIDs(name)
		if only || !scoped {
			list.Tools = append(list.Tools, ids...)
		}
		if !scoped {
			continue
		}
		// A pattern that cannot be applied would leave the whole tool open, also in a list of the only ones.
		translated, err := claude.Anchors{}.Rules(n.Pos, entry, string(action))
		if err != nil && !errors.Is(err, claude.ErrNoSuchTool) && !errors.Is(err, claude.ErrException) {
			return err
		}
		for _, r := range translated {
			rule := RuleOf(r)
			rule.Mapped, rule.Untrusted = true, d.Untrusted
			rules = append(rules, rule)
		}
	}
	a.Claude, a.Tools = true, append(a.Tools, list)
	if only {
		a.Permission = rules.Merge(a.Permission)
	} else {
		a.Permission = append(a.Permission, rules...)
	}
	return nil
}
