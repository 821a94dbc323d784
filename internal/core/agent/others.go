package agent

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/compat/codex"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// foreign returns another program's folder in the user's home, and then those
// with this name, such as .claude, from the project's root down.
func (r *Roster) foreign(home, name string) []config.Folder {
	folders := []config.Folder{{Path: home}}
	for _, dir := range r.cfg.Place().Chain {
		if path := filepath.Join(dir, name); path != home {
			folders = append(folders, config.Folder{Path: path, Project: true})
		}
	}
	return folders
}

// claude returns Claude Code's folders, if on is set.
func (r *Roster) claude(on bool) []config.Folder {
	if !on {
		return nil
	}
	return r.foreign(r.cfg.Others.Claude.Home, ".claude")
}

// codex returns those of Codex's folders that exist.
func (r *Roster) codex() []config.Folder {
	if !r.cfg.Codex {
		return nil
	}
	folders := append([]config.Folder{{Path: codex.SystemFolder(r.cfg.Place())}}, r.foreign(r.cfg.Others.Codex.Home, ".codex")...)
	return slices.DeleteFunc(folders, func(f config.Folder) bool { return !filesys.IsDir(f.Path) })
}

// claudeFiles lists Claude Code's Markdown files of one kind, those of its plugins first.
func (r *Roster) claudeFiles(on bool, kind string, inPlugin func(*setup.Plugin) []string) (files []file) {
	for i := range r.cfg.Others.Claude.Plugins {
		plugin := &r.cfg.Others.Claude.Plugins[i]
		for _, path := range inPlugin(plugin) {
			found := markdown(config.Folder{Path: path, Project: plugin.Project}, ".")
			if name, ok := strings.CutSuffix(filepath.Base(path), ".md"); ok && !filesys.IsDir(path) {
				found = []file{{path: path, name: name, project: plugin.Project}}
			}
			for _, f := range found {
				if f.plugin = plugin; on {
					files = append(files, f)
				}
			}
		}
	}
	for _, folder := range r.claude(on) {
		files = append(files, markdown(folder, kind)...)
	}
	return files
}

// called returns the full name of what a file defines: its own, or else the file's, after its plugin's.
func (f file) called(own string) string {
	if f.plugin == nil {
		return cmp.Or(own, f.name)
	}
	return f.plugin.Name + ":" + strings.ReplaceAll(strings.TrimPrefix(cmp.Or(own, f.name), f.plugin.Name+":"), "/", ":")
}

// withPlaces fills in the variables with which Claude Code's files name folders.
func (r *Roster) withPlaces(f file, text string) string {
	if !strings.Contains(text, "${CLAUDE_") {
		return text
	}
	places := []string{"${CLAUDE_SKILL_DIR}", filepath.Dir(f.path), "${CLAUDE_PROJECT_DIR}", r.cfg.Paths.Root}
	if f.plugin != nil {
		places = append(places, "${CLAUDE_PLUGIN_ROOT}", f.plugin.Root, "${CLAUDE_PLUGIN_DATA}", f.plugin.Data)
	}
	return strings.NewReplacer(places...).Replace(text)
}

// admitHooks keeps of a file's own hooks those that may run. What would have to
// do without a guard does not run at all.
func (r *Roster) admitHooks(f file, kind string, hooks *config.ClaudeHooks) error {
	if r.cfg.Others.Claude.NoHooks {
		*hooks = slices.DeleteFunc(*hooks, config.ClaudeHook.Starts)
	}
	barred := func(hook config.ClaudeHook) bool { return hook.Starts() && f.project && !r.cfg.MayRun(hook) }
	for _, hook := range *hooks {
		if barred(hook) && hook.Event == "PreToolUse" {
			err := hook.Pos.Errorf("run `reeve trust`", "its guard cannot run, since this folder is not trusted")
			if r.cfg.Trusted {
				err = hook.Pos.Errorf("keep the file in the project, run `reeve trust`, and start reeve again", "its guard was not among what you trusted")
			}
			r.warn(fmt.Sprintf("this %s is disabled: %v", kind, err))
			return err
		}
	}
	*hooks = slices.DeleteFunc(*hooks, barred)
	for i := range *hooks {
		if f.plugin != nil {
			(*hooks)[i].Env = f.plugin.Variables()
		}
	}
	return nil
}

// skillSwitch reports whether a list in another program's settings names a skill, its file or its folder.
func skillSwitch(s *Skill, list func(*setup.Setup) []string, programs ...*setup.Setup) bool {
	return slices.ContainsFunc(programs, func(program *setup.Setup) bool {
		return slices.ContainsFunc(list(program), func(entry string) bool { return entry == s.Name || entry == s.Location || entry == s.Dir() })
	})
}

// explicitOnly reports whether a skill's settings for Codex keep models from choosing it.
func explicitOnly(dir string) bool {
	path := filepath.Join(dir, "agents", "openai.yaml")
	if _, err := os.Stat(path); err != nil {
		return false
	}
	var settings struct {
		Policy struct {
			Implicit *bool `json:"allow_implicit_invocation"`
		} `json:"policy"`
	}
	text, err := config.ReadText(path)
	if !strings.Contains(text, "allow_implicit_invocation") {
		return false
	}
	if err == nil {
		_, err = config.ParseData(path, text, &settings)
	}
	return err != nil || settings.Policy.Implicit != nil && !*settings.Policy.Implicit
}
