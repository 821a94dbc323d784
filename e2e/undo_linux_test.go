package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestKillLeavesCommandsUndoable runs random commands beside a user and a second session, and
// mostly kills reeve among them. A copy of the project gets only the others' changes.
func TestKillLeavesCommandsUndoable(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		(&undoTrial{project: newProject(t), t: t, random: random, alone: t.TempDir()}).run()
	})
}

type undoTrial struct {
	*project
	t      *testing.T
	random *rand.Rand
	alone  string          // the project as the others alone would have made it
	saved  map[string]bool // by the others, since the prompt began
	serial int
}

// stretch is one command of the agent's, which pauses once while the others act.
type stretch struct {
	first, second []string
	named         []string // what the first steps name
	theirs        string   // the file that the second session writes in the pause
}

var (
	trialFolders = []string{"d", "e", "d/sub", "ignored"}
	trialFiles   = []string{"a", "b", "c.log", ".env", "large", "d/a", "d/b", "d/sub/a", "e/a", "e/sub/a", "ignored/a", "ignored/b"}
)

func (u *undoTrial) pick(from []string) string { return from[u.random.IntN(len(from))] }

// step returns a random command, and the paths that it names. It may well fail.
func (u *undoTrial) step() (line string, named []string) {
	u.serial++
	a, b := u.pick(trialFiles), u.pick(trialFiles)
	forms := []string{
		"echo N >A", "echo N >>A", ": >A", "rm A", "mv A B", "cp A B", "cp -p A B", "ln -f A B", "chmod 750 A", "sed -i s/./N/ A",
		"truncate -s 3 A", "echo N 1<>A", "touch A", "echo N >$TMPDIR/t; mv $TMPDIR/t A", "mv A $TMPDIR/gone-N", "ln -sf $PWD/a A",
		"(cd $(dirname A) && echo N >./$(basename A))", "exec 5>>A; echo N >&5; exec 5>&-",
	}
	if u.random.IntN(4) == 0 {
		a, b = u.pick(trialFolders), u.pick(trialFolders)
		forms = []string{"rm -r A", "mkdir -p A", "mv -T A B", "cp -rT A B", "chmod -R g+w A/*", "find A -type f -delete"}
	}
	return strings.NewReplacer("TMPDIR", "TMPDIR", "A", a, "B", b, "N", fmt.Sprint(u.serial)).Replace(u.pick(forms)), []string{a, b, "a"}
}

func (s stretch) names(file string) bool {
	return slices.ContainsFunc(s.named, func(path string) bool { return file == path || strings.HasPrefix(file, path+"/") })
}

func (u *undoTrial) plan() (stretches []stretch, script string) {
	bash := func(when, line string) string {
		turn, _ := json.Marshal(map[string]any{"when": when, "call": "bash", "args": map[string]string{"command": line}})
		return string(turn) + "\n"
	}
	for i := range 1 + u.random.IntN(4) {
		var s stretch
		for range u.random.IntN(3) {
			line, named := u.step()
			s.first, s.named = append(s.first, line), append(s.named, named...)
		}
		for range 1 + u.random.IntN(8) {
			line, _ := u.step()
			s.second = append(s.second, line)
		}
		if file := u.pick(trialFiles); u.random.IntN(3) == 0 && !s.names(file) {
			s.theirs = file
			script += bash(fmt.Sprint("second-", i), fmt.Sprintf("mkdir -p $(dirname %[1]s); echo theirs-%d >new; mv new %[1]s", file, i))
		}
		pause := fmt.Sprintf(": >$REQ/paused-%[1]d; until [ -e $REQ/go-%[1]d ]; do sleep 0.01; done", i)
		script += bash("first", strings.Join(slices.Concat(s.first, []string{pause}, s.second), "\n"))
		stretches = append(stretches, s)
	}
	return stretches, script
}

// save writes a file as an editor does, in both copies.
func (u *undoTrial) save(file, content string) {
	u.must(errors.Join(writeFile(filepath.Join(u.Dir, file), content), writeFile(filepath.Join(u.alone, file), content)))
}

