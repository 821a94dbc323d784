package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// place is where a path leads.
type place struct {
	real    string      // no links, no ".."; its last parts need not exist
	aliases []string    // the path as it stood at each link on the way
	link    string      // if the path names a link, that link's own real path
	info    fs.FileInfo // nil if nothing is there
	err     error       // why the path leads nowhere; tell it only once the gate allows
}

// resolve follows path as [filesys.Follow] does, but by each name's status and its spelling on the disk.
// It also keeps each name on the way, since the gate judges them all.
func (w *Workspace) resolve(path string) place {
	if len(path) > filesys.MaxPath {
		return place{real: w.anchor(path), err: syscall.ENAMETOOLONG}
	}
	p := place{real: "/"}
	todo := parts(w.anchor(path))
	for links := 0; len(todo) > 0; {
		next := filepath.Join(p.real, todo[0])
		todo = todo[1:]
		if filesys.Within(next, w.root) && len(todo) > 0 {
			p.real = next // the root is a real path, and opening proves that it still is
			continue
		}
		info, err := os.Lstat(next)
		if err == nil {
			next = w.spelling(next)
		} else if !errors.Is(err, fs.ErrNotExist) {
			p.err = err
		}
		if p.info = info; err != nil || info.Mode()&fs.ModeSymlink == 0 {
			p.real = next
			continue
		}
		target, err := os.Readlink(next)
		if links++; links > filesys.MaxLinks {
			err = syscall.ELOOP
		}
		if err != nil {
			p.real, p.err = next, err
			break
		}
		p.aliases = append(p.aliases, filepath.Join(next, filepath.Join(todo...)))
		if len(todo) == 0 && p.link == "" {
			p.link = next
		}
		if filepath.IsAbs(target) {
			p.real = "/"
		}
		todo = append(parts(target), todo...)
	}
	return p
}

// parts splits a path into its names. It gives at least one.
func parts(path string) []string {
	names := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	if len(names) == 0 {
		return []string{"."}
	}
	return names
}

// RealPath returns where path leads, in the form of [chat.Touch.Path]. The file
// need not exist.
func (w *Workspace) RealPath(path string) string { return w.resolve(path).real }

// requests returns what the gate must allow for p to be used under this key:
// the file itself and each name that leads to it.
func (w *Workspace) requests(key string, p place) []policy.Request {
	reqs := make([]policy.Request, 0, 1+len(p.aliases))
	for _, name := range append(slices.Clip(p.aliases), p.real) {
		reqs = append(reqs, policy.Request{Key: key, Tool: w.tool, Target: name, Dir: w.dir})
	}
	return reqs
}

// Error is a failure on one file, in words for a model.
type Error struct {
	Path string // as [Workspace.Rel] gives it
	Err  error
}

func (e *Error) Error() string { return e.Path + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// fail names the file in err, in place of any system call and temporary name.
func (w *Workspace) fail(path string, err error) error {
	return &Error{Path: w.Rel(path), Err: filesys.Cause(err)}
}
