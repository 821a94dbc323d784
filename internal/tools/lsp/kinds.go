package lsp

import (
	"cmp"
	_ "embed"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/wellknown"
	"github.com/reeve/reeve/internal/workspace"
)

//go:embed servers.txt
var builtinServers string

// A glance at a project reads this many folders below its top, and this many names in each.
const (
	glanceFolders = 16
	glanceTop     = 512
	glanceBelow   = 48
)

// kind is a kind of language server.
type kind struct {
	config.LSP
	id, install string
	languages   []string // the language id of each extension, where it is known
	markers     []string
	needsMarker bool // it serves only projects that have a marker
	chosen      bool // the user gave its command, so it runs beside any other
}

// loadKinds lists the servers that the settings allow, the user's own first.
func loadKinds(settings config.LSPs) (kinds []*kind) {
	if !settings.Enabled {
		return nil
	}
	for line := range strings.Lines(builtinServers) {
		if !strings.HasPrefix(line, "#") {
			kinds = append(kinds, parseKind(line))
		}
	}
	builtin := slices.Clone(kinds)
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(settings.Servers))) {
		k := &kind{id: id}
		if i := slices.IndexFunc(kinds, func(k *kind) bool { return k.id == id }); i >= 0 {
			k = new(*kinds[i])
			kinds = slices.Delete(kinds, i, i+1)
		}
		k.configure(settings.Servers[id], builtin)
		kinds = slices.Insert(kinds, 0, k)
	}
	return slices.DeleteFunc(kinds, func(k *kind) bool { return k.Disabled || len(k.Command) == 0 || len(k.Extensions) == 0 })
}

func parseKind(line string) *kind {
	cells := strings.Split(line, "|")
	k := &kind{id: strings.TrimSpace(cells[0]), install: strings.TrimSpace(cells[4]), needsMarker: strings.Contains(cells[3], "!")}
	k.Command, k.markers = strings.Fields(cells[1]), strings.Fields(strings.ReplaceAll(cells[3], "!", ""))
	for entry := range strings.FieldsSeq(cells[2]) {
		ending, language, _ := strings.Cut(entry, "=")
		k.Extensions, k.languages = append(k.Extensions, ending), append(k.languages, cmp.Or(language, ending[1:]))
	}
	return k
}

func (k *kind) configure(own config.LSP, builtin []*kind) {
	k.Disabled, k.Env, k.Initialization = own.Disabled, own.Env, own.Initialization
	if len(own.Command) > 0 {
		k.Command, k.chosen, k.needsMarker, k.install = own.Command, true, false, "check lsp."+k.id+".command"
	}
	if len(own.Extensions) > 0 {
		k.Extensions = own.Extensions
	}
	k.languages = nil
	for _, ending := range k.Extensions {
		language := strings.TrimPrefix(ending, ".")
		if i := slices.IndexFunc(builtin, func(b *kind) bool { return slices.Contains(b.Extensions, ending) }); i >= 0 {
			language = builtin[i].language(ending)
		}
		k.languages = append(k.languages, language)
	}
}

// Unusable names the user's servers that can serve no file.
func Unusable(settings config.LSPs) (warnings []string) {
	if len(settings.Servers) == 0 {
		return nil
	}
	kinds := loadKinds(settings)
	for _, id := range slices.Sorted(maps.Keys(settings.Servers)) {
		if !settings.Servers[id].Disabled && !slices.ContainsFunc(kinds, func(k *kind) bool { return k.id == id }) {
			warnings = append(warnings, fmt.Sprintf("lsp.%s is left out: it needs a command and extensions", id))
		}
	}
	return warnings
}

// language returns the language id of a file that this kind serves, or "".
func (k *kind) language(path string) string {
	for i, ending := range k.Extensions {
		if strings.HasSuffix(path, ending) {
			return k.languages[i]
		}
	}
	return ""
}

// watches reports whether a change to a file bears on this kind's answers.
func (k *kind) watches(path string) bool {
	return k.language(path) != "" || slices.Contains(k.markers, filepath.Base(path))
}

