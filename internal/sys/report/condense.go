package report

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// maxHeld is the most that Condense holds back. Past it, what was held is written out after all.
const maxHeld = 8 << 20

// Condense copies output without what -v added to go test: the lines that announce tests, the results and logs
// of tests that passed or were skipped, and whatever the tests of a package that passed have printed.
// The output of failing and unfinished tests, and all other text, stays.
func Condense(output io.Reader, to io.Writer) error {
	c := &condenser{patterns: patterns{}, out: bufio.NewWriter(to), logs: map[string]*bytes.Buffer{}}
	lines := bufio.NewReaderSize(output, 64<<10)
	var destination io.Writer
	for midLine := false; ; {
		chunk, err := lines.ReadSlice('\n')
		if !midLine {
			destination = c.route(strings.TrimRight(string(chunk), "\r\n"))
		}
		_, writeErr := destination.Write(chunk)
		if destination != c.out {
			c.held += len(chunk)
		}
		if c.held > maxHeld {
			c.release()
			destination = c.out
		}
		midLine = errors.Is(err, bufio.ErrBufferFull)
		if writeErr != nil || err != nil && !midLine {
			c.release()
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return errors.Join(err, c.out.Flush())
		}
	}
}

type condenser struct {
	patterns
	out     *bufio.Writer            // keeps its first error for Flush
	logs    map[string]*bytes.Buffer // what each unfinished test has logged
	printed bytes.Buffer             // what the package's tests have printed, until it is known to fail
	held    int                      // at least the size of logs and printed
	current string                   // the test that log lines belong to
	parent  string                   // see ownResult
	verbose bool                     // the package has announced a test
	failing bool                     // the package's prints are to be shown
	inLog   bool                     // the last line was part of a log
}

// route returns where a line goes.
func (c *condenser) route(line string) io.Writer {
	log := c.logs[c.current]
	c.inLog = log != nil && (c.inLog && strings.HasPrefix(line, goIndent+goIndent) || c.match(`^ {4}\S+:\d+: `, line) != nil)
	if c.inLog {
		return log
	}
	if strings.Contains(line, "=== ") && c.step(c.match(goStep, line)) {
		return io.Discard
	}
	if !c.verbose {
		return c.out
	}
	if strings.Contains(line, "--- ") && c.result(c.match(goResult, line)) {
		return io.Discard
	}
	switch {
	case c.match(goVerdict, line) != nil:
		if strings.HasPrefix(line, "ok") && len(c.logs) == 0 {
			c.printed.Reset()
		}
		c.release()
		c.verbose, c.failing = false, false
	case strings.HasPrefix(line, "panic: "), strings.HasPrefix(line, "fatal error: "):
		c.release()
		c.failing = true
	case strings.HasPrefix(line, "# "):
		// The compiler's errors for another package can arrive in the middle of a test.
		c.failing = true
	case line == "PASS" && len(c.logs) == 0:
		return io.Discard
	}
	return c.prints()
}

// prints returns where text goes that is not go test's own.
func (c *condenser) prints() io.Writer {
	if c.failing {
		c.show(&c.printed)
	} else if len(c.logs) > 0 {
		return &c.printed
	}
	return c.out
}

// step takes a match of goStep, and reports whether the line was go test's own.
func (c *condenser) step(m []string) bool {
	if m == nil || strings.HasPrefix(m[1], goIndent) || !c.verbose && c.match(goTestName, m[3]) == nil {
		return false
	}
	c.unterminated(m[1])
	c.verbose, c.current = true, m[3]
	if m[2] == "RUN" {
		c.logs[m[3]] = &bytes.Buffer{}
	}
	return true
}

// result takes a match of goResult, and reports whether the line was go test's own.
// As without -v, a failure comes before its log.
func (c *condenser) result(m []string) bool {
	if m == nil || !ownResult(m, &c.parent) {
		return false
	}
	c.failing = c.failing || m[2] == "FAIL"
	if m[2] == "FAIL" {
		fmt.Fprintln(c.prints(), m[0])
		if c.logs[m[3]] != nil {
			c.show(c.logs[m[3]])
		}
	} else {
		c.unterminated(m[1])
	}
	delete(c.logs, m[3])
	return true
}

func (c *condenser) unterminated(text string) {
	if strings.TrimSpace(text) != "" {
		fmt.Fprintln(c.prints(), text)
	}
}

// release writes out all that is held, with the name of each test that is unfinished.
func (c *condenser) release() {
	for _, test := range slices.Sorted(maps.Keys(c.logs)) {
		if c.logs[test].Len() > 0 || test == c.current {
			fmt.Fprintln(c.out, "=== RUN  ", test)
			c.show(c.logs[test])
		}
	}
	c.show(&c.printed)
	clear(c.logs)
	c.held = 0
}

// show moves held text to the output.
func (c *condenser) show(held *bytes.Buffer) {
	_, _ = held.WriteTo(c.out) // Flush reports the error
}
