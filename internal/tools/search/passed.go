package search

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/workspace"
)

// examples is how many paths of each kind a result names.
const examples = 5

// sample counts paths, and keeps the shallowest few. It is safe for concurrent use.
type sample struct {
	mu    sync.Mutex
	first []string
	count int
}

func (s *sample) add(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count++
	s.first = append(s.first, path)
	slices.SortFunc(s.first, filesys.ByDepth)
	s.first = s.first[:min(len(s.first), examples)]
}

// note puts the paths into a sentence, after a line feed. It is empty if there are none.
func (s *sample) note(w *workspace.Workspace, sentence string) string {
	if s.count == 0 {
		return ""
	}
	var names []string
	for _, path := range s.first {
		names = append(names, showPath(w.Rel(path)))
	}
	return "\n(" + fmt.Sprintf(sentence, text.ListOf(names, s.count)) + ")"
}

// passedOver gathers what a search leaves out by design.
type passedOver struct {
	root            string // the real path of the folder that is searched
	ignored, binary sample
	// Links to folders lead either out of the root, or to what the search meets under its own name.
	outward, inward sample
}

func (p *passedOver) add(path string, _, linked bool) {
	if !linked {
		p.ignored.add(path)
	} else if target, _ := filepath.EvalSymlinks(path); filesys.Within(p.root, target) {
		p.inward.add(path)
	} else {
		p.outward.add(path)
	}
}

// notes says what was left out. Ignored and binary files are in every project, and an
// inward link hides nothing but a name, so those are worth a line only when nothing was found.
func (p *passedOver) notes(w *workspace.Workspace, found bool) string {
	const linked = "Linked folders were not entered: %s. Give one as path to search it."
	notes := p.outward.note(w, linked)
	if found {
		return notes
	}
	if p.root == w.Dir() && p.root != w.Root() {
		notes += "\n(Only the working folder was searched. Give " + showPath(w.Rel(w.Root())) + " as path to search the whole project.)"
	}
	return notes + p.inward.note(w, linked) + p.ignored.note(w, "Ignored, so not searched: %s. Give one as path to search it.") +
		p.binary.note(w, "Binary, so not searched: %s. Use grep -a in bash for those.")
}
