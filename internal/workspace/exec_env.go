package workspace

import (
	"os"
	"path"
	"slices"
	"strings"
)

// commandEnv returns the environment of a command that a model may have
// written: without the withheld variables, and with nothing that waits for a person.
func (w *Workspace) commandEnv(dir string, extra, withheld []string) []string {
	unattended := []string{
		"PWD=" + dir, "TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat",
		// An editor that succeeds accepts the prepared message, as `git rebase --continue` needs.
		"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
		"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never", "GH_PROMPT_DISABLED=1",
		"DEBIAN_FRONTEND=noninteractive", "PIP_NO_INPUT=1", "PYTHONUNBUFFERED=1",
	}
	if w.view != nil {
		unattended = append(unattended, w.view.env...)
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return slices.Contains(withheld, envName(entry)) })
	return w.followCheckout(overlayEnv(env, slices.Concat(w.project.variables(), unattended, w.env, extra)))
}

// Export gives the project's later commands more variables, as NAME=value.
func (p *Project) Export(variables []string) {
	for {
		old := p.exported.Load()
		all := overlayEnv(p.variables(), variables)
		if p.exported.CompareAndSwap(old, &all) {
			return
		}
	}
}

// variables returns those that the settings and the hooks add to the environment of commands.
func (p *Project) variables() []string {
	if exported := p.exported.Load(); exported != nil {
		return slices.Clone(*exported)
	}
	return slices.Clone(p.Config.Others.Variables)
}

// withheld names the variables that are set and that commands must not see.
func (p *Project) withheld() []string {
	names := append([]string{"REEVE_SERVER_PASSWORD", "OPENCODE_SERVER_PASSWORD", "OPENCODE_AUTH_CONTENT", "OPENCODE_CONFIG_CONTENT"}, p.HideEnv...)
	if p.KeysInUse != nil {
		names = append(names, p.KeysInUse()...)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return os.Getenv(name) == "" || slices.ContainsFunc(p.Config.Sandbox.Env, func(pattern string) bool {
			matches, _ := path.Match(pattern, name)
			return matches
		})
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
