package gate

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// This file confines a process whose calls the kernel does not report, as on macOS.

// addSurvey adds the rules for the files that exist, for a process whose calls cannot be observed, and learns the secrets that it is near.
func (w *Watch) addSurvey(spec *sandbox.Spec, dir string, line shell.Line) error {
	g, s := w.gate, w.survey(everything)
	if s.err != nil {
		return s.err
	}
	spec.Writable = append(spec.Writable, s.spec.Writable...)
	spec.ReadOnly = slices.Concat(spec.ReadOnly, w.leaveToGit(s.governs, line), s.spec.ReadOnly, g.gitPrograms())
	spec.Hidden = append(spec.Hidden, s.spec.Hidden...)
	for _, path := range w.scope.Named(policy.Edit) {
		if w.scope.ClosedBelow(policy.Edit, path) || w.scope.Closed(policy.Edit, path) {
			spec.ReadOnly = append(spec.ReadOnly, path)
		}
	}
	// Git would record a file that a mount hides as deleted. Seatbelt hides only the content.
	if runtime.GOOS == "linux" && slices.ContainsFunc(s.spec.Hidden, func(path string) bool { return w.inProject(path) && w.tracked(path) }) {
		spec.ReadOnly = append(spec.ReadOnly, w.git.common)
	}
	spec.SSH = slices.ContainsFunc(line.Commands, func(c shell.Command) bool {
		return c.Name() == "git" && text.Among(gitVerb(c.Argv()), "fetch pull push ls-remote submodule")
	})
	return w.learnNear(dir, line)
}

// leaveToGit returns the governing paths that stay read-only. A line that runs nothing but git may change
// git's settings and check out the project's, and what it did to them is judged when it has ended.
func (w *Watch) leaveToGit(governs []string, line shell.Line) []string {
	onlyGit := !slices.ContainsFunc(line.Commands, func(c shell.Command) bool {
		return c.Name() != "git" || len(c.Env) > 0 || gitVerb(c.Argv()) != c.Argv()[min(1, len(c.Words)-1)]
	})
	if !onlyGit || w.git.dir == "" || slices.ContainsFunc(line.Files, func(f shell.File) bool { return f.Use == shell.Redirect }) {
		return governs
	}
	checksOut := !slices.ContainsFunc(line.Commands, func(c shell.Command) bool { return !text.Among(gitVerb(c.Argv()), checkoutVerbs) })
	settings := w.git.common + "/config"
	before, _ := os.ReadFile(settings) // without it, every setting is new
	opened := slices.DeleteFunc(slices.Clone(governs), func(path string) bool {
		return !checksOut || w.inGitFolder(path) || filepath.Base(path) == ".git" || isSecurityFile(path) || w.scope.Closed(policy.Edit, path)
	})
	stamps := stampsBelow(opened)
	w.afterwards = func() {
		if changed := stampsBelow(opened); !maps.Equal(stamps, changed) {
			_ = w.gate.holdRules(w.scope, opened[0]) // a full disk has stopped git too
		}
		if after, _ := os.ReadFile(settings); !bytes.Equal(before, after) {
			w.judgeSettingsNow(settings, before, after)
		}
	}
	return slices.DeleteFunc(slices.Clone(governs), func(path string) bool { return path == settings || slices.Contains(opened, path) })
}

func stampsBelow(paths []string) map[string]stamp {
	stamps := map[string]stamp{}
	for _, top := range paths {
		_ = filepath.WalkDir(top, func(path string, _ fs.DirEntry, _ error) error {
			stamps[path] = stampOf(path)
			return nil
		})
	}
	return stamps
}

// judgeSettingsNow takes back git's new settings until they have been judged.
func (w *Watch) judgeSettingsNow(path string, before, after []byte) {
	err := filesys.Replace(path, before, 0o644)
	if err == nil && w.judgeSettings(nil, path, before, after) == 0 {
		err = filesys.Replace(path, after, 0o644)
	}
	if err != nil {
		w.note(&w.refusals, "git's settings could not be put in order: "+err.Error())
	}
}

// Unconfined learns the secrets that a process is near, when it runs outside the sandbox.
func (w *Watch) Unconfined(dir string) {
	line, _ := shell.Analyse(w.launch.Target, dir, w.gate.env) // what could be parsed is enough
	w.git = findRepo(w.scope.Root())
	for _, path := range w.survey(everything).spec.Hidden {
		w.hideFile(path)
	}
	_ = w.learnNear(dir, line) // nothing is promised of a history that git cannot read
}

// learnNear learns the secrets that a line may print, for want of knowing which files it opens.
func (w *Watch) learnNear(dir string, line shell.Line) error {
	w.gate.findEnvFiles(filesys.Resolve(dir))
	w.maskLinks()
	for _, f := range line.Files {
		w.noteOpened(filesys.Resolve(f.Path))
	}
	prints := slices.ContainsFunc(line.Commands, func(c shell.Command) bool { return c.Name() == "git" && !printsNoContent(shell.ParseGit(c.Argv())) })
	if prints {
		w.nearSecrets.Store(true)
	}
	if prints || w.restrictsReads() {
		return w.learnHistory(w.git)
	}
	return nil
}

// ownTemp makes the temp folder for commands on macOS, the only one in which they may use Unix sockets.
func (g *Gate) ownTemp() string {
	if runtime.GOOS != "darwin" {
		return ""
	}
	dir := filepath.Join(filesys.Resolve(os.TempDir()), "reeve") // short, since the path of a socket must be
	_ = os.MkdirAll(dir, 0o700)                                  // the command reports a temp folder that it cannot use
	return dir
}
