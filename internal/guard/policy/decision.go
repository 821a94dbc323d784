// Package policy decides whether an agent may do something: allow, ask or deny.
//
// A [Policy] holds a project's rules and a [Scope] is one agent's view of
// them. No spelling of a path and no wrapping of a command turns a deny into
// an allow, and no scope allows what its ancestors' cap denies.
//
// The package looks at the file system only to resolve names, and to see what
// an unobserved command would delete. Asking the user, remembering answers and
// auditing belong to package gate. A Policy and its scopes never change and are
// safe for concurrent use.
package policy

import (
	"cmp"
	"fmt"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
)

// The keys that mean more to the policy than a pattern to match.
const (
	Read     = "read"
	Edit     = "edit"
	Bash     = "bash"
	Task     = "task"
	External = "external_directory"
	// Private guards loopback, private and link-local addresses. Its target is
	// host:port, and it is an ask unless a rule has this very key.
	Private = "private_address"
	// Network guards the hosts that commands and webfetch reach. It too is an ask unless a rule has this very key.
	Network = "network"

	// ExternalRead and Unsandboxed are keys only of approvals: for reading an outside folder, and for leaving the sandbox.
	ExternalRead = "external_read"
	Unsandboxed  = "unsandboxed"

	write = "write"
)

// Request is one thing that a tool call wants to do.
type Request struct {
	// Key selects the rules: read, edit, bash, task, webfetch, an MCP tool's id...
	Key string
	// Tool is the calling tool. The write tool also obeys `write` rules.
	Tool string
	// Target is a path, command line, agent name, URL or search pattern.
	// Read and edit targets are checked for external_directory as well.
	Target string
	// Dir is where a command runs or a relative path starts; empty is the starting folder.
	Dir string
	// Unsandboxed asks to run a command unconfined.
	Unsandboxed bool
	// Unobserved says that the kernel will not report a command's writes, so undo
	// has only a snapshot. Commands known to destroy what that lacks are then asks.
	Unobserved bool
	// Ask, if set, makes the request at least an ask, and says why.
	Ask string
	// Insist says that only a person can answer that ask.
	Insist bool
	// Preview returns the diff to show with a question. It may be nil.
	Preview func() string
}

// Agent is the part of an agent's definition that bears on its rights.
type Agent struct {
	Name string
	// Builtin are the rules that reeve ships; Own are those the user wrote under the agent's name.
	Builtin, Own config.Rules
	// Unnamed are the asks of permissionMode dontAsk, which every other rule outranks.
	// An agent that has them, and its children, are denied whatever would be an ask.
	Unnamed config.Rules
	// Tools narrows which tools the agent has at all.
	Tools api.ToolFilter
}

// Source says where a decision came from.
type Source int

// The sources of decisions.
const (
	FromDefault  Source = iota // nothing matched
	FromGuard                  // a default that only a rule naming its subject lifts
	FromBuiltin                // a built-in agent's rules
	FromSettings               // the top-level rules
	FromAgent                  // the agent's own rules
	FromReeve                  // a check that no rule lifts
)

// Decision is the verdict on one part of a request.
type Decision struct {
	Action config.Action
	// Key and Target are what was judged: for a command line, one command or file in it.
	Key, Target string
	// Rule is the deciding rule, if one decided, and Why explains any other cause.
	Rule config.Rule
	Why  string
	// Agent is the agent whose rights decided: the caller, or an ancestor.
	Agent  string
	Source Source
	// Insist marks an ask that only a person can answer.
	Insist bool
	// Always is the pattern that an answer of "always" would cover; empty if none is offered.
	Always string
	// AlwaysKey is the key under which that answer is kept, if that is not Key.
	AlwaysKey string
	// Instead tells the model of a deny how it may do the same thing, if there is a way.
	Instead string
	// Opens is the path that a command must be able to write if this is allowed.
	Opens string

	// exact marks an ask that no approval covers but one for Always itself.
	exact bool

	// eachTime says that no answer of "always" covers the ask.
	eachTime bool
}

// Reason names the deciding rule and where it was written.
func (d Decision) Reason() string {
	if d.Why != "" {
		return d.Why + where(d.Rule)
	}
	rule := describe(d.Rule)
	switch d.Source {
	case FromBuiltin:
		return fmt.Sprintf("agent %s's built-in rule %s", d.Agent, rule)
	case FromAgent:
		return fmt.Sprintf("agent %s's rule %s%s", d.Agent, rule, where(d.Rule))
	case FromSettings:
		return "rule " + rule + where(d.Rule)
	default:
		return "default rule " + rule
	}
}

// CoveredBy reports whether an earlier "always" for key and pattern answers
// this ask. Approving everything does not answer an ask that singles something out.
func (d Decision) CoveredBy(key, pattern string) bool {
	// Who may write in a folder may read there too.
	sameKey := key == d.ApprovalKey() || key == External && d.AlwaysKey == ExternalRead
	if d.Action != config.Ask || d.Always == "" || !sameKey {
		return false
	}
	if pattern == "*" || pattern == d.Always || d.exact {
		return pattern == d.Always
	}
	return (d.Key == Bash || d.Key == External) && Match(pattern, d.Target)
}

// ApprovalKey returns the key under which an answer of "always" is kept.
func (d Decision) ApprovalKey() string { return cmp.Or(d.AlwaysKey, d.Key) }

// Specific reports whether the decision singles its subject out, where a
// blanket rule or a closed list only failed to mention it.
func (d Decision) Specific() bool {
	return d.Source == FromGuard || d.Source == FromReeve || (d.Rule.Pattern != "" && !blanket(d.Rule.Pattern))
}

// Strictest returns the first of the strictest decisions, of which there must be one.
func Strictest(decisions []Decision) Decision {
	worst := decisions[0]
	for _, d := range decisions[1:] {
		worst = stricter(worst, d)
	}
	return worst
}

func stricter(a, b Decision) Decision {
	if rank(b) > rank(a) {
		return b
	}
	return a
}

func rank(d Decision) int {
	switch {
	case d.Action == config.Allow:
		return 0
	case d.Action != config.Ask:
		return 3
	case d.Insist:
		return 2
	default:
		return 1
	}
}

func describe(r config.Rule) string {
	if r.Written != "" {
		return fmt.Sprintf("%s: %s", r.Written, r.Action)
	}
	if r.Pattern == "*" && !r.Mapped {
		return fmt.Sprintf("%s: %s", r.Key, r.Action)
	}
	return fmt.Sprintf("%s \"%s\": %s", r.Key, r.Pattern, r.Action)
}

// place is where a rule was written, if that is known.
func place(r config.Rule) string {
	if r.File == "" || r.Line == 0 {
		return r.File
	}
	return fmt.Sprintf("%s:%d", r.File, r.Line)
}

func where(r config.Rule) string {
	if r.File == "" {
		return ""
	}
	return " (" + place(r) + ")"
}
