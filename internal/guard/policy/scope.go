package policy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/environ"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// Options describe a project to [New]. Paths are absolute and free of links.
type Options struct {
	Root, Dir, Home string
	// Env expands variables in commands.
	Env environ.Env
	// Rules are the top-level rules.
	Rules config.Rules
	// OpenLists lets what an agent's allow-list leaves out fall through to the other rules.
	OpenLists bool
	// PrimaryTools are denied to subagents.
	PrimaryTools []string
	// Temp are the temp folders, and Free the other outside folders that need no external_directory.
	Temp, Free []string
	// Writable and Exposed are the paths that the sandbox's settings open to commands.
	Writable, Exposed []string
	// Governing are the files and folders, besides those known by name, that
	// govern reeve; Working are the ordinary folders inside them.
	Governing, Working []string
	// RunByGit reports whether git's settings make a path a hook, or more settings. It may be nil.
	RunByGit func(path string) bool
	// Ignored reports whether git ignores a folder of a work tree, and tracks nothing in it. It may be nil.
	Ignored func(root, dir string) bool
	// Earlier are rules that an agent's command took out of the project, and whose asks and denies still hold.
	Earlier Earlier
	// Credential reports whether a path holds the user's keys. It may be nil.
	Credential func(path string) bool
	// Veto may refuse reading or editing a path whatever the rules say. It may be nil.
	Veto func(key, path string) (Decision, bool)
}

// Earlier holds the top-level rules and each agent's own.
type Earlier struct {
	Top config.Rules
	Own map[string]config.Rules
}

// Policy is a project's rules.
type Policy struct {
	Options
	top    layer
	nobody *link // an agent without rules of its own
}

// New compiles the rules in o.
func New(o Options) *Policy {
	p := &Policy{Options: o}
	p.top = p.compile(o.Rules, false)
	p.nobody = p.link(Agent{})
	return p
}

// Scope is what one agent may do, given its ancestors.
type Scope struct {
	policy    *Policy
	root, dir string
	protect   []string
	asksEdits bool
	agent     *link
}

// A link is an agent in a chain of delegation.
type link struct {
	ruleset
	floor    *ruleset // the rules without an untrusted project's, if there are any
	earlier  *ruleset // see [Options.Earlier]
	tools    api.ToolFilter
	subagent bool
	unnamed  config.Rules // see [Agent.Unnamed]
	parent   *link
	// named is set when the parent's own task map allows this agent by exact name.
	named bool
}

// For returns the scope of an agent that nobody delegated to.
func (p *Policy) For(a Agent) *Scope {
	return &Scope{policy: p, root: p.Root, dir: p.Dir, agent: p.link(a)}
}

func (p *Policy) link(a Agent) *link {
	l := &link{tools: a.Tools, unnamed: a.Unnamed, ruleset: ruleset{
		agent: a.Name, top: p.top,
		builtin: p.compile(slices.Concat(a.Unnamed, a.Builtin), true), own: p.compile(a.Own, !p.OpenLists),
	}}
	if top, own := p.Rules.Trusted(), a.Own.Trusted(); len(top)+len(own) < len(p.Rules)+len(a.Own) {
		l.floor = &ruleset{agent: a.Name, builtin: p.compile(a.Unnamed, false), top: p.compile(top, false), own: p.compile(own, !p.OpenLists)}
	}
	if top, own := p.Earlier.Top, p.Earlier.Own[a.Name]; len(top)+len(own) > 0 {
		l.earlier = &ruleset{agent: a.Name, top: p.compile(top, false), own: p.compile(own, !p.OpenLists)}
	}
	return l
}

