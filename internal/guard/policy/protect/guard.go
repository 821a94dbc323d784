package protect

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// Guard applies a project's security files, each read once, when first needed.
// It is safe for concurrent use.
type Guard struct {
	// Role is the user's role, from a valid token or else the lowest.
	Role     string
	Warnings []string
	// Top is the file at the project's root; it is empty if there is none.
	Top *File

	root   string
	off    bool
	finder Finder
	levels map[string]float64
	chains sync.Map               // folder -> *chain
	broken atomic.Pointer[string] // the folder of a nested file that did not load
}

// A chain holds the files from the root down to a folder.
type chain struct {
	files []*File
	err   error
}

// Open reads the files from the project's root down to the starting folder. finder may be nil.
func Open(paths api.Paths, enabled bool, finder Finder) (*Guard, error) {
	g := &Guard{root: paths.Root, off: !enabled, finder: finder, Top: &File{}, levels: map[string]float64{}}
	top := &chain{}
	if path := filepath.Join(g.root, FileName); enabled && filesys.Exists(path) {
		var err error
		if g.Top, g.Warnings, err = load(path); err != nil {
			return nil, err
		}
		top.files = []*File{g.Top}
	}
	g.chains.Store(g.root, top)
	g.chooseRole(paths)
	g.warnOfUndefinedRoles()
	return g, g.chain(paths.Dir).err
}

func (g *Guard) warnOfUndefinedRoles() {
	for _, r := range slices.Concat(g.Top.Rules, g.Top.Segments.Markers, g.Top.Segments.AST) {
		for _, role := range r.Allowed {
			if len(g.levels) > 0 && !g.HasRole(role) {
				g.Warnings = append(g.Warnings, fmt.Sprintf("%s:%d: the role %q is not in roles, so it exempts nobody", g.Top.Path, r.Pos.Line, role))
			}
		}
	}
}

func (g *Guard) chain(dir string) *chain {
	if g.off || !filesys.Within(g.root, dir) {
		dir = g.root
	}
	if c, ok := g.chains.Load(dir); ok {
		return c.(*chain)
	}
	c := g.chain(filepath.Dir(dir))
	if path := dir + "/" + FileName; c.err == nil && !strings.Contains(path[len(g.root):], "/node_modules/") && filesys.Exists(path) {
		f, _, err := load(path)
		if c = (&chain{files: slices.Clip(c.files), err: err}); err == nil {
			c.files = append(c.files, f)
		} else {
			g.broken.Store(&dir)
		}
	}
	g.chains.Store(dir, c)
	return c
}

// above returns the chain of the folder in which a clean path lies. A search asks this of every file.
func (g *Guard) above(path string) *chain {
	return g.chain(path[:max(strings.LastIndexByte(path, '/'), 0)])
}

// Files returns the security files that govern a folder, and the error of one that is broken.
func (g *Guard) Files(dir string) ([]*File, error) {
	c := g.chain(dir)
	return c.files, c.err
}

// Err returns the fault of a nested file that was found broken, unless it has been mended since.
func (g *Guard) Err() error {
	dir := g.broken.Load()
	if dir == nil {
		return nil
	}
	g.chains.Range(func(key, c any) bool {
		if c.(*chain).err != nil {
			g.chains.Delete(key)
		}
		return true
	})
	return g.chain(*dir).err
}

// Denial says why a path is protected.
type Denial struct {
	Why string
	Pos config.Pos
}

// Denies reports whether a path is closed to Read, which includes LLM, or to Write.
func (g *Guard) Denies(op Op, path string) (Denial, bool) {
	c := g.above(path)
	if c.err != nil {
		return Denial{Why: "a security file above it is broken: " + c.err.Error()}, true
	}
	if len(c.files) == 0 {
		return Denial{}, false
	}
	rel, inside := strings.CutPrefix(path, g.root+"/")
	for _, f := range c.files {
		local := strings.TrimPrefix(path, filepath.Dir(f.Path)+"/")
		matches := func(r Rule) bool {
			return r.matches(strings.TrimPrefix(rel, "/")) || (local != rel && r.matches(local))
		}
		for _, r := range f.Rules {
			if (inside || filepath.IsAbs(r.Pattern) || strings.HasPrefix(r.Pattern, "**/")) && g.binds(r, op) && matches(r) {
				return Denial{"security rule \"" + r.Pattern + "\"", r.Pos}, true
			}
		}
		if f.Allowlist != nil && inside && !slices.ContainsFunc(*f.Allowlist, matches) && !filesys.IsDir(path) {
			return Denial{"it is not on the security allowlist", config.Pos{File: f.Path}}, true
		}
	}
	return Denial{}, false
}

// binds reports whether r denies op to the user's role. Whatever an agent reads reaches a model.
func (g *Guard) binds(r Rule, op Op) bool {
	if op != Write && slices.Contains(r.Denied, LLM) {
		return true
	}
	exempt := func(role string) bool {
		level, defined := g.levels[role]
		return role == g.Role || defined && g.levels[g.Role] > level
	}
	return slices.Contains(r.Denied, op) && !slices.ContainsFunc(r.Allowed, exempt)
}

// The policies for an MCP server.
const (
	Trusted  = "trusted"
	Enforced = "enforced"
	Blocked  = "blocked"
)

func strictness(policy string) int { return slices.Index([]string{Trusted, Enforced, Blocked}, policy) }

// MCP returns the strictest policy for a server among the files that govern dir.
func (g *Guard) MCP(dir, server string) string {
	policy := Trusted
	for _, f := range g.chain(dir).files {
		if p := cmp.Or(f.MCP.Servers[server], f.MCP.DefaultPolicy); strictness(p) > strictness(policy) {
			policy = p
		}
	}
	return policy
}
