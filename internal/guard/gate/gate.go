// Package gate stands between every agent and the world. It applies the
// policy, asks the user where the rules say so, audits what it refuses, keeps
// protected content from the model, and tells the sandbox what to enforce.
//
// A [Gate] and its [Rights] are safe for concurrent use. No lock is held while
// a question waits, so any number of agents may ask at once.
package gate

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/network"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/protect"
)

// Options configure a gate.
type Options struct {
	Config *config.Config
	// Ask puts a question to the user, and must return when its context ends. Nil is headless.
	Ask func(context.Context, chat.Ask) chat.Answer
	// Veto, if set, can refuse an ask before anybody answers it, [WithYes] included.
	Veto func(ctx context.Context, ask func() chat.Ask) error
	// Secrets are credentials to mask.
	Secrets []string
	// Refused, if set, is told of every refusal.
	Refused func(session string, refusal chat.Refusal)
	// Warn, if set, is told what the gate finds that it cannot enforce.
	Warn func(string)
	// Finder, if set, finds the declarations that segments.ast protects.
	Finder protect.Finder
}

// Gate guards one project.
type Gate struct {
	Options
	// Security holds the project's security files.
	Security *protect.Guard
	// Approvals are the user's answers of "always".
	Approvals *Approvals

	policy   *policy.Policy
	warnings []string
	disk     disk
	repos    repos
	caches   caches
	known    known
	network  reach
	// hiddenAtHome lists the credentials in the home folder, as they were when the first command ran.
	hiddenAtHome func() []string
	// movedCredentials is [Gate.findMovedCredentials], run once.
	movedCredentials func() []string
	// printed lists the files that running servers have printed their passwords into.
	printed atomic.Pointer[[]string]
	// guarded says that the project is known to have a security file.
	guarded  bool
	undoMade sync.Once
	families sync.Map // top session -> *family
	ownRules sync.Map // agent -> config.Rules, of the agents that have run
}

// Open compiles the project's rules. A broken security file is a [*config.Error].
func Open(o Options) (*Gate, error) {
	cfg, p := o.Config, o.Config.Paths
	security, err := protect.Open(p, cfg.Security.Enabled, o.Finder)
	if err != nil {
		return nil, err
	}
	g := &Gate{Options: o, Security: security, Approvals: &Approvals{file: projectFile(shared(p), "approvals", ".jsonl")}}
	g.network.Map, g.hiddenAtHome = network.NewMap(g.env), sync.OnceValue(g.homeCredentials)
	g.movedCredentials = sync.OnceValue(g.findMovedCredentials)
	g.repos.ignored, g.repos.histories = map[string]ignored{}, map[string]*history{}
	earlier, err := g.earlierRules()
	if err != nil {
		return nil, err
	}
	g.policy = policy.New(policy.Options{
		Root: p.Root, Dir: p.Dir, Home: p.Home, Env: g.env, Rules: cfg.Permission,
		OpenLists: !cfg.Features.StrictPermissions, PrimaryTools: cfg.Experimental.PrimaryTools,
		Temp: g.tempFolders(), Free: g.freeFolders(), Governing: g.governing(), Working: g.plans(),
		Writable: resolved(cfg.Sandbox.Writable...), Exposed: resolved(cfg.Sandbox.Expose...),
		Ignored:  func(root, dir string) bool { return findRepo(root).ignores(dir) },
		RunByGit: g.runByGit, Earlier: earlier, Credential: g.credential, Veto: g.veto,
	})
	git := findRepo(p.Root)
	git.clearOldMarks()
	if err := g.checkNested(git); err != nil {
		return nil, err
	}
	return g, nil
}

// Close removes the folders that were made for commands and stayed empty. The commands must have ended.
func (g *Gate) Close() error { return g.caches.release() }

func (g *Gate) env(name string) string {
	if g.Config.Env == nil {
		return ""
	}
	return g.Config.Env(name)
}

