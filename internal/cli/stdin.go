package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/internal/engine"
)

// stdinPatience is how long a prompt waits for piped input to begin. CI systems
// often leave standard input open and never write to it.
const stdinPatience = 3 * time.Second

// readPrompt joins the words of the command line and appends piped input.
func (a *app) readPrompt(p *engine.Prompt, args []string) error {
	words := slices.DeleteFunc(slices.Clone(args), func(word string) bool { return word == "-" })
	wait := len(words) < len(args)
	for i, word := range words {
		if len(words) > 1 && strings.Contains(word, " ") {
			words[i] = `"` + strings.ReplaceAll(word, `"`, `\"`) + `"`
		}
	}
	p.Text, p.Mentions = strings.Join(words, " "), true
	switch {
	case wait:
	case isTerminal(a.stdin):
		return nil
	case p.Text != "" && !a.stdinBegins():
		a.warn("standard input was silent for 3 s and is left unread; end the command with - to wait for it")
		return nil
	}
	piped, err := io.ReadAll(io.LimitReader(a.stdin, engine.MaxPrompt+1))
	if err != nil && !errors.Is(err, unix.EBADF) {
		return fmt.Errorf("reading standard input: %w", err)
	}
	if p.Piped = string(piped); p.Text != "" && p.Piped != "" {
		p.Text += "\n"
	}
	p.Text += p.Piped
	return nil
}

// stdinBegins waits for input or its end, without taking any of it.
func (a *app) stdinBegins() bool {
	fds := []unix.PollFd{{Fd: int32(a.stdin.Fd()), Events: unix.POLLIN}}
	for deadline := time.Now().Add(stdinPatience); ; {
		ready, err := unix.Poll(fds, int(max(time.Until(deadline).Milliseconds(), 0)))
		if !errors.Is(err, unix.EINTR) {
			return err != nil || ready > 0
		}
	}
}
