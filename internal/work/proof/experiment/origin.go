package experiment

import (
	"context"
	"encoding/hex"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/history"
)

// Origin returns what a receipt keeps of the starting tree. Its fingerprint leaves out the given files.
func (w Work) Origin(commit string, omit []string) *receipt.Origin {
	changes := slices.DeleteFunc(slices.Clone(w.Changes), func(c tree.Change) bool { return w.Files.Unknown(c.Path) })
	o := &receipt.Origin{Tree: w.Files.Without(changes).Fingerprint(omit...), Commit: commit, Files: []receipt.OriginFile{}}
	for _, c := range changes {
		file := receipt.OriginFile{Path: c.Path}
		if c.Before.Exists() {
			file.Mode, file.Size, file.SHA256 = c.Before.Mode, c.Before.Size, c.Before.Hash.String()
		}
		o.Files = append(o.Files, file)
	}
	return o
}

// ErrNoOrigin means that a receipt's starting tree cannot be put together here.
var ErrNoOrigin = errors.New("the starting tree is not to be had here")

// Since returns the changes that lead from a receipt's starting tree to the
// tree as it is now, which may have moved on. Git's history supplies the files that the
// receipt does not list. The result is checked against the starting fingerprint.
func Since(ctx context.Context, root string, o *receipt.Origin, now *tree.Snapshot, omit []string) ([]tree.Change, error) {
	listed := map[string]tree.Entry{}
	for _, file := range o.Files {
		entry := tree.Entry{Mode: file.Mode, Size: file.Size}
		if hash, err := hex.DecodeString(file.SHA256); err != nil || !filepath.IsLocal(file.Path) {
			return nil, ErrNoOrigin
		} else if len(hash) == len(entry.Hash) {
			entry.Hash = tree.Hash(hash)
		}
		listed[file.Path] = entry
	}
	leadsBack := func(start map[string]tree.Entry) (changes []tree.Change, ok bool) {
		for _, name := range slices.Sorted(maps.Keys(start)) {
			if c := (tree.Change{Path: name, Before: start[name], After: now.Lookup(name)}); c.Before != c.After && !slices.Contains(omit, name) {
				changes = append(changes, c)
			}
		}
		return changes, now.Without(changes).Fingerprint(omit...) == o.Tree
	}
	if changes, ok := leadsBack(listed); ok {
		return changes, nil
	}
	if o.Commit == "" || strings.Trim(o.Commit, "0123456789abcdef") != "" {
		return nil, ErrNoOrigin
	}
	base, err := history.Since(ctx, root, o.Commit, now)
	if err != nil {
		return nil, ErrNoOrigin
	}
	for _, c := range base.Changes {
		if _, known := listed[c.Path]; !known {
			listed[c.Path] = c.Before
		}
	}
	if changes, ok := leadsBack(listed); ok {
		return changes, nil
	}
	return nil, ErrNoOrigin
}

// OrCommitted returns a source of old content that falls back on a commit, which it reads at most once.
func OrCommitted(
	ctx context.Context, first func(tree.Entry) ([]byte, error), root, commit string, now *tree.Snapshot,
) func(tree.Entry) ([]byte, error) {
	base := sync.OnceValues(func() (*history.Base, error) { return history.Since(ctx, root, commit, now) })
	return func(e tree.Entry) ([]byte, error) {
		content, err := first(e)
		if err == nil || commit == "" {
			return content, err
		}
		committed, failure := base()
		if failure != nil {
			return nil, err
		}
		for _, c := range committed.Changes {
			if c.Before.Exists() && c.Before.Hash == e.Hash {
				return committed.Content(c.Before)
			}
		}
		return nil, err
	}
}
