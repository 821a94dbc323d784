package suite

import (
	"regexp"
	"strings"

	"github.com/reeve/reeve/internal/sys/text"
)

// lazyPattern compiles alternatives on first use. In them, ^ and $ match at each line.
func lazyPattern(alternatives ...string) func() *regexp.Regexp {
	return text.Pattern("(?m)" + strings.Join(alternatives, "|"))
}

// views are copies of a source, of the same length, in which parts are replaced by spaces.
type views struct {
	uncommented string // without comments
	bare        string // also without what is in strings; each keeps a double quote at either end
}

// notation is how a language writes comments and strings.
type notation struct {
	hashComments bool // otherwise they are as in C
	rawBackticks bool
	templates    bool // `a ${b} c`, in which b is code
	regexps      bool // /a/
}

func viewsOf(name, source string) views {
	if named(name, "*.rs") {
		return rustViews(source)
	}
	s := scanner{source: source, uncommented: []byte(source), bare: []byte(source), notation: notation{
		hashComments: named(name, "*.py *.rb *.ex *.exs *.sh *.bats"),
		rawBackticks: named(name, "*.go"),
		templates:    named(name, javaScript),
		regexps:      named(name, javaScript+" *.gradle"),
	}}
	for at := 0; at < len(source); {
		at = s.step(at)
	}
	return views{string(s.uncommented), string(s.bare)}
}

// scanner blanks comments and strings. A quote that is not closed on its line is passed over.
type scanner struct {
	notation
	source            string
	uncommented, bare []byte

	last   byte   // the last byte of code that is not a space
	braces []bool // the open braces; true for one that a template goes on after
}

// step deals with what starts at an offset, and returns where that ends.
func (s *scanner) step(at int) int {
	rest := s.source[at:]
	switch {
	case s.hashComments && rest[0] == '#', !s.hashComments && strings.HasPrefix(rest, "//"):
		return s.comment(at, lineEnd(s.source, at))
	case !s.hashComments && strings.HasPrefix(rest, "/*"):
		return s.comment(at, after(s.source, at+2, "*/"))
	case strings.HasPrefix(rest, `"""`), strings.HasPrefix(rest, "'''"):
		return s.literal(at, s.closed(at+3, rest[:3], true))
	case rest[0] == '"', rest[0] == '\'', rest[0] == '/' && s.regexps && s.expectsValue(at):
		return s.literal(at, s.closed(at+1, rest[:1], false))
	case rest[0] == '`' && s.rawBackticks:
		return s.literal(at, after(s.source, at+1, "`"))
	case rest[0] == '`' && s.templates:
		return s.template(at)
	case rest[0] == '{':
		s.braces = append(s.braces, false)
	case rest[0] == '}' && len(s.braces) > 0:
		resumes := s.braces[len(s.braces)-1]
		s.braces = s.braces[:len(s.braces)-1]
		if resumes {
			return s.template(at)
		}
	}
	if rest[0] > ' ' {
		s.last = rest[0]
	}
	return at + 1
}

// expectsValue reports whether a slash here opens a regular expression, and does not divide.
func (s *scanner) expectsValue(at int) bool {
	return s.last == 0 || strings.IndexByte("(,=:[!&|?{;~", s.last) >= 0 || strings.HasSuffix(s.source[:at], "return ")
}

// closed returns the offset after the quote that closes a string, or from if there is none.
func (s *scanner) closed(from int, quote string, multiline bool) int {
	for at := from; at < len(s.source) && (multiline || s.source[at] != '\n'); at++ {
		if s.source[at] == '\\' {
			at++
		} else if strings.HasPrefix(s.source[at:], quote) {
			return at + len(quote)
		}
	}
	return from
}

// template blanks a template's text, up to its end or its next piece of code.
func (s *scanner) template(start int) int {
	for at := start + 1; at < len(s.source); at++ {
		switch {
		case s.source[at] == '\\':
			at++
		case s.source[at] == '`':
			return s.literal(start, at+1)
		case strings.HasPrefix(s.source[at:], "${"):
			s.braces = append(s.braces, true)
			return s.literal(start, at+2)
		}
	}
	return start + 1
}

func (s *scanner) comment(start, end int) int {
	blank(s.uncommented[start:end])
	blank(s.bare[start:end])
	return end
}

func (s *scanner) literal(start, end int) int {
	blankString(s.bare[start:end])
	s.last = '"'
	return end
}

func blank(text []byte) {
	for i := range text {
		text[i] = ' '
	}
}

func blankString(text []byte) {
	blank(text)
	text[0], text[len(text)-1] = '"', '"'
}

// after returns the offset after the first marker from an offset, or the end of the source.
func after(source string, from int, marker string) int {
	i := strings.Index(source[from:], marker)
	if i < 0 {
		return len(source)
	}
	return from + i + len(marker)
}
