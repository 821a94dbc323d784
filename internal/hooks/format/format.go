// Package format runs a formatter on each file that a call has changed.
//
// A formatter runs in the agent's sandbox, within the call, so the file that it
// leaves is the one that undo and the next edit know. One that fails changes nothing.
package format

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/workspace"
)

//go:embed formatters.txt
var builtinFormatters string

const timeout = 20 * time.Second

type formatter struct {
	config.Formatter
	id     string
	needs  []string // one of these marks a project that uses it
	chosen bool     // the user gave its command
}

// load lists the formatters, the user's own first.
func load(settings map[string]config.Formatter) (all []formatter) {
	builtin := map[string]formatter{}
	for line := range strings.Lines(builtinFormatters) {
		if cells := strings.Split(line, "|"); line[0] != '#' {
			f := formatter{id: strings.TrimSpace(cells[0]), needs: strings.Fields(cells[3])}
			f.Command, f.Extensions = strings.Fields(cells[1]), strings.Fields(cells[2])
			if _, configured := settings[f.id]; !configured {
				all = append(all, f)
			}
			builtin[f.id] = f
		}
	}
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(settings))) {
		f := formatter{Formatter: settings[id], id: id, chosen: len(settings[id].Command) > 0}
		if !f.chosen {
			f.Command = builtin[id].Command
		}
		if len(f.Extensions) == 0 {
			f.Extensions = builtin[id].Extensions
		}
		all = slices.Insert(all, 0, f)
	}
	return slices.DeleteFunc(all, func(f formatter) bool { return f.Disabled || len(f.Command) == 0 })
}

// Hook returns the hook that formats.
func Hook(settings config.Formatters) hook.Hook {
	formatters := sync.OnceValue(func() []formatter { return load(settings.Programs) })
	return hook.Hook{Name: "formatter", Called: func(ctx context.Context, in *hook.Called) (hook.Outcome, error) {
		for _, touch := range in.Workspace.Touched() {
			if touch.Changed && touch.Hash != "" && in.Result.Err == nil {
				in.Result.Text += format(ctx, in.Workspace, formatters(), touch.Path)
			}
		}
		return hook.Outcome{}, nil
	}}
}

// format runs all of the user's formatters for a file or else one built-in one, and says what they did.
func format(ctx context.Context, w *workspace.Workspace, formatters []formatter, path string) (note string) {
	ran := false
	for _, f := range formatters {
		if ran && !f.chosen || !f.applies(w, path) {
			continue
		}
		program := w.Find(f.Command[0], binFolders(w, path)...)
		if program == "" && !f.chosen {
			continue
		}
		// A formatter would not spare protected lines, and its errors quote the file.
		if !w.Rights().CanRead(path) || w.HasSegments(path) {
			return ""
		}
		ran = true
		if changed, err := f.run(ctx, w, program, path); err != nil {
			note += fmt.Sprintf("\n%s was saved but not formatted: %s failed (%s)", w.Rel(path), f.id, strings.TrimSpace(err.Error()))
		} else if changed {
			note += fmt.Sprintf("\n%s then reformatted %s.", f.id, w.Rel(path))
		}
	}
	return note
}

func (f formatter) applies(w *workspace.Workspace, path string) bool {
	if !slices.ContainsFunc(f.Extensions, func(ending string) bool { return strings.HasSuffix(path, ending) }) {
		return false
	}
	return len(f.needs) == 0 || slices.ContainsFunc(above(w, path, f.needs...), w.Exists)
}

// above joins names to each folder from a file's own up to the project's.
func above(w *workspace.Workspace, path string, names ...string) (paths []string) {
	for dir := range filesys.Above(w.Root(), path) {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func binFolders(w *workspace.Workspace, path string) []string {
	return above(w, path, "node_modules/.bin", ".venv/bin", "vendor/bin")
}

func (f formatter) run(ctx context.Context, w *workspace.Workspace, program, path string) (changed bool, err error) {
	if program == "" {
		return false, errors.New(f.Command[0] + " is not installed")
	}
	argv := []string{program}
	for _, arg := range f.Command[1:] {
		argv = append(argv, substitute(arg, path, argv))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it took more than %v", timeout))
	defer cancel()
	env := append(workspace.Environ(f.Environment), "FILE="+path)
	return w.Reformat(ctx, path, workspace.Program{Argv: argv, Env: env, Confined: true})
}

// substitute puts the file in an argument. A shell's script is left to take it
// from the environment, since a model chooses file names and could put a command in one.
func substitute(arg, path string, before []string) string {
	option := before[len(before)-1]
	isShell := func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh"}, filepath.Base(word))
	}
	if strings.HasPrefix(option, "-") && strings.HasSuffix(option, "c") && slices.ContainsFunc(before, isShell) {
		return strings.ReplaceAll(arg, "'$FILE'", `"$FILE"`)
	}
	return strings.ReplaceAll(arg, "$FILE", path)
}
