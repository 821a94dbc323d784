package history

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/gitcmd"
	"github.com/reeve/reeve/internal/tree"
)

// The modes of a commit's entries, other than that of a plain file.
const (
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

// file is one entry of a commit, and what has become of it.
type file struct {
	mode, id string
	name     string // from the top of its own repository
	path     string // from the project's root

	after tree.Entry
	// sum is the hash of the content in after. For a file over [tree.MaxHashed], after has a stand-in.
	sum tree.Hash
	// asStored says that the content in after is the commit's blob, byte for byte.
	asStored bool
}

// comparison is one call of [Since].
type comparison struct {
	root string
	now  *tree.Snapshot
	base *Base

	committed map[string]bool // the paths of the files in the commits
}

// compare adds the changes to the files of one commit, whose work tree lies at prefix.
func (c *comparison) compare(ctx context.Context, repo repository, prefix, commit string) error {
	settings, err := repo.settings(ctx)
	if err != nil {
		return err
	}
	files, err := repo.list(ctx, commit, prefix)
	if err != nil {
		return err
	}
	if err := tree.InParallel(ctx, len(files), 1, func(_, i int) error { return c.lookAt(&files[i]) }); err != nil {
		return err
	}
	leftOut := repo.Sparse()
	var suspects []*file
	for i := range files {
		f := &files[i]
		if f.mode == modeSubmodule {
			if err := c.compareSubmodule(ctx, f); err != nil {
				return err
			}
			continue
		}
		c.committed[f.path] = true
		switch {
		case !f.after.Exists() && settings.sparse && leftOut(f.name):
			c.base.Sparse = append(c.base.Sparse, f.path)
		case !f.asStored || settings.oldMode(f) != f.after.Mode:
			suspects = append(suspects, f)
		}
	}
	return repo.checkOut(ctx, settings, files, suspects, func(f *file, was version) {
		before := tree.Entry{Mode: settings.oldMode(f), Size: was.size, Hash: was.hash}
		if before.Hash != f.sum || before.Mode != f.after.Mode {
			c.base.Changes = append(c.base.Changes, tree.Change{Path: f.path, Before: before, After: f.after})
			c.base.contents[before.Hash] = was.content
		}
	})
}

func (c *comparison) compareSubmodule(ctx context.Context, f *file) error {
	top := filepath.Join(c.root, f.path)
	git := tree.FindGit(top)
	if git.Top != top || !git.Usable() || tree.BehindLink(c.root, f.path+"/.git") {
		return nil // whatever stands there is not the submodule, and counts as new
	}
	repo := repository{Git: git}
	commit, _ := repo.resolve(ctx, f.id+"^{commit}")
	if commit == "" {
		c.base.Uncompared = append(c.base.Uncompared, f.path)
		return context.Cause(ctx)
	}
	return c.compare(ctx, repo, f.path+"/", commit)
}

func (c *comparison) addNewFiles() {
	for path, entry := range c.now.Files() {
		if !c.committed[path] && !filesys.WithinAny(c.base.Uncompared, path) {
			c.base.Changes = append(c.base.Changes, tree.Change{Path: path, After: entry})
		}
	}
}

// list returns the files and submodules of a commit.
func (r repository) list(ctx context.Context, commit, prefix string) ([]file, error) {
	output, err := r.run(ctx, "", "ls-tree", "-r", "-z", "--full-tree", commit)
	entries := gitcmd.Records(output)
	files := make([]file, len(entries))
	for i, entry := range entries { // MODE TYPE ID, a tab, and the name
		head, name, _ := strings.Cut(entry, "\t")
		mode, rest, _ := strings.Cut(head, " ")
		_, id, _ := strings.Cut(rest, " ")
		if !fs.ValidPath(strings.ToValidUTF8(name, "?")) {
			return nil, fmt.Errorf("commit %s has a file that git would not check out: %q; choose another base", commit, name)
		}
		files[i] = file{mode: mode, id: id, name: name, path: prefix + name}
	}
	return files, err
}

// oldMode returns the mode that a checkout would give a file. That is the present
// one, unless they differ in something that git records.
func (s settings) oldMode(f *file) fs.FileMode {
	now, executable := f.after.Mode, f.mode == modeExecutable
	switch {
	case f.mode == modeLink && (s.links || now&fs.ModeSymlink != 0):
		return fs.ModeSymlink | fs.ModePerm
	case f.after.Exists() && now.IsRegular() && (!s.executableBits || executable == (now&0o100 != 0)):
		return now
	case executable:
		return 0o755
	}
	return 0o644
}

// lookAt fills in what has become of a file.
func (c *comparison) lookAt(f *file) error {
	after := c.now.Lookup(f.path)
	ignored := !after.Exists() && c.now.Unknown(f.path) && !tree.BehindLink(c.root, f.path)
	if f.mode == modeSubmodule || !after.Exists() && !ignored {
		return nil
	}
	path := c.root + "/" + f.path
	onDisk, content, err := tree.Read(path)
	if err != nil {
		return err
	}
	if ignored {
		after = onDisk
	}
	if after.Mode.IsDir() {
		return nil
	}
	f.after, f.sum = after, after.Hash
	id := blobHash(f.id, after.Size)
	switch {
	case onDisk != after:
		return nil // it has changed since the snapshot, so only the old content can settle it
	case after.Size > tree.MaxHashed:
		sum := sha256.New()
		if copyFile(io.MultiWriter(id, sum), path) == nil {
			f.sum = tree.Hash(sum.Sum(nil))
		}
	default:
		id.Write(content)
	}
	f.asStored = after.Exists() && hex.EncodeToString(id.Sum(nil)) == f.id
	return nil
}

// blobHash starts the id of a blob, in the object format of the id that is given.
func blobHash(like string, size int64) hash.Hash {
	h := sha1.New()
	if len(like) == 2*sha256.Size {
		h = sha256.New()
	}
	h.Write([]byte("blob " + strconv.FormatInt(size, 10) + "\x00"))
	return h
}

// copyFile does not block, even if a pipe has taken the file's place.
func copyFile(to io.Writer, path string) error {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(to, f)
	return err
}
