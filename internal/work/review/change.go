package review

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/diff"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/history"
	"github.com/reeve/reeve/internal/tree/view"
	"github.com/reeve/reeve/internal/workspace"
)

// ParseTarget reads what follows /review: --base REF or --commit REF, and then words for
// the reviewer. A ref that stands alone is a base if it is a branch, and otherwise a commit.
func ParseTarget(ctx context.Context, root, arguments string) (t api.Target, focus string, err error) {
	words := strings.Fields(arguments)
	if len(words) == 0 {
		return t, "", nil
	}
	flag, ref, joined := strings.Cut(words[0], "=")
	if flag == "--base" || flag == "--commit" {
		words = words[1:]
		if !joined && len(words) > 0 {
			ref, words = words[0], words[1:]
		}
		if ref == "" {
			return t, "", fmt.Errorf("%s needs a branch, a tag or a commit after it", flag)
		}
		if flag == "--base" {
			return api.Target{Base: ref}, strings.Join(words, " "), nil
		}
		return api.Target{Commit: ref}, strings.Join(words, " "), nil
	}
	if len(words) == 1 && history.IsBranch(ctx, root, words[0]) {
		return api.Target{Base: words[0]}, "", nil
	}
	if _, err := history.Find(ctx, root, words[0]); len(words) == 1 && err == nil {
		return api.Target{Commit: words[0]}, "", nil
	}
	return t, strings.TrimSpace(arguments), nil
}

// Change is what a [api.Target] comes to.
type Change struct {
	// Name says in words which change it is.
	Name string
	// Base is the ref that it starts from, if one was named or found.
	Base string
	// Files are sorted by path, and are as the workspace's agent may see them.
	Files []File

	commit        string // that is reviewed, if it is not the working tree
	now           *tree.Snapshot
	before, after side
}

// File is one file's part in a [Change].
type File struct {
	Path   string
	Status string // added, deleted or modified
	Diff   diff.Diff
	Mode   string // such as "644 → 755", if it has become executable or ceased to be
	// SameContent says that only its mode differs.
	SameContent bool
}

// side is one state of the project: the working tree, with what a commit has in the place of some files.
type side struct {
	root string
	base *history.Base // nil for the working tree itself
}

// entries returns the side's files where they differ from the working tree's.
func (s side) entries() map[string]tree.Entry {
	entries := map[string]tree.Entry{}
	if s.base != nil {
		for _, c := range s.base.Changes {
			entries[c.Path] = c.Before
		}
	}
	return entries
}

func (s side) item(own map[string]tree.Entry, name string) (item workspace.Item, err error) {
	entry, differs := own[name]
	if differs {
		item.Content, err = s.base.Content(entry)
	} else {
		entry, item.Content, err = tree.Read(filepath.Join(s.root, name))
	}
	if err == nil && int64(len(item.Content)) < entry.Size {
		err = errors.New("it is too large")
	}
	item.Exists = entry.Exists() && !entry.Mode.IsDir()
	item.Link, item.Executable = entry.Mode&fs.ModeSymlink != 0, entry.Mode&0o100 != 0
	return item, err
}

// swaps turn a view of the working tree into this side. What the agent may not read whole stays as it is.
func (s side) swaps(w *workspace.Workspace) (swaps []view.Swap, err error) {
	for name, entry := range s.entries() {
		if !w.Rights().CanRead(filepath.Join(s.root, name)) {
			continue
		}
		content, err := s.base.Content(entry)
		if err != nil {
			return nil, err
		}
		swaps = append(swaps, view.Swap{Path: name, Mode: entry.Mode, Content: content})
	}
	slices.SortFunc(swaps, func(a, b view.Swap) int { return strings.Compare(a.Path, b.Path) })
	return swaps, nil
}

// Load compares the two sides of a target. It changes nothing.
func Load(ctx context.Context, w *workspace.Workspace, files *tree.Tree, t api.Target) (*Change, error) {
	root := w.Root()
	if t.Trunk {
		t.Base = history.Trunk(ctx, root)
		if t.Base == "" {
			return nil, errors.New("there is no main branch to compare with; name a branch")
		}
	}
	if !tree.FindGit(root).Usable() {
		return nil, errors.New("this folder is not in a git repository, so there is no commit to compare with")
	}
	now, err := files.Snapshot(ctx, tree.SnapshotOptions{})
	if err != nil {
		return nil, err
	}
	c := &Change{Name: "the uncommitted changes", now: now, before: side{root: root}, after: side{root: root}}
	if t.Base != "" {
		c.Name, c.Base = "the changes since "+t.Base, t.Base
	}
	if t.Commit != "" {
		err = c.findCommit(ctx, root, t.Commit)
	} else {
		c.before.base, err = history.Since(ctx, root, t.Base, now)
	}
	if err != nil {
		return nil, err
	}
	c.compare(w)
	return c, nil
}

func (c *Change) findCommit(ctx context.Context, root, ref string) error {
	commit, err := history.Find(ctx, root, ref)
	if err != nil {
		return err
	}
	c.commit, c.Name = commit.ID, fmt.Sprintf("commit %.10s (%s)", commit.ID, text.Line(commit.Subject(), 72))
	c.before.base, err = history.At(ctx, root, commit.Parent, c.now)
	if err == nil {
		c.after.base, err = history.At(ctx, root, commit.ID, c.now)
	}
	return err
}

func (c *Change) compare(w *workspace.Workspace) {
	before, after := c.before.entries(), c.after.entries()
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		was, inBefore := before[name]
		if is, inAfter := after[name]; inBefore && inAfter && was.Hash == is.Hash && was.Mode == is.Mode {
			continue // the working tree has changed it, and the commit has not
		}
		old, oldErr := c.before.item(before, name)
		now, nowErr := c.after.item(after, name)
		file := File{Path: name, Status: "modified"}
		switch {
		case !old.Exists && !now.Exists:
			continue
		case !old.Exists:
			file.Status = "added"
		case !now.Exists:
			file.Status = "deleted"
		case now.Executable && !old.Executable:
			file.Mode = "644 → 755"
		case old.Executable && !now.Executable:
			file.Mode = "755 → 644"
		}
		if oldErr == nil && nowErr == nil { // otherwise it is only named
			file.Diff = w.Compare(workspace.Replacement{Name: name, Old: old, New: now, Whole: true})
			file.SameContent = file.Mode != "" && bytes.Equal(old.Content, now.Content)
		}
		c.Files = append(c.Files, file)
	}
}
