package instructions

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/compat/claude"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

const agentsHook = "directory-agents-injector"

type agentFiles struct {
	cfg    *config.Config
	listed func(context.Context, *tool.Scope) []chat.Section
}

// claudeNames are the files of a folder that Claude Code reads, all of them.
func claudeNames() []string { return []string{"CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"} }

// inFolder lists the instruction files of one of the project's folders: the one
// that Codex would take, then Claude Code's.
func (a *agentFiles) inFolder(dir string) (files []string) {
	if !projectFiles(a.cfg) {
		return nil
	}
	names := []string{"AGENTS.md"}
	if a.cfg.Codex {
		names = slices.Concat([]string{"AGENTS.override.md"}, names, a.cfg.Others.Codex.Fallbacks)
	}
	files = firstOf(dir, names...)
	for _, name := range claudeNames() {
		if a.cfg.ClaudeCode.Prompt {
			files = append(files, firstOf(dir, name)...)
		}
	}
	return files
}

// firstOf returns the first of the named files in dir that is not empty, if there is one.
func firstOf(dir string, names ...string) []string {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			return []string{path}
		}
	}
	return nil
}

// usersFiles lists the instruction files that are the user's or an administrator's.
// One that is written for reeve stands in for those of the other programs.
func (a *agentFiles) usersFiles() (files []string) {
	p, others := a.cfg.Paths, &a.cfg.Others
	if a.cfg.ClaudeCode.Prompt {
		files = firstOf(claude.ManagedFolder(a.cfg.Place()), "CLAUDE.md")
	}
	if own := firstOf(p.Config, "AGENTS.md"); own != nil {
		return append(files, own...)
	}
	files = append(files, firstOf(p.OpenCodeConfig, "AGENTS.md")...)
	if a.cfg.Codex {
		files = append(files, firstOf(others.Codex.Home, "AGENTS.override.md", "AGENTS.md")...)
	}
	if a.cfg.ClaudeCode.Prompt {
		files = append(files, firstOf(others.Claude.Home, "CLAUDE.md")...)
	}
	return files
}

// aboveProject lists Claude Code's files in the folders between the home folder and
// the project. Higher folders are not read, since other users may write to them.
func (a *agentFiles) aboveProject() (files []string) {
	p := a.cfg.Paths
	for dir := p.Root; a.cfg.ClaudeCode.Prompt && projectFiles(a.cfg) && dir != p.Home && filesys.Within(p.Home, dir); {
		dir = filepath.Dir(dir)
		files = slices.Concat(firstOf(dir, "CLAUDE.md"), firstOf(dir, "CLAUDE.local.md"), files)
	}
	return files
}

func (a *agentFiles) system(ctx context.Context, s *tool.Scope) ([]chat.Section, error) {
	c := newCollector(a.cfg, s)
	for _, path := range a.usersFiles() {
		c.add(path, readOwn, true)
	}
	for _, path := range a.aboveProject() {
		c.add(path, readMarkdown, false)
	}
	var files []string
	for _, dir := range slices.Backward(a.cfg.Paths.Chain()) { // the nearest first, as in OpenCode
		files = append(files, a.inFolder(dir)...)
	}
	if files == nil && projectFiles(a.cfg) {
		files = inEach(a.cfg.Paths.Chain(), "CONTEXT.md")
		slices.Reverse(files)
	}
	for _, folder := range a.cfg.Folders {
		if folder.Project {
			files = append(files, filepath.Join(folder.Path, "AGENTS.md"))
		}
	}
	for _, path := range files {
		c.add(path, readShared, false)
	}
	for _, written := range a.cfg.Others.Text {
		c.sections = append(c.sections, labelled(s, s.Workspace.Rel(written.File), written.Text, nil)...)
	}
	if dir := a.cfg.Others.Claude.Memory; dir != "" && a.cfg.ClaudeCode.Prompt {
		c.sections = append(c.sections, section(s, filepath.Join(dir, "MEMORY.md"), readMemory)...)
	}
	return append(c.sections, a.listed(ctx, s)...), nil
}

// readMemory reads as much of the index of Claude Code's memory as Claude Code does.
func readMemory(_ *tool.Scope, path string) (string, error) {
	const lines, bytes = 200, 25 << 10
	content, err := config.ReadText(path)
	if strings.TrimSpace(content) == "" {
		return "", err
	}
	head := strings.SplitN(text.Head(content, bytes), "\n", lines+1)
	const intro = "These are notes from earlier work on this project, and may be out of date. The files that they name are in the same folder.\n"
	return intro + strings.Join(head[:min(len(head), lines)], "\n"), err
}

// subfolders gives the instructions of each folder above a file that was just touched.
func (a *agentFiles) subfolders(_ context.Context, in *hook.Request) (out hook.Outcome, _ error) {
	root, start := in.Workspace.Root(), in.Workspace.Dir()
	var folders []string
	files := touched(in.Log)
	for _, file := range files {
		for dir := filepath.Dir(file); filesys.Within(root, dir) && !filesys.Within(dir, start); dir = filepath.Dir(dir) {
			folders = append(folders, dir)
		}
	}
	slices.Sort(folders)
	for _, dir := range slices.Compact(folders) {
		key := "instructions " + dir
		if in.Log.Marked(key) || filepath.Base(dir) == ".claude" { // its CLAUDE.md belongs to the folder above
			continue
		}
		found := a.inFolder(dir)
		if found == nil && projectFiles(a.cfg) {
			found = firstOf(dir, "CONTEXT.md")
		}
		if found == nil {
			continue
		}
		out.Events = append(out.Events, chat.MarkEvent.New(key))
		c := newCollector(a.cfg, &in.Scope)
		for _, path := range found {
			if !slices.Contains(files, path) {
				c.add(path, readShared, false)
			}
		}
		for _, s := range c.sections {
			out.Events = append(out.Events, chat.Reminder(agentsHook, s.Text))
		}
	}
	return out, nil
}
