package gate

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/wellknown"
)

// This file tells which program makes a call: by its executable, or for an interpreter by the script that it was started with.

func isInterpreter(path string) bool {
	return text.Among(shell.Stem(path), "node nodejs python pypy ruby php")
}

// noteScript remembers the script of a process that is about to run a program, since Node overwrites its arguments later.
func (w *Watch) noteScript(call *sandbox.Call) {
	script := call.Path // which the kernel hands to an interpreter if it starts with #!
	if isInterpreter(call.Path) {
		script = scriptIn(call)
	}
	w.scripts.Store(call.Process(), script)
}

// scriptIn returns the real path of the script that an interpreter is to run, the name of a Python module, or "".
func scriptIn(call *sandbox.Call) string {
	args := call.Argv()
	for i := 1; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-m" && i+1 < len(args):
			// A module in the working folder comes before an installed one.
			if module := call.Resolve(args[i+1]); filesys.Exists(call.Seen(module)) || filesys.Exists(call.Seen(module+".py")) {
				return ""
			}
			return "/" + args[i+1]
		case text.Among(arg, "-c -e -p -r --eval --print --require --import"):
			return ""
		case text.Among(arg, "-W -X"):
			i++
		case !strings.HasPrefix(arg, "-"):
			return call.Resolve(arg)
		}
	}
	return ""
}

// program returns the name of the installed program that makes a call, or "" for one that an agent could have written.
func (w *Watch) program(call *sandbox.Call) string {
	path := call.Program()
	if isInterpreter(path) {
		script, _ := w.scripts.Load(call.Process())
		path, _ = script.(string)
	}
	if !w.installed(path) {
		return ""
	}
	return shell.Stem(path)
}

// installed reports whether a program lies where the user or a package manager puts them.
func (w *Watch) installed(path string) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	if w.placeOf(w.stored(path)).access != writable {
		return true
	}
	inVirtualEnv := filepath.Base(filepath.Dir(path)) == "bin" && wellknown.IsEnvironment(w.stored(filepath.Join(path, "../..")))
	return inVirtualEnv || slices.ContainsFunc(strings.Split(filepath.Dir(path), "/"), wellknown.Packages) || strings.Contains(path, "/.yarn/releases/")
}

// byGit reports whether git itself makes a call.
func (w *Watch) byGit(call *sandbox.Call) bool { return w.program(call) == "git" }

// fetches reports whether a package manager itself makes a call. The scripts and tests that it starts are other processes.
func (w *Watch) fetches(call *sandbox.Call) bool {
	name := w.program(call)
	if name == "git" || strings.HasPrefix(name, "git-") {
		return w.gitStartedBy(call.Process())
	}
	return isPackageManager(name, call.Argv)
}

// gitStartedBy reports whether the git that a process belongs to was started by a package manager.
func (w *Watch) gitStartedBy(process int) bool {
	for {
		parent, path := sandbox.Parent(process)
		if script, _ := w.scripts.Load(parent); script != nil && isInterpreter(path) {
			path = script.(string)
		}
		if name := shell.Stem(path); name != "git" && !strings.HasPrefix(name, "git-") {
			return w.installed(path) && isPackageManager(name, func() []string { return nil })
		}
		process = parent
	}
}

func isPackageManager(name string, argv func() []string) bool {
	switch name {
	case "bun", "deno": // which also run the project's code
		args := argv()
		return len(args) > 1 && text.Among(args[1], "install i add update upgrade outdated pm cache")
	case "java":
		return slices.ContainsFunc(argv(), func(arg string) bool {
			jar := filepath.Base(arg)
			return text.Among(arg, "org.codehaus.plexus.classworlds.launcher.Launcher org.apache.maven.wrapper.MavenWrapperMain org.gradle.wrapper.GradleWrapperMain") ||
				strings.HasPrefix(arg, "org.gradle.launcher.") || jar == "gradle-wrapper.jar" || strings.HasPrefix(jar, "gradle-gradle-cli-main")
		})
	}
	return text.Among(name, "go cargo rustup npm npx pnpm pnpx yarn corepack node-gyp pip pipx uv uvx poetry pdm pipenv hatch "+
		"conda mamba micromamba pixi gem bundle bundler composer")
}

// owns reports whether a path in a cache lies in a folder that is named after the program that makes a call.
func (w *Watch) owns(call *sandbox.Call, rel string) bool {
	folder, _, deeper := strings.Cut(rel, "/")
	name := strings.ReplaceAll(w.program(call), "_", "-")
	return deeper && name != "" && slices.ContainsFunc([]string{folder, strings.TrimPrefix(folder, "ms-")}, func(folder string) bool {
		return filesys.Within(name, strings.Replace(folder, name+"-", name+"/", 1))
	})
}
