package engine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/hooks/claude"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/work/history"
)

// heedOthers refuses the options that Claude Code's or Codex's settings forbid.
func heedOthers(o Options) error {
	others := &o.Config.Others
	switch {
	case o.Yes && others.NoYes != nil:
		return api.Usage(others.NoYes.Errorf("run without --yes, and allow what the work needs by rules", "this setting forbids approving everything in advance"))
	case o.Sandbox != "" && o.Sandbox != "required" && others.Confined != nil:
		return api.Usage(others.Confined.Errorf("run without --sandbox", "this setting requires a sandbox"))
	}
	return nil
}

// hiddenByOthers names the variables that are set, and that those settings keep from commands.
func hiddenByOthers(cfg *config.Config) (names []string) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); cfg.Others.Hides(name) {
			names = append(names, name)
		}
	}
	return names
}

// wireOwnHooks adds the user's hooks in Claude Code's format.
func (e *Engine) wireOwnHooks() {
	e.rt.Gate.Conceal(config.SecretValues(e.Config.Others.Variables)...)
	e.ownHooks = claude.New(claude.Options{Config: e.Config, Roster: e.rt.Roster, Export: func(variables []string) {
		e.rt.Gate.Conceal(config.SecretValues(variables)...)
		e.rt.Project.Export(slices.Clone(variables))
	}})
	e.addHooks(e.ownHooks.Hooks()...)
	e.closers = append(e.closers, e.ownHooks.Close)
}

// ImportFrom is [history.Records.ImportFrom] with this project's agents and secrets.
func (e *Engine) ImportFrom(program string) (api.Imported, error) {
	if !slices.ContainsFunc(history.Programs(), func(p [2]string) bool { return p[0] == program }) {
		return api.Imported{}, api.Usagef("sessions come from opencode, claude or codex, not from %q", program)
	}
	return e.Records.ImportFrom(program, e.rt.Roster, e.serverWorkspace().Rights().Mask)
}

// PickedUp returns two lines that say what was taken from other programs' files. It returns
// them once for each project, and nothing where there are no such files.
func (e *Engine) PickedUp() []string {
	marker := filepath.Join(e.Config.Paths.State, "welcomed", opencode.ProjectID(e.Config.Paths.Root))
	if filesys.Exists(marker) {
		return nil
	}
	summary := e.Config.PickedUp()
	if summary == "" {
		return nil
	}
	if os.MkdirAll(filepath.Dir(marker), 0o700) == nil {
		_ = os.WriteFile(marker, nil, 0o600) // without it, the lines are shown again
	}
	return []string{"Picked up from " + summary + ".", "`reeve doctor` has the details, and /sessions offers your earlier sessions."}
}
