package sandbox

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/internal/sys/filesys"
)

// access is what a command may do with a path, from most to least.
type access int

const (
	writable access = iota
	readOnly
	hidden
)

// A region is a real path whose access differs from that of the folder around it.
type region struct {
	path   string
	access access
	dir    bool
	// within is the nearest region above, or nil.
	within *region
	// holds reports whether another region lies within this one.
	holds bool
}

// A layout is a Spec resolved against the file system as it is now.
type layout struct {
	// regions has parents before their children.
	regions []*region
	// pins are the folders and links that a command could otherwise rename or
	// replace, to move a file out from under its rule. Parents come first.
	pins []string
}

// entry is one path of a Spec.
type entry struct {
	region *region  // nil if there is no such file
	links  []string // the real paths of the symbolic links on the way
}

func resolveAll(spec Spec) (entries []entry) {
	for a, paths := range [...][]string{writable: spec.Writable, readOnly: spec.ReadOnly, hidden: spec.Hidden} {
		for _, path := range paths {
			entries = append(entries, resolve(path, access(a)))
		}
	}
	return entries
}

func byPath(entries []entry) map[string]*region {
	named := map[string]*region{}
	for _, e := range entries {
		if r := e.region; r != nil && (named[r.path] == nil || named[r.path].access < r.access) {
			named[r.path] = r
		}
	}
	return named
}

func newLayout(spec Spec) layout {
	entries := resolveAll(spec)
	named := byPath(entries)
	// A link in a writable folder may be a command's work, so it grants nothing.
	planted := func(link string) bool { return accessIn(around(named, link)) == writable }
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		return e.region != nil && e.region.access == writable && slices.ContainsFunc(e.links, planted)
	})
	named = byPath(entries)

	var l layout
	kept := map[string]*region{}
	paths := slices.Sorted(maps.Keys(named))
	for _, path := range paths {
		r := named[path]
		r.within = around(kept, path)
		if r.access == accessIn(r.within) {
			continue // a needless mount would make renames across it fail
		}
		if r.within != nil {
			r.within.holds = true
		}
		kept[path] = r
		l.regions = append(l.regions, r)
	}
	for _, e := range entries {
		paths = append(paths, e.links...)
	}
	l.pins = pins(kept, paths)
	return l
}

func resolve(path string, a access) entry {
	if !filepath.IsAbs(path) {
		return entry{}
	}
	path = filepath.Clean(path)
	var e entry
	target, err := filesys.Follow("/", path, func(path string, _ bool) (string, error) {
		target, err := os.Readlink(path)
		if err == nil {
			e.links = append(e.links, path)
		}
		return target, err
	})
	if errors.Is(err, fs.ErrPermission) && a != writable && path != "/" {
		// A command could open up the folder in the way, so that takes the rule.
		return resolve(filepath.Dir(path), a)
	}
	info, statErr := os.Stat(target)
	if err != nil || statErr != nil {
		return e
	}
	e.region = &region{path: target, access: a, dir: info.IsDir()}
	return e
}

// around returns the nearest of regions that lies above path, or nil.
func around(regions map[string]*region, path string) *region {
	for path != "/" {
		path = filepath.Dir(path)
		if r := regions[path]; r != nil {
			return r
		}
	}
	return nil
}

func accessIn(r *region) access {
	if r == nil {
		return readOnly
	}
	return r.access
}

// pins returns the paths and their ancestors that lie in a writable folder and
// are not regions, which are fixed already by being mount points.
func pins(regions map[string]*region, paths []string) []string {
	var pinned []string
	seen := map[string]bool{"/": true}
	for _, path := range paths {
		for ; !seen[path]; path = filepath.Dir(path) {
			seen[path] = true
			if regions[path] == nil && accessIn(around(regions, path)) == writable {
				pinned = append(pinned, path)
			}
		}
	}
	slices.Sort(pinned)
	return pinned
}
