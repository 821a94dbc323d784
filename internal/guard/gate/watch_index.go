package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/gitcmd"
	"github.com/reeve/reeve/internal/sys/text"
)

// The user's uncommitted change to a file that the agent may not read is not the agent's to commit. So git add
// and git commit are shown an index in which that file is assumed to be unchanged, and the assumption is
// taken out of the index that they write before it replaces the real one.

// readIndex shows git that index, if there is such a change.
func (w *Watch) readIndex(call *sandbox.Call) syscall.Errno {
	if !w.restrictsReads() || !w.byGit(call) || !text.Among(gitVerb(call.Argv()), "add stage commit") {
		return 0
	}
	r := w.repoAt(w.stored(call.Resolve(".")))
	if w.stored(call.Path) != r.dir+"/index" || !w.judged(r) {
		return 0
	}
	call.Yield()
	changed, err := r.git("", "diff-files", "--name-only", "--ignore-submodules", "-z")
	names := slices.DeleteFunc(gitcmd.Records(changed), func(name string) bool {
		return w.scope.Program(policy.Read, filepath.Join(r.root, name)).Action != config.Deny
	})
	if err == nil && len(names) == 0 {
		return 0
	}
	var index []byte
	if err == nil {
		index, err = r.assume(call.Seen(call.Path), "--assume-unchanged", names)
	}
	if err != nil {
		w.note(&w.refusals, "git could not be kept from recording a file that you may not read: "+err.Error())
		return syscall.EACCES
	}
	w.unstaged.Store(call.Path, names)
	return call.Show(index)
}

// writeIndex takes the assumption out of an index that is about to be put in place.
func (w *Watch) writeIndex(call *sandbox.Call) syscall.Errno {
	names, assumed := w.unstaged.Load(call.Path)
	if !assumed {
		return 0
	}
	call.Yield()
	index, err := w.repoAt(w.stored(call.Resolve("."))).assume(call.Seen(call.From), "--no-assume-unchanged", names.([]string))
	if err != nil || os.WriteFile(call.Seen(call.From), index, 0o644) != nil {
		return syscall.EIO
	}
	return 0
}

// assume returns the content of an index with a flag set or cleared for those of the names that it has.
func (r repo) assume(index, flag string, names []string) ([]byte, error) {
	content, err := os.ReadFile(index)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "reeve-index-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	r.index = filepath.Join(dir, "index")
	if err := os.WriteFile(r.index, content, 0o600); err != nil {
		return nil, err
	}
	listed, err := r.git("", "ls-files", "-z")
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(gitcmd.Records(listed), func(name string) bool { return !slices.Contains(names, name) })
	if _, err := r.git(strings.Join(names, "\x00"), "update-index", flag, "-z", "--stdin"); err != nil {
		return nil, err
	}
	return os.ReadFile(r.index)
}
