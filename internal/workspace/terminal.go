package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/screen"
	"github.com/reeve/reeve/internal/sys/text"
)

// ErrNoTerminal is returned for typing to a command that has no terminal.
var ErrNoTerminal = errors.New("it has no terminal to type in; start it again with tty: true")

// terminal is the log of a command that runs in one. Lines reach the capture when
// they leave the screen, since until then the program may draw over them.
type terminal struct {
	capture *capture
	keys    *os.File
	request policy.Request // under which the command was allowed

	mu      sync.Mutex
	screen  *screen.Screen
	changed time.Time
	printed bool
	closed  bool

	typing sync.Mutex
	typed  string // the latest keys, which a shell may not have acted on yet
}

// attachTerminal has a launch run in a terminal. The caller closes l.Stdin once it has started.
func attachTerminal(p *Process, l *launch, output *capture, request policy.Request) (err error) {
	if l.Stdin, p.Stdin, err = os.Pipe(); err != nil {
		return err
	}
	t := &terminal{capture: output, keys: p.Stdin, request: request, changed: time.Now()}
	t.screen = screen.New(sandbox.TerminalRows, sandbox.TerminalColumns)
	t.screen.History, t.screen.Replies = output, keyboard{t.keys, 10 * time.Millisecond}
	// Python's newer prompt redraws its line and indents by itself, which spoils typed blocks.
	p.log, l.Argv, l.Env = t, sandbox.InTerminal(l.Argv), overlayEnv(l.Env, []string{"TERM=xterm", "PYTHON_BASIC_REPL=1"})
	return nil
}

// keyboard gives up on a program that does not read its input.
type keyboard struct {
	pipe     *os.File
	patience time.Duration
}

func (k keyboard) Write(p []byte) (int, error) {
	_ = k.pipe.SetWriteDeadline(time.Now().Add(k.patience)) // a closed pipe fails the write too
	return k.pipe.Write(p)
}

func (t *terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(p) > 0 {
		t.changed, t.printed = time.Now(), true
	}
	return t.screen.Write(p)
}

func (t *terminal) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	_, _ = io.WriteString(t.capture, t.screen.String()) // a capture takes everything
	closeFiles(t.keys)
	return t.capture.Close()
}

func (t *terminal) mute() { t.capture.mute() }

func (t *terminal) outcome() Outcome {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return t.capture.outcome()
	}
	return t.capture.outcomeWith(t.screen.String())
}

// Type sends keys to a command's terminal, a line feed as the Enter key. Whatever
// in them a shell could run is first judged as a command.
func (w *Workspace) Type(ctx context.Context, p *Process, keys string) error {
	t, ok := p.log.(*terminal)
	if !ok {
		return ErrNoTerminal
	}
	t.typing.Lock()
	defer t.typing.Unlock()
	keys = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(keys)
	rights := w.commandRights()
	lines, unfinished := w.shellLines(t.typed+keys, t.request.Dir)
	for _, line := range lines {
		request := t.request
		request.Tool, request.Target = w.tool, line
		if err := rights.Check(ctx, w.callID, request); err != nil {
			return err
		}
	}
	t.typed = unfinished
	t.mu.Lock()
	t.changed = time.Now()
	t.mu.Unlock()
	if _, err := io.WriteString(keyboard{t.keys, 10 * time.Second}, strings.ReplaceAll(keys, "\n", "\r")); err != nil {
		return fmt.Errorf("the program did not take all of the text, so look at its output before you type more: %w", err)
	}
	return nil
}

// shellLines returns the runs of entered lines that a shell would take as commands.
// What follows the last of them may become one with further keys.
func (w *Workspace) shellLines(typed, dir string) (commands []string, unfinished string) {
	const longestRun, remembered = 20, 4096 // lines, and bytes
	var pending []string
	for line := range strings.Lines(typed) {
		pending = append(pending[max(len(pending)-longestRun, 0):], line)
		for from := 0; from < len(pending) && strings.HasSuffix(line, "\n"); from++ {
			run := strings.Join(pending[from:], "")
			if _, err := shell.Analyse(run, dir, w.project.Config.Env); err != nil && !errors.As(err, new(shell.LimitError)) {
				continue
			}
			if run = strings.TrimSpace(run); run != "" {
				commands = append(commands, run)
			}
			pending = pending[:from]
		}
	}
	return commands, text.Tail(strings.Join(pending, ""), remembered)
}

// Prompts reports whether the screen of a command in a terminal ends in a prompt.
func (p *Process) Prompts() bool {
	t, ok := p.log.(*terminal)
	if !ok {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.Prompting()
}

// Settle waits until a command in a terminal has exited or seems to wait for keys, and
// reports whether it has exited. It gives up after a while on one that keeps printing.
func (p *Process) Settle(ctx context.Context, patience time.Duration) (exited bool) {
	// A screen that does not end in a prompt is more likely at work, and gets longer.
	// A program that has printed nothing yet is most likely still starting, and gets longest.
	const atPrompt, elsewhere, blank = 400 * time.Millisecond, 3 * time.Second, 20 * time.Second
	const glance = 25 * time.Millisecond
	t, ok := p.log.(*terminal)
	for limit := time.After(patience); ok; {
		select {
		case <-p.exited:
			return true
		case <-ctx.Done():
			return false
		case <-limit:
			return false
		case <-time.After(glance):
		}
		t.mu.Lock()
		quiet, prompting := time.Since(t.changed), t.screen.Prompting()
		starting := quiet < blank && !t.printed
		t.mu.Unlock()
		ok = starting || quiet < atPrompt || quiet < elsewhere && !prompting
	}
	return false
}
