package config

import (
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/compat/claude"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
)

// ruleKeys are the built-in keys of rules that people restrict most.
const ruleKeys = "read edit write bash glob grep task skill webfetch websearch todowrite external_directory"

// maxAlternatives bounds the patterns that the braces of one may stand for.
const maxAlternatives = 256

// checkRule makes sure that a restriction can match something. It respells a key
// that is written as another program would write it, and refuses what has no sure meaning.
func checkRule(d *bind.Decoder, at *syntax.Node, r *Rule) error {
	key := r.Key
	known := strings.Fields(ruleKeys)
	if lower := strings.ToLower(key); slices.Contains(known, lower) {
		key = lower
	} else if strings.HasPrefix(key, "mcp__") && key != setup.AnyServer && !strings.Contains(key, "(") {
		key = claude.ServerKey(key)
	} else if other, ok := map[string]string{"shell": "bash", "fetch": "webfetch", "web_fetch": "webfetch", "patch": "apply_patch", "agent": "task"}[lower]; ok {
		key = other
	}
	if r.Action == Allow {
		if strings.EqualFold(key, r.Key) && key != r.Key {
			d.Warnf(at, "the rule for %s does nothing; write %s", r.Key, key)
		}
		return nil
	}
	r.Key = key
	// In a tool's name a space has become an underscore, so a key with one is a pattern that lost its indent.
	if strings.ContainsAny(key, " (/") || strings.HasPrefix(key, ".") || strings.HasPrefix(key, "*.") {
		return at.Errorf(`put the pattern below its tool, as in "bash": {"git push *": "deny"}`, "no tool is called %q, so this rule would restrict nothing", key)
	}
	switch tool, _, wrapped := strings.Cut(r.Pattern, "("); {
	case wrapped && strings.EqualFold(tool, key) && strings.HasSuffix(r.Pattern, ")"):
		return at.Errorf("write only what is in the brackets", "the pattern %q would match nothing", r.Pattern)
	case strings.HasPrefix(r.Pattern, "^"):
		return at.Errorf("use * as a wildcard; patterns are not regular expressions", "the pattern %q would match nothing", r.Pattern)
	case strings.HasPrefix(r.Pattern, "!") && key != "bash":
		return at.Errorf(`restrict "*", and allow the exception after it`, "the pattern %q would match nothing", r.Pattern)
	case len(Alternatives(r.Pattern)) > maxAlternatives:
		return at.Errorf("split it into several rules", "the braces of this pattern stand for more than the limit of %d patterns", maxAlternatives)
	}
	return nil
}

// withMeant returns a rule, and if it restricts a key that looks like a slip for a
// built-in tool, the same rule for that tool. The key may also be a plugin's tool.
func withMeant(d *bind.Decoder, at *syntax.Node, r Rule) Rules {
	if r.Action == Allow || strings.Contains(r.Key, "*") || text.Among(r.Key, ruleKeys) {
		return Rules{r}
	}
	for _, key := range []string{"read", "bash", "edit", "write", "webfetch", "websearch", "external_directory"} {
		if meant := r; bind.Resembles(r.Key, key) {
			d.Warnf(at, "no built-in tool is called %s, so this rule also restricts %s; write %[2]s, or %[1]s* for a tool of your own", r.Key, key)
			meant.Key = key
			return Rules{r, meant}
		}
	}
	return Rules{r}
}

// Alternatives returns the patterns that one with braces stands for, as *.txt and
// *.md for *.{txt,md}, and nil if it has none. It stops soon after the limit for a rule.
// Unlike pathglob.Expand it takes a command's pattern too, in which other braces and brackets are text.
func Alternatives(pattern string) (all []string) {
	for todo := []string{pattern}; len(todo) > 0 && len(all)+len(todo) <= maxAlternatives+1; {
		next := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		before, choices, after := innerBraces(next)
		if choices == nil && next != pattern {
			all = append(all, next)
		}
		for _, choice := range choices[:min(len(choices), maxAlternatives+2)] {
			todo = append(todo, before+choice+after)
		}
		if len(all)+len(todo) > maxAlternatives {
			return append(all, todo...)
		}
	}
	return all
}

// innerBraces splits a pattern at the first braces that hold a comma and no other braces.
func innerBraces(pattern string) (before string, choices []string, after string) {
	open := -1
	for i := range len(pattern) {
		switch {
		case pattern[i] == '{':
			open = i
		case pattern[i] == '}' && open >= 0:
			if inside := pattern[open+1 : i]; strings.Contains(inside, ",") {
				return pattern[:open], strings.Split(inside, ","), pattern[i+1:]
			}
			open = -1
		}
	}
	return "", nil, ""
}

// strayRule returns an error if a member that stands beside "permission" was meant to
// stand below it. Parent points to a struct that has the keys which belong there.
func strayRule(m *syntax.Node, parent any) error {
	restricts := false
	m.Walk(func(n *syntax.Node) { restricts = restricts || n.Str() == string(Deny) || n.Str() == string(Ask) })
	isTool := text.Among(strings.ToLower(m.Key), ruleKeys+" patch multiedit apply_patch question lsp") || strings.Contains(m.Key, "*")
	switch {
	case m.Str() != string(Deny) && !isTool, bind.HasKey(parent, m.Key), restrictionLike(m.Key) != "", m.Key == "theme":
	case m.Str() == string(Deny), restricts:
		return m.Errorf(`put it below "permission", indented`, "%s is not below permission, so it would restrict nothing", m.Key)
	case m.False() && m.Key != "lsp":
		return m.Errorf(`put it below "tools", indented`, "%s is not below tools, so it would restrict nothing", m.Key)
	}
	return nil
}
