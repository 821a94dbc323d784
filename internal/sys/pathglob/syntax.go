package pathglob

import (
	"errors"
	"fmt"
	"strings"
)

const maxAlternatives = 1024

// expand appends to out each pattern that glob stands for.
func expand(glob string, out []string) ([]string, error) {
	var cuts []int // the outermost brace, and the commas that belong to it
	depth := 0
	for i := 0; i < len(glob); i++ {
		switch c := glob[i]; {
		case c == '\\':
			i++
		case c == '[':
			width, _ := MatchClass(glob[i:], 0)
			if width == 0 {
				return nil, errors.New(`a [ is not closed (write \[ for the character itself)`)
			}
			i += width - 1
		case c == '{':
			if depth++; depth == 1 {
				cuts = append(cuts, i)
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth == 1:
			return expandChoices(glob, append(cuts, i), out)
		case c == '}' && depth > 1:
			depth--
		}
	}
	if depth > 0 {
		return nil, errors.New(`a { is not closed (write \{ for the character itself)`)
	}
	if len(out) == maxAlternatives {
		return nil, fmt.Errorf("its braces give over %d patterns", maxAlternatives)
	}
	return append(out, glob), nil
}

func expandChoices(glob string, cuts []int, out []string) (_ []string, err error) {
	head, tail := glob[:cuts[0]], glob[cuts[len(cuts)-1]+1:]
	for i := 1; i < len(cuts) && err == nil; i++ {
		out, err = expand(head+glob[cuts[i-1]+1:cuts[i]]+tail, out)
	}
	return out, err
}

// MatchClass matches a bracket expression. An unclosed one has width zero.
func MatchClass(pattern string, c byte) (width int, ok bool) {
	i, negated := 1, strings.HasPrefix(pattern, "[!") || strings.HasPrefix(pattern, "[^")
	if negated {
		i++
	}
	next := func() byte {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		i++
		return pattern[i-1]
	}
	for first := i; i < len(pattern); {
		if pattern[i] == ']' && i > first {
			return i + 1, ok != negated
		}
		if rest, named := strings.CutPrefix(pattern[i:], "[:"); named {
			if end := strings.IndexByte(rest, ']'); end > 0 && rest[end-1] == ':' {
				ok = ok || inNamedClass(rest[:end-1], c)
				i += end + 3
				continue
			}
		}
		low := next()
		high := low
		if i+1 < len(pattern) && pattern[i] == '-' && pattern[i+1] != ']' {
			i++
			high = next()
		}
		ok = ok || c == low || low <= c && c <= high
	}
	return 0, false
}

func inNamedClass(class string, c byte) bool {
	// Each name is followed by pairs of first and last byte.
	const classes = "|alnum=09AZaz|alpha=AZaz|blank=  \t\t|cntrl=\x00\x1f\x7f\x7f|digit=09|graph=!~|lower=az|print= ~" +
		"|punct=!/:@[`{~|space=\t\n\r\r  |upper=AZ|xdigit=09AFaf"
	_, ranges, _ := strings.Cut(classes, "|"+class+"=")
	for ; len(ranges) > 1 && ranges[0] != '|'; ranges = ranges[2:] {
		if ranges[0] <= c && c <= ranges[1] {
			return true
		}
	}
	return false
}

// Expand returns each pattern that a glob's braces stand for, or says what is wrong with it.
func Expand(glob string) ([]string, error) {
	patterns, err := expand(glob, nil)
	if err != nil {
		return nil, fmt.Errorf("bad glob %q: %w", glob, err)
	}
	return patterns, nil
}
