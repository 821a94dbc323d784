package config

import (
	"slices"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// Action is a rule's verdict.
type Action string

// The verdicts.
const (
	Allow Action = "allow"
	Ask   Action = "ask"
	Deny  Action = "deny"
)

// Rule is one permission rule. Pattern is as written, ~ and $HOME included.
type Rule struct {
	Key     string `json:"permission"`
	Pattern string `json:"pattern"`
	Action  Action `json:"action"`
	Mapped  bool   `json:"-"` // written in a pattern map; otherwise Pattern is "*"
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	// Untrusted marks a rule from a project that the user has not trusted. Such
	// rules apply, but must not lift a deny of the user's, nor allow an external
	// directory: a request is also judged by the other rules alone.
	Untrusted bool `json:"untrusted,omitempty"`

	// Written is the rule as another program spells it. The fields after it
	// are only set on such rules; [setup.Rule] describes them.
	Written string `json:"written,omitempty"`
	// Firm marks a restriction that holds whatever any other rule says.
	Firm           bool         `json:"-"`
	Syntax         setup.Syntax `json:"-"`
	Except, Unless string       `json:"-"`
	Direct         bool         `json:"-"`
}

// Rules are flattened in written order; the last match decides.
type Rules []Rule

// Merge lays over on r as settings files merge, and changes neither: a key or
// pattern that exists keeps its place and takes the new value, and new ones go
// last. A trusted rule that an untrusted one would replace stays, just before it.
func (r Rules) Merge(over Rules) Rules {
	if len(r) == 0 || len(over) == 0 {
		return slices.Concat(r, over)
	}
	return mergeGroups(r, over, func(rule Rule) string { return rule.Key }, mergeKey)
}

// mergeKey merges the rules of one key. Only two pattern maps merge.
func mergeKey(old, over Rules) Rules {
	if !old[len(old)-1].Mapped || !over[len(over)-1].Mapped {
		return replace(old, over)
	}
	return mergeGroups(old, over, func(rule Rule) string { return rule.Pattern }, replace)
}

func replace(old, over Rules) Rules {
	if !over[0].Untrusted {
		return over
	}
	return append(old.Trusted(), over...)
}

// mergeGroups groups rules by name, in order of first appearance, and combines
// the groups that both sides have.
func mergeGroups(old, over Rules, name func(Rule) string, combine func(old, over Rules) Rules) Rules {
	var order []string
	groups := map[string][2]Rules{}
	for side, rules := range []Rules{old, over} {
		for _, rule := range rules {
			group, seen := groups[name(rule)]
			if !seen {
				order = append(order, name(rule))
			}
			group[side] = append(group[side], rule)
			groups[name(rule)] = group
		}
	}
	var merged Rules
	for _, key := range order {
		if group := groups[key]; group[0] != nil && group[1] != nil {
			merged = append(merged, combine(group[0], group[1])...)
		} else {
			merged = append(append(merged, group[0]...), group[1]...)
		}
	}
	return merged
}

// Trusted returns the rules that are not [Rule.Untrusted].
func (r Rules) Trusted() Rules {
	return slices.DeleteFunc(slices.Clone(r), func(rule Rule) bool { return rule.Untrusted })
}

func (r Rules) distrust() Rules {
	r = slices.Clone(r)
	for i := range r {
		r[i].Untrusted = true
	}
	return r
}

// ToolRules are rules written as a map of tool name to true or false.
type ToolRules Rules

// DecodeNode implements [bind.Custom].
func (r *Rules) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	members := n.Members()
	if n.Kind != syntax.Object {
		members = []*syntax.Node{n}
	}
	var rules Rules
	add := func(key string, value *syntax.Node, mapped bool) error {
		rule := newRule(d, value, key, Action(value.Str()))
		if rule.Action != Allow && rule.Action != Ask && rule.Action != Deny {
			named := *value
			if mapped {
				named.Key = key + "." + value.Key
			}
			return d.Mismatch(&named, "allow, ask or deny")
		}
		if mapped {
			rule.Pattern, rule.Mapped = value.Key, true
		}
		err := checkRule(d, value, &rule)
		rules = append(rules, withMeant(d, value, rule)...)
		return err
	}
	for _, m := range members {
		key, values := m.Key, m.Members()
		if m == n {
			key = "*"
		}
		if m.Repeat {
			return m.Errorf("join the two", "the key %q is written twice, so the rules of the first would be lost", m.Key)
		}
		if m.Kind != syntax.Object {
			values = []*syntax.Node{m}
		}
		for _, value := range values {
			if err := add(key, value, value != m); err != nil {
				return err
			}
		}
	}
	*r = r.Merge(rules)
	return nil
}

// Forms implements [bind.Custom].
func (*Rules) Forms() []any {
	const keys = `{"type": "object", "additionalProperties": {"anyOf": [` + anAction + `,
		{"type": "object", "additionalProperties": ` + anAction + `}]}}`
	return []any{anAction, keys}
}

func newRule(d *bind.Decoder, at *syntax.Node, key string, action Action) Rule {
	return Rule{Key: key, Pattern: "*", Action: action, File: at.File, Line: at.Line, Untrusted: d.Untrusted}
}

// DecodeNode implements [bind.Custom]. As in OpenCode, write, edit and patch
// all set the key edit; write also keeps a rule of its own.
func (t *ToolRules) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	var on map[string]bool
	if err := d.Decode(n, &on); err != nil {
		return err
	}
	var rules Rules
	edit := -1
	for _, m := range n.Items {
		rule := newRule(d, m, m.Key, Deny)
		if on[m.Key] {
			rule.Action = Allow
		}
		if err := checkRule(d, m, &rule); err != nil {
			return err
		}
		switch {
		case m.Key == "patch" || slices.Contains([]string{"write", "edit", "multiedit"}, rule.Key):
			if rule.Key == "write" {
				rules = append(rules, rule)
			}
			if edit < 0 {
				edit, rules = len(rules), append(rules, rule)
			}
			rule.Key = "edit"
			rules[edit] = rule
		default:
			rules = append(rules, withMeant(d, m, rule)...)
		}
	}
	*t = ToolRules(Rules(*t).Merge(rules))
	return nil
}

// Forms implements [bind.Custom].
func (*ToolRules) Forms() []any { return []any{map[string]bool{}} }
