package plugin

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/workspace"
)

//go:embed host/*.mjs
var hostFiles embed.FS

// home holds the host and the installed plugins. It is with reeve's data, which
// no agent can write to, and not in a cache, which an agent's builds can.
func home(p api.Paths) string { return filepath.Join(p.Data, "plugins") }

// sharedModules holds what [InstallShared] installs.
func sharedModules(p api.Paths) string { return filepath.Join(home(p), "shared", "node_modules") }

// hostProgram says how to start the host: under Bun, which plugins are written for, or else Node.
func hostProgram(cfg *config.Config) (workspace.Program, error) {
	dir, err := unpack(cfg.Paths)
	if err != nil {
		return workspace.Program{}, fmt.Errorf("cannot write the plugin host: %w", err)
	}
	// The shell moves the host's answers to descriptor 3, out of the way of what plugins print.
	// The host starts in its own folder, since Bun runs what a bunfig.toml in the first one names.
	p := workspace.Program{Argv: []string{"/bin/sh", "-c", `exec "$@" 3>&1 1>&2`, "reeve-plugins"}, Dir: dir}
	wanted := cfg.Env("REEVE_PLUGIN_RUNTIME")
	runtime, err := exec.LookPath(cmp.Or(wanted, "bun"))
	if err != nil && wanted == "" {
		runtime, err = exec.LookPath("node")
	}
	if err != nil {
		return p, fmt.Errorf("%s is not on the PATH; install it, or use --pure", cmp.Or(wanted, "Node (20.6 or later) or Bun"))
	}
	if p.Argv = append(p.Argv, runtime); filepath.Base(runtime) == "bun" {
		p.Argv = append(p.Argv, "--no-install")
		p.Env = []string{"NODE_PATH=" + sharedModules(cfg.Paths) + string(os.PathListSeparator) + filepath.Join(dir, "stand-ins")}
	}
	p.Argv = append(p.Argv, filepath.Join(dir, "main.mjs"))
	return p, nil
}

// unpack writes the host to a folder named for its content, once.
func unpack(p api.Paths) (string, error) {
	// Node's loader finds the stand-ins by itself; Bun needs them laid out as packages.
	files := map[string][]byte{
		"stand-ins/@opencode-ai/plugin/index.js": []byte(`export * from "../../../tool.mjs";`),
		"stand-ins/@opencode-ai/plugin/tool.js":  []byte(`export * from "../../../tool.mjs";`),
		"stand-ins/zod/index.js":                 []byte(`export { z, default } from "../../zod.mjs";`),
	}
	names, _ := fs.Glob(hostFiles, "host/*") // the pattern is valid, and the files are in memory
	for _, name := range names {
		files[filepath.Base(name)], _ = hostFiles.ReadFile(name)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s", files))
	dir := filepath.Join(home(p), fmt.Sprintf("host-%x", sum[:8]))
	if filesys.IsDir(dir) {
		return dir, nil
	}
	err := filesys.MakeFolder(dir, func(draft string) (err error) {
		for name, content := range files {
			path := filepath.Join(draft, name)
			err = errors.Join(err, filesys.Replace(path, content, 0o600))
		}
		return err
	})
	return dir, err
}
