package config

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// script is a JavaScript file in a config folder, and the list that it belongs in.
type script struct {
	path    string
	project bool
	list    *[]string
}

// discover reads the layers, lowest first: the user's, the project's, then what
// the environment and the administrator impose. Of the user's and of the
// project's, OpenCode's come first, then oh-my-opencode's, then reeve's.
func (l *loader) discover() {
	p := l.Paths
	l.addFile(filepath.Join(p.OpenCodeConfig, "config.json"), false)
	l.addNamed(p.OpenCodeConfig, "opencode", false)
	if path := l.Env("OPENCODE_CONFIG"); path != "" {
		path = p.Abs(p.Dir, path)
		root := l.read(path)
		if l.add(root, filepath.Dir(path), false); root == nil {
			l.Warnings = append(l.Warnings, "OPENCODE_CONFIG names "+path+", which does not exist")
		}
	}
	openCodes := len(l.layers)
	l.addClassicOMO(Folder{Path: p.OpenCodeConfig})
	l.addOMO(p.Home, false)
	l.addNamed(p.Config, "reeve", false)
	for _, layer := range l.layers[openCodes:] {
		layer.overGlobal = true
	}

	l.addProjectFiles("opencode", p.OpenCodeConfig)
	l.addFolder(p.OpenCodeConfig, "", false)
	l.addFolder(p.Config, "", false)
	l.addDotFolders("opencode")
	if dir := l.Env("OPENCODE_CONFIG_DIR"); dir != "" {
		l.addFolder(p.Abs(p.Dir, dir), "opencode", false)
	}
	l.discoverOMO()
	l.addProjectFiles("reeve", p.Config)
	l.addDotFolders("reeve")

	l.addInline()
	l.addNamed(managedFolder(), "opencode", false)
	l.addNamed(managedFolder(), "reeve", false)
	l.addPermissionVariable()
}

// projectChain is the project's folders from the root down, unless they are switched off.
func (c *Config) projectChain() []string {
	if c.Env.Flag("OPENCODE_DISABLE_PROJECT_CONFIG") {
		return nil
	}
	return c.Paths.Chain()
}

// addProjectFiles reads NAME.json in the project's folders, nearest last.
func (l *loader) addProjectFiles(name, global string) {
	for _, dir := range l.projectChain() {
		if dir != global {
			l.addNamed(dir, name, true)
		}
	}
}

// addDotFolders reads the folders called .NAME, outermost last.
func (l *loader) addDotFolders(name string) {
	for _, dir := range slices.Backward(l.projectChain()) {
		if dir != l.Paths.Home {
			l.addFolder(filepath.Join(dir, "."+name), name, true)
		}
	}
	l.addFolder(filepath.Join(l.Paths.Home, "."+name), name, false)
}

func (l *loader) addFolder(dir, name string, project bool) {
	if !filesys.IsDir(dir) || slices.ContainsFunc(l.Folders, func(f Folder) bool { return f.Path == dir }) {
		return
	}
	if name != "" {
		l.addNamed(dir, name, project)
	}
	l.Folders = append(l.Folders, Folder{Path: dir, Project: project, above: len(l.layers)})
	l.addScripts(filepath.Join(dir, "tool"), project, &l.ToolFiles)
	if !l.Env.Flag("OPENCODE_PURE") {
		l.addScripts(filepath.Join(dir, "plugin"), project, &l.PluginFiles)
	}
}

func (l *loader) addScripts(singular string, project bool, list *[]string) {
	for _, dir := range []string{singular, singular + "s"} {
		if !filesys.IsDir(dir) {
			continue
		}
		entries, _ := os.ReadDir(dir) // an unreadable folder has no scripts to run
		for _, entry := range entries {
			if ext := filepath.Ext(entry.Name()); ext == ".js" || ext == ".ts" {
				l.scripts = append(l.scripts, script{filepath.Join(dir, entry.Name()), project, list})
			}
		}
	}
}

func (l *loader) addNamed(dir, name string, project bool) {
	l.addFile(filepath.Join(dir, name+".json"), project)
	l.addFile(filepath.Join(dir, name+".jsonc"), project)
}

func (l *loader) addFile(path string, project bool) {
	l.add(l.read(path), filepath.Dir(path), project)
}

// read returns the object in a file, or nil if it is missing or broken.
func (l *loader) read(path string) *syntax.Node {
	root, err := readJSON(path)
	l.check(err)
	return root
}

func (l *loader) add(root *syntax.Node, dir string, project bool) {
	if root == nil {
		return
	}
	added := &layer{root: root, dir: dir, project: project}
	l.lower(added)
	l.layers = append(l.layers, added)
}

func (l *loader) addInline() {
	if text := l.Env("OPENCODE_CONFIG_CONTENT"); text != "" {
		root, err := syntax.ParseObject("$OPENCODE_CONFIG_CONTENT", text)
		l.check(err)
		l.add(root, l.Paths.Dir, false)
	}
}

// addPermissionVariable fails closed: rules that cannot be read may be denies.
func (l *loader) addPermissionVariable() {
	text := l.Env("OPENCODE_PERMISSION")
	if strings.TrimSpace(text) == "" {
		return
	}
	rules, err := syntax.ParseJSON("$OPENCODE_PERMISSION", text)
	if l.check(err); err == nil {
		root := rules.Scalar(syntax.Object, "")
		root.Set("permission", rules)
		l.add(root, l.Paths.Dir, false)
	}
}

func managedFolder() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/opencode"
	}
	return "/etc/opencode"
}