// Child returns the scope of an agent that s delegates to.
func (s Scope) Child(a Agent) *Scope {
	parent := s.agent
	s.agent = s.policy.link(a)
	s.agent.parent, s.agent.subagent = parent, true
	exact := func(r rule) bool { return r.Key == Task && r.Pattern == a.Name && r.Action == config.Allow }
	s.agent.named = (slices.ContainsFunc(parent.own.rules, exact) || slices.ContainsFunc(parent.builtin.rules, exact)) &&
		parent.decide(Task, plain(a.Name)).Action != config.Deny
	return &s
}

// Delegated returns the scope for merging and checking what s has had done. That
// is s, unless it can edit nothing and hands work over by name: then it is the
// most that such a child could have.
func (s *Scope) Delegated() *Scope {
	byName := func(r rule) bool { return r.Key == Task && r.Action == config.Allow && literal(r.Pattern) == r.Pattern }
	if !slices.ContainsFunc(s.agent.own.rules, byName) && !slices.ContainsFunc(s.agent.builtin.rules, byName) || s.Offers(Edit, Edit) {
		return s
	}
	child := s.Child(Agent{Name: s.Agent()})
	child.agent.named = true
	return child
}

// Protect returns s with the paths that match globs closed to editing, for its children too.
func (s Scope) Protect(globs []string) *Scope {
	s.protect = slices.Clone(s.protect)
	for _, glob := range globs {
		s.protect = append(s.protect, s.protectPatterns(glob)...)
	}
	return &s
}

// AskBeforeEdits returns s with each edit of the project put to the user, for its children too.
func (s Scope) AskBeforeEdits() *Scope {
	s.asksEdits = true
	return &s
}

// In returns the same rules on another copy of the project.
func (s Scope) In(root string) *Scope {
	below, _ := s.relative(s.dir)
	s.root = filesys.Resolve(root)
	s.dir = filepath.Join(s.root, below)
	return &s
}

// Root is the copy of the project that the scope works in.
func (s *Scope) Root() string { return s.root }

// Agent is the name of the scope's agent.
func (s *Scope) Agent() string { return s.agent.agent }

// Judge returns a decision for each part of a request; there is at least one.
func (s *Scope) Judge(req Request) []Decision {
	var parts []Decision
	dir := filesys.Anchor(s.dir, req.Dir)
	switch req.Key {
	case Read, Edit:
		parts = s.file(req.Key, req.Tool, filesys.Anchor(dir, req.Target))
	case External:
		parts = []Decision{s.external(Edit, filesys.Resolve(filesys.Anchor(dir, req.Target)), false)}
	case Bash:
		parts = s.line(req.Target, dir, req.Unobserved)
	default:
		parts = []Decision{s.other(req.Key, req.Target)}
	}
	ask := Decision{Action: config.Ask, Key: req.Key, Target: req.Target, Agent: s.Agent(), Source: FromReeve}
	if req.Tool != "" && !s.agent.tools.Allows(req.Tool) {
		return []Decision{{Action: config.Deny, Key: req.Key, Target: req.Target, Agent: s.Agent(), Why: req.Tool + " is not among the agent's tools"}}
	}
	if req.Ask != "" {
		ask.Why, ask.Insist = req.Ask, req.Insist
		parts = append(parts, ask)
	}
	if req.Unsandboxed {
		parts = append(parts, s.unsandboxed(req.Target, dir)...)
	}
	return s.denyAsks(parts)
}

// denyAsks turns asks into denies if the agent or an ancestor has permissionMode dontAsk.
func (s *Scope) denyAsks(parts []Decision) []Decision {
	for l := s.agent; l != nil; l = l.parent {
		for i, d := range parts {
			switch {
			case d.Action != config.Ask || len(l.unnamed) == 0:
			case d.Source == FromDefault && (d.Key == Network || d.Key == Private):
				parts[i].Insist = true // the gate may yet find that the host is free
			default:
				parts[i].Action = config.Deny
				parts[i].Why = fmt.Sprintf("agent %s has permissionMode dontAsk, which denies what would be an ask", l.agent)
			}
		}
	}
	return parts
}

