package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reeve/reeve/internal/host/fleet/fleettest"
	"github.com/reeve/reeve/internal/provider/scripted"
)

// BenchmarkFleet runs 40 independent steps, each of which waits 2 s for its
// model and writes a file, on one worker and on four. A worker has one slot.
func BenchmarkFleet(b *testing.B) {
	cluster, program := fleettest.Start(b), filepath.Join(binDir, "reeve-fleet")
	build := exec.Command("go", "build", "-o", program, "../cmd/reeve-fleet")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	newProject(b, 0).check(build.Run())
	measure(b, func() figures {
		one, four := onFleet(b, cluster, program, 1), onFleet(b, cluster, program, 4)
		return figures{"one_s": one, "four_s": four, "speedup": one / four}
	})
}

func onFleet(b *testing.B, cluster *fleettest.Cluster, program string, workers int) (seconds float64) {
	p, plan := newProject(b, 100), "concurrency: 8\nsteps:\n"
	var turns []scripted.Turn
	for i := range 40 {
		write := call("write", map[string]any{"filePath": fmt.Sprint("made", i), "content": "done\n"})
		write.When, write.DelayMS = fmt.Sprintf("STEP-%d.", i), 2000
		turns = append(turns, write, scripted.Turn{When: write.When, Text: "The file is written."})
		plan += fmt.Sprintf("  - {id: s%d, prompt: %s, checks: [test -f made%[1]d]}\n", i, write.When)
	}
	p.write("plan.yaml", plan)
	model, err := scripted.Start(scripted.Options{Turns: turns})
	p.check(err)
	defer model.Close()
	queue := fmt.Sprint("queue-", time.Now().UnixNano())
	for range workers {
		worker := cluster.Worker(program, model.Settings("model", p.window), "--slots", "1", "--queue", queue)
		defer worker.Kill()
		for !strings.Contains(worker.Output(), "waiting for work") {
			time.Sleep(10 * time.Millisecond)
		}
	}
	run := p.command("run", "plan.yaml", "--address", cluster.Address, "--remote", cluster.Remote, "--queue", queue)
	run.Path = program
	began := time.Now()
	if out, err := run.CombinedOutput(); err != nil || !strings.Contains(string(out), "40 of 40 steps passed") {
		b.Fatalf("%v: %s", err, out)
	}
	return time.Since(began).Seconds()
}
