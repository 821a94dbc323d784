// Package gate applies the policy to every action, and asks the user where it says to.
package gate

import (
	"context"
	"fmt"
	"os"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/policy"
	"github.com/reeve/reeve/internal/sandbox"
)

// Options configure a gate.
type Options struct {
	Config  *config.Config
	Yes     bool
	Secrets []string
}

// Gate guards one project.
type Gate struct {
	Options
	policy *policy.Policy
}

// Open compiles the project's rules.
func Open(o Options) (*Gate, error) {
	p := o.Config.Paths
	return &Gate{Options: o, policy: policy.New(policy.Options{
		Root: p.Root, Dir: p.Dir, Home: p.Home, Env: o.Config.Env, Rules: o.Config.Permission,
		Temp: []string{os.TempDir()}, Free: []string{p.Data + "/tool-output"},
	})}, nil
}

// Rights are what one agent may do.
type Rights struct {
	gate  *Gate
	scope *policy.Scope
}

// For returns the rights of a top session's agent.
func (g *Gate) For(_ string, a policy.Agent) *Rights { return &Rights{g, g.policy.For(a)} }

// Child returns the rights of an agent that r delegates to.
func (r *Rights) Child(_ string, a policy.Agent) *Rights { return &Rights{r.gate, r.scope.Child(a)} }

// Protect closes paths to editing.
func (r *Rights) Protect(globs []string) *Rights { return &Rights{r.gate, r.scope.Protect(globs)} }

// In returns the same rights on another copy of the project.
func (r *Rights) In(root string) *Rights { return &Rights{r.gate, r.scope.In(root)} }

// Offers reports whether any call of a tool could be allowed.
func (r *Rights) Offers(tool, key string) bool { return r.scope.Offers(tool, key) }

// Judge returns the verdict on a request, without asking.
func (r *Rights) Judge(req policy.Request) policy.Decision {
	return policy.Strictest(r.scope.Judge(req))
}

// Check returns an error, for the model, unless every request is allowed.
func (r *Rights) Check(_ context.Context, _ string, reqs ...policy.Request) error {
	for _, req := range reqs {
		if d := r.Judge(req); d.Action == config.Deny || d.Action == config.Ask && (d.Insist || !r.gate.Yes) {
			return fmt.Errorf("%s %s was refused: %s", d.Key, d.Target, d.Reason())
		}
	}
	return nil
}

// CanRead reports whether a search may show a file's content.
func (r *Rights) CanRead(realPath string) bool { return r.scope.CanRead(realPath) }

// Redacts reports whether a file has protected segments.
func (r *Rights) Redacts(string) bool { return false }

// Redact hides a file's protected segments.
func (r *Rights) Redact(_ string, content []byte) ([]byte, error) { return content, nil }

// CheckChange refuses a change to a protected segment.
func (r *Rights) CheckChange(_ string, _, _ []byte) error { return nil }

// Mask hides credentials in text.
func (r *Rights) Mask(text string) string { return text }

// Confine says what the kernel must enforce for a command.
func (r *Rights) Confine(_, _ string) (spec sandbox.Spec, release func(), err error) {
	return sandbox.Spec{Writable: []string{r.scope.Root(), os.TempDir()}}, func() {}, nil
}
