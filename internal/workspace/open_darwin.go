package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// folderFlags open a folder to work in.
const folderFlags = unix.O_RDONLY | unix.O_DIRECTORY

// openNoLinks opens an absolute path, and fails if any part of it is a link.
func openNoLinks(path string, flags int) (int, error) {
	return unix.Open(path, flags|unix.O_NOFOLLOW_ANY|unix.O_CLOEXEC, 0)
}

// spelling returns an existing path as its folder spells it. The usual file
// system ignores case, and ".ENV" must not get past a rule for ".env".
func (w *Workspace) spelling(path string) string {
	if len(path) <= len(w.root) && strings.EqualFold(path+"/", (w.root + "/")[:len(path)+1]) {
		return w.root[:len(path)]
	}
	dir, name := filepath.Split(path)
	folder, err := os.Open(dir)
	if err != nil {
		return path
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) }); i >= 0 && !slices.Contains(names, name) {
		return dir + names[i]
	}
	return path
}
