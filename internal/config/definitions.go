package config

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/internal/sys/wellknown"
)

// This file finds the Markdown that defines agents, commands and skills, so that what is put up for trust is what is loaded.

// SkillFile is the name of the file that makes a folder a skill.
const SkillFile = "SKILL.md"

// maxFolderDepth is how far below a folder files are looked for.
const maxFolderDepth = 8

// MarkdownFiles lists the files below a folder of agents or commands.
func MarkdownFiles(root string) (paths []string) {
	Walk(root, func(dir string, entries []fs.DirEntry) bool {
		for _, e := range entries {
			if filepath.Ext(e.Name()) == ".md" && defines(e) {
				paths = append(paths, filepath.Join(dir, e.Name()))
			}
		}
		return true
	})
	return paths
}

// SkillFiles lists each [SkillFile] below a folder.
func SkillFiles(root string) (paths []string) {
	Walk(root, func(dir string, entries []fs.DirEntry) bool {
		if filepath.Base(dir) == ".system" { // Codex's own skills, which need its tools
			return false
		}
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == SkillFile && defines(e) }) {
			paths = append(paths, filepath.Join(dir, SkillFile))
		}
		return true
	})
	return paths
}

// defines reports whether a file could define something. An empty one must not
// become an agent with every right.
func defines(e fs.DirEntry) bool {
	info, err := e.Info()
	return err == nil && !e.IsDir() && info.Size() > 0 && e.Name() != "README.md"
}

// Walk visits dir and, while visit returns true, the folders below it. It
// follows links, except those that lead back to a folder above.
func Walk(dir string, visit func(dir string, entries []fs.DirEntry) bool) { walk(dir, nil, visit) }

func walk(dir string, above []fs.FileInfo, visit func(dir string, entries []fs.DirEntry) bool) {
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() || len(above) > maxFolderDepth ||
		slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return
	}
	entries, _ := os.ReadDir(dir) // what cannot be listed defines nothing
	if !visit(dir, entries) {
		return
	}
	for _, e := range entries {
		if !e.Type().IsRegular() && !wellknown.Unsearched(e.Name()) {
			walk(filepath.Join(dir, e.Name()), append(above, info), visit)
		}
	}
}
