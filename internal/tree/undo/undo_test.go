package undo

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/tree"
)

type project struct {
	*Store
	t    testing.TB
	data string
}

func newProject(t testing.TB, setup string) project {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	root, err := filepath.EvalSymlinks(t.TempDir())
	p := project{t: t, data: t.TempDir()}
	p.must(err)
	p.Store = Open(p.data, root)
	p.user(setup)
	return p
}

func (p project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p project) sh(script string) {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), "sh", "-ec", script)
	cmd.Dir = p.root
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// user acts between two ticks of the file system's clock, as a person does.
func (p project) user(script string) {
	p.t.Helper()
	time.Sleep(12 * time.Millisecond)
	p.sh(script)
	time.Sleep(25 * time.Millisecond)
}

func (p project) command(j *Journal, script string) {
	p.t.Helper()
	p.must(j.BeforeCommand(p.t.Context(), false))
	p.sh(script)
	j.AfterCommand()
}

func (p project) write(j *Journal, name, content string) {
	p.t.Helper()
	path := p.abs(name)
	p.must(j.Save(path))
	p.must(os.MkdirAll(filepath.Dir(path), 0o755))
	p.must(os.WriteFile(path, []byte(content), 0o644))
	j.Wrote(path)
}

func (p project) finish(j *Journal) {
	p.t.Helper()
	p.must(j.Finish(p.t.Context()))
}

// undo uses a new store, as the undo command's process does.
func (p project) undo(id string, spared ...string) api.Restoration {
	p.t.Helper()
	report, err := Open(p.data, p.root).Undo(id, Options{})
	p.must(err)
	var names []string
	for _, s := range slices.Concat(report.Spared, report.Failed) {
		names = append(names, s.Path)
	}
	if slices.Sort(names); !slices.Equal(names, spared) {
		p.t.Fatalf("spared %v and failed at %v, want %v", report.Spared, report.Failed, spared)
	}
	return report
}

// state describes everything under the root, without the code under test.
func (p project) state() map[string]string {
	state := map[string]string{}
	p.must(filepath.WalkDir(p.root, func(path string, d fs.DirEntry, err error) error {
		p.must(err)
		info, err := d.Info()
		content, _ := os.Readlink(path)
		if d.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		state[p.name(path)] = fmt.Sprint(info.Mode(), " ", content)
		return err
	}))
	return state
}

func (p project) expect(want map[string]string) {
	p.t.Helper()
	if got := p.state(); !maps.Equal(got, want) {
		p.t.Fatalf("the tree is\n%q\nwant\n%q", got, want)
	}
}

func TestUndoAndRedoRestoreEveryKindOfChange(t *testing.T) {
	p := newProject(t, `echo a >a; echo b >b; echo x >run; chmod 755 run; ln -s a link; echo h >hard; ln hard twin
		mkdir -p old/sub empty to-file; mkdir -m 700 private; echo p >private/p; echo 1 >old/one; echo 2 >old/sub/two
		echo f >to-file/f; echo d >to-dir; echo l >to-link; echo log >kept.log; echo '*.log' >.gitignore`)
	before := p.state()
	j := p.Begin("p/1")
	p.write(j, "a", "tool")
	p.write(j, "new/deep/file", "tool")
	p.write(j, "kept.log", "ignored, but saved by a tool")
	p.command(j, `echo more >>a; echo shell >b; chmod 644 run; ln -sf b link; echo H >hard; rm -r private to-file to-dir to-link
		rmdir empty; echo f >to-file; mkdir to-dir; echo in >to-dir/in; ln -s new to-link; mv old moved; : >"odd
name"`)
	p.write(j, "b", "tool after shell")
	p.write(j, "moved/one", "edited after the move")
	p.finish(j)
	after := p.state()

	for range 2 { // the second round finds nothing to do
		p.undo("p/1")
		p.expect(before)
	}
	p.sh(`test hard -ef twin`)
	_, err := p.Redo("p/1", Options{})
	p.must(err)
	p.expect(after)
}

