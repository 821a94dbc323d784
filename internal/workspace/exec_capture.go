package workspace

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/reeve/reeve/internal/guard/policy/protect"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	// Together the two ends leave room for notes in a tool result of 50 KB. The
	// tail is the longer, since that is where most programs sum up.
	headSize = 16_000
	tailSize = 32_000
	// longLine is the most that is held back in wait for the end of a line, and
	// longSecret how much of that stays, lest a secret be split.
	longLine   = 64 << 10
	longSecret = 8 << 10
	// Live output gets liveBudget bytes in each liveWindow.
	liveBudget = 16 << 10
	liveWindow = 100 * time.Millisecond
)

// capture keeps the two ends of a command's output in constant memory, and the
// rest in a file. It masks the output before it cuts or stores any, because
// half a secret could not be recognised later.
type capture struct {
	mask        func(string) string
	createSpill func() (*os.File, error)

	mu         sync.Mutex
	partial    []byte // an unfinished line
	head, tail []byte // tail holds what follows head, and drops its start
	size       int64
	redacted   bool // the output has the marker of a protected segment

	spill     *os.File
	spillPath string
	spillSize int64
	spillErr  error

	live       func(string)
	liveSince  time.Time
	liveLength int
}

func (c *capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	end := max(bytes.LastIndexByte(p, '\n'), bytes.LastIndexByte(p, '\r')) + 1
	if end > 0 {
		c.keep(c.mask(string(c.partial) + string(p[:end])))
		c.partial = c.partial[:0]
	}
	if c.partial = append(c.partial, p[end:]...); len(c.partial) > longLine {
		masked := c.mask(string(c.partial))
		first := text.Head(masked, len(masked)-longSecret)
		c.keep(first)
		c.partial = append(c.partial[:0], masked[len(first):]...)
	}
	return len(p), nil
}

func (c *capture) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.keep(c.mask(string(c.partial)))
	c.partial = nil
	if c.spill == nil {
		return nil
	}
	return c.spill.Close()
}

// mute ends the live output.
func (c *capture) mute() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.live = nil
}

func (c *capture) keep(s string) {
	if s == "" {
		return
	}
	c.show(s)
	c.redacted = c.redacted || strings.Contains(s, protect.Marker)
	if c.size += int64(len(s)); c.size > headSize+tailSize {
		c.save(s)
	}
	n := min(len(s), headSize-len(c.head))
	c.head, c.tail = append(c.head, s[:n]...), append(c.tail, s[n:]...)
	if len(c.tail) > 2*tailSize {
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)-tailSize:])]
	}
}

func (c *capture) show(s string) {
	if c.live == nil {
		return
	}
	if now := time.Now(); now.Sub(c.liveSince) > liveWindow {
		c.liveSince, c.liveLength = now, 0
	}
	room := liveBudget - c.liveLength
	c.liveLength += len(s)
	if len(s) <= room {
		c.live(plain(s))
	} else if room >= 0 {
		c.live(plain(text.Head(s, room)) + "…\n")
	}
}

// save adds s to the spill file, which it starts with all that came before.
func (c *capture) save(s string) {
	if c.spill == nil && c.spillErr == nil {
		if c.spill, c.spillErr = c.createSpill(); c.spillErr == nil {
			c.spillPath, s = c.spill.Name(), string(c.head)+string(c.tail)+s
		}
	}
	if c.spillErr == nil && c.spillSize < maxSpill {
		var n int
		n, c.spillErr = c.spill.WriteString(text.Head(s, int(maxSpill-c.spillSize)))
		c.spillSize += int64(n)
	}
}

// outcome fills in the fields that describe the output so far.
func (c *capture) outcome() Outcome { return c.outcomeWith("") }

// outcomeWith is outcome as it would be if more were written.
func (c *capture) outcomeWith(more string) Outcome {
	c.mu.Lock()
	defer c.mu.Unlock()
	partial := c.mask(string(c.partial) + more)
	both := string(c.head) + string(c.tail) + partial
	size := c.size + int64(len(partial))
	if size <= headSize+tailSize {
		return Outcome{Output: plain(both)}
	}
	head, tail := text.Head(both, headSize-utf8.UTFMax), text.Tail(both, tailSize)
	// End on whole lines where that costs little.
	if i := strings.LastIndexByte(head, '\n'); i > headSize/2 {
		head = head[:i]
	}
	if i := strings.IndexByte(tail, '\n'); i >= 0 && i < tailSize/2 {
		tail = tail[i+1:]
	}
	note := fmt.Sprintf("\n\n...%d bytes truncated...%s\n\n", size-int64(len(head)+len(tail)), c.whereSaved()+protect.LeftOut(c.redacted, head, tail))
	return Outcome{Output: text.Head(plain(head), headSize) + note + text.Tail(plain(tail), tailSize), Truncated: true, OutputPath: c.spillPath}
}

func (c *capture) whereSaved() string {
	switch {
	case c.spillErr != nil:
		return fmt.Sprintf("\nThe rest could not be saved: %v", c.spillErr)
	case c.spillPath == "":
		return ""
	case c.spillSize < c.size:
		return fmt.Sprintf("\nThe first %d MiB are in %s (use read or grep).", maxSpill>>20, c.spillPath)
	}
	return fmt.Sprintf("\nThe full output is in %s (use read or grep).", c.spillPath)
}

// plain returns s as valid UTF-8 without colour and cursor codes, NUL bytes or overwritten
// progress meters, which cost a model tokens and tell it nothing.
func plain(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(lastProgress(text.Uncoloured(s)), "\x00", " "), "\uFFFD")
}

// lastProgress drops each line with a percentage that a carriage return and another such line overwrite.
func lastProgress(s string) string {
	if !strings.Contains(s, "\r") {
		return s
	}
	var b strings.Builder
	for line := range strings.Lines(s) {
		shown, rest, _ := strings.Cut(line, "\r")
		for strings.Contains(shown, "%") && rest != "" {
			next, after, _ := strings.Cut(rest, "\r")
			if !strings.Contains(next, "%") {
				break
			}
			line, shown, rest = rest, next, after
		}
		b.WriteString(line)
	}
	return b.String()
}
