package checkout

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/wellknown"
	"github.com/reeve/reeve/internal/tree"
)

// settingsPaths lists where a project keeps its agents' settings and instructions, which are often not committed.
func settingsPaths() []string {
	return append(wellknown.SetUp(), "AGENTS.md", "CLAUDE.md", "CLAUDE.local.md")
}

func isSettings(name string) bool { return filesys.WithinAny(settingsPaths(), name) }

// furnish gives a new worktree what git does not: the installed dependencies, the paths
// that the user wants linked, and the settings that are not committed, whose rules must hold there too.
func (r *Repo) furnish(ctx context.Context, w api.Worktree, links []string) error {
	for _, name := range links {
		from, to := filepath.Join(r.main, name), filepath.Join(w.Root, name)
		if filepath.IsLocal(name) && filesys.Exists(from) && !filesys.Exists(to) {
			if err := cmp.Or(os.MkdirAll(filepath.Dir(to), 0o755), os.Symlink(from, to)); err != nil {
				return err
			}
		}
	}
	untracked, err := r.names(ctx, r.main, append([]string{"ls-files", "-z", "--others", "--"}, settingsPaths()...)...)
	if err != nil {
		return err
	}
	ignored, err := r.names(ctx, r.main, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return err
	}
	copying, ctx := errgroup.WithContext(ctx)
	copying.SetLimit(8)
	for _, name := range untracked {
		if !strings.HasSuffix(name, "/") { // which is another repository, such as a worktree of Claude Code's
			copying.Go(func() error { return r.copyFile(w, name, false) })
		}
	}
	for _, name := range ignored {
		venv := wellknown.IsEnvironment(filepath.Join(r.main, name))
		// A view copies or mounts every ignored folder. Here only dependencies come along, so vendor is named too.
		installed := venv || slices.Contains([]string{"node_modules", "vendor"}, filepath.Base(name))
		linked := slices.ContainsFunc(links, func(link string) bool { return strings.HasPrefix(name, filepath.Clean(link)+"/") })
		if installed && !linked && err == nil && filesys.IsDir(filepath.Dir(filepath.Join(w.Root, name))) {
			err = r.copyFolder(ctx, copying, w, name, venv)
		}
	}
	if err = cmp.Or(copying.Wait(), err); err != nil {
		return err
	}
	var copies strings.Builder
	for _, name := range untracked {
		copies.WriteString(copyRecord(w, name))
	}
	return filesys.Replace(r.copiesFile(w), []byte(copies.String()), 0o600)
}

// copiesFile has a [copyRecord] for each file of settings, as it was when the worktree was made.
func (r *Repo) copiesFile(w api.Worktree) string {
	return filepath.Join(r.folder, "."+w.Name+".copies")
}

// copyRecord stands for a file's name and content, or is empty if it is not a regular file.
func copyRecord(w api.Worktree, name string) string {
	entry, _, err := tree.Read(filepath.Join(w.Root, name))
	if err != nil || !entry.Mode.IsRegular() {
		return ""
	}
	return fmt.Sprintf("%s %q\n", entry.Hash, name)
}

// copyFolder copies, and does not link, so that an install in the worktree cannot change the main checkout.
// A view's copy may pass over files and is thrown away. This one lasts, so it must be whole, and name its own path.
func (r *Repo) copyFolder(ctx context.Context, copying *errgroup.Group, w api.Worktree, folder string, venv bool) error {
	return filepath.WalkDir(filepath.Join(r.main, folder), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || ctx.Err() != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		name := path[len(r.main)+1:]
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(w.Root, name), 0o755)
		}
		copying.Go(func() error { return r.copyFile(w, name, venv && namesItsProject(name)) })
		return nil
	})
}

// namesItsProject reports whether a file of a Python environment may hold the project's path.
// Left as it is, an editable install would have the worktree's tests run the main checkout's code.
func namesItsProject(name string) bool {
	base := filepath.Base(name)
	return filepath.Base(filepath.Dir(name)) == "bin" || strings.HasPrefix(base, "__editable__") && filepath.Ext(base) == ".py" ||
		slices.Contains([]string{".pth", ".egg-link"}, filepath.Ext(base))
}

// copyFile copies a file or a link. With rehome, the main checkout's path in a text file becomes the worktree's.
func (r *Repo) copyFile(w api.Worktree, name string, rehome bool) error {
	from, to := filepath.Join(r.main, name), filepath.Join(w.Root, name)
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	_ = os.Remove(to) // an earlier try may have left half of it
	if !rehome || !info.Mode().IsRegular() || info.Size() >= 1<<20 {
		return filesys.Copy(from, to)
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, r.rehome(w, content), info.Mode().Perm()), os.Chtimes(to, time.Time{}, info.ModTime()))
}

func (r *Repo) rehome(w api.Worktree, content []byte) []byte {
	if bytes.ContainsRune(content, 0) {
		return content
	}
	var pairs []string
	for _, end := range []string{"/", "\n", "'", `"`} {
		pairs = append(pairs, r.main+end, w.Root+end)
	}
	ended := strings.NewReplacer(pairs...).Replace(string(content) + "\n")
	return []byte(strings.TrimSuffix(ended, "\n"))
}

// furnished reports whether an untracked file is only a link to the main checkout's, or an unchanged copy of its settings.
func (r *Repo) furnished(w api.Worktree, name string) bool {
	original, copied := filepath.Join(r.main, name), filepath.Join(w.Root, name)
	if target, err := os.Readlink(copied); err == nil && target == original {
		return true
	}
	if !isSettings(name) {
		return false
	}
	copies, _ := os.ReadFile(r.copiesFile(w)) // without it, the original alone decides
	if record := copyRecord(w, name); record != "" && strings.Contains(string(copies), record) {
		return true
	}
	was, _, err := tree.Read(original)
	is, _, copyErr := tree.Read(copied)
	return err == nil && copyErr == nil && was.Mode.IsRegular() && was.Hash == is.Hash
}