func TestAnyRunOfChangesIsUndoneAndRedone(t *testing.T) {
	p, round := newProject(t, ":"), 0
	name := rapid.SampledFrom([]string{"a", "b", "a/a", "a/b", "b/a", "a/a/a"})
	rapid.Check(t, func(t *rapid.T) {
		round++
		id, before := fmt.Sprint(round), p.state()
		j := p.Begin(id)
		for i := range rapid.IntRange(1, 6).Draw(t, "steps") {
			a, b := p.abs(name.Draw(t, "a")), p.abs(name.Draw(t, "b"))
			if !direct(a) || !direct(b) {
				continue
			}
			content := fmt.Sprint(round, i)
			op := rapid.IntRange(0, 5).Draw(t, "op")
			if info, err := os.Lstat(a); op == 0 && (err != nil || info.Mode().IsRegular()) {
				p.write(j, a, content)
				continue
			}
			p.must(j.BeforeCommand(t.Context(), false))
			switch op { // an operation that fails is one more thing that commands do
			case 1:
				_ = os.RemoveAll(a)
			case 2:
				_ = os.Rename(a, b)
			case 3:
				_ = os.MkdirAll(a, 0o755)
			case 4:
				_ = os.Symlink("nowhere/"+content, a)
			default:
				_ = os.WriteFile(a, []byte(content), 0o755)
			}
			j.AfterCommand()
		}
		p.finish(j)
		after := p.state()
		for _, step := range []struct {
			do   func(string, Options) (api.Restoration, error)
			want map[string]string
		}{{p.Undo, before}, {p.Redo, after}} {
			if report, err := step.do(id, Options{}); err != nil || !maps.Equal(p.state(), step.want) {
				record, _ := os.ReadFile(p.file(id, journalExt))
				t.Fatalf("got %q, want %q (%+v, %v), from\n%s", p.state(), step.want, report, err, record)
			}
		}
	})
}

func TestUndoSparesTheUsersWork(t *testing.T) {
	p := newProject(t, `for f in later between during mine plain; do echo old >$f; done`)
	j := p.Begin("p")
	for _, name := range []string{"later", "between", "during", "plain", "dir/made"} {
		p.write(j, name, "agent\n")
	}
	p.command(j, "echo x >generated")
	p.user("for f in between during mine; do echo user >>$f; done; echo user >fresh")
	p.write(j, "between", "agent\nuser\nagent\n")
	p.command(j, ":")
	p.finish(j)
	p.user("echo user >>later; echo user >dir/note")

	report := p.undo("p", "between", "during", "fresh", "later", "mine")
	if !slices.Equal(report.Restored, []string{"between", "plain"}) || !slices.Equal(report.Removed, []string{"dir/made", "generated"}) {
		t.Errorf("report %+v", report)
	}
	p.sh(`for f in later between during mine fresh dir/note; do grep -q user $f; done; grep -q old plain`)

	p.user("echo user >plain")
	report, err := p.Redo("p", Options{})
	p.must(err)
	p.sh("grep -q user plain; test -e generated")
	if !slices.Contains(report.Spared, api.Unrestored{Path: "plain", Reason: "it changed since the undo"}) {
		t.Errorf("report %+v", report)
	}
}

func TestWhatTheUserDoesBetweenCommandsStays(t *testing.T) {
	const git = "git -c user.name=A -c user.email=a@example.test "
	p := newProject(t, `mkdir d; for f in formatted again steered reverted touched a d/f; do echo old >$f; done; echo other >b; git init -q; git add a; `+git+`commit -qm first`)
	j := p.Begin("p")
	p.command(j, "echo agent >>again; mv d away")
	p.write(j, "reverted", "agent\n")
	p.write(j, "touched", "agent\n")
	p.user("for f in formatted again steered touched; do echo user >>$f; done; echo old >reverted; git branch wip; " + git + "commit -q --amend -m amended")
	p.command(j, "mv away d; git branch -D wip")
	j.Mark(t.Context(), "steer")
	p.write(j, "steered", "agent\n")
	p.command(j, "echo tool | tee -a formatted again; ln -f a b")
	p.finish(j)

	own, err := p.OwnChanges("p")
	if p.must(err); !slices.Contains(tree.Paths(own), "touched") {
		t.Errorf("the agent's changes are %v", tree.Paths(own))
	}
	p.undo("p", "again", "formatted", "steered", "touched")
	p.sh(`for f in formatted again steered; do test "$(tail -1 $f)" = user; done
		test "$(git log --format=%s)" = amended; git show-ref -q wip; grep -q old a; grep -q other b`)
}

