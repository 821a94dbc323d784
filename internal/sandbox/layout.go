package sandbox

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// access is what a command may do with a path, from most to least.
type access int

const (
	writable access = iota
	readOnly
	replaced
	hidden
)

// A region is a real path whose access differs from that of the folder around it.
type region struct {
	path   string
	access access
	source string // the copy to show, if replaced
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

func newLayout(spec Spec) layout {
	named := map[string]*region{}
	var links []string
	add := func(path string, a access, source string) {
		r, link := resolve(path, a, source)
		if link != "" {
			links = append(links, link)
		}
		if r != nil && (named[r.path] == nil || named[r.path].access < r.access) {
			named[r.path] = r
		}
	}
	for a, paths := range [...][]string{writable: spec.Writable, readOnly: spec.ReadOnly, hidden: spec.Hidden} {
		for _, path := range paths {
			add(path, access(a), "")
		}
	}
	for path, source := range spec.Replace {
		add(path, replaced, source)
	}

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
	l.pins = pins(kept, append(paths, links...))
	return l
}

// resolve returns the region for path, or nil if there is no such file, and
// the real path of the link itself if path is one.
func resolve(path string, a access, source string) (r *region, link string) {
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if parent, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			link = filepath.Join(parent, filepath.Base(path))
		}
	}
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrPermission) && a != writable && path != filepath.Dir(path) {
		// A command could open up the folder in the way, so that takes the rule.
		return resolve(filepath.Dir(path), a, "")
	}
	info, statErr := os.Stat(target)
	if err != nil || statErr != nil || !filepath.IsAbs(target) {
		return nil, link
	}
	if a == replaced {
		if shown, err := os.Stat(source); err != nil || shown.IsDir() || info.IsDir() {
			a = hidden
		}
	}
	return &region{path: target, access: a, source: source, dir: info.IsDir()}, link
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
