package sandbox

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/creack/pty"
)

// terminalFlag makes this program the terminal of another.
const terminalFlag = "-sandbox-terminal"

// The size of the terminal that [InTerminal] gives a program.
const (
	TerminalRows    = 50
	TerminalColumns = 160
)

// InTerminal returns a command line that runs argv in a new pseudo-terminal: its input is
// typed there, and its output is what the terminal is sent. The terminal is made
// inside the sandbox, so the program can open it by name and can reach no other.
func InTerminal(argv []string) []string {
	return append([]string{executable(), terminalFlag}, argv...)
}

// beTerminal runs a program in a terminal, and returns its exit code.
func beTerminal(argv []string) int {
	// drainTime bounds the wait for output while something that the program left behind holds the terminal.
	const drainTime = time.Second
	cmd := exec.Command(argv[0], argv[1:]...)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: TerminalRows, Cols: TerminalColumns})
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot run it in a terminal:", err)
		return cannotRun
	}
	drained := make(chan struct{})
	go func() { _, _ = io.Copy(terminal, os.Stdin) }()
	go func() {
		_, _ = io.Copy(os.Stdout, terminal) // it ends with an error once nobody holds the terminal
		close(drained)
	}()
	code := waitFor(cmd)
	select {
	case <-drained:
	case <-time.After(drainTime):
	}
	return code
}
