package view

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/wellknown"
	"github.com/reeve/reeve/internal/tree"
)

const (
	// ignoredBudget is how many bytes of ignored files a copy takes. It links to the rest.
	ignoredBudget = 1 << 30
	// leastCost is what each file counts for, however small.
	leastCost = 16 << 10
)

// Copy is a project's files in a folder of a view.
type Copy struct {
	Root string
	// Folders are the project's ignored folders and its .git, from the root. They
	// are empty in the copy until they are mounted, or until [Copy.Furnish].
	Folders []string

	project Project
	data    string // reeve's data folder, which a project may hold and a copy must not
	budget  int64
	hidden  func(path string) bool // if set, accepts the files that must not be copied
}

// Copy copies the project's tracked, unignored and ignored files, with the swaps
// made. Times are kept, so that a build does only what the swaps call for.
func (v *View) Copy(ctx context.Context, swaps []Swap) (*Copy, error) {
	// Some tools name things after the project's folder.
	name := strings.Replace(filepath.Base(v.project.Root), "/", "root", 1)
	c := &Copy{Root: filepath.Join(v.Name, "copy", name), project: v.project, budget: ignoredBudget}
	c.data = filepath.Dir(filepath.Dir(v.Name))
	if err := os.MkdirAll(c.Root, 0o755); err != nil {
		return nil, err
	}
	absent := v.project.absent(swaps)
	if err := c.copyFiles(ctx, absent); err != nil {
		return nil, err
	}
	if err := c.addIgnored(".git"); err != nil {
		return nil, err
	}
	for name := range v.project.Files.Ignored() {
		if path.Base(name) == wellknown.Bytecode || filesys.WithinSorted(absent, name) {
			continue
		}
		if err := c.addIgnored(name); err != nil {
			return nil, err
		}
	}
	return c, v.placeAll(c.Root, swaps)
}

func (c *Copy) copyFiles(ctx context.Context, absent []string) error {
	for name := range c.project.Files.Folders() {
		if filesys.WithinSorted(absent, name) {
			continue
		}
		if err := os.MkdirAll(filepath.Join(c.Root, name), 0o755); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for name, entry := range c.project.Files.Files() {
		switch {
		case ctx.Err() != nil:
			return errors.Join(group.Wait(), context.Cause(ctx))
		case filesys.WithinSorted(absent, name):
		case entry.Size > tree.MaxHashed:
			group.Go(func() error { return c.link(name) })
		default:
			group.Go(func() error { return c.copyFile(name) })
		}
	}
	return group.Wait()
}

// addIgnored copies an ignored file, and makes a place for an ignored folder.
func (c *Copy) addIgnored(name string) error {
	info, err := os.Lstat(filepath.Join(c.project.Root, name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		c.Folders = append(c.Folders, name)
		return os.Mkdir(filepath.Join(c.Root, name), 0o755)
	case info.Size() > c.budget:
		return c.link(name)
	}
	c.budget -= info.Size()
	return c.copyFile(name)
}

// Furnish fills the copy's ignored folders, where they cannot be mounted. Installed
// packages and git's files are linked, build output is copied while the budget
// lasts, and a cache that is too large is left to be built again.
func (c *Copy) Furnish(ctx context.Context) error {
	for _, name := range c.Folders {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		holds := func(file string) bool { return filesys.Exists(filepath.Join(c.project.Root, name, file)) }
		var err error
		switch {
		case path.Base(name) == ".git" || Installed(c.project.Root, name):
			err = c.linkEntries(name)
		case c.affords(name):
			err = c.copyFolder(name)
		case !holds("CACHEDIR.TAG"):
			err = c.linkEntries(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// affords takes a folder's size from the budget, if that much is left.
func (c *Copy) affords(name string) bool {
	left := c.budget
	_ = filepath.WalkDir(filepath.Join(c.project.Root, name), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what cannot be listed is not copied, and costs nothing
		}
		if info, err := entry.Info(); err == nil {
			left -= max(info.Size(), leastCost)
		}
		if left < 0 {
			return fs.SkipAll
		}
		return nil
	})
	if left >= 0 {
		c.budget = left
	}
	return left >= 0
}

func (c *Copy) copyFolder(name string) error {
	return fs.WalkDir(os.DirFS(c.project.Root), name, func(below string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil //nolint:nilerr // a command could not read it either
		case filepath.Join(c.project.Root, below) == c.data:
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(c.Root, below), 0o755)
		}
		return c.copyFile(below)
	})
}

// linkEntries links to each entry of a folder, which stays one of the copy's own
// so that tools can keep their caches in it. Links are copied as they are: a
// relative one, as from node_modules to a package of the project, then stays in the copy.
func (c *Copy) linkEntries(name string) error {
	entries, _ := os.ReadDir(filepath.Join(c.project.Root, name)) // a command could not list it either
	for _, entry := range entries {
		below := path.Join(name, entry.Name())
		if filesys.Exists(filepath.Join(c.Root, below)) {
			continue // it was swapped
		}
		var err error
		switch {
		case entry.Type()&fs.ModeSymlink != 0, name == ".git" && !entry.IsDir(): // git takes a link for HEAD to be a ref
			err = c.copyFile(below)
		case isToolCache(below):
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "@"): // a scope, which holds packages
			if err = os.Mkdir(filepath.Join(c.Root, below), 0o755); err == nil {
				err = c.linkEntries(below)
			}
		default:
			err = c.link(below)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isToolCache reports whether a name is that of a folder in node_modules that tools write to as they run.
func isToolCache(name string) bool {
	dir, base := path.Split(name)
	return path.Base(dir) == "node_modules" && (base == ".cache" || base == ".tmp" || strings.HasPrefix(base, ".vite"))
}

func (c *Copy) link(name string) error {
	return os.Symlink(filepath.Join(c.project.Root, name), filepath.Join(c.Root, name))
}

// copyFile copies a file or a link. It passes over one that is gone, special or unreadable, and one that the copy has.
func (c *Copy) copyFile(name string) error {
	from := filepath.Join(c.project.Root, name)
	if c.hidden != nil && c.hidden(from) {
		return nil
	}
	err := filesys.Copy(from, filepath.Join(c.Root, name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
