package dispatch

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/tree/worktree"
	"github.com/reeve/reeve/internal/workspace"
)

// Diff compares two trees as w's agent may see them: redacted, masked, and with
// only the name of a file that is binary or hidden.
func Diff(repo *worktree.Repo, w *workspace.Workspace, before, after plan.ObjectID) ([]plan.FileDiff, error) {
	list, err := replacements(repo, before, after)
	diffs := make([]plan.FileDiff, len(list))
	for i, r := range list {
		d, from, to := w.Compare(r), quoted("a/"+r.Name), quoted("b/"+r.Name)
		d.Text = strings.Replace(strings.Replace(d.Text, "--- a/"+r.Name, "--- "+from, 1), "+++ b/"+r.Name, "+++ "+to, 1)
		if d.Text == "" && string(r.Old.Content) != string(r.New.Content) {
			// Without an index line, git apply takes this header for the next file's.
			d.Text = fmt.Sprintf("index 0000000..0000000\nBinary files %s and %s differ\n", from, to)
		}
		diffs[i] = plan.FileDiff{Path: r.Name, Added: d.Added, Removed: d.Removed, Patch: fmt.Sprintf("diff --git %s %s\n", from, to) + modes(r) + d.Text}
	}
	return diffs, err
}

// modes returns the lines of a header that say how a file came, went or changed its mode.
func modes(r workspace.Replacement) string {
	mode := func(item workspace.Item) string {
		if item.Link {
			return "120000"
		} else if item.Executable {
			return "100755"
		}
		return "100644"
	}
	switch was, now := mode(r.Old), mode(r.New); {
	case !r.Old.Exists:
		return fmt.Sprintf("new file mode %s\n", now)
	case !r.New.Exists:
		return fmt.Sprintf("deleted file mode %s\n", was)
	case was != now:
		return fmt.Sprintf("old mode %s\nnew mode %s\n", was, now)
	}
	return ""
}

// quoted returns a path as git writes it in a patch.
func quoted(path string) string {
	if !strings.ContainsFunc(path, func(r rune) bool { return unicode.IsControl(r) || r == '"' || r == '\\' }) {
		return path
	}
	var b strings.Builder
	for _, c := range []byte(path) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return `"` + b.String() + `"`
}
