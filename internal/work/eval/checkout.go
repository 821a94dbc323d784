package eval

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/internal/core/checker"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/wellknown"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/history"
	"github.com/reeve/reeve/internal/tree/view"
	"github.com/reeve/reeve/internal/work/proof/suite"
)

// copiesFolder, in the data folder, has the copy that each running eval works on.
const copiesFolder = "trials"

// checkout is a task's copy of the project. Only one exists at a time.
type checkout struct {
	run      *run
	task     task
	root     string
	settings []string
	// old and fixed are the files that the commit touched, before it and after.
	old, fixed map[string]history.Version
}

// prepare finds out what every copy needs, and removes what a run that was killed has left.
func (r *run) prepare(ctx context.Context, project *tree.Tree) error {
	r.home = filepath.Join(r.workspace.Config().Paths.Data, copiesFolder, filepath.Base(r.ledger.dir))
	files, err := project.Snapshot(ctx, tree.SnapshotOptions{})
	if err != nil {
		return err
	}
	r.ignored = view.Borrowable(files)
	if err := r.clear(); err != nil {
		return err
	}
	return r.probe(ctx)
}

func (r *run) clear() error {
	if r.home == "" {
		return nil
	}
	return filesys.RemoveAll(r.home)
}

// checkOut makes a copy of the project at the task's parent, in place of the last copy.
// With reuse it takes over that one's installed packages, which no agent may have touched.
func (r *run) checkOut(ctx context.Context, t task, reuse bool) (_ *checkout, err error) {
	project := r.workspace.Root()
	// Some tools name things after the project's folder.
	c := &checkout{run: r, task: t, root: filepath.Join(r.home, "copy", filepath.Base(project))}
	spare := filepath.Join(r.home, "spare")
	if reuse && filesys.Exists(c.root) {
		err = os.Rename(c.root, spare)
	} else {
		err = r.clear()
	}
	if err != nil {
		return nil, err
	}
	if c.old, err = history.Versions(ctx, project, t.Parent, t.touched); err != nil {
		return nil, err
	}
	if c.fixed, err = history.Versions(ctx, project, t.ID, t.touched); err != nil {
		return nil, err
	}
	// A task has today's settings, since the old ones may not even know the models that are to be compared.
	c.settings = slices.DeleteFunc(wellknown.SetUp(), func(name string) bool { return !filesys.Exists(filepath.Join(project, name)) })
	borrowed := slices.DeleteFunc(slices.Clone(r.ignored), c.givesAway)
	submodules, err := history.Replay(ctx, project, t.Parent, c.root, slices.Concat(c.settings, borrowed))
	if err != nil {
		return nil, err
	}
	return c, errors.Join(c.furnish(ctx, spare, borrowed, submodules), filesys.RemoveAll(spare))
}

// furnish adds what the commit does not hold: installed packages, submodules and today's settings.
func (c *checkout) furnish(ctx context.Context, spare string, borrowed, submodules []string) error {
	paths := c.run.workspace.Config().Paths
	root, err := os.OpenRoot(c.run.home)
	if err != nil {
		return err
	}
	defer root.Close()
	own, _ := filepath.Rel(c.run.home, c.root) // it lies inside
	for _, name := range borrowed {
		if view.Installed(paths.Root, name) {
			_ = root.Rename(filepath.Join(filepath.Base(spare), name), filepath.Join(own, name)) // what cannot be moved is copied below
		}
	}
	for _, name := range slices.Concat(c.settings, submodules) {
		if err := root.RemoveAll(filepath.Join(own, name)); err != nil {
			return err
		}
	}
	if err := view.Duplicate(ctx, paths.Root, c.root, paths.Data, slices.Concat(c.settings, submodules, borrowed)); err != nil {
		return err
	}
	// These hold checkouts of later commits and the plans for them, and a submodule's git folder is the project's.
	for name := range strings.FieldsSeq(".claude/worktrees .claude/plans .reeve/plans .opencode/plans") {
		err = errors.Join(err, root.RemoveAll(filepath.Join(own, name)))
	}
	for _, name := range submodules {
		err = errors.Join(err, root.RemoveAll(filepath.Join(own, name, ".git")))
	}
	return errors.Join(err, os.MkdirAll(c.dir(), 0o755))
}

// dir is the copy of the working folder.
func (c *checkout) dir() string {
	w := c.run.workspace
	return filepath.Join(c.root, strings.TrimPrefix(w.Dir(), w.Root()))
}

// takeAll makes the copy what the commit is.
func (c *checkout) takeAll() error { return c.write(c.task.touched, c.fixed) }

