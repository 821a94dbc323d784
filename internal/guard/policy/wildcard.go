package policy

import (
	"strings"
	"unicode/utf8"
)

// Match reports whether pattern matches all of text. A star is any run of
// characters, slashes and newlines included, and a question mark is one
// character. A final space and star are optional, so "ls *" matches "ls" but
// not "lsof". A backslash on either side counts as a slash.
func Match(pattern, text string) bool {
	if pattern == "*" {
		return true
	}
	if bare, ok := strings.CutSuffix(pattern, " *"); ok && glob(bare, text) {
		return true
	}
	return glob(pattern, text)
}

// glob goes back only to the latest star, so its time is at worst the product of the lengths.
// Package tree has the like for git's patterns, which have classes and escapes, and go by bytes.
func glob(pattern, text string) bool {
	p, t, star, resume := 0, 0, -1, 0
	for t < len(text) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			if p == len(pattern) {
				return true
			}
			star, resume = p, t
		case p < len(pattern) && pattern[p] == '?':
			p, t = p+1, t+width(text[t:])
		case p < len(pattern) && slash(pattern[p]) == slash(text[t]):
			p, t = p+1, t+1
		case star >= 0:
			resume += width(text[resume:])
			p, t = star, resume
		default:
			return false
		}
	}
	return strings.TrimLeft(pattern[p:], "*") == ""
}

func width(s string) int {
	_, n := utf8.DecodeRuneInString(s)
	return n
}

func slash(c byte) byte {
	if c == '\\' {
		return '/'
	}
	return c
}

// blanket reports whether pattern matches everything.
func blanket(pattern string) bool {
	return pattern == "*" || pattern == "**" || pattern == "**/*"
}

// literal returns the part of pattern before its first wildcard.
func literal(pattern string) string {
	if i := strings.IndexAny(pattern, "*?"); i >= 0 {
		return pattern[:i]
	}
	return pattern
}
