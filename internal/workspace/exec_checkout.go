package workspace

import (
	"context"
	_ "embed"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

//go:embed sitecustomize.py
var sitecustomize []byte

// followCheckout returns env as it must be in a worktree or a copy. The user's shell and editable installs
// name the checkout in which they were set up, so tests would pass or fail on files that they are not about.
func (w *Workspace) followCheckout(env []string) []string {
	paths, here := w.project.Config.Paths, w.shown(w.root)
	if here == paths.Checkout {
		return env
	}
	// A worktree may lie inside the main checkout, so it comes first.
	checkouts := []string{here, paths.Root, paths.Checkout}
	for _, name := range []string{"PATH", "VIRTUAL_ENV"} {
		folders := envList(env, name)
		for i, folder := range folders {
			folders[i] = counterpart(folder, checkouts)
		}
		if len(folders) > 0 {
			env = overlayEnv(env, []string{name + "=" + strings.Join(folders, ":")})
		}
	}
	// Makefiles give PYTHONPATH a default, so it is set only where it may be needed.
	if len(envList(env, "PYTHONPATH")) == 0 && !w.project.installable() {
		return env
	}
	hook, err := w.project.pythonFolder()
	if err != nil {
		return env // no session can be stored there either, which is reported
	}
	return overlayEnv(env, []string{
		"PYTHONPATH=" + strings.Join(slices.Insert(envList(env, "PYTHONPATH"), 0, hook), ":"),
		"REEVE_CHECKOUTS=" + strings.Join(checkouts, "\n"),
	})
}

// counterpart returns the folder that the first of some checkouts has in place of another's, or else the folder itself.
func counterpart(folder string, checkouts []string) string {
	for _, checkout := range checkouts {
		if own := filesys.Rebase(folder, checkout, checkouts[0]); filesys.Within(checkout, folder) && filesys.IsDir(own) {
			return own
		}
	}
	return folder
}

// envList returns the paths that a variable lists.
func envList(env []string, name string) []string {
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return filepath.SplitList(value)
		}
	}
	return nil
}

// findPythonPackage reports whether the project has something of which there can be an editable install.
func (p *Project) findPythonPackage() bool {
	manifests, _ := tree.ParseGlobs("pyproject.toml", "setup.py", "setup.cfg") // they are sound
	found := errors.New("found")
	options := tree.Options{Env: p.Config.Env, Include: manifests}
	return tree.Walk(context.Background(), p.Config.Paths.Root, options, func(tree.File) error { return found }) != nil
}

// writePythonFolder puts sitecustomize.py where commands can read it and cannot change it.
func (p *Project) writePythonFolder() (string, error) {
	folder := filepath.Join(p.Config.Paths.Data, "python")
	return folder, filesys.Replace(filepath.Join(folder, "sitecustomize.py"), sitecustomize, 0o644)
}
