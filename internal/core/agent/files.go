package agent

import (
	"embed"
	"os"
	"path/filepath"
	"strings"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/config"
)

//go:embed builtin
var builtinFiles embed.FS

// builtins returns the text of each built-in file of one kind, by name.
func builtins(kind string) map[string]string {
	entries, _ := builtinFiles.ReadDir("builtin/" + kind) // embedded, so reading cannot fail
	texts := make(map[string]string, len(entries))
	for _, e := range entries {
		data, _ := builtinFiles.ReadFile("builtin/" + kind + "/" + e.Name())
		texts[strings.TrimSuffix(e.Name(), ".md")] = string(data)
	}
	return texts
}

// field returns a one-line value from a file's frontmatter without parsing it.
// That is exact for built-in files, and spares start-up a parse of each.
func field(text, key string) string {
	front, _, _ := strings.Cut(text, "\n---")
	_, rest, _ := strings.Cut(front, "\n"+key+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.Trim(value, " \t\"'")
}

// body returns what follows a built-in file's frontmatter.
func body(text string) string {
	_, rest, _ := strings.Cut(text, "\n---\n")
	return strings.TrimSpace(rest)
}

// file is a Markdown file of the user's.
type file struct {
	path    string
	name    string // its path below the folder searched, without .md
	project bool
	plugin  *setup.Plugin // the one that it came with, if any
}

// markdown lists the Markdown files below the named subfolders of a folder.
func markdown(folder config.Folder, subfolders ...string) []file {
	var files []file
	for _, sub := range subfolders {
		root := filepath.Join(folder.Path, sub)
		for _, path := range config.MarkdownFiles(root) {
			files = append(files, file{path: path, name: strings.TrimSuffix(path[len(root)+1:], ".md"), project: folder.Project})
		}
	}
	return files
}

// parse reads f into front, of which hooks is a field, and returns its body. On a fault it warns, and
// returns the name that the file seems to give itself.
func (r *Roster) parse(f file, kind string, front any, hooks *config.ClaudeHooks) (body, name string, err error) {
	var text string
	if err = f.checkLink(); err == nil {
		text, err = config.ReadMarkdown(f.path)
	}
	if err == nil {
		var warnings []string
		body, warnings, err = config.ParseMarkdown(f.path, text, front)
		r.warn(warnings...)
	}
	if err != nil {
		r.warn("this " + kind + " is disabled: " + err.Error())
	} else {
		err = r.admitHooks(f, kind, hooks)
	}
	return r.withPlaces(f, strings.TrimSpace(body)), strings.Clone(field(text, "name")), err
}

// checkLink keeps a repository from putting a secret in a prompt by linking to it.
func (f file) checkLink() error {
	if !f.project {
		return nil
	}
	if info, err := os.Lstat(f.path); err != nil || info.Mode().IsRegular() {
		return nil //nolint:nilerr // reading the file reports the fault better
	}
	if target, err := filepath.EvalSymlinks(f.path); err == nil && filepath.Ext(target) != ".md" {
		return &config.Error{File: f.path, Problem: "links to a file that is not Markdown", Remedy: "link to a .md file"}
	}
	return nil
}