func TestARedoThatFailsCanBeTriedAgain(t *testing.T) {
	p := newProject(t, "mkdir d; echo old >d/f")
	j := p.Begin("p")
	p.write(j, "d/made", "agent\n")
	p.finish(j)
	p.undo("p")
	p.user("mv d e; touch d")
	report, err := p.Redo("p", Options{})
	if p.must(err); len(report.Failed) != 1 {
		t.Fatalf("report %+v", report)
	}
	p.user("rm d; mv e d")
	_, err = p.Redo("p", Options{})
	p.must(err)
	p.sh("grep -q agent d/made")
}

func TestIgnoredFilesAreNeverLost(t *testing.T) {
	p := newProject(t, `printf 'secret\ndeps/\nkey\n' >.gitignore; echo s >secret; echo k >key; mkdir deps; echo d >deps/d; echo old >src`)
	j := p.Begin("p")
	p.command(j, "echo src >.gitignore; echo new >src; mv key renamed")
	p.finish(j)
	p.undo("p")
	p.sh("test -e secret -a -e deps/d -a -e key -a ! -e renamed; grep -q old src; grep -q secret .gitignore")
}

func TestUndoNamesWhatASnapshotLacks(t *testing.T) {
	p := newProject(t, `printf 'large\nnode_modules/\n' >.gitignore; head -c 2000000 /dev/zero >large
		mkdir -p nested/.git node_modules/a linked; echo n >nested/n; echo 'gitdir: elsewhere' >linked/.git`)
	j := p.Begin("p")
	p.command(j, "rm -r large nested node_modules linked")
	p.finish(j)
	report := p.undo("p", "large")
	if notes := strings.Join(report.Notes, " "); !report.Short || !strings.Contains(notes, "them: nested/.git.") || !strings.Contains(notes, "node_modules was not kept") {
		t.Errorf("report %+v", report)
	}
	p.sh("test -e nested/n -a -f linked/.git")
}

func TestUndoNeverWritesThroughALink(t *testing.T) {
	p := newProject(t, "mkdir dir elsewhere; echo old >dir/f")
	j := p.Begin("p")
	p.command(j, "rm dir/f")
	p.finish(j)
	p.user("rmdir dir; ln -s elsewhere dir")
	p.undo("p", "dir/f")
	p.sh("test ! -e elsewhere/f")
}

func TestOversizedFilesAreNeitherStoredNorDestroyed(t *testing.T) {
	p := newProject(t, ": >sparse; echo old >small; echo 0123456789 >medium")
	p.keepSize = 8
	p.must(os.Truncate(p.abs("sparse"), 5<<30))
	j := p.Begin("p")
	p.command(j, "echo new >small; echo changed >medium; mv sparse moved")
	p.finish(j)
	p.undo("p", "medium", "moved", "sparse")
	p.sh("grep -q old small; test -e moved")
	if size := p.blobs.size(); size > 100 {
		t.Errorf("stored %d bytes", size)
	}
}

func TestTreesWithoutASnapshotSaySo(t *testing.T) {
	for want, arrange := range map[string]func(project){
		"home folder":  func(p project) { t.Setenv("HOME", p.root) },
		"over 1 files": func(p project) { p.maxFiles = 1 },
	} {
		p := newProject(t, "echo old >a; echo old >b")
		arrange(p)
		j := p.Begin("p")
		p.write(j, "a", "new")
		p.command(j, "echo new >b")
		notes := j.Notes()
		p.finish(j)
		if report := p.undo("p"); len(notes) != 1 || !strings.Contains(notes[0], want) || !slices.Equal(report.Notes, notes) {
			t.Errorf("notes %q and %q, want %q", notes, report.Notes, want)
		}
		p.sh("grep -q old a; grep -q new b")
	}
}

