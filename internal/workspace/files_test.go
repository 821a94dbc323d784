package workspace_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/workspace"
)

// door is a workspace on a scratch project. In its files, "-> x" is a link to x.
type door struct {
	*workspace.Workspace
	t testing.TB
}

func newDoor(t testing.TB, files map[string]string, o gate.Options) door {
	t.Helper()
	d, root := door{t: t}, t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		d.must(os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			d.must(os.Symlink(target, path))
		} else {
			d.must(os.WriteFile(path, []byte(content), 0o644))
		}
	}
	return openDoor(t, root, o)
}

// openDoor opens a project with a home and a data folder of its own.
func openDoor(t testing.TB, root string, o gate.Options) door {
	t.Helper()
	d, home := door{t: t}, t.TempDir()
	env := func(name string) string { return map[string]string{"HOME": home}[name] }
	paths, err := config.FindPaths(root, env)
	d.must(err)
	cfg, err := config.Load(config.Options{Paths: paths, Env: env, Trust: true})
	d.must(err)
	o.Config = cfg
	g, err := gate.Open(o)
	d.must(err)
	d.Workspace = workspace.NewProject(workspace.Options{Config: cfg}).For(g.For("ses", policy.Agent{Name: "build"}), nil).During("edit", "call")
	return d
}

func (d door) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d door) apply(edits ...workspace.Edit) error {
	_, err := d.Apply(d.t.Context(), edits...)
	return err
}

// state returns the project as newDoor takes it, with "/" for each folder.
func (d door) state() map[string]string {
	files := map[string]string{}
	d.must(filepath.WalkDir(d.Root(), func(path string, e fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		if target, err := os.Readlink(path); err == nil {
			content = []byte("-> " + target)
		} else if e.IsDir() {
			content = []byte("/")
		}
		files[d.Rel(path)] = string(content)
		return err
	}))
	return files
}

func (d door) expect(files map[string]string) {
	d.t.Helper()
	state := d.state()
	for name, want := range files {
		if state[name] != want {
			d.t.Errorf("%s holds %q, want %q", name, state[name], want)
		}
	}
}

func put(path, content string) workspace.Edit {
	return workspace.Edit{Path: path, Blind: true, Change: func([]byte, bool) ([]byte, error) { return []byte(content), nil }}
}

func substitute(path, old, replacement string) workspace.Edit {
	return workspace.Edit{Path: path, Change: func(content []byte, _ bool) ([]byte, error) {
		if !bytes.Contains(content, []byte(old)) {
			return nil, fmt.Errorf("not in %q", content)
		}
		return bytes.Replace(content, []byte(old), []byte(replacement), 1), nil
	}}
}

func TestPathsLeadWhereTheKernelSays(t *testing.T) {
	d := newDoor(t, map[string]string{
		"deep/er/up": "-> ../real", "deep/real": "old", "real": "decoy", "short": "-> deep/er",
		"dangling": "-> made/for/it", "loop": "-> loop", "link": "-> real",
	}, gate.Options{})
	d.must(d.apply(substitute("short/up", "old", "new"), substitute("short/../real", "new", "newer"), put("dangling", "x")))
	d.must(d.apply(workspace.Edit{Path: "link", Delete: true}))
	d.expect(map[string]string{
		"deep/real": "newer", "deep/er/up": "-> ../real", "real": "decoy", "link": "",
		"dangling": "-> made/for/it", "made/for/it": "x",
	})
	if _, err := d.ReadFile(t.Context(), "loop"); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("a loop gave %v", err)
	}
}

