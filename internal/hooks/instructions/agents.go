// Package instructions has the hooks that give a model the project's and the
// user's standing instructions: AGENTS.md, the README, rule files and languages.
//
// What always applies goes in the system prompt, where compaction cannot touch
// it. What applies to some files is said once, when one of them is first
// touched. A project's files are read through the agent's workspace, so a link
// cannot bring in what the agent may not read.
package instructions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/hook"
	"github.com/reeve/reeve/internal/policy"
	"github.com/reeve/reeve/internal/tool"
)

const agentsHook = "directory-agents-injector"

// Hooks returns the package's hooks.
func Hooks(cfg *config.Config) []hook.Hook {
	a := &agentFiles{cfg: cfg, listed: listedInstructions(cfg)}
	return []hook.Hook{
		{Name: agentsHook, Chain: hook.PreLLM, Priority: 100, System: a.system, Run: a.subfolders},
		readme(cfg), rules(cfg), preferences(cfg.User),
	}
}

type agentFiles struct {
	cfg    *config.Config
	listed func(context.Context, *tool.Scope) []chat.Section
}

// names lists what a folder's instructions may be called, the preferred first.
func (a *agentFiles) names() []string {
	switch {
	case !projectFiles(a.cfg):
		return nil
	case a.cfg.ClaudeCode.Prompt:
		return []string{"AGENTS.md", "CLAUDE.md", "CONTEXT.md"}
	}
	return []string{"AGENTS.md", "CONTEXT.md"}
}

func projectFiles(cfg *config.Config) bool { return !cfg.Env.Flag("OPENCODE_DISABLE_PROJECT_CONFIG") }

func (a *agentFiles) system(ctx context.Context, s *tool.Scope) ([]chat.Section, error) {
	p := a.cfg.Paths
	global := []string{filepath.Join(p.Config, "AGENTS.md"), filepath.Join(p.OpenCodeConfig, "AGENTS.md")}
	if a.cfg.ClaudeCode.Prompt {
		global = append(global, filepath.Join(p.Home, ".claude", "CLAUDE.md"))
	}
	var sections []chat.Section
	if i := slices.IndexFunc(global, exists); i >= 0 {
		sections = section(s, global[i], readOwn)
	}
	// One name is used, in all its copies, as OpenCode does.
	for _, name := range a.names() {
		found := slices.DeleteFunc(inEach(p.Chain(), name), func(path string) bool { return !exists(path) })
		for _, path := range found {
			sections = append(sections, section(s, path, readShared)...)
		}
		if len(found) > 0 {
			break
		}
	}
	for _, folder := range a.cfg.Folders {
		if folder.Project {
			sections = append(sections, section(s, filepath.Join(folder.Path, "AGENTS.md"), readShared)...)
		}
	}
	for _, more := range a.listed(ctx, s) {
		if !slices.Contains(sections, more) {
			sections = append(sections, more)
		}
	}
	return sections, nil
}

// subfolders gives the instructions of each folder above a file that was just touched.
func (a *agentFiles) subfolders(_ context.Context, in *hook.Input) (out hook.Outcome, _ error) {
	root, start := in.Workspace.Root(), in.Workspace.Dir()
	var folders []string
	files := touched(in.Log)
	for _, file := range files {
		for dir := filepath.Dir(file); policy.Within(root, dir) && !policy.Within(dir, start); dir = filepath.Dir(dir) {
			folders = append(folders, dir)
		}
	}
	slices.Sort(folders)
	for _, dir := range slices.Compact(folders) {
		key, names := "instructions "+dir, a.names()
		if in.Log.Marked(key) {
			continue
		}
		i := slices.IndexFunc(names, func(name string) bool { return exists(filepath.Join(dir, name)) })
		if i < 0 {
			continue
		}
		out.Events = append(out.Events, chat.MarkEvent.New(key))
		if path := filepath.Join(dir, names[i]); !slices.Contains(files, path) {
			for _, s := range section(&in.Scope, path, readShared) {
				out.Events = append(out.Events, chat.Reminder(agentsHook, s.Text))
			}
		}
	}
	return out, nil
}

// touched returns the files that the model's last calls read or changed, or that the prompt attached.
func touched(log *chat.Log) (files []string) {
	for _, m := range log.Unread() {
		for _, t := range m.Touched() {
			files = append(files, t.Path)
		}
	}
	return files
}

// reader returns a file's text.
type reader func(s *tool.Scope, path string) (string, error)

// readOwn reads a file that the user's own settings chose.
func readOwn(_ *tool.Scope, path string) (string, error) { return config.ReadText(path) }

// readShared reads a file of the project, from the agent's own copy if it has one.
func readShared(s *tool.Scope, path string) (string, error) {
	w := s.Workspace
	if rel, ok := strings.CutPrefix(path, w.Config().Paths.Root+"/"); ok && !policy.Within(w.Root(), path) {
		path = filepath.Join(w.Root(), rel)
	}
	data, err := w.Peek(path, config.MaxFileSize+1)
	if len(data) > config.MaxFileSize {
		err = errors.New("it is larger than the limit of 4 MiB")
	}
	return config.DecodeText(data), err
}

// section returns a file as instructions, or nothing if it is missing or empty.
func section(s *tool.Scope, path string, read reader) []chat.Section {
	if !exists(path) {
		return nil
	}
	content, err := read(s, path)
	if err != nil {
		skip(s, path, err)
	}
	if content = strings.TrimSpace(content); err != nil || content == "" {
		return nil
	}
	return []chat.Section{labelled(s.Workspace.Rel(path), content)}
}

func labelled(source, content string) chat.Section {
	return chat.Section{Name: source, Text: fmt.Sprintf("Instructions from %s:\n%s", source, content)}
}

// skip tells the user, for the top session alone, that instructions are not being followed.
func skip(s *tool.Scope, source string, err error) {
	if s.Level == 1 && !errors.Is(err, fs.ErrNotExist) {
		s.Publish(chat.NoticeEvent.New(fmt.Sprintf("the instructions in %s were left out: %v", source, err)))
	}
}

func exists(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func inEach(folders []string, name string) []string {
	paths := make([]string, len(folders))
	for i, folder := range folders {
		paths[i] = filepath.Join(folder, name)
	}
	return paths
}
