package view

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/internal/sys/wellknown"
)

// Layer makes the two empty folders that an overlay on lower needs.
func (v *View) Layer(lower string) (upper, work string, err error) {
	v.layers++
	upper = filepath.Join(v.Name, "upper"+strconv.Itoa(v.layers))
	work = filepath.Join(v.Name, "work"+strconv.Itoa(v.layers))
	return upper, work, errors.Join(makeLike(upper, lower), os.Mkdir(work, 0o700))
}

// Overlay makes the folders of an overlay on the project that shows the swaps.
func (v *View) Overlay(swaps []Swap) (upper, work string, err error) {
	upper, work, err = v.Layer(v.project.Root)
	if err != nil {
		return "", "", err
	}
	for _, name := range v.project.absent(swaps) {
		if err := v.makeFolders(upper, name); err != nil {
			return "", "", err
		}
		// To an overlay, the device 0:0 means that the name does not exist.
		if err := unix.Mknod(filepath.Join(upper, name), unix.S_IFCHR, 0); err != nil {
			return "", "", &os.PathError{Op: "hide", Path: name, Err: err}
		}
	}
	return upper, work, v.placeAll(upper, swaps)
}

// placeAll writes the swaps that are files.
func (v *View) placeAll(dir string, swaps []Swap) error {
	for _, s := range swaps {
		if s.Mode == 0 {
			continue
		}
		if err := v.makeFolders(dir, s.Path); err != nil {
			return err
		}
		// A folder that is swapped out may stand in its place.
		if err := os.RemoveAll(filepath.Join(dir, s.Path)); err != nil {
			return err
		}
		if err := v.place(dir, s); err != nil {
			return err
		}
	}
	return nil
}

// absent returns the files that the swaps take away. Where that leaves a folder
// empty, it returns the folder instead, as a checkout would remove it too.
func (p Project) absent(swaps []Swap) []string {
	removed := map[string]bool{}
	for _, s := range swaps {
		if s.Mode == 0 {
			removed[s.Path] = true
		}
	}
	if len(removed) == 0 {
		return nil
	}
	occupied := map[string]bool{".": true}
	occupy := func(name string) {
		for dir := path.Dir(name); !occupied[dir]; dir = path.Dir(dir) {
			occupied[dir] = true
		}
	}
	for name := range p.Files.Files() {
		if !removed[name] {
			occupy(name)
		}
	}
	for name := range p.Files.Ignored() {
		if !removed[name] && path.Base(name) != wellknown.Bytecode {
			occupy(name)
		}
	}
	for _, s := range swaps {
		if s.Mode != 0 {
			occupy(s.Path)
		}
	}
	var names []string
	for name := range removed {
		// What an ignored folder holds is not known, so nothing in it is taken for empty.
		for !occupied[path.Dir(name)] && !p.Files.Unknown(path.Dir(name)) {
			name = path.Dir(name)
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