// root returns the outermost folder of the project that holds path and has a marker.
func (k *kind) root(w *workspace.Workspace, path string) (root string, ok bool) {
	root = w.Root()
	for dir := range filesys.Above(w.Root(), path) {
		if slices.ContainsFunc(k.markers, func(marker string) bool { return w.Exists(filepath.Join(dir, marker)) }) {
			root, ok = dir, true
		}
	}
	return root, ok || !k.needsMarker
}

// settings returns the user's options over those that make a server answer for
// the whole project and download nothing.
func (k *kind) settings(w *workspace.Workspace, root string) map[string]any {
	settings := map[string]any{}
	switch k.id {
	case "gopls":
		settings["pullDiagnostics"], settings["symbolScope"] = true, "workspace"
	case "typescript":
		settings["disableAutomaticTypingAcquisition"], settings["tsserver"] = true, map[string]any{"useSyntaxServer": "never"}
	case "pyright":
		for _, env := range []string{w.Config().Env("VIRTUAL_ENV"), root + "/.venv", root + "/venv"} {
			if python := env + "/bin/python"; env != "" && settings["pythonPath"] == nil && w.Exists(python) {
				settings["pythonPath"] = python
			}
		}
	}
	maps.Copy(settings, k.Initialization)
	return settings
}

// glance yields the names in the top folders of a project, and then some in the folders below, shallowest first.
func glance(w *workspace.Workspace) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		queue := slices.Compact([]string{w.Dir(), w.Root()})
		tops := len(queue)
		for i := 0; i < min(len(queue), tops+glanceFolders); i++ {
			limit := glanceBelow
			if i < tops {
				limit = glanceTop
			}
			files, folders := w.Glance(queue[i], limit)
			if !yield(files) {
				return
			}
			slices.Sort(folders)
			for _, name := range folders {
				if !foreign(name) {
					queue = append(queue, filepath.Join(queue[i], name))
				}
			}
		}
	}
}

// foreign reports whether a folder's name says that it holds none of the project's own code.
func foreign(name string) bool {
	return name[0] == '.' || wellknown.Unsearched(name) || name == wellknown.Bytecode
}

// relevant yields the kinds that a glance finds files for.
func relevant(w *workspace.Workspace, kinds []*kind) iter.Seq[*kind] {
	return func(yield func(*kind) bool) {
		kinds = slices.Clone(kinds)
		known := newSigns(kinds)
		for names := range glance(w) {
			names = slices.DeleteFunc(names, known.repeats)
			for i, k := range kinds {
				if k == nil || !slices.ContainsFunc(names, k.suggestedBy) {
					continue
				}
				if kinds[i] = nil; !yield(k) {
					return
				}
			}
		}
	}
}

// signs remembers the endings of the files that a glance has met, so that a hundred of one type count as one.
type signs struct{ markers, endings map[string]bool }

func newSigns(kinds []*kind) signs {
	s := signs{map[string]bool{}, map[string]bool{}}
	for _, k := range kinds {
		for _, marker := range k.markers {
			s.markers[marker] = true
		}
	}
	return s
}

// repeats reports whether a file's name says nothing that an earlier one did not.
func (s signs) repeats(name string) bool {
	ending := name[max(strings.IndexByte(name, '.'), 0):]
	met := s.endings[ending]
	s.endings[ending] = true
	return met && !s.markers[name]
}

func (k *kind) suggestedBy(name string) bool {
	return slices.Contains(k.markers, name) || !k.needsMarker && k.language(name) != ""
}

// Finding is a language server that the project has files for.
type Finding struct {
	ID      string
	Program string // empty if it is not installed
	Install string // how to install it
}

// Survey lists the servers that the project has files for, without the
// alternatives to one that is listed.
func Survey(w *workspace.Workspace) (findings []Finding) {
	byEnding := map[string]int{}
	for k := range relevant(w, loadKinds(w.Config().LSP)) {
		found := Finding{k.id, w.Find(k.Command[0]), k.install}
		if i, listed := byEnding[k.Extensions[0]]; !listed || k.chosen {
			byEnding[k.Extensions[0]], findings = len(findings), append(findings, found)
		} else if findings[i].Program == "" && found.Program != "" {
			findings[i] = found
		}
	}
	return findings
}
