package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reeve/reeve/internal/sys/testenv"
)

const (
	// killedPlan has steps side by side, a fan-in and a nested plan.
	killedPlan = `{steps: [
		{id: a, prompt: STEP-a, checks: [test -s a]}, {id: b, prompt: STEP-b, checks: [test -s b]},
		{id: c, prompt: STEP-c, blocked_by: [a, b], checks: [test -s a -a -s b -a -s c]},
		{id: both, blocked_by: [a], checks: [test -s d -a -s e], steps: [
			{id: d, prompt: STEP-d, checks: [test -s d]}, {id: e, prompt: STEP-e, blocked_by: [d], checks: [test -s d -a -s e]}]}]}`
	killedSteps = "abcde"

	// killedWork shows if it is done twice, changes a file that all steps share, makes
	// a merge long enough to be hit, and leaves a process that a lock would give away.
	killedWork = `echo once >>%[1]c; sed -i.old 's/^%[1]c.*/& done/' shared; rm shared.old old-%[1]c
		mkdir many-%[1]c; for i in $(seq %[2]d); do echo $i >many-%[1]c/$i; done
		exec 9<$WORK/plan.yaml; flock -s 9; sleep 600 >/dev/null 2>&1 &`
	killedFiles = 20
)

// TestPlanSurvivesKills kills a plan and then its first resumption, each a seeded
// moment after a seeded change in a step's status.
func TestPlanSurvivesKills(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		testenv.Need(t, "flock")
		k := newPlanKiller(t, random)
		k.run(1+random.IntN(23), "run", "plan.yaml")
		k.run(1+random.IntN(8), "resume")
		k.run(0, "resume", "--require", "proven")
		k.inspect()
	})
}

type planKiller struct {
	*project
	random *rand.Rand
	script string
	want   map[string]string // the project's files at the end
	done   map[string]bool   // the steps whose checks have passed
}

func newPlanKiller(t *testing.T, random *rand.Rand) *planKiller {
	k := &planKiller{project: newProject(t), random: random, done: map[string]bool{}}
	files := map[string]string{"plan.yaml": killedPlan}
	k.want = maps.Clone(files)
	for _, id := range killedSteps {
		work := fmt.Sprintf(killedWork, id, killedFiles)
		k.script += fmt.Sprintf(`{"when": "STEP-%c", "call": "bash", "args": {"command": %q}}`, id, work)
		files["old-"+string(id)], k.want[string(id)] = string(id), "once\n"
		files["shared"] += string(id) + "\n\n"
		k.want["shared"] += string(id) + " done\n\n"
		for i := 1; i <= killedFiles; i++ {
			k.want[fmt.Sprintf("many-%c/%d", id, i)] = fmt.Sprintln(i)
		}
	}
	for name, content := range files {
		k.must(writeFile(filepath.Join(k.Dir, name), content))
	}
	return k
}

// run runs a plan command with a fresh model, and kills it after this many changes of status, if not 0.
func (k *planKiller) run(changes int, args ...string) {
	_, err := k.Model(k.script, modelOptions{})
	k.must(err)
	cmd := k.Command("reeve", slices.Concat([]string{"plan"}, args, []string{"--format", "json"})...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	k.must(err)
	k.must(cmd.Start())
	lines := bufio.NewScanner(stdout)
	for lines.Buffer(nil, 1<<20); lines.Scan(); {
		var event struct {
			Progress struct{ Step, Status, Detail string } `json:"plan.step"`
		}
		p := &event.Progress
		if json.Unmarshal(lines.Bytes(), &event) != nil || p.Step == "" {
			continue
		}
		if p.Status == "working" && k.done[p.Step] || p.Status == "failed" {
			k.t.Errorf("plan %s: step %s is %s %s; its checks had passed: %v", args[0], p.Step, p.Status, p.Detail, k.done[p.Step])
		}
		k.done[p.Step] = k.done[p.Step] || p.Status == "checked"
		if changes--; changes == 0 {
			within := 5 * time.Millisecond
			if p.Status == "working" {
				within *= 10
			}
			time.AfterFunc(time.Duration(k.random.Int64N(int64(within))), func() { _ = cmd.Process.Kill() })
		}
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() > 0 {
		k.t.Fatalf("plan %s: %v: %s", args[0], cmd.ProcessState, &stderr)
	}
	k.must(awaitUnlocked(filepath.Join(k.Dir, "plan.yaml")))
}

// inspect compares the working tree with what the plan should leave, and looks for worktrees.
func (k *planKiller) inspect() {
	k.must(fs.WalkDir(os.DirFS(k.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(k.Dir, name))
		if want, wanted := k.want[name]; !wanted || string(content) != want {
			k.t.Errorf("%s holds %q, not %q", name, content, want)
		}
		delete(k.want, name)
		return err
	}))
	if len(k.want) > 0 {
		k.t.Errorf("lost: %v", slices.Sorted(maps.Keys(k.want)))
	}
	work, _ := filepath.Glob(filepath.Join(k.Home, ".local/share/reeve/worktrees/*/work"))
	if len(work) != 1 {
		k.t.Fatalf("the folders of worktrees are %v", work)
	}
	if left, err := os.ReadDir(work[0]); err != nil || len(left) > 0 {
		k.t.Errorf("worktrees are left: %v %v", left, err)
	}
}
