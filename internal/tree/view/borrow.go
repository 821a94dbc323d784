package view

import (
	"context"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/internal/sys/wellknown"
	"github.com/reeve/reeve/internal/tree"
)

// borrowBudget is how many bytes of ignored files each of many worktrees may copy.
const borrowBudget = 64 << 20

// Installed reports whether an ignored name of the project at root is a folder of
// installed packages, or a part of a Python environment that ignores its own content.
// Unlike [wellknown.Installed] it looks at the disk, so an environment may have any name.
func Installed(root, name string) bool {
	isEnvironment := func(dir string) bool { return dir != "." && wellknown.IsEnvironment(filepath.Join(root, dir)) }
	return path.Base(name) == "node_modules" || isEnvironment(name) || isEnvironment(path.Dir(name))
}

// Borrowable returns the ignored files and folders that another checkout of a project may need.
func Borrowable(files *tree.Snapshot) []string {
	return slices.DeleteFunc(slices.Sorted(files.Ignored()), func(name string) bool { return path.Base(name) == wellknown.Bytecode })
}

// Borrow gives the checkout at root some ignored names of the project, apart from the files
// that hidden accepts. Files and small folders of build output are copied, so that a build can
// remove and replace them. The copy's Folders are the rest, which are to be mounted or furnished.
func (v *View) Borrow(ctx context.Context, root string, names []string, hidden func(path string) bool) (*Copy, error) {
	c := &Copy{Root: root, project: v.project, data: filepath.Dir(filepath.Dir(v.Name)), budget: ignoredBudget, hidden: hidden}
	if err := c.addAll(ctx, names); err != nil {
		return nil, err
	}
	c.budget = borrowBudget
	var left []string
	for _, name := range c.Folders {
		if Installed(c.project.Root, name) || !c.affords(name) {
			left = append(left, name)
		} else if err := c.copyFolder(name); err != nil {
			return nil, err
		}
	}
	c.Folders = left
	return c, context.Cause(ctx)
}

// Duplicate copies some names of a project to the checkout at root, whole, however large they are.
// It leaves out reeve's data folder.
func Duplicate(ctx context.Context, project, root, dataDir string, names []string) error {
	c := &Copy{Root: root, project: Project{Root: project}, data: dataDir, budget: math.MaxInt64}
	c.hidden = func(string) bool { return ctx.Err() != nil }
	if err := c.addAll(ctx, names); err != nil {
		return err
	}
	for _, name := range c.Folders {
		if err := c.copyFolder(name); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// addAll is addIgnored for each name that the copy lacks, unless a link of the copy's is on the way to it.
func (c *Copy) addAll(ctx context.Context, names []string) error {
	for _, name := range names {
		to := filepath.Join(c.Root, name)
		if _, err := os.Lstat(to); err == nil || tree.BehindLink(c.Root, name) || os.MkdirAll(filepath.Dir(to), 0o755) != nil {
			continue // the checkout has a file of its own there
		}
		if err := c.addIgnored(name); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
