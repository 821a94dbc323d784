package report

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/reeve/reeve/internal/sys/text"
)

// These limits bound the memory of a reading. Past nameBudget, tests are counted but not named.
const (
	lineEnds   = 2 << 10 // bytes kept from each end of a longer line
	nameBudget = 64 << 20
	maxStreams = 512
)

// Read returns the sum of the reports in the merged stdout and stderr of a command.
// If reading fails, it returns what came before, marked Partial.
func Read(output io.Reader) Report {
	all := &reading{patterns: patterns{}, room: nameBudget, byLabel: map[string]*stream{}}
	plain := all.open("")
	// pnpm and turbo announce each task, and then put its label before each of its lines.
	plain.anywhere("$ ", `^(\S+ [\w:.-]+)\$ `, func(m []string) { all.open(m[1]) })
	plain.anywhere(": cache ", `^(\S+:\S+): cache (?:miss|hit|bypass)`, func(m []string) { all.open(m[1]) })

	lines := bufio.NewReaderSize(output, 64<<10)
	var err error
	for err == nil {
		var line string
		line, err = readLine(lines)
		target := plain
		if len(all.streams) > 1 {
			label, rest, _ := strings.Cut(line, ": ")
			labelled := all.byLabel[label]
			if labelled != nil {
				target, line = labelled, rest
			}
		}
		target.read(strings.TrimRight(line, " "))
	}
	sum := Report{Partial: !errors.Is(err, io.EOF)}
	for _, s := range all.streams {
		sum.append(s.close())
	}
	return sum.distinct()
}

// reading is what the streams of one call to Read share.
type reading struct {
	patterns
	room    int // what is left of nameBudget
	streams []*stream
	byLabel map[string]*stream
}

func (r *reading) open(label string) *stream {
	if r.byLabel[label] != nil || len(r.streams) == maxStreams {
		return r.byLabel[label]
	}
	s := &stream{reading: r, label: label}
	for _, register := range []func(*stream){
		readGo, readPytest, readUnittest, readCargo, readJest, readVitest, readNode, readMocha, readAva, readMaven, readCoverage,
	} {
		register(s)
	}
	r.byLabel[label] = s
	r.streams = append(r.streams, s)
	return s
}

// afford takes the memory for a name from the budget, and reports whether there was enough.
func (r *reading) afford(name string) bool {
	const overhead = 64
	r.room = max(0, r.room-len(name)-overhead)
	return r.room > 0
}

// readLine returns the next line without its ending and colour codes, and without the middle if it is long.
func readLine(lines *bufio.Reader) (string, error) {
	line, err := lines.ReadSlice('\n')
	for len(line) > 2*lineEnds || errors.Is(err, bufio.ErrBufferFull) {
		line = append(line[:lineEnds:lineEnds], line[len(line)-lineEnds:]...)
		if errors.Is(err, bufio.ErrBufferFull) {
			var more []byte
			more, err = lines.ReadSlice('\n')
			line = append(line, more...)
		}
	}
	line = bytes.TrimRight(line, "\r\n")
	// A carriage return inside a line draws over what came before it.
	line = line[bytes.LastIndexByte(line, '\r')+1:]
	return text.Uncoloured(string(line)), err
}

// patterns compiles each regular expression when it is first needed.
type patterns map[string]*regexp.Regexp

func (p patterns) compiled(expr string) *regexp.Regexp {
	if p[expr] == nil {
		p[expr] = regexp.MustCompile(expr)
	}
	return p[expr]
}

// match returns the text and groups of the first match, or nil.
func (p patterns) match(expr, text string) []string { return p.compiled(expr).FindStringSubmatch(text) }
