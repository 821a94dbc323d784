package workspace

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/diff"
	"github.com/reeve/reeve/internal/workspace/charset"
)

// draft is what a list of edits would do, worked out in memory.
type draft struct {
	w       *Workspace
	files   []*staged // in the order first met
	byPath  map[string]*staged
	changes []Changed
}

// staged is one file before and after the edits.
type staged struct {
	path     string // real
	was, now version
}

type version struct {
	exists  bool
	content []byte
	info    fs.FileInfo // of the file whose mode and owner it has; nil for a new one
	written bool        // it is the work of these edits
	base    string      // see [chat.Touch.Base]
}

func (v version) same(other version) bool {
	return v.exists == other.exists && bytes.Equal(v.content, other.content)
}

// hash is what [Workspace.HashOf] gives for this version.
func (v version) hash() string {
	if !v.exists {
		return ""
	}
	return Hash(v.content)
}

func (f *staged) changed() bool { return !f.was.same(f.now) }

// sharesContent reports whether writing f would change other names too.
func (f *staged) sharesContent() bool {
	return f.was.exists && f.now.exists && statOf(f.was.info).Nlink > 1
}

func (f *staged) isTwinOf(other *staged) bool {
	return other.changed() && other.sharesContent() && os.SameFile(f.was.info, other.was.info)
}

func (w *Workspace) draft(steps []step) (*draft, error) {
	d := &draft{w: w, byPath: map[string]*staged{}}
	for _, s := range steps {
		change, err := d.add(s)
		if errors.As(err, new(*Error)) {
			return nil, err
		} else if err != nil {
			return nil, w.fail(s.Path, err)
		}
		d.changes = append(d.changes, change)
	}
	for i, f := range d.files {
		if !f.changed() {
			continue
		}
		if f.sharesContent() && slices.ContainsFunc(d.files[:i], f.isTwinOf) {
			return nil, w.fail(f.path, errors.New("it is a hard link to another file in this change; change just one of them"))
		}
		if err := w.rights.CheckChange(f.path, narrow(f.was.content), narrow(f.now.content)); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// differsFrom returns a file that is no longer as an earlier draft found it.
func (d *draft) differsFrom(earlier *draft) *staged {
	for i, f := range d.files {
		if earlier != nil && !f.was.same(earlier.files[i].was) {
			return f
		}
	}
	return nil
}

// overwrites returns a file that no longer has the hash that is given for its path.
func (d *draft) overwrites(hashes map[string]string) *staged {
	for _, f := range d.files {
		hash, given := hashes[f.path]
		if given && f.changed() && f.was.hash() != hash {
			return f
		}
	}
	return nil
}

func (d *draft) keep(path string, was version) *staged {
	f := &staged{path: path, was: was, now: was}
	d.files, d.byPath[path] = append(d.files, f), f
	return f
}

// file returns the file at p, as the edits so far have left it.
func (d *draft) file(path string, p place) (*staged, error) {
	if strings.HasSuffix(path, "/") {
		return nil, d.w.fail(path, errFolder)
	}
	if f := d.byPath[p.real]; f != nil {
		return f, nil
	}
	file, err := d.w.open(path, p)
	if errors.Is(err, fs.ErrNotExist) {
		return d.keep(p.real, version{}), nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := file.upTo(MaxFile + 1)
	if err != nil {
		return nil, err
	}
	return d.keep(p.real, version{exists: true, content: content, info: file.info}), nil
}

// unlink stages the removal of a link.
func (d *draft) unlink(link string) error {
	info, err := os.Lstat(link)
	if err != nil || info.Mode()&fs.ModeSymlink == 0 || d.byPath[link] != nil {
		return ErrMissing
	}
	target, err := os.Readlink(link)
	if err != nil {
		return err
	}
	d.keep(link, version{exists: true, content: []byte(target), info: info}).now = version{}
	return nil
}

func (d *draft) add(s step) (Changed, error) {
	change := Changed{Path: d.w.Abs(s.Path), Deleted: s.Delete}
	if s.unlinks {
		if err := d.unlink(s.from.link); err != nil || s.Delete {
			return change, err
		}
	}
	from, err := d.file(s.Path, s.from)
	if err != nil {
		return change, err
	}
	old := from.now
	switch {
	case !old.exists && (s.Delete || s.Change == nil):
		return change, ErrMissing
	case old.exists && !old.written && !s.Blind && !s.readable:
		return change, errChanged // it appeared after the gate was asked
	}
	shown, err := d.w.redact(from.path, old.content)
	if err != nil {
		return change, err
	}
	var edited []byte
	if s.Delete {
		from.now = version{}
	} else if edited, err = d.write(s, from, shown); err != nil {
		return change, err
	}
	if change.Created = !old.exists; s.MoveTo != "" {
		change.MoveTo = d.w.Abs(s.MoveTo)
	}
	if !s.readable && !old.written {
		shown = nil
	}
	change.Diff = d.w.compare(diff.Unified, d.w.Rel(s.Path), d.w.Rel(cmp.Or(s.MoveTo, s.Path)), Item{Exists: old.exists, Content: shown}, Item{Exists: !s.Delete, Content: edited})
	return change, nil
}

// write stages a step's new content, and returns it as the agent sees it.
func (d *draft) write(s step, from *staged, shown []byte) (edited []byte, err error) {
	old, edited := from.now, shown
	if s.Change != nil {
		if edited, err = s.Change(shown, old.exists); err != nil {
			return nil, err
		}
	}
	content, err := d.w.unredact(s.to.real, old.content, shown, edited)
	if err != nil {
		return nil, err
	}
	if len(content) > MaxFile {
		return nil, ErrTooLarge
	}
	to := from
	if s.MoveTo != "" {
		if to, err = d.file(s.MoveTo, s.to); err != nil {
			return nil, err
		}
		if !s.unlinks {
			from.now = version{}
		}
	}
	to.now = version{exists: true, content: content, info: cmp.Or(old.info, to.was.info), written: true}
	if !s.Blind && old.written {
		to.now.base = old.base
	} else if !s.Blind && old.exists {
		to.now.base = Hash(old.content)
	}
	return edited, nil
}

// compare returns a masked diff of content that the agent may see.
func (w *Workspace) compare(unified func(oldName, newName, before, after string) diff.Diff, oldName, newName string, before, after Item) diff.Diff {
	if !before.Exists {
		oldName = os.DevNull
	}
	if !after.Exists {
		newName = os.DevNull
	}
	d := unified(oldName, newName, asText(before.Content), asText(after.Content))
	d.Text = w.rights.Mask(d.Text)
	return d
}

func asText(content []byte) string {
	if text, _, err := charset.Decode(content); err == nil {
		return text
	}
	return string(content)
}
