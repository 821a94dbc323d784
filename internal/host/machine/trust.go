package machine

import (
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/environ"
)

// TrustedFolders lists the projects that the user has trusted.
func (s *Setup) TrustedFolders() ([]config.TrustedFolder, error) {
	return config.TrustedFolders(s.Paths)
}

// RevokeTrust stops trusting the project in a folder, and returns its root.
func RevokeTrust(env environ.Env, dir string) (string, error) {
	paths, err := config.FindPaths(dir, env)
	root := paths.Checkout
	if err != nil { // a project that has been deleted can still be named
		root, _ = filepath.Abs(dir)
		paths, err = config.FindPaths("", env)
	}
	if err != nil {
		return "", err
	}
	folders, err := config.TrustedFolders(paths)
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(folders, func(f config.TrustedFolder) bool { return f.Path == root }) {
		return "", api.Usagef("%s is not trusted; `reeve trust list` shows what is", root)
	}
	return root, config.RevokeTrust(paths, root)
}
