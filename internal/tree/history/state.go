package history

import (
	"cmp"
	"context"
	"strconv"

	"github.com/reeve/reeve/internal/sys/gitcmd"
)

// Uncommitted is a file or folder that git status lists.
type Uncommitted struct {
	Code string // git's two letters, such as " M" or "??"
	Path string // from the root; a folder's ends in a slash
}

// Status returns what git status says of the work tree at root, without looking into submodules.
// Unlike [Since], it takes the index at its word.
func Status(ctx context.Context, root string) (list []Uncommitted, err error) {
	r, err := open(root)
	if err != nil {
		return nil, err
	}
	if r.MayBeSet("[filter") {
		s, err := r.settings(ctx)
		if err = cmp.Or(err, r.switchOff(s)); err != nil {
			return nil, err
		}
	}
	output, err := r.run(ctx, "", "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all", "--untracked-files=normal")
	for _, record := range gitcmd.Records(output) {
		list = append(list, Uncommitted{Code: record[:2], Path: record[3:]})
	}
	return list, err
}

// Recent returns the short id and the subject of the latest n commits, newest first.
func Recent(ctx context.Context, root string, n int) ([]string, error) {
	r, err := open(root)
	if err != nil {
		return nil, err
	}
	output, err := r.run(ctx, "", "log", "-z", "--format=%h %s", "-n", strconv.Itoa(n))
	return gitcmd.Records(output), err
}
