package gate

import (
	"os"

	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// An agent that may not edit the project may still build into its ignored folders, also into new ones.

// newBuildFolder returns the new ignored folder that a call makes or writes in, or "".
// If the kernel keeps the command from making it, reeve does, for the commands that follow.
func (w *Watch) newBuildFolder(call *sandbox.Call, p place, path string) string {
	for folder, ignored := range w.newFolders.Range {
		if ignored.(bool) && filesys.Within(folder.(string), path) {
			return folder.(string)
		}
	}
	root := w.scope.Root()
	if !call.Folder && !w.madeFolder(w.stored(call.From)) || isBytecode(path) || filesys.Exists(path) ||
		w.git.dir == "" || !filesys.Within(root, path) || w.inGitFolder(path) ||
		!w.scope.ClosedBelow(policy.Edit, root) || w.scope.SinglesOut(path) || w.scope.Governs(path) {
		return ""
	}
	call.Yield()
	ignored := w.git.ignores(path) && (p.access == writable || w.launch.Stored == nil && os.MkdirAll(path, 0o755) == nil)
	if ignored || call.Folder {
		w.newFolders.Store(path, ignored)
	}
	if !ignored {
		return ""
	}
	w.gate.repos.forgetIgnored(root)
	return path
}

// madeFolder reports whether the command made a folder. It may then remove or rename it, as tools do that prepare one under another name.
func (w *Watch) madeFolder(path string) bool {
	_, made := w.newFolders.Load(path)
	return made && filesys.IsDir(path)
}
