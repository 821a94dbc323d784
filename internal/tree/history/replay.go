package history

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/gitcmd"
)

// Commit is a commit with its first parent, which is "" for a root commit.
type Commit struct {
	ID, Parent, Message string
}

// Subject returns the first line of the message.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(c.Message, "\n")
	return subject
}

// Commits returns up to n of the commits that lead to HEAD, newest first, without merges and roots.
func Commits(ctx context.Context, root string, n int) (commits []Commit, err error) {
	r, err := open(root)
	if err != nil {
		return nil, err
	}
	if Head(root) == "" {
		return nil, nil
	}
	output, err := r.run(ctx, "", "log", "-z", "--encoding=UTF-8", "--min-parents=1", "--max-parents=1",
		"--format=%H %P %B", "-n", strconv.Itoa(n), "HEAD", "--")
	for _, record := range gitcmd.Records(output) {
		if fields := strings.SplitN(record, " ", 3); len(fields) == 3 {
			commits = append(commits, Commit{ID: fields[0], Parent: fields[1], Message: strings.TrimSpace(fields[2])})
		}
	}
	return commits, err
}

// Touched returns the paths that a commit changed, submodules aside.
func Touched(ctx context.Context, root string, c Commit) ([]string, error) {
	r, err := open(root)
	if err != nil {
		return nil, err
	}
	output, err := r.run(ctx, "", "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=all", c.Parent, c.ID)
	return gitcmd.Records(output), err
}

// Version is a file or a link as a commit stores it. The zero Version is no file.
type Version struct {
	Mode    fs.FileMode
	Content []byte
}

// Versions returns what a commit has at some paths.
func Versions(ctx context.Context, root, commit string, paths []string) (map[string]Version, error) {
	r, err := open(root)
	if err != nil {
		return nil, err
	}
	files, err := r.list(ctx, commit, "")
	if err != nil {
		return nil, err
	}
	modes := map[string]fs.FileMode{"100644": 0o644, modeExecutable: 0o755, modeLink: fs.ModeSymlink | 0o777}
	wanted, versions := slices.Sorted(slices.Values(paths)), map[string]Version{}
	for _, f := range files {
		if _, found := slices.BinarySearch(wanted, f.name); !found || modes[f.mode] == 0 {
			continue
		}
		content, err := r.run(ctx, "", "cat-file", "blob", f.id)
		if err != nil {
			return nil, err
		}
		versions[f.name] = Version{Mode: modes[f.mode], Content: []byte(content)}
	}
	return versions, nil
}

// Replay makes a new repository in the folder to, with a commit of the one at root checked out.
// It has that commit's latest ancestors, and nothing of what came later. Git takes the
// names in local, which the caller is to provide, for unchanged or ignored. It returns the paths of the submodules.
func Replay(ctx context.Context, root, commit, to string, local []string) (submodules []string, err error) {
	from, err := open(root)
	if err != nil {
		return nil, err
	}
	pack, boundary, err := from.packAncestors(ctx, commit)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(to, 0o755); err != nil {
		return nil, err
	}
	var own repository
	own.Top = to
	// Git LFS has no remote here, so it gets its files from the project's store or leaves their pointers.
	own.overrides = []string{"lfs.storage=" + filepath.Join(from.Common, "lfs"), "lfs.skipDownloadErrors=true"}
	format := map[int]string{40: "sha1", 64: "sha256"}[len(commit)]
	if _, err := own.run(ctx, "", "init", "--quiet", "--template=", "--object-format="+format); err != nil {
		return nil, err
	}
	if err := writeLocalFiles(filepath.Join(to, ".git"), from.Common, boundary, local); err != nil {
		return nil, err
	}
	if _, err := own.run(ctx, pack, "index-pack", "--stdin"); err != nil {
		return nil, err
	}
	if _, err := own.run(ctx, "", "checkout", "--quiet", "-B", "main", commit, "--"); err != nil {
		return nil, err
	}
	return own.setAside(ctx, local)
}

// packAncestors returns a pack of a commit and its latest ancestors, and those of them whose parents it lacks.
func (r repository) packAncestors(ctx context.Context, commit string) (pack string, boundary []string, err error) {
	const depth = "30"
	family, err := r.run(ctx, "", "rev-list", "--topo-order", "--parents", "-n", depth, commit, "--")
	if err != nil {
		return "", nil, err
	}
	var ids []string
	for line := range strings.Lines(family) {
		ids = append(ids, strings.Fields(line)[0])
	}
	for line := range strings.Lines(family) {
		// One with no parents may be the end of a shallow clone.
		fields := strings.Fields(line)
		if len(fields) == 1 || slices.ContainsFunc(fields[1:], func(parent string) bool { return !slices.Contains(ids, parent) }) {
			boundary = append(boundary, fields[0])
		}
	}
	objects, err := r.run(ctx, strings.Join(ids, "\n")+"\n", "rev-list", "--objects", "--no-walk", "--stdin")
	if err == nil {
		pack, err = r.run(ctx, objects, "pack-objects", "--quiet", "--stdout")
	}
	return pack, boundary, err
}

func writeLocalFiles(gitDir, original string, boundary, ignored []string) error {
	exclude, _ := os.ReadFile(filepath.Join(original, "info", "exclude")) // a project need not have one
	for _, name := range ignored {
		exclude = append(exclude, gitcmd.Ignoring(name)...)
	}
	return errors.Join(
		os.MkdirAll(filepath.Join(gitDir, "info"), 0o755),
		os.WriteFile(filepath.Join(gitDir, "info", "exclude"), exclude, 0o644),
		os.WriteFile(filepath.Join(gitDir, "shallow"), []byte(strings.Join(boundary, "\n")+"\n"), 0o644))
}

// setAside has git overlook changes to the tracked files at or below some names, and lists the submodules.
func (r repository) setAside(ctx context.Context, names []string) (submodules []string, err error) {
	index, err := r.run(ctx, "", "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	var tracked strings.Builder
	for _, record := range gitcmd.Records(index) {
		about, path, _ := strings.Cut(record, "\t")
		if strings.HasPrefix(about, modeSubmodule) {
			submodules = append(submodules, path)
		} else if filesys.WithinAny(names, path) {
			tracked.WriteString(path + "\x00")
		}
	}
	_, err = r.run(ctx, tracked.String(), "update-index", "--assume-unchanged", "-z", "--stdin")
	return submodules, err
}