// takeTests gives the copy the commit's tests, and leaves its code. Changed are the paths that
// an agent changed, of which the tests are put back or removed.
func (c *checkout) takeTests(ctx context.Context, changed []string) error {
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.task.touched, changed))))
	fixed, err := history.Versions(ctx, c.run.workspace.Root(), c.task.ID, names)
	if err != nil {
		return err
	}
	roles := suite.New(suite.Options{
		Root: c.root, Dir: c.dir(), Commands: []string{c.run.Check}, Globs: c.run.workspace.Config().Algorithm.Tests,
		Old: func(name string) ([]byte, bool) { return fixed[name].Content, fixed[name].Mode != 0 },
	})
	var tests []string
	for _, name := range names {
		switch roles.Role(name) {
		case suite.Code:
		case suite.Mixed:
			entry, code, _ := tree.Read(filepath.Join(c.root, name)) // a file that cannot be read has no code
			spliced := history.Version{Content: suite.Splice(name, code, fixed[name].Content)}
			if spliced.Content != nil {
				spliced.Mode = 0o644 | entry.Mode&0o111
			}
			fixed[name], tests = spliced, append(tests, name)
		default:
			tests = append(tests, name)
		}
	}
	return c.write(tests, fixed)
}

// write makes some files what versions has, which may be nothing. No link leads it out of the copy.
func (c *checkout) write(names []string, versions map[string]history.Version) error {
	root, err := os.OpenRoot(c.root)
	if err != nil {
		return err
	}
	defer root.Close()
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return filesys.WithinAny(c.settings, name) })
	for _, name := range names {
		for dir := name; dir != "."; dir = filepath.Dir(dir) {
			// A link or a file may stand where a folder on the way is needed.
			if info, err := root.Lstat(dir); err == nil && (dir == name || !info.IsDir() && versions[name].Mode != 0) {
				_ = root.RemoveAll(dir) // what stays fails the write below
			}
		}
	}
	for _, name := range names {
		v := versions[name]
		if v.Mode == 0 {
			continue
		}
		if err = root.MkdirAll(filepath.Dir(name), 0o755); err == nil && v.Mode&fs.ModeSymlink != 0 {
			err = root.Symlink(string(v.Content), name)
		} else if err == nil {
			err = root.WriteFile(name, v.Content, v.Mode)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// check runs the user's check on the copy, in the sandbox.
func (c *checkout) check(ctx context.Context) (_ check.Evidence, err error) {
	v, err := c.run.workspace.Lend(ctx, c.root, nil)
	if err != nil {
		return check.Evidence{}, err
	}
	defer func() { err = errors.Join(err, v.Close()) }()
	runner := checker.Runner{Workspace: c.run.workspace.Through(v), Timeout: c.run.CheckTimeout}
	return runner.Run(ctx, check.Check{Run: c.run.Check}, true)
}

// outputNames are those of ignored folders that are built from today's code, in a form that no search would recognise.
const outputNames = "dist distribution build out lib target coverage htmlcov .next .nuxt .turbo .cache .pytest_cache .mypy_cache .tox .nox"

// givesAway reports whether an ignored name of the project may show the commit's work:
// it is build output, or holds a line that the commit added. Installed packages are taken on trust.
func (c *checkout) givesAway(name string) bool {
	const mostSearched = 256 << 20 // bytes
	project := c.run.workspace.Root()
	if view.Installed(project, name) {
		return false
	}
	if text.Among(filepath.Base(name), outputNames) || slices.Contains(c.task.touched, name) {
		return true
	}
	lines, found, searched := c.telltales(), false, int64(0)
	_ = filepath.WalkDir(filepath.Join(project, name), func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what cannot be read is not copied either
		}
		entry, content, _ := tree.Read(path)
		searched += entry.Size
		found = d.Name() == ".git" || slices.ContainsFunc(lines, func(line []byte) bool { return bytes.Contains(content, line) })
		if found || searched > mostSearched {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// telltales returns the longest line that the commit added to each file.
func (c *checkout) telltales() (lines [][]byte) {
	const shortest, mostFiles, mostLines = 12, 20, 20_000
	for _, name := range c.task.touched[:min(len(c.task.touched), mostFiles)] {
		var longest []byte
		all := bytes.SplitN(c.fixed[name].Content, []byte("\n"), mostLines)
		for _, line := range all {
			if line = bytes.TrimSpace(line); len(line) > len(longest) && !bytes.Contains(c.old[name].Content, line) {
				longest = line
			}
		}
		if len(longest) >= shortest {
			lines = append(lines, longest)
		}
	}
	return lines
}