func (g *Gate) veto(key, path string) (policy.Decision, bool) {
	op := protect.Read
	if key == policy.Edit {
		op = protect.Write
	}
	denial, denied := g.Security.Denies(op, path)
	if !denied {
		return policy.Decision{}, false
	}
	return policy.Decision{
		Action: config.Deny, Source: policy.FromReeve, Why: denial.Why,
		Rule: config.Rule{Key: key, File: denial.Pos.File, Line: denial.Pos.Line},
	}, true
}

// Warnings lists rules that can never decide, and faults in the security file that did not stop it.
func (g *Gate) Warnings() []string {
	return slices.Concat(policy.Shadowed(g.Config.Permission), g.Security.Warnings, g.warnings)
}

// MCP returns the security file's policy for a server: [protect.Trusted],
// [protect.Enforced] or [protect.Blocked].
func (g *Gate) MCP(server string) string { return g.Security.MCP(g.Config.Paths.Dir, server) }

// Rights are what one agent of one session may do.
type Rights struct {
	gate    *Gate
	session string
	scope   *policy.Scope

	family *family
	opened *sync.Map // command line -> []string, the paths that its approval made writable
	// restricts reports whether the rules may close a path to reading, and to editing.
	restrictsReads, restrictsEdits func() bool

	mu      sync.Mutex
	surveys [2]*survey // the latest of each extent
	links   hardLinks
}

// family is what a top session's agent shares with those that it delegates to.
type family struct {
	hidden hiddenContent
	cloned sync.Map // the files of settings that came with a repository that a command cloned

	mu        sync.Mutex
	approvals []api.Approval // the answers of "for this session"
}

// For returns the rights of a top session's agent.
func (g *Gate) For(session string, a policy.Agent) *Rights {
	g.ownRules.Store(a.Name, a.Own)
	shared, _ := g.families.LoadOrStore(session, new(family))
	return (&Rights{gate: g, session: session, family: shared.(*family), opened: new(sync.Map)}).with(g.policy.For(a))
}

// Child returns the rights of an agent that r delegates to, capped by r and its ancestors.
func (r *Rights) Child(session string, a policy.Agent) *Rights {
	r.gate.ownRules.Store(a.Name, a.Own)
	return (&Rights{gate: r.gate, session: session, family: r.family, opened: new(sync.Map)}).with(r.scope.Child(a))
}

// Delegated returns the rights for merging and checking what r has had done; see [policy.Scope.Delegated].
func (r *Rights) Delegated() *Rights {
	if scope := r.scope.Delegated(); scope != r.scope {
		return r.with(scope)
	}
	return r
}

// Protect closes the paths that match globs to editing, for children too.
func (r *Rights) Protect(globs []string) *Rights {
	if len(globs) == 0 {
		return r
	}
	return r.with(r.scope.Protect(globs))
}

// AskBeforeEdits returns the rights with each edit of the project put to the user, for children too.
func (r *Rights) AskBeforeEdits() *Rights { return r.with(r.scope.AskBeforeEdits()) }

// In returns the same rights on another copy of the project.
func (r *Rights) In(root string) *Rights {
	return r.with(r.scope.In(root))
}

// with returns the rights of the same agent under another scope.
func (r *Rights) with(scope *policy.Scope) *Rights {
	restricts := func(key string) func() bool {
		return sync.OnceValue(func() bool { return r.gate.guarded || scope.Restricts(key) })
	}
	return &Rights{
		gate: r.gate, session: r.session, scope: scope, family: r.family, opened: r.opened,
		restrictsReads: restricts(policy.Read), restrictsEdits: restricts(policy.Edit),
	}
}

// Offers reports whether any call of a tool could be allowed.
func (r *Rights) Offers(tool, key string) bool { return r.scope.Offers(tool, key) }

// CanRead reports, silently, whether a search may show a file's content.
func (r *Rights) CanRead(realPath string) bool {
	return r.CanList(realPath) && len(r.secretNames(realPath, time.Now())) == 0
}

// CanList is [Rights.CanRead] for this one name of a file, which takes no look at the disk.
func (r *Rights) CanList(realPath string) bool { return r.scope.CanRead(realPath) }

// Protects reports whether a glob given to [Rights.Protect] covers a real path.
func (r *Rights) Protects(realPath string) bool { return r.scope.Protects(realPath) }
