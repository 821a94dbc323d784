package tree

import (
	"strings"

	"github.com/reeve/reeve/internal/sys/pathglob"
)

// segment is the part of a pattern between two slashes.
type segment struct {
	kind segmentKind
	text string
}

type segmentKind uint8

const (
	literal  segmentKind = iota
	suffix               // *TEXT
	prefix               // TEXT*
	wildcard             // anything else
	anyDepth             // **
)

func parseSegment(text string) segment {
	plain := func(s string) bool { return !strings.ContainsAny(s, `*?[\`) }
	switch {
	case plain(text):
		return segment{literal, text}
	case len(text) > 1 && strings.Trim(text, "*") == "":
		return segment{kind: anyDepth}
	case text[0] == '*' && plain(text[1:]):
		return segment{suffix, text[1:]}
	case text[len(text)-1] == '*' && plain(text[:len(text)-1]):
		return segment{prefix, text[:len(text)-1]}
	}
	return segment{wildcard, text}
}

func (s *segment) match(name string) bool {
	switch s.kind {
	case literal:
		return name == s.text
	case suffix:
		return strings.HasSuffix(name, s.text)
	case prefix:
		return strings.HasPrefix(name, s.text)
	case wildcard:
		return matchWildcard(s.text, name)
	default:
		return true
	}
}

// matchWildcard matches one name byte by byte, as git does. Only the latest
// star is ever retried, which keeps the time within the product of the lengths.
func matchWildcard(pattern, name string) bool {
	p, n, afterStar, retry := 0, 0, -1, 0
	for n < len(name) {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			afterStar, retry = p, n
		} else if width, ok := matchByte(pattern[p:], name[n]); ok {
			p, n = p+width, n+1
		} else if afterStar >= 0 {
			retry++
			p, n = afterStar, retry
		} else {
			return false
		}
	}
	return strings.TrimLeft(pattern[p:], "*") == ""
}

// matchByte tries c against the first element of pattern and returns that
// element's width.
func matchByte(pattern string, c byte) (width int, ok bool) {
	switch {
	case pattern == "":
		return 0, false
	case pattern[0] == '?':
		return 1, true
	case pattern[0] == '[':
		return pathglob.MatchClass(pattern, c)
	case pattern[0] == '\\':
		return 2, len(pattern) > 1 && pattern[1] == c
	}
	return 1, pattern[0] == c
}