func TestChangesGiveBothSides(t *testing.T) {
	p := newProject(t, "echo old >a")
	j := p.Begin("p")
	p.write(j, "a", "tool\n")
	if running, err := p.Changes("p"); err != nil || len(running) != 1 {
		t.Errorf("while running: %v, %v", running, err)
	}
	if _, err := p.Undo("p", Options{}); !errors.Is(err, ErrBusy) {
		t.Errorf("undo while running: %v", err)
	}
	p.finish(j)
	p.command(j, "echo shell >>a; mkdir d; echo made >d/b") // a finished journal carries on
	p.finish(j)

	other := Open(p.data, p.root)
	changes, err := other.Changes("p")
	p.must(err)
	var got []string
	for _, c := range changes {
		before, err1 := other.Content(c.Before)
		after, err2 := other.Content(c.After)
		p.must(errors.Join(err1, err2))
		got = append(got, c.Path, string(before), string(after))
	}
	if want := []string{"a", "old\n", "tool\nshell\n", "d/b", "", "made\n"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAJournalOutlivesItsProcess(t *testing.T) {
	p := newProject(t, "for f in tool shell user; do echo old >$f; done; mkdir d; echo old >d/deleted")
	j := p.Begin("p")
	p.write(j, "tool", "new")
	p.command(j, "echo new >shell; echo new >made")
	p.must(j.BeforeCommand(t.Context(), false))
	// What a kill leaves: the locks gone, a command open, and a line half written.
	j.mu.Lock()
	j.sweeper.Stop()
	j.sweeper = nil
	p.live.Clear()
	_, err := j.log.WriteString(`change 9 0 1 644`)
	p.must(errors.Join(err, j.log.Close(), j.lock.Close()))
	j.mu.Unlock()
	p.user("echo mine >user; rm d/deleted")

	p.must(Collect(t.Context(), p.data))
	p.undo("p", "d/deleted", "user")
	p.sh("grep -q old tool; grep -q old shell; test ! -e made -a ! -e d/deleted; grep -q mine user")
}

func TestAPatchThatWasCutOffIsTakenBack(t *testing.T) {
	p := newProject(t, "for f in swapped deleted waiting user; do echo old >$f; done")
	want, j := p.state(), p.Begin("p")
	next := map[string]tree.Hash{p.abs("deleted"): {}}
	for _, name := range []string{"swapped", "waiting", "user", "new/deep/made", "empty/unmade"} {
		next[p.abs(name)] = sha256.Sum256([]byte("new\n"))
	}
	for path := range next {
		p.must(j.Save(path))
	}
	_, err := j.Expect(next, ".scratch-")
	p.must(err)
	p.sh("mkdir -p new/deep empty; mv deleted .scratch-1; for f in swapped new/deep/made .scratch-2 empty/.scratch-3; do echo new >$f; done")
	if names, err := p.Mend(); names != nil || err != nil {
		t.Fatalf("a running patch was mended: %q, %v", names, err)
	}
	p.must(errors.Join(j.log.Close(), j.lock.Close()))
	p.user("echo mine >user")

	if names, err := p.Mend(); strings.Join(names, " ") != "deleted new/deep/made swapped" || err != nil {
		t.Errorf("mended %q, %v", names, err)
	}
	want["user"] = strings.Replace(want["user"], "old", "mine", 1)
	p.expect(want)
	p.undo("p")
	p.expect(want)
}

func TestAPatchThatWasWholeWhenCutOffStays(t *testing.T) {
	p := newProject(t, "echo old >a; echo old >b")
	want, j, hash := p.state(), p.Begin("p"), sha256.Sum256([]byte("new\n"))
	p.must(errors.Join(j.Save(p.abs("a")), j.Save(p.abs("b"))))
	_, err := j.Expect(map[string]tree.Hash{p.abs("a"): hash, p.abs("b"): hash}, ".scratch-")
	p.sh("echo new >a; echo new >b")
	j.Wrote(p.abs("a"))
	p.must(errors.Join(err, j.log.Close(), j.lock.Close()))

	_, err = p.Mend()
	p.must(err)
	p.sh("grep -q new a; grep -q new b")
	p.undo("p")
	p.expect(want)
}

func TestDamagedContentIsNotWritten(t *testing.T) {
	p := newProject(t, "echo old >a")
	j := p.Begin("p")
	p.write(j, "a", "new")
	p.finish(j)
	packs, _ := filepath.Glob(filepath.Join(p.dir, "*"+packExt))
	p.must(os.WriteFile(packs[0], []byte("garbage"), 0o600))
	p.undo("p", "a")
	p.sh("grep -q new a")
}

func TestContentIsPackedStoredOnceAndCollected(t *testing.T) {
	p := newProject(t, `i=0; while [ $i -lt 300 ]; do i=$((i+1)); echo "content of $i" >f$i; done`)
	files := func() int {
		entries, err := os.ReadDir(p.dir)
		p.must(err)
		return len(entries)
	}
	var sizes []int64
	for _, id := range []string{"1", "2", "3"} {
		p.Store = Open(p.data, p.root)
		j := p.Begin(id)
		p.command(j, "echo "+id+" >f1")
		p.finish(j)
		sizes = append(sizes, p.blobs.size())
	}
	if sizes[2]-sizes[0] != 4 || files() != 10 {
		t.Errorf("sizes %v in %d files", sizes, files())
	}
	p.must(p.Drop("1"))
	p.must(os.WriteFile(filepath.Join(p.dir, "left.tmp"), nil, 0o600))
	p.must(Collect(t.Context(), p.data))
	if files() != 5 {
		t.Errorf("%d files, want a lock, two journals, a pack and its index", files())
	}
	if !p.isCollected() {
		t.Error("the next daily collection would read the journals again")
	}
	p.undo("3")
	p.undo("2")
	p.sh("test $(cat f1) = 1")

	p.must(errors.Join(p.Drop("2"), p.Drop("3"), p.Collect(t.Context())))
	if files() != 1 || p.blobs.size() != 0 {
		t.Errorf("%d files and %d bytes remain", files(), p.blobs.size())
	}
}

func TestTheQuotaCostsTheOldestPromptsTheirUndo(t *testing.T) {
	p := newProject(t, ":")
	p.quota = 3500
	for _, id := range []string{"1", "2", "3", "4"} {
		j := p.Begin(id)
		p.write(j, id, strings.Repeat(id, 1000))
		p.finish(j)
	}
	if size := p.blobs.size(); size != 2000 {
		t.Errorf("the store holds %d bytes", size)
	}
	if report := p.undo("1"); len(report.Notes) != 1 {
		t.Errorf("report %+v", report)
	}
	p.undo("4")
	p.sh("test -e 1 -a ! -e 4")
}

func FuzzLedger(f *testing.F) {
	const odd = "odd \xff\n\"name"
	l, _ := parseLedger(nil)
	l.save(l.add(odd, version{Entry: tree.Entry{Mode: 0o644, Size: 1}, modified: 2, inode: 3, kept: 4}))
	l.mark(span{1, 2})
	l.setRef(0, refChange{gitDir: ".git", name: "refs/heads/a", before: "1"})
	l.beginPart("steer")
	l.note("a note")
	if again, _ := parseLedger(l.unsaved); again.last(odd) == nil || *again.last(odd) != *l.last(odd) {
		f.Fatalf("the change was lost from %q", l.unsaved)
	}
	f.Add(l.unsaved)
	f.Fuzz(func(t *testing.T, data []byte) {
		l, err := parseLedger(data)
		if err != nil {
			return
		}
		for _, c := range l.changes {
			l.save(c)
		}
		again, err := parseLedger(l.unsaved)
		if err != nil || !maps.EqualFunc(again.changes, l.changes, func(a, b *change) bool { return *a == *b }) {
			t.Errorf("%q was not read back: %v", l.unsaved, err)
		}
	})
}

// BenchmarkPrompt times the two snapshots of a prompt that runs a command, on
// 5,000 files of 1 KB: for the project's first such prompt, and for a later one.
func BenchmarkPrompt(b *testing.B) {
	p := newProject(b, ":")
	for i := range 5000 {
		path := p.abs(fmt.Sprintf("pkg%02d/file%04d", i/100, i))
		p.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, fmt.Appendf(nil, "%1000d", i), 0o644)))
	}
	p.user(":")
	for _, name := range []string{"first", "later"} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if name == "first" {
					p.Store = Open(b.TempDir(), p.root)
				}
				j := p.Begin(fmt.Sprint(name, i))
				p.must(j.BeforeCommand(b.Context(), false))
				j.AfterCommand()
				p.finish(j)
			}
		})
	}
}
