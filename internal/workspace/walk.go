package workspace

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

// WalkOptions says what [Workspace.Walk] visits. The zero value gives the files
// under Dir that .gitignore, .ignore and their like do not hide.
type WalkOptions struct {
	Path             string // a folder, or one file
	NoIgnore         bool
	SkipHidden       bool
	Follow           bool // enter links to folders
	MaxDepth         int  // 1 is the folder's own files; 0 is no limit
	Include, Exclude tree.Globs

	// Started, if set, is called once the gate has allowed the walk.
	Started func()
	// Skipped, if set, hears of each folder that cannot be listed and, with a
	// nil error, of each file or folder that the rules withhold.
	Skipped func(path string, err error)
	// Passed, if set, is as [tree.Options.Passed], for the paths that the agent may read.
	Passed func(path string, isDir, linked bool)
}

// WalkFile is a regular file that the agent may read, or a link to one.
type WalkFile struct {
	Path string // absolute
	Link bool

	w      *Workspace
	real   string
	judged bool      // the walk was of this file alone
	listed tree.File // zero if the file is to be opened by its real path
}

// ReadAll returns all that [WalkFile.Open] gives, or [ErrTooLarge].
func (f WalkFile) ReadAll() ([]byte, error) {
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return readAll(r, 0)
}

// Open returns the file's content, redacted, and records no touch. It works
// only during the visit.
func (f WalkFile) Open() (io.ReadCloser, error) {
	var r io.ReadCloser
	var err error
	if f.listed.Path != "" {
		r, err = f.listed.Open()
	} else {
		r, _, err = openReal(f.real, unix.O_RDONLY)
	}
	if err != nil {
		return nil, err
	}
	if !f.w.rights.Redacts(f.real) {
		return r, nil
	}
	defer r.Close()
	content, err := readAll(r, 0)
	if err == nil {
		content, err = f.w.redact(f.real, content)
	}
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(content)), nil
}

// Withheld reports whether the file is a hard link to one that the agent may not read. That takes a
// look at the disk, which a walk spares most files: ask before showing any of the content.
func (f WalkFile) Withheld() bool { return !f.judged && !f.w.rights.CanRead(f.real) }

// Status identifies what [WalkFile.Open] would give, for any agent. A file that
// may be redacted, or that was not found in a folder, has none.
func (f WalkFile) Status() (v tree.Status, ok bool) {
	if f.listed.Path == "" || f.w.rights.Redacts(f.real) {
		return v, false
	}
	v, err := f.listed.Status()
	return v, err == nil
}

// Walk calls visit for each file that the rules plainly allow the agent to read,
// from several goroutines and in no fixed order. It asks only about where it
// starts: a folder outside the project, or a single file, which is judged as a
// read. It stops at the first error from visit, or when ctx ends.
func (w *Workspace) Walk(ctx context.Context, o WalkOptions, visit func(WalkFile) error) error {
	start := w.resolve(o.Path)
	isDir := start.info != nil && start.info.IsDir()
	var needs []policy.Request
	if !isDir {
		needs = w.requests(policy.Read, start)
	} else if !w.holds(start.real) {
		needs = w.requests(policy.External, place{real: start.real})
	}
	if err := w.rights.Check(ctx, w.callID, needs...); err != nil {
		return err
	}
	if o.Started != nil {
		o.Started()
	}
	switch {
	case start.err != nil:
		return w.fail(o.Path, start.err)
	case start.info == nil:
		return w.fail(o.Path, fs.ErrNotExist)
	case start.info.Mode().IsRegular():
		return visit(WalkFile{Path: start.real, w: w, real: start.real, judged: true})
	case !isDir:
		return w.fail(o.Path, errSpecial)
	}
	if o.Skipped == nil {
		o.Skipped = func(string, error) {}
	}
	v := visitor{w: w, start: start, skipped: o.Skipped, visit: visit}
	if !w.holds(start.real) {
		v.answered = w.judgeOutside(start.real).Rule
	}
	var passed func(path string, isDir, linked bool)
	if o.Passed != nil {
		passed = func(path string, isDir, linked bool) {
			if w.rights.CanList(path) {
				o.Passed(path, isDir, linked)
			}
		}
	}
	return tree.Walk(ctx, start.real, tree.Options{
		Env: w.project.Config.Env, Top: w.root, SearchIgnores: true,
		NoIgnore: o.NoIgnore, SkipHidden: o.SkipHidden, Follow: o.Follow, MaxDepth: o.MaxDepth, Include: o.Include, Exclude: o.Exclude,
		OpenRoot: v.openRoot, Enter: v.enter, Unreadable: o.Skipped, Passed: passed,
	}, v.file)
}

// visitor puts the rules between a walk of the tree and its caller.
type visitor struct {
	w        *Workspace
	start    place
	answered config.Rule // the rule that decided on a start outside the project
	skipped  func(path string, err error)
	visit    func(WalkFile) error
}

func (v *visitor) openRoot(path string) (tree.FD, error) {
	if path != v.start.real {
		return 0, errSwapped
	}
	fd, err := openNoLinks(path, unix.O_RDONLY|unix.O_DIRECTORY)
	return tree.FD(fd), err
}

// reaches reports whether the walk may go to a real path. Approval of an outside
// folder answers the rule that asked, not others that name places inside it.
func (v *visitor) reaches(path string) bool {
	if v.w.holds(path) {
		return true
	}
	d := v.w.judgeOutside(path)
	return d.Action == config.Allow || d.Action == config.Ask && filesys.Within(v.start.real, path) && d.Rule == v.answered
}

func (w *Workspace) judgeOutside(path string) policy.Decision {
	return w.rights.Judge(policy.Request{Key: policy.External, Tool: w.tool, Target: path, Dir: w.dir})
}

func (v *visitor) enter(path string) bool {
	if v.reaches(path) {
		return true
	}
	v.skipped(path, nil)
	return false
}

func (v *visitor) file(listed tree.File) error {
	f := WalkFile{Path: listed.Path, Link: listed.Link, w: v.w, real: listed.Real, listed: listed}
	allowed := v.canRead(listed)
	if listed.Link {
		target := v.w.resolve(listed.Real)
		if target.info == nil || !target.info.Mode().IsRegular() {
			return nil
		}
		f.real, f.listed = target.real, tree.File{}
		allowed = allowed && v.w.rights.CanList(target.real)
	}
	if !allowed || !v.reaches(f.real) {
		v.skipped(f.Path, nil)
		return nil
	}
	return v.visit(f)
}

// canRead judges a file under each name by which the walk reached it.
func (v *visitor) canRead(f tree.File) bool {
	can := v.w.rights.CanList
	return can(f.Real) && (f.Path == f.Real || can(f.Path)) && !slices.ContainsFunc(v.start.aliases, func(alias string) bool {
		return v.w.holds(alias) && !can(filepath.Join(alias, f.Path[len(v.start.real):]))
	})
}
