package policy

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/config"
)

// foldCase is set where the usual file system ignores case.
const foldCase = runtime.GOOS == "darwin"

// A subject is one thing to match, in each of its equivalent spellings.
type subject struct {
	texts []string
	// abs is set for a path. Inside the project only absolute patterns see it,
	// so that "*test*" does not match the folder that the project lies in.
	abs string
	// exact ignores rules whose key is a wildcard.
	exact bool
	// redirected is a command with its redirections, for the patterns that have one.
	redirected string
	// needs, if set, picks the patterns that count.
	needs func(pattern string) bool
	// program marks a path that a program opens by itself.
	program bool
}

func plain(texts ...string) subject { return subject{texts: texts} }

// A layer is the rules of one source, in written order.
type layer struct {
	rules []rule
	// firm holds the restrictions whose order means nothing, and which no rule lifts.
	firm []rule
	// lists holds the first entry of each allow-list.
	lists []config.Rule
}

func (p *Policy) compile(rules config.Rules, closed bool) layer {
	var l layer
	for _, r := range rules {
		if r.Firm {
			l.firm = append(l.firm, p.spell(r))
		} else {
			l.rules = append(l.rules, p.spell(r))
		}
	}
	if closed {
		l.lists = allowLists(rules)
	}
	return l
}

// allowLists finds the pattern maps that start with an allow and have no "*" entry.
func allowLists(rules config.Rules) (lists []config.Rule) {
	seen, open := map[string]bool{}, map[string]bool{}
	for _, r := range rules {
		if r.Mapped {
			if !seen[r.Key] && r.Action == config.Allow {
				lists = append(lists, r)
			}
			seen[r.Key], open[r.Key] = true, open[r.Key] || blanket(r.Pattern)
		}
	}
	return slices.DeleteFunc(lists, func(r config.Rule) bool { return open[r.Key] })
}

// last returns the last rule that matches. When key has an allow-list that
// leaves s out, it returns the list's first entry and unlisted instead.
func (l *layer) last(key string, s subject) (r *config.Rule, unlisted bool) {
	for i := len(l.rules) - 1; i >= 0; i-- {
		r := &l.rules[i]
		if !r.applies(key, s.exact) {
			continue
		}
		if r.matches(s) {
			return &r.Rule, false
		}
		if slices.Contains(l.lists, r.Rule) {
			return &r.Rule, true
		}
	}
	return nil, false
}

// names reports whether a rule has this very key.
func (l *layer) names(key string) bool {
	return slices.ContainsFunc(l.rules, func(r rule) bool { return r.Key == key })
}

// A ruleset is everything that one agent answers to, its ancestors aside.
type ruleset struct {
	agent             string
	builtin, top, own layer
}

// decide returns the verdict of the ordered rules, unless a firm one is stricter.
// Of two that are as strict, the one that singles the subject out is named.
func (rs *ruleset) decide(key string, s subject) Decision {
	d := rs.ordered(key, s)
	if d.Action == config.Deny && !d.Specific() {
		if top, _ := rs.top.last(key, s); top != nil && top.Action == config.Deny && rs.by(*top, FromSettings).Specific() {
			d = rs.by(*top, FromSettings)
		}
	}
	for i := range rs.top.firm {
		r := &rs.top.firm[i]
		firm := rs.by(r.Rule, FromSettings)
		if (rank(firm) > rank(d) || rank(firm) == rank(d) && !d.Specific()) && r.applies(key, s.exact) && r.matches(s) {
			d = firm
		}
	}
	return d
}

// ordered applies the layers: the agent's own rules, a built-in agent's
// denies, the top-level rules, its allows, and the defaults.
func (rs *ruleset) ordered(key string, s subject) Decision {
	own, unlisted := rs.own.last(key, s)
	if own != nil && !unlisted {
		return rs.by(*own, FromAgent)
	}
	shared := rs.shared(key, s)
	if own == nil {
		return shared
	}
	d := rs.unlisted(*own, FromAgent)
	if shared.Source == FromSettings && shared.Action == config.Ask {
		d.Action = config.Ask
	}
	return d
}

