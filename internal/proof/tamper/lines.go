package tamper

import (
	"regexp"
	"strings"
)

// line is a line of code that is not blank. A string or comment of several lines,
// and in Python an open bracket, carries it on.
type line struct {
	text string
	code string // the text with comments blanked, and strings filled between their quotes
}

// literals match the comments and strings of each family of languages.
type literals struct{ hash, golang, rust, other *regexp.Regexp }

func newLiterals() literals {
	const (
		slashes = `//.*|(?s:/\*.*?\*/)|`
		triple  = `(?s:"""(?:\\.|[^\\])*?""")|`
		quoted  = `"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`
	)
	return literals{
		hash:   regexp.MustCompile(`#.*|(?s:'''(?:\\.|[^\\])*?''')|` + triple + quoted),
		golang: regexp.MustCompile(slashes + "`[^`]*`|" + quoted),
		rust:   regexp.MustCompile(slashes + `(?s:r#+".*?"#+|"(?:\\.|[^"\\])*")|'(?:\\.|[^'\\])'`),
		other:  regexp.MustCompile(slashes + triple + "(?s:`(?:\\\\.|[^`\\\\])*`)|" + quoted),
	}
}

// byIndent reports whether a file's language ends a block by something other than a bracket.
func byIndent(name string) bool { return named(name, "*.py *.rb *.ex *.exs *.sh *.bats") }

// blank returns content of the same length, in which only the code can be read.
func (l literals) blank(name, content string) string {
	re := l.other
	switch {
	case byIndent(name):
		re = l.hash
	case named(name, "*.go"):
		re = l.golang
	case named(name, "*.rs"):
		re = l.rust
	}
	return re.ReplaceAllStringFunc(content, func(s string) string {
		if s[0] == '#' || s[0] == '/' {
			return strings.Repeat(" ", len(s))
		}
		return `"` + strings.Repeat("-", len(s)-2) + `"`
	})
}

func (l literals) split(name, content string) (lines []line) {
	content = strings.ReplaceAll(content, "\r\n", "\n") + "\n"
	code, python := l.blank(name, content), named(name, "*.py")
	start, depth := 0, 0
	for i := range len(code) {
		depth += opens(code[i])
		if code[i] != '\n' || python && depth > 0 && i < len(code)-1 {
			continue
		}
		if text := strings.TrimRight(content[start:i], " \t"); text != "" {
			lines = append(lines, line{text, strings.TrimRight(code[start:i], " \t")})
		}
		start = i + 1
	}
	return lines
}

// opens returns 1 for an opening bracket, -1 for a closing one, and otherwise 0.
func opens(c byte) int {
	switch c {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}

func codeOf(lines []line) string {
	var b strings.Builder
	for _, l := range lines {
		b.WriteString(l.code + "\n")
	}
	return b.String()
}

// isPreamble reports whether a line belongs to the declaration after it: a comment, decorator or attribute.
func (l line) isPreamble() bool {
	code := strings.TrimSpace(l.code)
	return code == "" || code[0] == '#' || code[0] == '@'
}

func (l line) indent() int { return len(l.text) - len(strings.TrimLeft(l.text, " \t")) }

// blockEnd returns the index after the declaration that starts at lines[head], or
// 0 if it leaves a bracket open or shares its last line with another statement.
func blockEnd(name string, lines []line, head int) int {
	if byIndent(name) {
		depth, end := lines[head].indent(), head+1
		for end < len(lines) && lines[end].indent() > depth {
			end++
		}
		if end < len(lines) && lines[end].indent() == depth && strings.TrimSpace(lines[end].code) == "end" {
			end++
		}
		return end
	}
	depth := 0
	for i := head; i < len(lines); i++ {
		code := strings.TrimSuffix(lines[i].code, ";")
		for _, c := range []byte(code) {
			if depth += opens(c); depth < 0 || depth == 0 && c == ';' {
				return 0
			}
		}
		if depth == 0 && (i+1 == len(lines) || strings.TrimSpace(lines[i+1].code) != "{") {
			return i + 1
		}
	}
	return 0
}

// significant returns the lines that are not blank, without their ends.
func significant(content string) (lines []string) {
	for line := range strings.Lines(content) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
