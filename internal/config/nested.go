package config

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// folderOf returns the folder that a project's layer speaks for, and how many
// levels the working folder is below it.
func (c *Config) folderOf(l *layer) (dir string, levels int) {
	chain := c.Paths.Chain()
	for i, dir := range slices.Backward(chain) {
		if filesys.Within(dir, l.dir) {
			return dir, len(chain) - 1 - i
		}
	}
	return c.Paths.Root, 0
}

// LevelsBelow counts the folders from the one whose settings hold a value down
// to the working folder. It is zero for the user's own settings.
func (c *Config) LevelsBelow(r Raw) (levels int) {
	for _, layer := range c.layers {
		if layer.project && r.node != nil && layer.root.File == r.node.File {
			_, levels = c.folderOf(layer)
		}
	}
	return levels
}

// anchorGlobs has a subfolder's globs match from that folder, as well as from the root.
func (l *loader) anchorGlobs(layer *layer) {
	if !layer.project {
		return
	}
	dir, _ := l.folderOf(layer)
	if dir == l.Paths.Root {
		return
	}
	for _, key := range []string{"protect", "tests", "may_change_tests"} {
		globs := layer.root.Get("algorithm", key)
		for _, glob := range globs.Elements() {
			if text := glob.Str(); strings.Contains(strings.TrimSuffix(text, "/"), "/") {
				globs.Items = append(globs.Items, glob.Scalar(syntax.String, l.Paths.Below(filepath.Join(dir, text))))
			}
		}
	}
}
