package gate

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// findUnopened returns the paths of sandbox.writable that the kernel keeps closed, because they do not exist.
// They are not made beforehand, since any of them may be meant for a file or a socket.
func (w *Watch) findUnopened() (paths []string) {
	for _, path := range w.gate.Config.Sandbox.Writable {
		above := path
		for !filesys.Exists(above) && above != filepath.Dir(above) {
			above = filepath.Dir(above)
		}
		// In a writable folder a command can make it, or could have led it elsewhere with a link.
		if above != path && w.placeOf(above).access == readOnly && w.placeOf(filesys.Resolve(above)).access == readOnly {
			paths = append(paths, filesys.Resolve(path))
		}
	}
	return paths
}

// makesWay makes a folder above one of those paths for a caller that the kernel would refuse. The path itself may be meant for a file.
func (w *Watch) makesWay(path string) bool {
	return slices.ContainsFunc(w.unopened, func(wanted string) bool {
		return path != wanted && filesys.Within(path, wanted) && w.mayMake(wanted) && os.Mkdir(path, 0o750) == nil
	})
}

func (w *Watch) mayMake(wanted string) bool {
	return w.placeOf(wanted).access == writable && filesys.Resolve(wanted) == wanted
}

// makeUnopened refuses a call that needs one of those paths. If the call makes a folder, the path is made for the next command.
func (w *Watch) makeUnopened(call *sandbox.Call, path string) syscall.Errno {
	for _, wanted := range w.unopened {
		if !filesys.Within(wanted, path) || !w.mayMake(wanted) {
			continue
		}
		if call.Folder {
			_ = os.MkdirAll(wanted, 0o750) // a failure is reported below
		}
		if filesys.Exists(wanted) {
			return w.block(policy.Edit, wanted, syscall.EROFS, "%s of sandbox.writable has been made. It is writable from the next command on, so try again.")
		}
		return w.block(policy.Edit, wanted, syscall.EROFS, "sandbox.writable names %s, but can open only what exists. Make a folder with mkdir, or leave a file to the user.")
	}
	return 0
}
