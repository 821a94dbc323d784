package ask

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// isPlanFile reports whether an absolute path is that of a plan in Markdown.
func isPlanFile(path string) bool {
	return filepath.Ext(path) == ".md" && filepath.Base(filepath.Dir(path)) == "plans"
}

// KeepPlansOutOfGit returns a hook that gives .reeve/plans a .gitignore when an agent starts that
// folder, so that `git add -A` leaves the plans out. A folder that already holds plans is the user's to manage.
func KeepPlansOutOfGit() hook.Hook {
	return hook.Hook{Name: "plans-folder", Observe: func(e chat.Event) {
		m, ok := chat.MessageEvent.Of(e)
		if !ok || m.Result == nil {
			return
		}
		for _, touch := range m.Result.Touched {
			if folder := filepath.Dir(touch.Path); touch.Changed && strings.HasSuffix(folder, "/.reeve/plans") {
				ignoreIfNew(folder, m.Result.Touched)
			}
		}
	}}
}

func ignoreIfNew(folder string, written []chat.Touch) {
	entries, _ := os.ReadDir(folder) // it may have just been emptied
	older := func(entry fs.DirEntry) bool {
		return !slices.ContainsFunc(written, func(t chat.Touch) bool { return t.Path == filepath.Join(folder, entry.Name()) })
	}
	if len(entries) > 0 && !slices.ContainsFunc(entries, older) {
		_ = filesys.Replace(filepath.Join(folder, ".gitignore"), []byte("*\n"), 0o644) // without it, git only shows the plans
	}
}
