package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/reeve/reeve/internal/sys/testenv"
)

// window is a project with a tmux of its own, in which reeve runs as it does for a user.
type window struct {
	*project
	t     *testing.T
	state string // a folder for the socket, and for what is recorded
	runs  int
}

// newWindow makes a repository of files, given as name and content, and serves script as its model.
// A name that starts with ~/ is in the home folder. An empty script leaves reeve without a model.
func newWindow(t *testing.T, script string, files ...string) *window {
	t.Helper()
	testenv.Need(t, "tmux")
	t.Parallel()
	w := &window{project: newProject(t), t: t}
	for i := 0; i < len(files); i += 2 {
		w.write(files[i], files[i+1])
	}
	w.check(w.Repo())
	if script != "" {
		_, err := w.Model(script, modelOptions{})
		w.check(err)
	}
	var err error
	w.state, err = os.MkdirTemp("/tmp", "reeve-tmux-") // a socket's path must be short
	w.check(err)
	w.write(w.state+"/conf", "set -g status off\nset -g history-limit 50000\nset -g escape-time 0\nset -g default-terminal screen-256color\n")
	t.Cleanup(func() {
		_ = w.Command("tmux", "-S", w.state+"/socket", "kill-server").Run()
		w.awaitExit()
		os.RemoveAll(w.state)
	})
	return w
}

func (w *window) check(err error) {
	if w.t.Helper(); err != nil {
		w.t.Fatal(err)
	}
}

func (w *window) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.Home, rest)
	} else if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Dir, name)
}

func (w *window) write(name, content string) { w.check(writeFile(w.path(name), content)) }

func (w *window) read(name string) string {
	data, _ := os.ReadFile(w.path(name)) // a missing file reads as empty
	return string(data)
}

func (w *window) tmux(args ...string) string {
	w.t.Helper()
	out, err := w.Command("tmux", append([]string{"-u", "-S", w.state + "/socket", "-f", w.state + "/conf"}, args...)...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("tmux %s: %v: %s", args[0], err, out)
	}
	return string(out)
}

// start runs a command line that ends in reeve's, on a fresh screen. When reeve ends, the
// screen shows its exit code, and then the terminal's modes for each line that is typed.
func (w *window) start(columns, rows int, command string) {
	w.t.Helper()
	w.runs++
	w.write(w.state+"/run", "cd '"+w.Dir+"'; tmux wait-for recording\n"+
		"sh -c 'echo $$ >"+w.state+"/pid; exec env \"$@\"' sh "+command+"\n"+
		"echo \"exit $?\"; while read -r line; do stty -a | tr ' ' '\\n' | grep -E '^-?(icanon|echo|isig|opost)$' | xargs; done\n")
	w.tmux("new-session", "-d", "-s", w.target(), "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows), "sh "+w.state+"/run", ";",
		"pipe-pane", "-t", w.target(), "cat >"+w.state+"/raw", ";", "wait-for", "-S", "recording")
}

// open starts reeve in a window of the usual size, and waits until it knows its agent or asks something.
func (w *window) open(args string) {
	w.t.Helper()
	w.start(80, 24, "reeve "+args)
	w.see(`^  \w+ · |^┃`)
}

func (w *window) target() string { return "run" + strconv.Itoa(w.runs) }

func (w *window) pid() string { return strings.TrimSpace(w.read(w.state + "/pid")) }

func (w *window) awaitExit() {
	if pid := w.pid(); pid != "" {
		w.check(eventually("reeve to end", func() bool {
			state, _ := w.Command("ps", "-o", "stat=", "-p", pid).Output()
			return len(state) == 0 || strings.Contains(string(state), "Z")
		}))
	}
}

// keys presses keys, by tmux's names.
func (w *window) keys(keys ...string) {
	w.tmux(append([]string{"send-keys", "-t", w.target()}, keys...)...)
}

func (w *window) typeText(text string) { w.keys("-l", "--", text) }

// say types a line and presses Enter.
func (w *window) say(text string) { w.typeText(text + "\r") }

func (w *window) paste(text string) {
	w.write(w.state+"/paste", text)
	w.tmux("load-buffer", w.state+"/paste", ";", "paste-buffer", "-p", "-t", w.target())
}

func (w *window) resize(columns, rows int) {
	w.tmux("resize-window", "-t", w.target(), "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows))
}

// text returns the scrollback and the screen.
func (w *window) text() string { return w.tmux("capture-pane", "-p", "-S", "-", "-t", w.target()) }

// raw returns all that was written to the terminal.
func (w *window) raw() string { return w.read(w.state + "/raw") }

// see waits until the text matches each pattern, and returns it.
func (w *window) see(patterns ...string) (text string) {
	w.t.Helper()
	for _, pattern := range patterns {
		re := regexp.MustCompile("(?m)" + pattern)
		if eventually("", func() bool { text = w.text(); return re.MatchString(text) }) != nil {
			w.t.Fatalf("never saw %q in:\n%s", pattern, text[max(len(text)-6000, 0):])
		}
	}
	return text
}

// spinner matches the row that shows work under way.
var spinner = regexp.MustCompile(`(?m)^  [⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] `)

// idle waits until the last thing printed matches, no work is shown, and the editor is empty.
func (w *window) idle(last string) (text string) {
	w.t.Helper()
	re := regexp.MustCompile("(?m)" + last + `.*\n\n❯.*\n  \w+ · .*\n*\z`)
	if eventually("", func() bool { text = w.text(); return re.MatchString(text) && !spinner.MatchString(text) }) != nil {
		w.t.Fatalf("never idle after %q in:\n%s", last, text[max(len(text)-6000, 0):])
	}
	return text
}

// once fails unless text holds each of parts exactly once.
func (w *window) once(text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if n := strings.Count(text, part); n != 1 {
			w.t.Errorf("%q occurs %d times in:\n%s", part, n, text[max(len(text)-6000, 0):])
		}
	}
}

// asked waits until a request has been saved under name, and matches.
func (w *window) asked(name, pattern string) string {
	w.t.Helper()
	path := filepath.Join(w.Requests, name+".txt")
	if err := awaitFile(path, regexp.MustCompile("(?s)"+pattern)); err != nil {
		w.t.Fatalf("%v; the screen:\n%s", err, w.text())
	}
	return w.read(path)
}

func (w *window) holds(name, want string) {
	if w.t.Helper(); w.read(name) != want {
		w.t.Errorf("%s holds %q, not %q", name, w.read(name), want)
	}
}