// interfere has the others act in a command's pause. They keep off what the
// command has only just touched, which a person could not react to so soon.
func (u *undoTrial) interfere(i int, s stretch) {
	for range u.random.IntN(4) {
		u.serial++
		switch file := u.pick(trialFiles); {
		case s.names(file) || u.isEntangled(file):
		case u.random.IntN(4) > 0 || u.saved[file]: // a file that they make and delete again leaves no trace to go by
			u.save(file, fmt.Sprintln("user", u.serial))
			u.saved[file] = true
		case os.Remove(filepath.Join(u.Dir, file)) == nil:
			_ = os.Remove(filepath.Join(u.alone, file))
		}
	}
	if s.theirs != "" && !u.isEntangled(s.theirs) {
		u.saved[s.theirs] = true
		u.output(u.t, "run", "--yes", fmt.Sprint("second-", i))
		u.must(writeFile(filepath.Join(u.alone, s.theirs), fmt.Sprintf("theirs-%d\n", i)))
	}
}

// isEntangled reports whether a file has other names, under which it may just have been touched.
func (u *undoTrial) isEntangled(file string) bool {
	var status syscall.Stat_t
	return syscall.Lstat(filepath.Join(u.Dir, file), &status) == nil && status.Nlink > 1
}

func (u *undoTrial) run() {
	u.saved = map[string]bool{}
	u.save(".gitignore", "*.log\nignored/\nlarge\n")
	for _, file := range trialFiles {
		if u.random.IntN(4) > 0 {
			u.save(file, "old "+file+"\n")
		}
	}
	u.save("large", strings.Repeat("0123456789\n", 500_000))
	u.must(u.Repo())
	stretches, script := u.plan()
	_, err := u.Model(script, modelOptions{})
	u.must(err)
	u.needObserver()

	agent := u.Command("reeve", "run", "--yes", "first")
	u.must(agent.Start())
	defer func() { _ = agent.Process.Kill() }()
	killAt := u.random.IntN(len(stretches) + 1)
	for i, s := range stretches[:min(killAt+1, len(stretches))] {
		u.must(awaitFile(filepath.Join(u.Requests, fmt.Sprint("paused-", i)), regexp.MustCompile("")))
		u.interfere(i, s)
		u.must(writeFile(filepath.Join(u.Requests, fmt.Sprint("go-", i)), ""))
	}
	if killAt < len(stretches) {
		time.Sleep(time.Duration(u.random.IntN(30_000)) * time.Microsecond) // any moment will do
		_ = agent.Process.Kill()
	}
	_ = agent.Wait()
	u.must(eventually("the commands to end", func() bool { return !isInUse(u.Dir) }))

	var sessions []struct{ ID, Title string }
	u.must(json.Unmarshal([]byte(u.output(u.t, "session", "list", "--format", "json")), &sessions))
	id := sessions[slices.IndexFunc(sessions, func(s struct{ ID, Title string }) bool { return s.Title == "first" })].ID
	left := u.files(u.Dir)
	report, _ := u.Command("reeve", "undo", id).CombinedOutput() // which fails if it spared anything
	if got, want := u.files(u.Dir), u.files(u.alone); !maps.Equal(got, want) {
		u.t.Fatalf("after undo:\n%q\nwant\n%q\n%s\n%s", got, want, report, script)
	}
	report, _ = u.Command("reeve", "redo", id).CombinedOutput()
	if got := u.files(u.Dir); !maps.Equal(got, left) {
		u.t.Fatalf("after redo:\n%q\nwant\n%q\n%s\n%s", got, left, report, script)
	}
}

// isInUse reports whether a folder is some process's working folder.
func isInUse(dir string) bool {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	return slices.ContainsFunc(links, func(link string) bool {
		target, _ := os.Readlink(link)
		return strings.HasPrefix(target+"/", dir+"/")
	})
}

// files describes the mode and content of each file and link in a folder.
func (u *undoTrial) files(dir string) map[string]string {
	found := map[string]string{}
	u.must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if entry.Name() == ".git" {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		content, _ := os.Readlink(path)
		if entry.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			content = fmt.Sprintf("%.20s %x", data, crc32.ChecksumIEEE(data))
		}
		found[strings.TrimPrefix(path, dir)] = fmt.Sprint(info.Mode(), " ", content)
		return err
	}))
	return found
}
