package config

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/environ"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

// FindPaths returns the paths of a run in dir, or in the working folder if dir
// is empty. It creates nothing and does not run git.
func FindPaths(dir string, env environ.Env) (api.Paths, error) {
	dir, err := existingFolder(dir)
	if err != nil {
		return api.Paths{}, err
	}
	home := env("HOME")
	if !filepath.IsAbs(home) {
		account, err := user.Current()
		if err != nil {
			return api.Paths{}, &Error{Problem: "cannot find the home folder", Remedy: "set HOME"}
		}
		home = account.HomeDir
	}
	home = resolve(home)
	base := func(variable, usual string) string {
		if path := env(variable); filepath.IsAbs(path) {
			return resolve(path)
		}
		return resolveBelow(home, usual)
	}
	config, data := base("XDG_CONFIG_HOME", ".config"), base("XDG_DATA_HOME", ".local/share")
	state, cache := base("XDG_STATE_HOME", ".local/state"), base("XDG_CACHE_HOME", ".cache")
	p := api.Paths{
		Home: home, Dir: dir,
		Config: resolveBelow(config, "reeve"), Data: resolveBelow(data, "reeve"),
		State: resolveBelow(state, "reeve"), Cache: resolveBelow(cache, "reeve"),
		OpenCodeConfig: resolveBelow(config, "opencode"), OpenCodeData: resolveBelow(data, "opencode"),
		OpenCodeState: resolveBelow(state, "opencode"),
	}
	git := tree.FindGit(dir)
	p.Root, p.Git = cmp.Or(git.Top, dir), git.Top != ""
	p.Checkout = cmp.Or(git.Main(), p.Root)
	return p, nil
}

func existingFolder(dir string) (string, error) {
	abs, err := filepath.Abs(dir)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if err == nil && !filesys.IsDir(abs) {
		err = errors.New("not a folder")
	}
	if err != nil {
		return "", &Error{File: dir, Problem: filesys.Cause(err).Error(), Remedy: "name a folder that exists"}
	}
	return abs, nil
}

// resolve follows the symlinks in the part of an absolute path that exists.
func resolve(path string) string { return resolveBelow("/", path) }

// resolveBelow is resolve for a path below dir, which has no symlinks in it.
func resolveBelow(dir, path string) string {
	for path != "" {
		var name string
		name, path, _ = strings.Cut(strings.TrimLeft(path, "/"), "/")
		dir = filepath.Join(dir, name)
		info, err := os.Lstat(dir)
		if err != nil {
			break
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			if target, err := filepath.EvalSymlinks(dir); err == nil {
				dir = target
			}
		}
	}
	return filepath.Join(dir, path)
}
