package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/view"
)

// View is the project with some files swapped, and its ignored files in place.
// What is written in it is thrown away when it is closed, and so, where it is
// mounted, is what commands write to tool caches.
type View struct {
	// Copied says why commands find the view in a folder of its own, and not at
	// the project's path. It is nil if they find it there.
	Copied error
	// Linked lists the ignored folders of a view from [Workspace.Lend] that could not be mounted.
	Linked []string

	files    *view.View
	original string   // the root of the project that it shows
	root     string   // where its files are for rules and file tools
	written  string   // the folder in which the files that commands write land
	shared   []string // the ignored folders that root lacks, as paths in the original
	lent     bool     // it comes from [Workspace.Lend]
	env      []string
	unmount  func() // nil unless it is mounted
}

// View makes a view for commands to run in. Files must be a snapshot of the
// workspace's tree as it is now. The caller must close the view.
func (w *Workspace) View(ctx context.Context, files *tree.Snapshot, swaps []view.Swap) (*View, error) {
	v, err := w.newView(w.root, files)
	if err != nil {
		return nil, err
	}
	if v.Copied = w.overlay(v, swaps); v.Copied == nil {
		return v, nil
	}
	copied, err := v.files.Copy(ctx, swaps)
	if err == nil {
		err = v.furnish(ctx, copied)
	}
	return v.orError(err)
}

// Draft makes a view that file tools can change too, for an agent whose work is not to be kept.
func (w *Workspace) Draft(ctx context.Context, files *tree.Snapshot) (*View, error) {
	v, err := w.newView(w.root, files)
	if err != nil {
		return nil, err
	}
	copied, err := v.files.Copy(ctx, nil)
	if err != nil {
		return v.orError(err)
	}
	if v.Copied = w.mountCopy(v, copied); v.Copied != nil {
		err = v.furnish(ctx, copied)
	}
	return v.orError(err)
}

func (w *Workspace) newView(root string, files *tree.Snapshot) (*View, error) {
	space, err := view.New(w.project.Config.Paths.Data, view.Project{Root: root, Files: files})
	if err != nil {
		return nil, fmt.Errorf("cannot make a view of the project: %w", err)
	}
	return &View{files: space, original: root}, nil
}

func (v *View) orError(err error) (*View, error) {
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot make a view of the project: %w", err), v.Close())
	}
	return v, nil
}

// overlay mounts the swaps over the project.
func (w *Workspace) overlay(v *View, swaps []view.Swap) error {
	upper, work, err := v.files.Overlay(swaps)
	if err != nil {
		return err
	}
	v.root, v.written = w.root, upper
	stack := sandbox.Stack{Layers: []sandbox.Layer{{Path: w.root, Lower: w.root, Upper: upper, Work: work}}}
	if err := v.inherit(w.view, &stack); err != nil {
		return err
	}
	if err := w.mount(v, stack); err != nil {
		return err
	}
	if stack.ShownAt != "" {
		v.original, v.shared = stack.ShownAt, w.view.shared
	}
	return nil
}

// mountCopy mounts a copy at the project's path, with the project's ignored folders in it.
func (w *Workspace) mountCopy(v *View, copied *view.Copy) error {
	v.root, v.written = copied.Root, copied.Root
	stack := sandbox.Stack{Folder: copied.Root, ShownAt: w.root}
	var shared []string
	for _, name := range copied.Folders {
		lower := filepath.Join(w.root, name)
		if err := v.addLayer(&stack, filepath.Join(copied.Root, name), lower); err != nil {
			return err
		}
		shared = append(shared, lower)
	}
	if err := w.mount(v, stack); err != nil {
		return err
	}
	v.shared = shared
	return nil
}

// mount mounts a stack, with a layer added for each other folder in which a command's writes would last.
func (w *Workspace) mount(v *View, stack sandbox.Stack) (err error) {
	lasting := w.rights.Lasting()
	for _, dir := range append(lasting, tempCaches(lasting)...) {
		if filesys.Within(dir, v.files.Name) || filesys.Within(dir, w.root) || holdsSocket(dir) {
			continue
		}
		if err := v.addLayer(&stack, dir, dir); err != nil {
			return err
		}
	}
	v.unmount, err = w.project.Pool.Mount(v.files.Name, stack)
	return err
}

// addLayer has a stack show the folder lower at a path, where what is written is thrown away with the view.
func (v *View) addLayer(stack *sandbox.Stack, path, lower string) error {
	upper, work, err := v.files.Layer(lower)
	stack.Layers = append(stack.Layers, sandbox.Layer{Path: path, Lower: lower, Upper: upper, Work: work})
	return err
}

