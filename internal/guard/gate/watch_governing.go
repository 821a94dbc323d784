package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/protect"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/wellknown"
)

// leadsToGoverning reports whether a call would put another folder in the place of one that holds the project's settings or git's hooks.
func (w *Watch) leadsToGoverning(call *sandbox.Call, path string) bool {
	if call.Action != sandbox.Rename && call.Action != sandbox.Exchange && call.Action != sandbox.Create {
		return false
	}
	path = w.scope.Original(path)
	return filesys.Within(path, w.gate.Config.Paths.Dir) || slices.ContainsFunc(w.gate.gitPrograms(), func(hooks string) bool { return filesys.Within(path, hooks) })
}

// govern judges a change to a file that governs reeve, or that makes git run a program.
func (w *Watch) govern(call *sandbox.Call, path string, removes bool) syscall.Errno {
	inGit, hook := w.inGitFolder(path) || filepath.Base(path) == ".git", w.isHook(path)
	ownGit := filepath.Dir(path) == w.git.common || path == w.git.common || path == w.git.root+"/.git"
	switch {
	case !hook && !filesys.Within(w.git.common, path) && w.isBuilt(path):
		return 0
	case inGit && !hook && removes && !ownGit && call.Action == sandbox.Remove: // which makes git run nothing
		return 0
	case !inGit && !hook && call.Action == sandbox.Remove && w.wasCloned(path):
		return 0
	case inGit && !hook && w.byGit(call):
		if errno, decided := w.gitsOwn(call, path); decided {
			return errno
		}
	case !inGit && !hook && !isSecurityFile(path) && w.checksOut(call):
		if w.inOtherRepo(path) {
			w.noteCloned(call, path)
			return 0
		}
		if w.gate.holdRules(w.scope, path) == nil {
			return 0
		}
	case hook && w.reinstalls(call, path):
		return 0
	}
	return w.askToGovern(call, path)
}

// inOtherRepo reports whether a file of settings belongs to a repository inside the project, such as a clone, and so not to the project.
func (w *Watch) inOtherRepo(path string) bool {
	root := w.repoAt(filepath.Dir(path)).root
	original := w.scope.Original(root)
	linkedTo := filesys.WithinAny(w.gate.policy.Governing, w.scope.Original(path))
	return root != w.git.root && !linkedTo && !w.scope.Governs(root) && !filesys.Within(original, w.gate.Config.Paths.Dir)
}

// noteCloned remembers such a file if git is making it for a new clone, so that the clone can be removed again.
func (w *Watch) noteCloned(call *sandbox.Call, path string) {
	if gitVerb(call.Argv()) == "clone" && !filesys.Exists(path) {
		w.family.cloned.Store(path, true)
	}
}

// wasCloned reports whether a path is a file that noteCloned remembers, or a folder above one, which can be removed only when empty.
func (w *Watch) wasCloned(path string) bool {
	found := false
	w.family.cloned.Range(func(file, _ any) bool {
		found = filesys.Within(path, file.(string))
		return !found
	})
	return found
}

func isSecurityFile(path string) bool { return filepath.Base(path) == protect.FileName }

// isBuilt reports whether a path lies in what a tool has installed or built, where no settings of the user's do.
func (w *Watch) isBuilt(path string) bool {
	rel := strings.TrimPrefix(filepath.Dir(w.scope.Original(path)), w.gate.Config.Paths.Dir)
	rel = strings.TrimPrefix(rel, w.gate.Config.Paths.Root)
	for name := range strings.SplitSeq(rel, "/") {
		if wellknown.Built(name) || wellknown.Installed(name) {
			return true
		}
		if strings.HasPrefix(name, ".") {
			return false // a folder of settings may have any names inside
		}
	}
	return false
}

// isHook reports whether a path is among the project's git hooks, or a file that its git settings include.
func (w *Watch) isHook(path string) bool {
	return filesys.WithinAny(w.gate.gitPrograms(), w.scope.Original(path))
}

// askToGovern asks once for a folder of hooks, and otherwise for each file.
func (w *Watch) askToGovern(call *sandbox.Call, path string) syscall.Errno {
	d := policy.Decision{Key: policy.Edit, Target: path, Insist: true, Why: "the file governs reeve, so only a person can approve a change"}
	if w.isHook(path) || w.inGitFolder(path) {
		d.Why = "it decides which programs git runs, so only a person can approve a change"
	}
	for _, hooks := range w.gate.gitPrograms() {
		if filesys.Within(hooks, w.scope.Original(path)) {
			d.Target = hooks
		}
	}
	d.Target = strings.TrimPrefix(d.Target, w.scope.Root()+"/")
	return errnoOf(w.hold(call, "govern "+d.Target, func() error { return w.put(d) }))
}

// gitsOwn judges what git does to the files in its folder that could make it run a program.
func (w *Watch) gitsOwn(call *sandbox.Call, path string) (errno syscall.Errno, decided bool) {
	name := filepath.Base(path)
	switch {
	case call.Action == sandbox.Chmod, call.Action == sandbox.Remove:
		return 0, true
	case strings.HasSuffix(name, ".lock"):
		return 0, call.Action == sandbox.Create || call.Action == sandbox.Rename && path == w.stored(call.From)
	case name == "config.worktree" && call.Action == sandbox.Create && gitVerb(call.Argv()) == "worktree":
		// A new work tree starts with a copy of the current one's settings.
		return 0, filepath.Dir(filepath.Dir(path)) == w.git.common+"/worktrees"
	case strings.HasPrefix(name, "config"):
		if call.Action != sandbox.Rename || call.From != call.Path+".lock" {
			return 0, false
		}
		return w.configure(call, path), true
	}
	// The files that tie a work tree to its repository.
	return 0, (name == ".git" || name == "commondir") && text.Among(gitVerb(call.Argv()), "worktree submodule--helper clone init")
}

// configure judges the settings that git is about to put in place, by the keys that they add or change.
func (w *Watch) configure(call *sandbox.Call, path string) syscall.Errno {
	call.Yield()
	before, _ := os.ReadFile(call.Seen(call.Path)) // a new repository has none
	after, err := os.ReadFile(call.Seen(call.From))
	if err != nil {
		return syscall.EACCES
	}
	return w.judgeSettings(call, path, before, after)
}

func (w *Watch) judgeSettings(call *sandbox.Call, path string, before, after []byte) syscall.Errno {
	added, err := addedSettings(before, after)
	if err != nil {
		return w.askToGovern(call, path)
	}
	var risky []string
	for _, s := range added {
		if !s.harmless(path) {
			risky = append(risky, text.Line(s.key+" = "+s.value, maxTarget))
		}
	}
	if risky != nil {
		d := policy.Decision{Key: policy.Edit, Insist: true, Why: "that setting can make git run a program, so only a person can approve it"}
		d.Target = strings.TrimPrefix(path, w.scope.Root()+"/") + " (" + strings.Join(risky, ", ") + ")"
		if err := w.hold(call, "configure "+d.Target, func() error { return w.put(d) }); err != nil {
			return syscall.EPERM
		}
		w.gate.repos.reconfigured.Store(true)
	}
	if err := w.gate.noteRemotes(added); err != nil {
		return syscall.ENOSPC
	}
	return 0
}
