package files

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tools/files/textedit"
	"github.com/reeve/reeve/internal/workspace"
)

// notFound says that path does not exist, and suggests similar names from the
// nearest folder that does.
func notFound(w *workspace.Workspace, path string) error {
	names := similarPaths(w, w.Abs(path))
	if len(names) == 0 {
		return &workspace.Error{Path: w.Rel(path), Err: workspace.ErrMissing}
	}
	for i, name := range names {
		if odd := text.Oddities(name, w.Rel(path)); odd != "" {
			names[i] += " (spelt with " + odd + ")"
		}
	}
	return &workspace.Error{Path: w.Rel(path), Err: fmt.Errorf("%w. Did you mean %s?", workspace.ErrMissing, strings.Join(names, " or "))}
}

// respell puts the spelling that is on disk in place of a path that only looks
// like it. If it does, it returns a line that tells the model so.
func respell(w *workspace.Workspace, path *string) (note string) {
	typed := *path
	if *path = w.Respell(typed); *path == typed {
		return ""
	}
	return fmt.Sprintf("\nOn disk the name has look-alike characters, which a command needs exactly: %+q", w.Rel(*path))
}

func similarPaths(w *workspace.Workspace, path string) []string {
	const most, threshold = 3, 0.55
	rest := "" // of the path, below the first name that is missing
	entries, err := w.PeekDir(filepath.Dir(path))
	for err != nil && path != "/" {
		path, rest = filepath.Dir(path), "/"+filepath.Base(path)+rest
		entries, err = w.PeekDir(filepath.Dir(path))
	}
	want := filepath.Base(path)
	stem := func(name string) string { return strings.ToLower(strings.TrimSuffix(name, filepath.Ext(name))) }
	var names []string
	scores := map[string]float64{}
	for _, e := range entries {
		if e.Name() == want {
			return nil // it is there, and the fault lies further on
		}
		if score := textedit.Similarity(stem(want), stem(e.Name())); score >= threshold {
			similar := filepath.Join(filepath.Dir(path), e.Name())
			if whole := similar + rest; rest != "" && listed(w, whole) {
				similar, score = whole, score+1
			}
			name := w.Rel(similar)
			names, scores[name] = append(names, name), score
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	return names[:min(len(names), most)]
}

// listed reports whether a path exists, and the agent may know that it does.
func listed(w *workspace.Workspace, path string) bool {
	entries, _ := w.PeekDir(filepath.Dir(path))
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == filepath.Base(path) })
}
