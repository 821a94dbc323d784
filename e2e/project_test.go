package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/reeve/reeve/internal/provider/scripted"
)

// patience is how long a test waits for something that should happen at once.
const patience = time.Minute

// project is a scratch project with a home of its own, in which reeve can run.
type project struct {
	Dir, Home, Requests string
	Env                 []string

	t       testing.TB
	wrapper []string // runs before every command, with that as its further arguments
	mu      sync.Mutex
	counts  map[string]int
	spawned []*background
}

// newProject returns an empty project that is cleaned up with the test.
func newProject(t *testing.T) *project {
	t.Helper()
	return newProjectAt(t, t.TempDir())
}

func newProjectAt(t testing.TB, dir string) *project {
	t.Helper()
	root := t.TempDir()
	p := &project{t: t, Dir: dir, Home: filepath.Join(root, "home"), Requests: filepath.Join(root, "requests"), counts: map[string]int{}}
	tmp := filepath.Join(root, "tmp")
	p.Env = []string{
		"PATH=" + binDir + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + p.Home, "TMPDIR=" + tmp, "REQ=" + p.Requests, "SHELL=/bin/sh", "LANG=C.UTF-8", "TERM=dumb",
		"GIT_CONFIG_NOSYSTEM=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "GORACE=atexit_sleep_ms=0 halt_on_error=1",
	}
	err := errors.Join(os.Mkdir(tmp, 0o755), os.Mkdir(p.Requests, 0o755),
		writeFile(filepath.Join(p.Home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.signalHosts(syscall.SIGTERM) })
	t.Cleanup(p.stopSpawned)
	return p
}

// hosts returns the ids of the background hosts that reeve has started in this project's home.
func (p *project) hosts() (pids []int) {
	folder := filepath.Join(p.Home, ".local/share/reeve/hosts")
	if _, err := os.Stat(folder); err != nil {
		return nil
	}
	processes, _ := exec.Command("ps", "-Aww", "-o", "pid=", "-o", "args=").Output()
	for line := range strings.Lines(string(processes)) {
		if pid, err := strconv.Atoi(strings.Fields(line)[0]); err == nil && strings.Contains(line, " host ") && strings.Contains(line, folder) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// signalHosts ends the project's hosts, and waits until they have gone.
func (p *project) signalHosts(signal syscall.Signal) {
	ending := p.hosts()
	for _, pid := range ending {
		_ = syscall.Kill(pid, signal) // it may be exiting by itself
	}
	gone := func() bool {
		return !slices.ContainsFunc(p.hosts(), func(pid int) bool { return slices.Contains(ending, pid) })
	}
	if err := eventually("the hosts to end", gone); err != nil {
		p.t.Error(err)
	}
}

func (p *project) stopSpawned() {
	for _, b := range p.spawned {
		_, _ = b.finish(syscall.SIGKILL)
	}
	p.spawned = nil
}

// Command returns a command that runs in the project, with its environment.
func (p *project) Command(program string, args ...string) *exec.Cmd {
	if program == "reeve" {
		program = filepath.Join(binDir, program)
	}
	argv := slices.Concat(p.wrapper, []string{program}, args)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = p.Dir, p.Env
	return cmd
}

// Repo makes the project a git repository and commits everything.
func (p *project) Repo() error {
	out, err := p.Command("sh", "-c", "git init -q && git add -A && git commit -q --allow-empty -m start").CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// modelOptions are the flags of the script command `model`.
type modelOptions struct {
	Name               string
	Window, RealWindow int
}

// Model serves a script and makes it the default model. It returns the server's URL.
func (p *project) Model(script string, o modelOptions) (string, error) {
	turns, err := scripted.Parse(strings.NewReader(script))
	if err != nil {
		return "", err
	}
	if o.Name == "" {
		o.Name = "model"
	}
	if o.Window == 0 {
		o.Window = 200_000
	}
	if o.RealWindow == 0 {
		o.RealWindow = o.Window
	}
	server, err := scripted.Start(scripted.Options{
		Turns: turns, Window: o.RealWindow, Received: p.record,
		Values: map[string]string{"WORK": p.Dir, "HOME": p.Home, "REQ": p.Requests},
	})
	if err != nil {
		return "", err
	}
	p.t.Cleanup(server.Close)
	return server.URL, writeFile(filepath.Join(p.Home, ".config/opencode/config.json"), server.Settings(o.Name, o.Window))
}

func (p *project) record(r *scripted.Request, invalid error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	numbered := func(prefix string) string {
		p.counts[prefix]++
		return fmt.Sprint(prefix, p.counts[prefix])
	}
	var names []string
	switch {
	case r.Side:
		names = []string{numbered("side-")}
	case r.Route != "":
		names = []string{"last", numbered(r.Route + "-"), numbered("")}
	default:
		names = []string{"last", numbered("")}
	}
	for _, name := range names {
		base := filepath.Join(p.Requests, name)
		invalid = errors.Join(invalid, writeFile(base+".txt", r.Transcript()), writeFile(base+".json", string(r.Body)))
	}
	if invalid != nil {
		p.t.Errorf("request %s: %v", names[len(names)-1], invalid)
	}
}

// writeFile creates a file and its folders. Nobody sees it half written.
func writeFile(path, content string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path+"~", []byte(content), 0o644), os.Rename(path+"~", path))
}

// eventually waits for another process to make something true.
func eventually(what string, holds func() bool) error {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("gave up waiting for %s", what)
		}
	}
	return nil
}

func awaitFile(path string, pattern *regexp.Regexp) error {
	return eventually(fmt.Sprintf("%s to match %q", path, pattern), func() bool {
		content, err := os.ReadFile(path)
		return err == nil && pattern.Match(content)
	})
}

// awaitUnlocked waits until no process holds a lock on a file, which need not exist.
func awaitUnlocked(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	return eventually("the holders of "+path+" to end", func() bool { return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil })
}

// must ends the test on an error.
func (p *project) must(err error) {
	if p.t.Helper(); err != nil {
		p.t.Fatal(err)
	}
}

func cutSetting(setting string) (name, value string) {
	name, value, _ = strings.Cut(setting, "=")
	return name, value
}
