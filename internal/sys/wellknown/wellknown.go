// Package wellknown has the names that tools give their folders in a project, with one list for each meaning.
//
// A name is only a guess, so the more that hangs on a wrong one, the shorter the list. Those
// that take a folder out of the gate's care, [Installed] and [Built], are the shortest.
package wellknown

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// Settings are the files and folders that hold a project's settings, for reeve and for the programs whose set-ups it opens.
const Settings = "opencode.json opencode.jsonc reeve.json reeve.jsonc .opencode .reeve .opencode-security.json .claude .codex .mcp.json .omo"

// Deciding returns the entries of another program's folder that hold rules or start programs. The rest
// of such a folder is ordinary work. It returns nothing for the [Settings] that decide as a whole.
func Deciding(folder string) string {
	switch folder {
	case ".claude":
		return "settings.json settings.local.json agents hooks"
	case ".codex":
		return "config.toml rules hooks hooks.json"
	case ".omo":
		return "omo.json omo.jsonc"
	}
	return ""
}

// SetUp returns the paths that set up agents in a copy of a project. They are the [Settings],
// without the plans and notes that agents keep in .omo.
func SetUp() []string {
	paths := slices.DeleteFunc(strings.Fields(Settings), func(name string) bool { return name == ".omo" })
	for name := range strings.FieldsSeq(Deciding(".omo")) {
		paths = append(paths, ".omo/"+name)
	}
	return paths
}

// Bytecode is the folder that holds only what Python makes of the files beside it.
const Bytecode = "__pycache__"

// Unsearched reports whether a folder is too large, and too surely not the user's, for any search for settings or rules.
func Unsearched(name string) bool { return name == ".git" || name == "node_modules" }

// Packages reports whether the entries of a folder are installed packages.
func Packages(name string) bool { return name == "node_modules" || name == "site-packages" }

// Installed reports whether a package manager fills a folder.
func Installed(name string) bool { return Packages(name) || name == ".venv" }

// IsEnvironment reports whether the folder at a path is a Python environment, whatever its name.
func IsEnvironment(dir string) bool { return filesys.Exists(filepath.Join(dir, "pyvenv.cfg")) }

// Built reports whether an install or a build makes a folder, so that no settings of the user's lie in it.
func Built(name string) bool {
	return text.Among(name, "node_modules .venv target build dist .next .turbo .cache")
}

// Rebuilt reports whether a folder, if git ignores it, can be made again.
func Rebuilt(name string) bool {
	return Built(name) || text.Among(name, Bytecode+" .tox .gradle .nuxt")
}

// HoldsClones reports whether the repositories in a folder are a build tool's own.
func HoldsClones(name string) bool {
	return text.Among(name, "node_modules .venv venv target build .build _build _deps .tox .terraform")
}

// RunnerCache reports whether running tests or linters leaves a folder behind.
func RunnerCache(name string) bool {
	return text.Among(name, Bytecode+" .pytest_cache .mypy_cache .ruff_cache .hypothesis .nyc_output .vite .cache")
}

// Bulky reports whether people keep agents out of a folder to save tokens, although their builds need it.
func Bulky(name string) bool {
	return Built(name) || text.Among(name, Bytecode+" .git vendor venv out bin obj coverage Pods "+
		".pytest_cache .mypy_cache .ruff_cache .nuxt .svelte-kit .gradle .dart_tool")
}
