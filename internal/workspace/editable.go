package workspace

import (
	_ "embed"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
)

//go:embed sitecustomize.py
var sitecustomize []byte

// followEditables returns env with what Python needs to import the workspace's code, and not that of the
// checkout from which the project was installed. Tests would otherwise pass or fail on files that they are not about.
func (w *Workspace) followEditables(env []string) []string {
	paths, here := w.project.Config.Paths, w.shown(w.root)
	if here == paths.Checkout {
		return env
	}
	folder, err := w.project.pythonFolder()
	if err != nil {
		return env // no session can be stored there either, which is reported
	}
	search := []string{folder}
	if i := slices.IndexFunc(env, func(entry string) bool { return envName(entry) == "PYTHONPATH" }); i >= 0 {
		search = append(search, filepath.SplitList(strings.TrimPrefix(env[i], "PYTHONPATH="))...)
	}
	return overlayEnv(env, []string{
		"PYTHONPATH=" + strings.Join(search, ":"),
		// A worktree may lie inside the main checkout, so it comes first.
		"REEVE_CHECKOUTS=" + strings.Join([]string{here, paths.Root, paths.Checkout}, "\n"),
	})
}

// writePythonFolder puts sitecustomize.py where commands can read it and cannot change it.
func (p *Project) writePythonFolder() (string, error) {
	folder := filepath.Join(p.Config.Paths.Data, "python")
	return folder, filesys.Replace(filepath.Join(folder, "sitecustomize.py"), sitecustomize, 0o644)
}
