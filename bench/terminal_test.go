package bench

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/front/tui/term"
	"github.com/reeve/reeve/internal/front/tui/transcript"
	"github.com/reeve/reeve/internal/provider/scripted"
)

// terminal is the interface in a pseudo-terminal of 120 columns by 40 rows.
type terminal struct {
	*project
	cmd     *exec.Cmd
	pty     *os.File
	output  chan []byte
	started time.Time
}

func (p *project) openTerminal(turns []scripted.Turn) (t *terminal, leave func()) {
	server, err := scripted.Start(scripted.Options{Turns: turns})
	p.check(err)
	t = &terminal{project: p, cmd: p.command(), output: make(chan []byte, 1<<16)}
	t.cmd.Env = append(t.cmd.Env, "TERM=xterm-256color", "OPENCODE_CONFIG_CONTENT="+server.Settings("model", p.window))
	t.started = time.Now()
	t.pty, err = pty.StartWithSize(t.cmd, &pty.Winsize{Cols: 120, Rows: 40})
	p.check(err)
	go t.listen()
	return t, func() {
		started := family(t.cmd.Process.Pid)[1:]
		t.press("\x15\x04")
		p.check(t.cmd.Wait())
		for _, pid := range started { // the host exits by itself, and must not write to a folder that is being removed
			for stat := []byte{}; !bytes.Contains(stat, []byte(") Z")) && err == nil; time.Sleep(time.Millisecond) {
				stat, err = os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			}
			err = nil
		}
		t.pty.Close()
		server.Close()
	}
}

// listen collects the output, and answers the interface's questions as a terminal would.
func (t *terminal) listen() {
	defer close(t.output)
	for buffer := make([]byte, 64<<10); ; {
		n, err := t.pty.Read(buffer)
		if err != nil {
			return
		}
		if bytes.Contains(buffer[:n], []byte("\x1b[c")) {
			_, _ = t.pty.WriteString("\x1b]11;rgb:0000/0000/0000\a\x1b[?62c")
		}
		t.output <- bytes.Clone(buffer[:n])
	}
}

func (t *terminal) press(keys string) {
	_, err := t.pty.WriteString(keys)
	t.check(err)
}

// await reads until want has been written.
func (t *terminal) await(want string) {
	var seen []byte
	for !bytes.Contains(seen, []byte(want)) {
		select {
		case more, open := <-t.output:
			if !open {
				t.b.Fatalf("reeve ended before it wrote %q: %q", want, seen)
			}
			seen = append(seen[max(len(seen)-len(want), 0):], more...)
		case <-time.After(time.Minute):
			t.b.Fatalf("reeve never wrote %q", want)
		}
	}
}

// written returns how many bytes are written in the next while.
func (t *terminal) written(while time.Duration) (n int) {
	for end := time.After(while); ; {
		select {
		case more := <-t.output:
			n += len(more)
		case <-end:
			return n
		}
	}
}

// cpu returns the time that the terminal and its host have run. It is 0 outside Linux.
func (t *terminal) cpu() (sum time.Duration) {
	var threads []string
	for _, pid := range family(t.cmd.Process.Pid) {
		own, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
		threads = append(threads, own...)
	}
	for _, thread := range threads {
		stat, _ := os.ReadFile(thread)
		field, _, _ := strings.Cut(string(stat), " ")
		ns, _ := strconv.Atoi(field)
		sum += time.Duration(ns)
	}
	return sum
}

// BenchmarkTerminalStart times the editor's first echo, then watches it do nothing after one turn.
func BenchmarkTerminalStart(b *testing.B) {
	const idle = 2 * time.Second
	p := newProject(b, 200)
	measure(b, func() figures {
		r := p.converse(nil)
		t, leave := p.openTerminal([]scripted.Turn{{Text: "finished"}})
		defer leave()
		t.await("❯")
		t.press("§")
		t.await("§")
		usable := time.Since(t.started)
		t.press("\r")
		t.await("% of context")
		t.written(idle / 4)
		before := t.cpu()
		return figures{
			"prompt_ms": ms(usable), "run_first_request_ms": ms(r.arrived[0].Sub(r.started)),
			"idle_B": float64(t.written(idle)), "idle_cpu_ms/s": ms(t.cpu()-before) / idle.Seconds(), "terminal_MiB": peakMiB(t.cmd.Process.Pid),
		}
	})
}

