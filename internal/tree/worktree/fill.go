package worktree

import (
	"context"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/internal/sys/gitcmd"
	"github.com/reeve/reeve/internal/tree"
)

// fill writes the base's files, and returns them in the order of their paths.
func (w *Worktree) fill(ctx context.Context) ([]tree.Written, error) {
	paths := w.base.paths()
	if err := w.makeFolders(paths); err != nil {
		return nil, err
	}
	root, err := unix.Open(w.Root, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(root)
	written := make([]tree.Written, len(paths))
	return written, tree.InParallel(ctx, len(paths), neighbours, func(_, i int) error {
		written[i].Path = paths[i]
		if err := w.write(root, &written[i]); err != nil {
			return fmt.Errorf("%s: %w", paths[i], err)
		}
		return nil
	})
}

// makeFolders comes before any link is made, so that none can stand in for a folder.
func (w *Worktree) makeFolders(paths []string) error {
	err, last := os.Mkdir(w.Root, 0o777), "."
	for _, name := range paths {
		if dir := filepath.Dir(name); err == nil && dir != last {
			err, last = os.MkdirAll(w.Root+"/"+dir, 0o777), dir
		}
	}
	return err
}

// write makes the file at out.Path, and fills in the rest of out. It runs for every file of a checkout,
// in folders that hold no link yet, and so does without the copy and the checks of [Repo.writeFile].
func (w *Worktree) write(root int, out *tree.Written) error {
	name, f := out.Path, w.base[out.Path]
	return w.repo.view("blob", f.ID, func(content []byte) error {
		out.Hash = w.repo.blobs.learn(f.ID, content).hash
		if f.Mode == modeLink {
			return errors.Join(unix.Symlinkat(string(content), root, name), unix.Fstatat(root, name, &out.Status, unix.AT_SYMLINK_NOFOLLOW))
		}
		fd, err := unix.Openat(root, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, uint32(f.Mode&0o111|0o666))
		if err != nil {
			return err
		}
		for n := 0; len(content) > 0 && err == nil; content = content[max(n, 0):] {
			n, err = unix.Write(fd, content)
		}
		return errors.Join(err, unix.Fstat(fd, &out.Status), unix.Close(fd))
	})
}

// initGit makes the worktree a repository whose one commit is the base, so that
// git status and git diff show an agent its own work.
func (w *Worktree) initGit(written []tree.Written) error {
	commit, err := w.repo.commit(w.options.Base, "", "The project before this step")
	if err != nil {
		return err
	}
	git := w.Root + "/.git/"
	for _, dir := range []string{"objects/info", "refs/heads", "info", "hooks"} {
		err = errors.Join(err, os.MkdirAll(git+dir, 0o777))
	}
	exclude, _ := os.ReadFile(w.repo.root + "/.git/info/exclude") // a project need not have one
	for _, link := range w.options.Links {
		exclude = append(exclude, gitcmd.Ignoring(link)...)
	}
	for name, content := range map[string][]byte{
		"HEAD":                    []byte("ref: refs/heads/work\n"),
		"refs/heads/work":         []byte(commit + "\n"),
		"config":                  []byte("[core]\n\trepositoryformatversion = 0\n\tautocrlf = false\n\tfsmonitor = false\n[gc]\n\tauto = 0\n"),
		"objects/info/alternates": []byte(w.repo.Dir() + "/objects\n"),
		"info/attributes":         []byte("* -text -filter -ident -working-tree-encoding\n"), // the objects hold the bytes as they are
		"info/exclude":            exclude,
		"index":                   w.index(written),
	} {
		err = errors.Join(err, os.WriteFile(git+name, content, 0o666))
	}
	return err
}

// index returns version 2 of git's index for a fresh worktree.
func (w *Worktree) index(written []tree.Written) []byte {
	order := binary.BigEndian
	out := order.AppendUint32(order.AppendUint32([]byte("DIRC"), 2), uint32(len(written)))
	for i := range written {
		name, s := written[i].Path, &written[i].Status
		f, start := w.base[name], len(out)
		for _, field := range [...]uint32{
			uint32(s.Ctim.Sec), uint32(s.Ctim.Nsec), uint32(s.Mtim.Sec), uint32(s.Mtim.Nsec),
			0, uint32(s.Ino), uint32(f.Mode), s.Uid, s.Gid, uint32(s.Size),
		} {
			out = order.AppendUint32(out, field)
		}
		out = append(order.AppendUint16(appendRaw(f.ID, out), uint16(min(len(name), 0xfff))), name...)
		out = append(out, make([]byte, 8-(len(out)-start)%8)...)
	}
	sum := sha1.Sum(out)
	return append(out, sum[:]...)
}
