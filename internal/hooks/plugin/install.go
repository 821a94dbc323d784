package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// packageDir keeps each spec apart, so that projects can want different versions.
func packageDir(p api.Paths, spec string) string {
	return filepath.Join(home(p), "npm-"+url.PathEscape(strings.TrimSuffix(spec, "@latest")))
}

// Installed returns the folder of an npm plugin, or "" if it is not installed.
func Installed(p api.Paths, spec string) string {
	dir := packageDir(p, spec)
	var manifest struct{ Dependencies map[string]string }
	if data, err := os.ReadFile(filepath.Join(dir, "package.json")); err == nil && json.Unmarshal(data, &manifest) == nil {
		for name := range manifest.Dependencies {
			return filepath.Join(dir, "node_modules", name)
		}
	}
	return ""
}

// Install fetches an npm plugin, in place of any earlier copy. The package manager prints to out.
func Install(ctx context.Context, p api.Paths, spec string, out io.Writer) error {
	return fetch(ctx, packageDir(p, spec), out, spec)
}

// SharedInstalled reports whether [InstallShared] has run.
func SharedInstalled(p api.Paths) bool {
	return filesys.IsDir(sharedModules(p))
}

// InstallShared fetches what any plugin may need: OpenCode's plugin library, and
// a TypeScript transpiler for Node.
func InstallShared(ctx context.Context, p api.Paths, out io.Writer) error {
	return fetch(ctx, filepath.Dir(sharedModules(p)), out, "@opencode-ai/plugin@1.18", "sucrase@3")
}

// fetch runs no package's install scripts, and does not see the project's .npmrc.
func fetch(ctx context.Context, dir string, out io.Writer, specs ...string) error {
	argv := []string{"npm", "install", "--ignore-scripts", "--install-links", "--no-audit", "--no-fund", "--loglevel=error", "--"}
	if _, err := exec.LookPath("npm"); err != nil {
		argv = []string{"bun", "add", "--ignore-scripts", "--"}
	}
	return filesys.MakeFolder(dir, func(draft string) error {
		if err := os.WriteFile(filepath.Join(draft, "package.json"), []byte(`{"name": "reeve-plugin", "private": true}`), 0o600); err != nil {
			return err
		}
		cmd := exec.CommandContext(ctx, argv[0], append(argv[1:], specs...)...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = draft, out, out
		switch err := cmd.Run(); {
		case errors.Is(err, exec.ErrNotFound):
			return errors.New("installing plugins needs npm or Bun on the PATH")
		case err != nil:
			return fmt.Errorf("%s could not install %s: %w", argv[0], strings.Join(specs, " and "), err)
		}
		return os.RemoveAll(dir) // an earlier install makes way
	})
}