func TestAPipeIsRefusedAtOnce(t *testing.T) {
	d := newDoor(t, nil, gate.Options{})
	d.must(syscall.Mkfifo(d.Abs("pipe"), 0o600))
	_, readErr := d.ReadFile(t.Context(), "pipe")
	for _, err := range []error{readErr, d.apply(put("pipe", "x"))} {
		if err == nil || !strings.Contains(err.Error(), "pipe, socket or device") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAWriteKeepsModeOwnerAndHardLinks(t *testing.T) {
	d := newDoor(t, map[string]string{"script": "old", "linked": "a longer old text", "moves": "x"}, gate.Options{})
	d.must(os.Link(d.Abs("linked"), d.Abs("twin")))
	owner := os.Getuid()
	if owner == 0 {
		owner = 1234
	}
	for _, name := range []string{"script", "moves"} {
		d.must(os.Chown(d.Abs(name), owner, -1))
		d.must(os.Chmod(d.Abs(name), 0o750))
	}
	d.must(d.apply(put("script", "new"), put("linked", "new"), workspace.Edit{Path: "moves", MoveTo: "sub/moved"}))
	d.expect(map[string]string{"script": "new", "twin": "new", "moves": "", "sub/moved": "x"})
	for _, name := range []string{"script", "sub/moved"} {
		info, err := os.Stat(d.Abs(name))
		d.must(err)
		if uid := info.Sys().(*syscall.Stat_t).Uid; info.Mode() != 0o750 || int(uid) != owner {
			t.Errorf("%s has mode %v and owner %d", name, info.Mode(), uid)
		}
	}
}

func TestEditsAreAllOrNone(t *testing.T) {
	names := rapid.SampledFrom([]string{"a", "b", "dir/c", "link", "twin", "new", "new/under", "more/new"})
	rapid.Check(t, func(rt *rapid.T) {
		d := newDoor(t, map[string]string{"a": "1", "b": "2", "dir/c": "3", "link": "-> a"}, gate.Options{})
		d.must(os.Link(d.Abs("b"), d.Abs("twin")))
		before := d.state()
		edits := rapid.SliceOfN(rapid.Custom(func(rt *rapid.T) workspace.Edit {
			name := names.Draw(rt, "name")
			return []workspace.Edit{put(name, "x"), substitute(name, "1", "y"), {Path: name, Delete: true}, {Path: name, MoveTo: names.Draw(rt, "to")}}[rapid.IntRange(0, 3).Draw(rt, "kind")]
		}), 1, 4).Draw(rt, "edits")
		err := d.apply(edits...)
		after := d.state()
		if err != nil && !maps.Equal(before, after) || strings.Contains(fmt.Sprint(after), ".reeve-") {
			rt.Fatalf("%v left %v", err, after)
		}
		for _, touch := range d.Touched() {
			if hash := d.HashOf(touch.Path); hash != touch.Hash && touch.Path != d.Abs("b") && touch.Path != d.Abs("twin") {
				rt.Fatalf("%+v, but the file's hash is %q", touch, hash)
			}
		}
	})
}

func TestAFailureWhileSwappingRollsBack(t *testing.T) {
	d := newDoor(t, map[string]string{"a": "1", "b": "2", "c": "3"}, gate.Options{})
	d.must(os.Link(d.Abs("c"), d.Abs("twin")))
	before := d.state()
	// Each edit is sound alone, but "new" cannot be both a folder and a file.
	err := d.apply(put("a", "x"), workspace.Edit{Path: "b", Delete: true}, put("c", "longer"), put("new/under", "x"), put("new", "x"))
	if after := d.state(); err == nil || !maps.Equal(before, after) {
		t.Errorf("%v left %v", err, after)
	}
}

func TestConcurrentEditsAllLand(t *testing.T) {
	d := newDoor(t, map[string]string{"a": ".", "b": ".", "alias": "-> a"}, gate.Options{})
	var group sync.WaitGroup
	for i := range 30 {
		order := [][2]string{{"a", "b"}, {"b", "alias"}}[i%2]
		group.Go(func() {
			if err := d.apply(substitute(order[0], ".", "x."), substitute(order[1], ".", "x.")); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	want := strings.Repeat("x", 30) + "."
	d.expect(map[string]string{"a": want, "b": want})
}

func TestADeniedFileShowsThroughNoChange(t *testing.T) {
	d := newDoor(t, map[string]string{
		"opencode.json": `{"permission": {"read": {"*": "allow", "secret*": "deny"}, "edit": {"*": "allow", "fixed*": "deny"}}}`,
		"secret":        "dummy-1", "alias": "-> secret", "open": "x", "secret-name": "-> open", "to-fixed": "-> fixed/new",
	}, gate.Options{})
	before := d.state()
	for _, e := range []workspace.Edit{
		substitute("secret", "dummy", "x"), substitute("alias", "guess", "x"), {Path: "secret", MoveTo: "public"},
		{Path: "open", MoveTo: "fixed"}, put("to-fixed", "x"), substitute("secret-name", "x", "y"),
	} {
		if err := d.apply(e); err == nil || strings.Contains(err.Error(), "dummy") || !maps.Equal(before, d.state()) {
			t.Errorf("%s: %v", e.Path, err)
		}
	}
	if _, err := d.Peek("alias", 10); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("Peek gave %v", err)
	}
	if entries, err := d.PeekDir("."); err != nil || strings.Contains(fmt.Sprint(entries), "secret") {
		t.Errorf("listed %v, %v", entries, err)
	}
	changes, err := d.Apply(t.Context(), put("secret", "fresh"))
	if err != nil || strings.Contains(changes[0].Diff.Text, "dummy") {
		t.Errorf("an overwrite gave %+v, %v", changes, err)
	}
}

func BenchmarkOneLineEdit(b *testing.B) {
	d := newDoor(b, map[string]string{"src/a.go": strings.Repeat("some line of code\n", 300) + "x\n"}, gate.Options{})
	for i := 0; b.Loop(); i++ {
		d.must(d.apply(substitute("src/a.go", "\n"+"xy"[i%2:i%2+1], "\n"+"yx"[i%2:i%2+1])))
	}
}
