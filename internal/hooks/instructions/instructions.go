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
	"path/filepath"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/text"
)

// Hooks returns the package's hooks.
func Hooks(cfg *config.Config) []hook.Hook {
	a := &agentFiles{cfg: cfg, listed: listedInstructions(cfg)}
	return []hook.Hook{
		{Name: agentsHook, System: a.system, Request: a.subfolders},
		readme(cfg), rules(cfg), preferences(cfg.User),
	}
}

func preferences(user config.User) hook.Hook {
	return hook.Hook{Name: "user-preferences", System: func(context.Context, *tool.Scope) ([]chat.Section, error) {
		var lines []string
		for _, line := range [][2]string{
			{"The user's name is %s.", user.Name},
			{"Reply in %s.", user.Language.Communication},
			{"Write documents in %s.", user.Language.Documents},
		} {
			if line[1] != "" {
				lines = append(lines, fmt.Sprintf(line[0], line[1]))
			}
		}
		return []chat.Section{{Name: "user", Text: strings.Join(lines, " ")}}, nil
	}}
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
	if rel, ok := strings.CutPrefix(path, w.Config().Paths.Root+"/"); ok && !filesys.Within(w.Root(), path) {
		if copied := filepath.Join(w.Root(), rel); filesys.IsFile(copied) {
			path = copied
		} else { // git ignores it
			w = w.In(w.Config().Paths.Root)
		}
	}
	data, err := w.Peek(path, config.MaxFileSize+1)
	if len(data) > config.MaxFileSize {
		err = errors.New("it is larger than the limit of 4 MiB")
	}
	return text.Shown(data), err
}

// section returns a file as instructions, or nothing if it is missing or empty.
func section(s *tool.Scope, path string, read reader) []chat.Section {
	if !filesys.IsFile(path) {
		return nil
	}
	content, err := read(s, path)
	return labelled(s, s.Workspace.Rel(path), content, err)
}

// labelled returns content under the name of its source. If that could not be read,
// it tells the user, for the top session alone, that it is not being followed.
func labelled(s *tool.Scope, source, content string, err error) []chat.Section {
	if err != nil && s.Level == 1 && !errors.Is(err, fs.ErrNotExist) {
		s.Publish(chat.NoticeEvent.New(fmt.Sprintf("the instructions in %s were left out: %v", source, err)))
	}
	if content = strings.TrimSpace(content); err != nil || content == "" {
		return nil
	}
	return []chat.Section{{Name: source, Text: fmt.Sprintf("Instructions from %s:\n%s", source, content)}}
}

func projectFiles(cfg *config.Config) bool { return !cfg.Env.Flag("OPENCODE_DISABLE_PROJECT_CONFIG") }

func inEach(folders []string, name string) []string {
	return lists.Map(folders, func(folder string) string { return filepath.Join(folder, name) })
}