func (rs *ruleset) shared(key string, s subject) Decision {
	builtin, unlisted := rs.builtin.last(key, s)
	if unlisted {
		return rs.unlisted(*builtin, FromBuiltin)
	}
	top, _ := rs.top.last(key, s)
	switch {
	case builtin != nil && (top == nil || builtin.Action == config.Deny):
		return rs.by(*builtin, FromBuiltin)
	case top != nil:
		return rs.by(*top, FromSettings)
	default:
		return rs.by(defaultRule(key), FromDefault)
	}
}

func (rs *ruleset) by(r config.Rule, source Source) Decision {
	return Decision{Action: r.Action, Rule: r, Source: source, Agent: rs.agent}
}

func (rs *ruleset) unlisted(first config.Rule, source Source) Decision {
	d := rs.by(config.Rule{Key: first.Key, Action: config.Deny, File: first.File, Line: first.Line}, source)
	l := &rs.own
	if source == FromBuiltin {
		l = &rs.builtin
	}
	var allowed []string
	for _, r := range l.rules {
		if r.Key == first.Key && r.Action == config.Allow {
			allowed = append(allowed, r.Pattern)
		}
	}
	d.Why = fmt.Sprintf("agent %s's allow-list for %s, which has only %q", rs.agent, first.Key, allowed)
	return d
}

// each calls f with every rule that applies to key.
func (rs *ruleset) each(key string, f func(*rule)) {
	for _, rules := range [][]rule{rs.builtin.rules, rs.top.rules, rs.own.rules, rs.top.firm} {
		for i := range rules {
			if rules[i].applies(key, false) {
				f(&rules[i])
			}
		}
	}
}

// best returns the most lenient verdict that any subject can get under key.
func (rs *ruleset) best(key string, exact bool) Decision {
	// No pattern but a blanket one matches a lone NUL, and each other pattern matches itself.
	d := rs.decide(key, subject{texts: []string{"\x00"}, exact: exact})
	rs.each(key, func(r *rule) {
		if d.Action == config.Deny && r.Action != config.Deny {
			d = lenient(d, rs.decide(key, subject{texts: slices.Concat(r.forms, r.globs, r.hosts)[:1], exact: exact}))
		}
	})
	return d
}

func lenient(a, b Decision) Decision {
	if rank(b) < rank(a) {
		return b
	}
	return a
}

func defaultRule(key string) config.Rule {
	switch key {
	case External, Private, Network, "doom_loop":
		return config.Rule{Key: key, Pattern: "*", Action: config.Ask}
	case "question", "plan_enter", "plan_exit":
		return config.Rule{Key: key, Pattern: "*", Action: config.Deny}
	default:
		return config.Rule{Key: "*", Pattern: "*", Action: config.Allow}
	}
}

// guard tightens d to a protective default, unless the rule behind d names the subject.
func guard(d Decision, action config.Action, key, pattern string, named bool) Decision {
	if named {
		return d
	}
	return stricter(d, Decision{
		Action: action, Source: FromGuard, Agent: d.Agent,
		Rule: config.Rule{Key: key, Pattern: pattern, Action: action},
	})
}

// Shadowed describes the rules that can never decide, because a later one matches all that they do.
func Shadowed(rules config.Rules) (warnings []string) {
	const most = 500 // each is compared with every other
	rules = slices.DeleteFunc(slices.Clone(rules), func(r config.Rule) bool { return r.Written != "" })
	rules = rules[max(0, len(rules)-most):]
	dead := make([][]string, len(rules)) // by the rule that comes after them
	for i, r := range rules {
		for j := i + 1; j < len(rules); j++ {
			later := rules[j]
			if later.Action != r.Action && later.File == r.File && later.Untrusted == r.Untrusted && Match(later.Key, r.Key) &&
				!strings.Contains(later.Pattern, "?") && glob(later.Pattern, r.Pattern) {
				dead[j] = append(dead[j], describe(r))
				break
			}
		}
	}
	for j, names := range dead {
		if names != nil {
			warnings = append(warnings, fmt.Sprintf("%s: %s can never decide: the last match wins, and %s comes later; put the general rule first",
				cmp.Or(place(rules[j]), "permission"), strings.Join(names, ", "), describe(rules[j])))
		}
	}
	return warnings
}