// tempCaches returns the user's build caches at the top of the temp folder, such as a target
// folder of Cargo's, apart from those that are covered. A build of old code must not stay in one.
func tempCaches(covered []string) (folders []string) {
	temp := filesys.Resolve(os.TempDir())
	tags, _ := fs.Glob(os.DirFS(temp), "*/CACHEDIR.TAG") // the pattern is sound
	for _, tag := range tags {
		dir := filepath.Join(temp, path.Dir(tag))
		var status unix.Stat_t
		own := unix.Lstat(dir, &status) == nil && status.Mode&unix.S_IFMT == unix.S_IFDIR && int(status.Uid) == os.Geteuid()
		if own && !filesys.WithinAny(covered, dir) {
			folders = append(folders, dir)
		}
	}
	return folders
}

// holdsSocket reports whether a server listens in a folder. No connection passes through an overlay.
func holdsSocket(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Type()&fs.ModeSocket != 0 })
}

// furnish makes a copy usable where it lies.
func (v *View) furnish(ctx context.Context, copied *view.Copy) error {
	v.root, v.written = copied.Root, copied.Root
	// Cargo does not tell two copies of a project apart in a target folder that they share.
	ownTarget := slices.ContainsFunc(copied.Folders, func(name string) bool { return path.Base(name) == "target" })
	if !ownTarget || os.Getenv("CARGO_TARGET_DIR") != "" {
		v.env = []string{"CARGO_TARGET_DIR=" + filepath.Join(copied.Root, "target")}
	}
	// Installed packages are only linked. Before they run anything, uv and pnpm would find them out of place, and fail to install them again.
	for _, name := range copied.Folders {
		if path.Base(name) == "node_modules" {
			v.env = overlayEnv(v.env, []string{"pnpm_config_verify_deps_before_run=false"})
		} else if view.Installed(v.original, name) {
			v.env = overlayEnv(v.env, []string{"UV_NO_SYNC=1"})
		}
	}
	return copied.Furnish(ctx)
}

// Root returns the folder that holds the files of a copied view, or of one from [Workspace.Draft].
func (v *View) Root() string { return v.root }

// SwapsWereRead reports whether a command has read any of the swapped files.
func (v *View) SwapsWereRead() bool { return v.files.SwapsWereRead() }

// Close throws the view away. Its commands must have ended.
func (v *View) Close() error {
	if v.unmount != nil {
		v.unmount()
	}
	return v.files.Close()
}

// Through returns the same agent's workspace in a view. Changes there are not journalled.
func (w *Workspace) Through(v *View) *Workspace {
	inside := w.In(v.root)
	inside.view, inside.tool, inside.callID, inside.env = v, w.tool, w.callID, w.env
	return inside
}

// HideSwapsFromGit has git take the files of the workspace's view for unchanged, so that a
// command which ends in "git diff --exit-code" does not fail for the swaps alone. Only the view's own index is written.
func (w *Workspace) HideSwapsFromGit(ctx context.Context) {
	if w.view == nil || w.view.Copied != nil && !filesys.IsDir(filepath.Join(w.root, ".git")) {
		return // a copy of a linked worktree would share the project's index
	}
	const line = "git ls-files --modified -z :/ | git update-index --assume-unchanged -z --stdin"
	_, _ = w.Delegated().Run(ctx, Command{Line: line, Timeout: time.Minute, Approved: true}) // if it fails, git sees the swaps
}

// Written returns the folder in which the files that commands write below Dir are found.
func (w *Workspace) Written() string {
	if w.view == nil {
		return w.dir
	}
	return filesys.Rebase(w.dir, w.root, w.view.written)
}

// shown returns a path of the workspace as its commands know it.
func (w *Workspace) shown(path string) string {
	if !w.view.mounted() {
		return path
	}
	return filesys.Rebase(path, w.root, w.view.original)
}

// stored returns where file tools find a path that was written as the project's own.
func (w *Workspace) stored(path string) string {
	if w.view == nil {
		return path
	}
	path = filesys.Rebase(path, w.root, w.view.original)
	if w.view.borrowed(path) {
		return path
	}
	return filesys.Rebase(path, w.view.original, w.root)
}

// enclose adds the workspace's view, if it has one, to what the kernel must enforce.
func (w *Workspace) enclose(spec *sandbox.Spec) {
	v := w.view
	if !v.mounted() {
		return
	}
	spec.View = v.files.Name
	// The rules saw the shared folders only in the project itself.
	for _, hidden := range slices.Clone(spec.Hidden) {
		if filesys.WithinAny(v.shared, hidden) {
			spec.Hidden = append(spec.Hidden, filesys.Rebase(hidden, v.original, v.root))
		}
	}
}
