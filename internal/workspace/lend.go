package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// Lend makes a view of another checkout of the project, such as a worktree, whose files are
// kept. Commands find it at the project's own path, with the named ignored files of the project in
// place, so installed packages lead to the checkout's code. What is written to those stays in the checkout.
// Where nothing can be mounted they are linked, and [View.Copied] says why. The caller must close the view,
// and then remove the folder that holds the checkout, in which the view keeps files of its own.
func (w *Workspace) Lend(ctx context.Context, root string, names []string) (*View, error) {
	v, err := w.newView(w.project.Config.Paths.Root, nil)
	if err != nil {
		return nil, err
	}
	v.root, v.lent = filesys.Resolve(root), true
	v.written = v.root
	copied, err := v.files.Borrow(ctx, v.root, names, func(path string) bool {
		return !w.rights.CanRead(path) && w.rights.Judge(policy.Request{Key: policy.Read, Target: path}).Action == config.Deny
	})
	if err != nil {
		return v.orError(err)
	}
	if v.Copied = w.mountLent(v, copied.Folders); v.Copied != nil {
		v.Linked = copied.Folders
		return v.orError(v.furnish(ctx, copied))
	}
	if os.Getenv("CARGO_TARGET_DIR") != "" { // Cargo would take this build for the project's own
		v.env = []string{"CARGO_TARGET_DIR=" + filepath.Join(v.original, "target")}
	}
	return v, nil
}

// mountLent makes each folder of the checkout the upper layer over the project's, so that file tools see what commands write there.
func (w *Workspace) mountLent(v *View, folders []string) (err error) {
	if filesys.Within(v.original, v.root) {
		return errors.New("reeve's data folder lies inside the project")
	}
	stack := sandbox.Stack{Folder: v.root, ShownAt: v.original}
	var shared []string
	for _, name := range folders {
		work, err := os.MkdirTemp(filepath.Dir(v.root), ".overlay") // it must be on the same mount as the upper folder
		if err != nil {
			return err
		}
		own, lower := filepath.Join(v.root, name), filepath.Join(v.original, name)
		stack.Layers, shared = append(stack.Layers, sandbox.Layer{Path: own, Lower: lower, Upper: own, Work: work}), append(shared, lower)
	}
	if v.unmount, err = w.project.Pool.Mount(v.files.Name, stack); err == nil {
		v.shared = shared
	}
	return err
}

// inherit has an overlay on a lent view show that view's folders too, and at the same place.
func (v *View) inherit(outer *View, stack *sandbox.Stack) error {
	if !outer.mounted() || !outer.lent {
		return nil
	}
	for _, lower := range outer.shared {
		if err := v.addLayer(stack, filesys.Rebase(lower, outer.original, outer.root), lower); err != nil {
			return err
		}
	}
	stack.Folder, stack.ShownAt = outer.root, outer.original
	return nil
}

// mounted reports whether there is a view, and commands find it at the project's own path.
func (v *View) mounted() bool { return v != nil && v.Copied == nil }

// borrowed reports whether a path of the original is one that the view shows from there.
func (v *View) borrowed(path string) bool {
	if !filesys.WithinAny(v.shared, path) {
		return false
	}
	if !v.lent {
		return true
	}
	own, err := os.Lstat(filesys.Rebase(path, v.original, v.root))
	_, missing := os.Lstat(path)
	return missing == nil && (err != nil || own.IsDir())
}

// Beside returns the same agent's workspace in the folders, and the view, of another workspace.
func (w *Workspace) Beside(other *Workspace) *Workspace {
	switch {
	case other.view != nil && other.view.lent:
		return w.Through(other.view)
	case other.root != w.root:
		return w.In(other.root)
	}
	return w
}

// AsShown returns text with the workspace's paths as its commands know them. File tools take either.
func (w *Workspace) AsShown(text string) string {
	if root := w.shown(w.root); root != w.root {
		return strings.ReplaceAll(text, w.root, root)
	}
	return text
}
