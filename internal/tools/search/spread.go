package search

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const shownFolders = 30

// spread counts files by folder. The first hundred paths of a long listing all lie
// at the start of the alphabet, and this says where the others are. It is safe for
// concurrent use.
type spread struct {
	mu    sync.Mutex
	files map[string]int // by folder, with its final slash
}

func (s *spread) add(path string) {
	dir, _ := filepath.Split(path)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files == nil {
		s.files = map[string]int{}
	}
	s.files[dir]++
}

// String lists the fullest folders at the level where the files part ways.
func (s *spread) String() string {
	if len(s.files) < 2 {
		return ""
	}
	dirs := slices.Sorted(maps.Keys(s.files))
	common := dirs[0]
	for !strings.HasPrefix(dirs[len(dirs)-1], common) {
		common, _ = filepath.Split(strings.TrimSuffix(common, "/"))
	}
	counts := map[string]int{}
	for dir, n := range s.files {
		name, _, _ := strings.Cut(dir[len(common):], "/")
		counts[cmp.Or(name, ".")] += n
	}
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	var rows []string
	for _, name := range names[:min(len(names), shownFolders)] {
		rows = append(rows, fmt.Sprintf("%s/ %d", showPath(name), counts[name]))
	}
	if len(names) > shownFolders {
		rows = append(rows, fmt.Sprintf("and %d more", len(names)-shownFolders))
	}
	return fmt.Sprintf("\n(By folder of %s: %s)", showPath(common), strings.Join(rows, ", "))
}
