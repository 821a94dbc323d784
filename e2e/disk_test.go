package e2e

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reeve/reeve/internal/sys/testenv"
)

// disk is a small file system in a mount namespace that a project's commands enter.
type disk struct {
	t     *testing.T
	p     *project
	point string
}

// onDisk mounts an empty disk on a folder, as the project's commands see it from now on.
func onDisk(t *testing.T, p *project, point string) disk {
	testenv.Need(t, "unshare")
	testenv.Need(t, "nsenter")
	holder := exec.Command("unshare", "-Urm", "sh", "-c", `mkdir -p "$0" && mount -t tmpfs tmpfs "$0" && echo ready && cat`, point)
	_, _ = holder.StdinPipe() // cat holds the namespace until this closes
	ready, _ := holder.StdoutPipe()
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = holder.Process.Kill(), holder.Wait() })
	if !bufio.NewScanner(ready).Scan() {
		testenv.Missing(t, "user namespaces")
	}
	p.wrapper = []string{"nsenter", "-U", "-m", "--preserve-credentials", "-t", fmt.Sprint(holder.Process.Pid), "sh", "-c", `cd "$0" && exec "$@"`, p.Dir}
	return disk{t, p, point}
}

func (d disk) remount(options string) {
	d.t.Helper()
	// For a moment after a sandbox has ended, the kernel still holds the folders that were removed with it.
	err := eventually("the disk to be remounted "+options, func() bool {
		return d.p.Command("mount", "--options-mode=ignore", "-o", "remount,"+options, d.point).Run() == nil
	})
	if err != nil {
		d.t.Fatal(err)
	}
}

// TestFullDiskLosesNothing lets the data folder fill at a seeded size.
func TestFullDiskLosesNothing(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		p := workProject(t)
		d := onDisk(t, p, filepath.Join(p.Home, ".local"))
		d.remount(fmt.Sprintf("size=%dk", 4+random.IntN(1200)))
		run := watchRun(t, p, "WORK", nil)
		t.Logf("exit %d after %q", run.code, run.last)
		if run.code != 1 || !strings.Contains(run.stderr, "check that the disk has room") {
			t.Errorf("exit %d: %s", run.code, run.stderr)
		}
		checkFiles(t, p)
		d.remount("size=64m")
		if len(run.parts) > 0 {
			checkResumes(t, p, run)
		} else {
			p.output(t, "run", "RESUME")
		}
	})
}

func TestFullProjectDiskKeepsFilesWhole(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	large := strings.Repeat("0123456789", 20_000)
	if _, err := p.Model(`{"call": "edit", "args": {"filePath": "a.txt", "oldString": "old", "newString": "`+large+`"}}
		{"call": "apply_patch", "args": {"patchText": "*** Begin Patch\n*** Update File: a.txt\n@@\n-old\n+new\n*** Add File: b.txt\n+`+large+`\n*** End Patch"}}`, modelOptions{}); err != nil {
		t.Fatal(err)
	}
	onDisk(t, p, p.Dir).remount("size=64k")
	out, err := p.Command("sh", "-c", "echo old > a.txt && reeve run FILL >/dev/null 2>&1 && ls -A && cat a.txt").CombinedOutput()
	if err != nil || string(out) != "a.txt\nold\n" {
		t.Errorf("%v: the project holds %.200q", err, out)
	}
	if told, _ := os.ReadFile(filepath.Join(p.Requests, "last.txt")); strings.Count(string(told), "no space left on device") != 2 {
		t.Errorf("the model was not told why, each time: %s", strings.ReplaceAll(string(told), large, "…"))
	}
}

func TestReadOnlyDataFolder(t *testing.T) {
	t.Parallel()
	p := workProject(t)
	d := onDisk(t, p, filepath.Join(p.Home, ".local"))
	run := watchRun(t, p, "WORK", nil)
	d.remount("ro")
	if refused := watchRun(t, p, "RESUME", nil); refused.code != 1 || !strings.Contains(refused.stderr, "XDG_DATA_HOME") {
		t.Errorf("exit %d: %s", refused.code, refused.stderr)
	}
	if _, err := os.Stat(filepath.Join(p.Requests, "RESUME-1.txt")); err == nil {
		t.Error("a prompt that could not be stored was sent")
	}
	// What is stored can still be rescued.
	if export := p.output(t, "export", run.session); !strings.Contains(export, "Step 4.") {
		t.Errorf("exported %.300q", export)
	}
	d.remount("rw")
	checkResumes(t, p, run)
}
