package config

import (
	"cmp"
	"errors"
	"os/user"
	"path/filepath"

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
	home = filesys.Resolve(home)
	base := func(variable, usual string) string {
		if path := env(variable); filepath.IsAbs(path) {
			return filesys.Resolve(path)
		}
		return filesys.ResolveBelow(home, usual)
	}
	config, data := base("XDG_CONFIG_HOME", ".config"), base("XDG_DATA_HOME", ".local/share")
	state, cache := base("XDG_STATE_HOME", ".local/state"), base("XDG_CACHE_HOME", ".cache")
	p := api.Paths{
		Home: home, Dir: dir,
		Config: filesys.ResolveBelow(config, "reeve"), Data: filesys.ResolveBelow(data, "reeve"),
		State: filesys.ResolveBelow(state, "reeve"), Cache: filesys.ResolveBelow(cache, "reeve"),
		OpenCodeConfig: filesys.ResolveBelow(config, "opencode"), OpenCodeData: filesys.ResolveBelow(data, "opencode"),
		OpenCodeState: filesys.ResolveBelow(state, "opencode"),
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
