package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/reeve/reeve/internal/sys/text"
)

const (
	defaultLimit = 2000
	maxLineChars = 2000
	// frameSize is what a page leaves of a result's room for its frame and notes,
	// so that it is never cut a second time.
	frameSize = 1200
	maxPage   = 48_000
	// maxCounted is the largest file that is read to its end just to count its lines.
	maxCounted = 8 << 20
)

// page is a run of a file's lines, or of a folder's entries.
type page struct {
	lines []string
	first int // the number of lines[0], from 1
	total int // 0 if not counted
	more  bool
	full  bool // it ended for want of room, before the lines that were asked for
	size  int
	room  int // the most that size may be, unless there is only one line
}

// add appends a line, unless the page is full.
func (p *page) add(line string, limit int) bool {
	p.size += len(line) + len(strconv.Itoa(p.first+len(p.lines))) + len(": \n")
	p.full = len(p.lines) < limit && p.size > p.room && len(p.lines) > 0
	if p.more = len(p.lines) == limit || p.full; !p.more {
		p.lines = append(p.lines, line)
	}
	return !p.more
}

func (p *page) last() int { return p.first + len(p.lines) - 1 }

// readPage reads up to limit lines from the one numbered first, in constant memory.
func readPage(r *bufio.Reader, first, limit, room int, count bool) (*page, error) {
	skipped, err := skipLines(r, first-1)
	if err != nil {
		return nil, err
	}
	p := &page{first: first, room: room}
	for {
		line, err := readLine(r)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if !p.add(line, limit) {
			break
		}
	}
	switch {
	case len(p.lines) == 0 && first > 1:
		return nil, fmt.Errorf("offset %d is past the end; the file has %s", first, text.Count(skipped, "line"))
	case !p.more:
		p.total = p.last()
	case count:
		rest, err := skipLines(r, maxCounted*2)
		p.total = p.last() + 1 + rest
		return p, err
	}
	return p, nil
}

// skipLines passes up to n lines, and says how many there were.
func skipLines(r *bufio.Reader, n int) (skipped int, err error) {
	for unended := false; skipped < n; {
		chunk, err := r.Peek(r.Size())
		if len(chunk) == 0 && errors.Is(err, io.EOF) {
			if unended {
				skipped++
			}
			break
		} else if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		used := len(chunk)
		if lines := bytes.Count(chunk, []byte("\n")); skipped+lines < n {
			skipped += lines
		} else {
			for used = 0; skipped < n; skipped++ {
				used += bytes.IndexByte(chunk[used:], '\n') + 1
			}
		}
		unended = chunk[used-1] != '\n'
		_, _ = r.Discard(used) // these bytes are in the buffer
	}
	return skipped, nil
}

// readLine returns the next line as it is shown: valid UTF-8 with no NUL and no
// ending, cut at maxLineChars. The buffer must hold that many characters or else
// the whole input.
func readLine(r *bufio.Reader) (string, error) {
	raw, err := r.ReadSlice('\n')
	if len(raw) == 0 {
		return "", err
	}
	raw = bytes.TrimSuffix(bytes.TrimSuffix(raw, []byte("\n")), []byte("\r"))
	line := clip(string(raw[:min(len(raw), maxLineChars*utf8.UTFMax+1)]))
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = r.ReadSlice('\n')
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return line, err
}

func clip(line string) string {
	if head, cut := text.Chars(line, maxLineChars); cut {
		line = fmt.Sprintf("%s... (line truncated to %d chars)", head, maxLineChars)
	}
	return strings.ToValidUTF8(strings.ReplaceAll(line, "\x00", "\uFFFD"), "\uFFFD")
}
