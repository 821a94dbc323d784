package api

import (
	"fmt"
	"slices"
	"strings"
)

// Restoration says what an undo or a redo did. Paths are as in [Store.Changes], and sorted.
type Restoration struct {
	Restored []string `json:"restored,omitempty"` // files written, and git's refs
	Removed  []string `json:"removed,omitempty"`  // files deleted
	// Built are those of Restored and Removed that lie in a folder which tools fill, such as __pycache__.
	Built []string `json:"built,omitempty"`
	// Spared are files that hold somebody else's work, and were left as they are.
	Spared []Unrestored `json:"spared,omitempty"`
	// Failed are those that could not be restored.
	Failed []Unrestored `json:"failed,omitempty"`
	Notes  []string     `json:"notes,omitempty"` // sentences for the user
	// Short says that some of the agent's work is still in place, apart from its commits and from rebuilt folders.
	Short bool `json:"short,omitempty"`
}

// Unrestored is a file that was not restored.
type Unrestored struct {
	Path   string `json:"path"`
	Reason string `json:"reason"` // reads well after "PATH: "
}

// Add extends the report by that of a step which came after it. The later word on a path holds.
func (r *Restoration) Add(later Restoration) {
	moved := map[string]bool{}
	for _, path := range slices.Concat(later.Restored, later.Removed) {
		moved[path] = true
	}
	merge := func(earlier, later []string) []string {
		all := append(slices.DeleteFunc(earlier, func(path string) bool { return moved[path] }), later...)
		slices.Sort(all)
		return all
	}
	r.Restored, r.Removed = merge(r.Restored, later.Restored), merge(r.Removed, later.Removed)
	r.Built = merge(r.Built, later.Built)
	r.Spared, r.Failed = append(r.Spared, later.Spared...), append(r.Failed, later.Failed...)
	r.Notes, r.Short = append(r.Notes, later.Notes...), r.Short || later.Short
}

// RestorationLine is one line of a report as people read it.
type RestorationLine struct {
	Verb, Text string
	Trouble    bool
}

// Lines words the report, apart from its notes. Past most lines of one verb, those in one top folder become one.
// What tools built comes last, and becomes one line past a tenth of that. A file that was not restored is always named.
func (r *Restoration) Lines(most int, dryRun bool) (lines []RestorationLine) {
	verbs := [...]string{"restored", "removed", "spared", "failed"}
	if dryRun {
		verbs = [...]string{"restore", "remove", "spare", "cannot"}
	}
	var last []RestorationLine
	for i, paths := range [][]string{r.Restored, r.Removed} {
		written, built := r.splitBuilt(paths)
		if len(built) > max(most/10, 1) {
			built = []string{fmt.Sprintf("%d files that tools built, such as %s", len(built), built[0])}
		}
		if len(written) > most {
			written = byFolder(written)
		}
		for _, path := range written {
			lines = append(lines, RestorationLine{verbs[i], path, false})
		}
		for _, path := range built {
			last = append(last, RestorationLine{verbs[i], path, false})
		}
	}
	lines = append(lines, last...)
	for i, problems := range [][]Unrestored{r.Spared, r.Failed} {
		for _, p := range problems {
			lines = append(lines, RestorationLine{verbs[2+i], p.Path + ": " + p.Reason, true})
		}
	}
	return lines
}

func (r *Restoration) splitBuilt(paths []string) (written, built []string) {
	for _, path := range paths {
		if _, found := slices.BinarySearch(r.Built, path); found {
			built = append(built, path)
		} else {
			written = append(written, path)
		}
	}
	return written, built
}

// byFolder names, in place of sorted paths, the top folders that hold several of them.
func byFolder(paths []string) (names []string) {
	const several = 5
	for len(paths) > 0 {
		top, _, _ := strings.Cut(paths[0], "/")
		count := 1
		for top != "" && count < len(paths) && strings.HasPrefix(paths[count], top+"/") {
			count++
		}
		if count >= several {
			names = append(names, fmt.Sprintf("%d files in %s/", count, top))
		} else {
			names = append(names, paths[:count]...)
		}
		paths = paths[count:]
	}
	return names
}