// BenchmarkTerminalTwenty starts twenty sessions from one terminal. Each has run a command and
// edited a file, and is in the middle of a reply when the memory of all processes is read.
func BenchmarkTerminalTwenty(b *testing.B) {
	const sessions = 20
	measure(b, func() figures {
		p := newProject(b, 200)
		finish := filepath.Join(p.home, "finish")
		var turns []scripted.Turn
		for i := range sessions {
			for _, turn := range []scripted.Turn{
				call("bash", map[string]any{"command": "ls -R"}),
				call("write", map[string]any{"filePath": fmt.Sprint("new", i), "content": "new\n"}),
				{Text: fmt.Sprintf("Halfway%02d.", i), Call: call("read", map[string]any{"filePath": fileName(i)}).Call},
				{Text: "finished", Until: finish},
			} {
				turn.When = fmt.Sprintf("JOB%02d", i)
				turns = append(turns, turn)
			}
		}
		t, leave := p.openTerminal(turns)
		defer leave()
		t.await("❯")
		for i := range sessions {
			t.press(fmt.Sprintf("JOB%02d\r", i))
			t.await(fmt.Sprintf("Halfway%02d.", i))
			t.press("/new\r")
			t.await("New session")
		}
		pid := t.cmd.Process.Pid
		result := figures{"all_MiB": familyMiB(pid, "smaps_rollup", "Pss"), "sum_of_peaks_MiB": peakMiB(pid)}
		p.check(os.WriteFile(finish, nil, 0o644))
		return result
	})
}

// BenchmarkTerminalKey types after a short conversation and after a long one.
func BenchmarkTerminalKey(b *testing.B) {
	const keys = 400
	for _, messages := range []int{2, 2000} {
		b.Run(fmt.Sprint(messages), func(b *testing.B) {
			p := newProject(b, messages/2)
			p.window = 10_000_000
			var turns []scripted.Turn
			for i := range messages/2 - 1 {
				turns = append(turns, call("read", map[string]any{"filePath": fileName(i)}))
			}
			measure(b, func() figures {
				t, leave := p.openTerminal(append(turns, scripted.Turn{Text: "finished"}))
				defer leave()
				t.await("❯")
				t.press("work\r")
				t.await("finished")
				t.written(time.Second)
				before, latencies := t.cpu(), make([]float64, keys)
				for i := range latencies {
					began := time.Now()
					t.press([]string{"x", "\x7f"}[i%2])
					t.await("\x1b[?2026l") // the end of a frame
					latencies[i] = ms(time.Since(began))
				}
				return figures{"key_ms": median(latencies), "key_cpu_ms": ms(t.cpu()-before) / keys, "terminal_MiB": peakMiB(t.cmd.Process.Pid)}
			})
		})
	}
}

// BenchmarkTerminalToken draws a frame for every token, which is the worst case, from early or late in one reply.
func BenchmarkTerminalToken(b *testing.B) {
	tokens := strings.SplitAfter("- One **line** of a reply, with `code` and enough words in it to be typical.\n", " ")
	for _, line := range []int{5, 5000} {
		b.Run(fmt.Sprint("line", line), func(b *testing.B) {
			measure(b, func() figures {
				t := transcript.Transcript{Width: 119}
				screen := term.Screen{Theme: style.NewTheme(style.Dark, true), Width: 120, Height: 40, Out: io.Discard}
				write := func(lines int) {
					for i := range lines * len(tokens) {
						t.Apply(chat.DeltaEvent.New(chat.Delta{Type: chat.TextPart, Text: tokens[i%len(tokens)]}))
						screen.Print(t.Take()...)
						_ = screen.Draw(term.Frame{Rows: t.Live(1, nil, 30)})
					}
				}
				write(line)
				const lines = 20
				began := time.Now()
				write(lines)
				return figures{"token_us": 1000 * ms(time.Since(began)) / float64(lines*len(tokens))}
			})
		})
	}
}