func (s *Scope) other(key, target string) Decision {
	d, barred := s.barred(key)
	if !barred {
		sub := subject{texts: []string{target}, exact: key == Private || key == Network}
		d = s.capped(key, func(rs *ruleset) Decision { return rs.decide(key, sub) })
	}
	d.Key, d.Target, d.Always = key, target, "*"
	if d.Specific() || key == "skill" || key == Private || key == Network {
		d.Always = target
	}
	return d
}

// barred refuses what a subagent may use only if its rules name it.
func (s *Scope) barred(key string) (Decision, bool) {
	a := s.agent
	if !a.subagent {
		return Decision{}, false
	}
	d := Decision{Action: config.Deny, Source: FromGuard, Agent: a.agent}
	switch {
	case slices.Contains(s.policy.PrimaryTools, key):
		d.Why = "experimental.primary_tools keeps " + key + " from subagents"
	case (key == Task || key == "todowrite") && !a.own.names(key) && !a.builtin.names(key):
		d.Why = fmt.Sprintf("subagent %s may use %s only if its own rules name it", a.agent, key)
	}
	return d, d.Why != ""
}

// Offers reports whether any call of a tool could be allowed.
func (s *Scope) Offers(tool, key string) bool {
	if !s.agent.tools.Allows(tool) {
		return false
	}
	key = cmp.Or(key, tool)
	for _, k := range slices.Compact([]string{key, tool}) {
		if _, barred := s.barred(k); barred {
			return false
		}
		// Rules under a tool's own name only restrict it, so "*" is not among them.
		best := func(rs *ruleset) Decision {
			if d := rs.best(k, false); k == key || (d.Rule.Key != "*" && d.Source != FromDefault) {
				return d
			}
			return Decision{Action: config.Allow}
		}
		if s.capped(k, best).Action == config.Deny {
			return false
		}
	}
	return true
}

// capped returns the strictest of the verdicts that judge gives under the
// agent's rules and, for the keys that the cap covers, under its ancestors'.
func (s *Scope) capped(key string, judge func(*ruleset) Decision) Decision {
	d := s.agent.judge(key, judge)
	if !inherited(key) {
		return d
	}
	for child := s.agent; child.parent != nil && d.Action != config.Deny; child = child.parent {
		above := child.parent.judge(key, judge)
		switch {
		case !child.named:
			d = stricter(d, above)
		case above.Action != config.Deny:
		case key == Read && above.Rule.Key == Read:
			d = above
		default:
			if top := s.policy.nobody.judge(key, judge); top.Action == config.Deny {
				d = top
			}
		}
	}
	return d
}

// judge applies the agent's rules, and then the floor. Writing outside the
// project or reaching a host weakens the sandbox, so there the floor's asks hold as well, and so do
// those of another program's mode.
func (l *link) judge(key string, judge func(*ruleset) Decision) Decision {
	d := judge(&l.ruleset)
	if l.earlier != nil {
		if earlier := judge(l.earlier); earlier.Source != FromDefault {
			d = stricter(d, earlier)
		}
	}
	if l.floor == nil {
		return d
	}
	floor := judge(l.floor)
	if key == External || key == Network || floor.Rule.Written != "" || (floor.Action == config.Deny && floor.Source != FromDefault) {
		return stricter(d, floor)
	}
	return d
}

// inherited reports whether ancestors cap key: edits, reads, commands, folders and the web.
func inherited(key string) bool {
	switch key {
	case Read, Edit, Bash, External, Private, Network, "webfetch", "websearch", "codesearch":
		return true
	default:
		return false
	}
}

// eachRule calls f with every rule for key that the agent or an ancestor answers to.
func (s *Scope) eachRule(key string, f func(*rule)) {
	for l := s.agent; l != nil; l = l.parent {
		l.each(key, f)
		for _, more := range []*ruleset{l.floor, l.earlier} {
			if more != nil {
				more.each(key, f)
			}
		}
	}
}
