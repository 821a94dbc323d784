package workspace

import (
	"os"
	"path"
	"slices"
	"strings"
)

// commandEnv returns the environment of a command that a model may have
// written: without reeve's secrets, and with nothing that waits for a person.
func (w *Workspace) commandEnv(dir string, extra []string) []string {
	unattended := []string{
		"PWD=" + dir, "TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat",
		// An editor that succeeds accepts the prepared message, as `git rebase --continue` needs.
		"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
		"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never", "GH_PROMPT_DISABLED=1",
		"DEBIAN_FRONTEND=noninteractive", "PIP_NO_INPUT=1", "PYTHONUNBUFFERED=1",
	}
	keys := w.project.hideEnv
	if w.project.keysInUse != nil {
		keys = slices.Concat(keys, w.project.keysInUse())
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return w.project.withholds(envName(entry), keys) })
	return overlayEnv(env, slices.Concat(unattended, w.env, extra))
}

// withholds reports whether commands must not see a variable.
func (p *Project) withholds(name string, keys []string) bool {
	switch name {
	case "REEVE_SERVER_PASSWORD", "OPENCODE_SERVER_PASSWORD", "OPENCODE_AUTH_CONTENT", "OPENCODE_CONFIG_CONTENT":
	default:
		if !slices.Contains(keys, name) {
			return false
		}
	}
	return !slices.ContainsFunc(p.cfg.Sandbox.Env, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

// overlayEnv leaves one entry for each name, the last. Programs disagree on
// which of two counts.
func overlayEnv(env, extra []string) []string {
	for _, entry := range extra {
		name := envName(entry)
		env = append(slices.DeleteFunc(env, func(old string) bool { return envName(old) == name }), entry)
	}
	return env
}

func envName(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}

// WithEnv returns the workspace with more variables, as NAME=value, for its commands.
func (w *Workspace) WithEnv(env []string) *Workspace {
	with := *w
	with.env = env
	return &with
}
