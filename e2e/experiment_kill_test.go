package e2e

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/reeve/reeve/internal/sys/testenv"
)

const (
	// markingCheck leaves a mark as it begins and as it ends. It notes in an ignored folder which
	// versions it met, and leaves a process that a lock would give away.
	markingCheck = `printf . >>$TMPDIR/marks; grep -c twice sum.sh sum_test.sh >>out/met
		exec 9>>$TMPDIR/lock; flock -s 9; sleep 600 >/dev/null 2>&1 &
		trap 'printf . >>$TMPDIR/marks' EXIT; sh sum_test.sh`
	marksOfAProof = 6

	featureWork = `{"call": "bash", "args": {"command": "echo 'twice() { sum $1 $1; }' >>sum.sh; echo '[ \"$(twice 2)\" = 4 ]' >>sum_test.sh"}}`
)

// TestKillLeavesNoExperimentBehind kills a run a seeded moment after one of its checks has begun or ended.
func TestKillLeavesNoExperimentBehind(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		testenv.Need(t, "flock")
		p := newProject(t)
		for name, content := range map[string]string{
			"sum.sh": "sum() { echo $(($1 + $2)); }\n", "sum_test.sh": ". ./sum.sh\n", ".gitignore": "out/\n", "out/met": "",
		} {
			p.must(writeFile(filepath.Join(p.Dir, name), content))
		}
		p.must(p.Repo())
		_, err := p.Model(featureWork, modelOptions{})
		p.must(err)
		if random.IntN(2) == 0 && runtime.GOOS == "linux" { // a view is then a copy
			p.wrapper = []string{filepath.Join(binDir, "no-namespaces")}
		}

		run := p.Command("reeve", "run", "--check", markingCheck, "Add twice")
		p.must(run.Start())
		defer func() { _ = run.Process.Kill() }()
		tmp := filepath.Join(p.Home, "../tmp")
		p.must(awaitFile(filepath.Join(tmp, "marks"), regexp.MustCompile(".{"+strconv.Itoa(1+random.IntN(marksOfAProof))+"}")))
		time.Sleep(time.Duration(random.Int64N(int64(20 * time.Millisecond)))) // any moment will do
		_, _ = run.Process.Kill(), run.Wait()
		p.must(awaitUnlocked(filepath.Join(tmp, "lock")))

		if met, _ := os.ReadFile(filepath.Join(p.Dir, "out/met")); strings.Contains(string(met), ":0") {
			t.Errorf("a check on old files wrote to the project: %q", met)
		}
		if changes, err := p.Command("git", "diff", "--numstat").Output(); string(changes) != "1\t0\tsum.sh\n1\t0\tsum_test.sh\n" {
			t.Errorf("the project has the changes %q: %v", changes, err)
		}
		if !run.ProcessState.Exited() && !strings.Contains(p.output(t, "export"), `"receipt"`) {
			p.output(t, "run", "--continue", "--require", "proven", "Go on")
		}

		views := filepath.Join(p.Home, ".local/share/reeve/views/*")
		left, _ := filepath.Glob(views)
		for _, view := range left { // a young one is spared
			p.must(os.Chtimes(view, time.Time{}, time.Now().Add(-time.Hour)))
		}
		t.Logf("%s, and left %d views", run.ProcessState, len(left))
		p.output(t, "gc")
		if left, _ = filepath.Glob(views); left != nil {
			t.Errorf("views are left: %v", left)
		}
	})
}
