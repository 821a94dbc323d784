// Package workspace is the only door to a project's files and processes.
//
// A [Workspace] is bound to one agent's rights. Whatever it reads, changes or
// runs has passed the gate, and what it returns is already redacted. A path is
// judged under every name that leads to it, and then opened without following
// links, so the file that was judged is the file that is used.
//
// A change is atomic, keeps the file's mode, owner and links, and is saved to
// the undo journal first. Every type here is safe for concurrent use unless it
// says otherwise.
package workspace

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree/undo"
)

// Options configures a [Project].
type Options struct {
	Config  *config.Config
	Pool    *sandbox.Pool
	HideEnv []string // names of the variables that commands must not see
	// KeysInUse, if set, names more of them before each command: a variable such
	// as GITHUB_TOKEN is a provider's key only once that provider is used.
	KeysInUse func() []string
}

// Project is what every session in one project shares.
type Project struct {
	Options
	locks        pathLocks
	exported     atomic.Pointer[[]string] // variables that hooks have set for commands
	chosenShell  func() string
	installable  func() bool
	pythonFolder func() (string, error)
}

// NewProject returns a project. It does no I/O.
func NewProject(o Options) *Project {
	p := &Project{Options: o}
	p.chosenShell = sync.OnceValue(p.shell)
	p.installable = sync.OnceValue(p.findPythonPackage)
	p.pythonFolder = sync.OnceValues(p.writePythonFolder)
	return p
}

// Workspace is a project as one agent may use it.
type Workspace struct {
	project      *Project
	rights       *gate.Rights
	journal      *undo.Journal // nil where changes cannot be undone
	root, dir    string
	view         *View // nil in the project itself, and in a worktree
	tool, callID string
	env          []string  // added to the environment of commands
	touches      *touchLog // nil outside a call
}

// For returns the workspace of an agent with these rights. The journal may be nil.
func (p *Project) For(rights *gate.Rights, journal *undo.Journal) *Workspace {
	return &Workspace{project: p, rights: rights, journal: journal, root: p.Config.Paths.Root, dir: p.Config.Paths.Dir}
}

// With returns the same folders and journal under other rights, such as a child's.
func (w *Workspace) With(rights *gate.Rights) *Workspace {
	return &Workspace{project: w.project, rights: rights, journal: w.journal, root: w.root, dir: w.dir, view: w.view}
}

// Delegated returns the workspace with [gate.Rights.Delegated], for the same call.
func (w *Workspace) Delegated() *Workspace {
	wider := *w
	wider.rights = w.rights.Delegated()
	return &wider
}

// In returns the same agent's workspace in another copy of the project, such
// as a git worktree. Changes there are not journalled.
func (w *Workspace) In(root string) *Workspace {
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	}
	dir := filepath.Join(root, strings.TrimPrefix(w.dir, w.root))
	return &Workspace{project: w.project, rights: w.rights.In(root), root: root, dir: dir}
}

// During returns a handle for one call. The gate's questions and audit records
// name that call, and [Workspace.Touched] lists what it did.
func (w *Workspace) During(tool, callID string) *Workspace {
	call := *w
	call.tool, call.callID, call.touches = tool, callID, &touchLog{at: map[string]int{}}
	return &call
}

// Root returns the project's root folder.
func (w *Workspace) Root() string { return w.root }

// Dir returns the folder that relative paths start from.
func (w *Workspace) Dir() string { return w.dir }

// Config returns the project's settings.
func (w *Workspace) Config() *config.Config { return w.project.Config }

// Rights returns the rights that the workspace is bound to.
func (w *Workspace) Rights() *gate.Rights { return w.rights }

// Abs returns path as a clean absolute path, with a leading ~ expanded. It does
// not resolve links.
func (w *Workspace) Abs(path string) string { return filepath.Clean(w.anchor(path)) }

// anchor makes path absolute without cleaning it, since what ".." means depends
// on the links before it.
func (w *Workspace) anchor(path string) string {
	switch {
	case filepath.IsAbs(path):
		return w.stored(path)
	case path == "~" || strings.HasPrefix(path, "~/"):
		return w.project.Config.Paths.Home + path[1:]
	}
	return w.stored(w.dir + "/" + path)
}

// Rel returns path for display, in a form that [Workspace.Abs] takes back:
// relative to Dir inside the project, and absolute outside it.
func (w *Workspace) Rel(path string) string {
	abs := w.Abs(path)
	if w.holds(abs) {
		if rel, err := filepath.Rel(w.dir, abs); err == nil {
			return rel
		}
	}
	return abs
}

func (w *Workspace) holds(path string) bool { return filesys.Within(w.root, path) }

// touchLog holds a call's latest touch of each file.
type touchLog struct {
	mu   sync.Mutex
	list []chat.Touch
	at   map[string]int // by path

	inspected sync.Map // by real path: the hash on which leave to replace a file rests
}

// Touched returns the files that this call read or changed, each once.
func (w *Workspace) Touched() []chat.Touch {
	if w.touches == nil {
		return nil
	}
	w.touches.mu.Lock()
	defer w.touches.mu.Unlock()
	return slices.Clone(w.touches.list)
}

func (w *Workspace) touch(t chat.Touch) {
	log := w.touches
	if log == nil {
		return
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	i, known := log.at[t.Path]
	if !known {
		log.at[t.Path], log.list = len(log.list), append(log.list, t)
		return
	}
	t.Base, t.Changed = log.list[i].Base, t.Changed || log.list[i].Changed
	log.list[i] = t
}
