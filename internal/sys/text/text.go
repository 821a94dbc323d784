// Package text cuts and cleans strings that come from models, files and
// commands. Cuts fall between whole characters, and cleaned text can be printed
// on a terminal without being obeyed.
package text

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Clean makes s harmless on a terminal. Newlines and tabs stay, CRLF becomes a
// newline, and other control characters and direction overrides become visible.
func Clean(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var b strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		switch {
		case !unsafe(r):
			b.WriteRune(r)
		case r < ' ':
			b.WriteRune('␀' + r)
		default:
			fmt.Fprintf(&b, "<U+%04X>", r)
		}
	}
	return b.String()
}

func unsafe(r rune) bool {
	if r < ' ' {
		return r != '\n' && r != '\t'
	}
	return r >= 0x7f && r <= 0x9f || r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069
}

// Uncoloured returns s without the codes that set colours and move the cursor.
func Uncoloured(s string) string {
	if !strings.Contains(s, "\x1b[") {
		return s
	}
	var b strings.Builder
	for {
		before, after, found := strings.Cut(s, "\x1b[")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		s = strings.TrimLeft(after, "0123456789;:?")
		if s != "" && s[0] >= '@' && s[0] <= '~' {
			s = s[1:]
		}
	}
}

// Line returns s as one clean line of at most limit characters, ending in an
// ellipsis if it was cut.
func Line(s string, limit int) string {
	s = strings.TrimSpace(s)
	head := Head(s, 16*limit)
	line := []rune(Clean(strings.Join(strings.Fields(head), " ")))
	if len(line) <= limit && len(head) == len(s) {
		return string(line)
	}
	return string(line[:max(min(limit-1, len(line)), 0)]) + "…"
}

// Head returns at most the first n bytes of s.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	n = max(n, 0)
	for i := 1; i < utf8.UTFMax && n > 0 && !utf8.RuneStart(s[n]); i++ {
		n--
	}
	return s[:n]
}

// Tail returns at most the last n bytes of s.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	s = s[len(s)-max(n, 0):]
	for i := 1; i < utf8.UTFMax && s != "" && !utf8.RuneStart(s[0]); i++ {
		s = s[1:]
	}
	return s
}

// Ends returns s if it is short, and otherwise its first head and last tail bytes, with gap between them.
func Ends(s string, head, tail int, gap string) string {
	if len(s) <= head+tail {
		return s
	}
	return Head(s, head) + gap + Tail(s, tail)
}

// Chars returns at most the first n characters of s, and whether there were more.
func Chars(s string, n int) (head string, cut bool) {
	if len(s) > n {
		for i := range s {
			if n--; n < 0 {
				return s[:i], true
			}
		}
	}
	return s, false
}

// LineAt returns the index of the line that holds a byte, given the offsets at which the lines start.
func LineAt(starts []int, offset int) int {
	next, _ := slices.BinarySearch(starts, offset+1)
	return max(next-1, 0)
}

// Count returns "1 file" or "2 files" for a noun whose plural takes an s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Quoted returns s in single quotes, as one word for any POSIX shell.
func Quoted(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// Unplain reports whether r is anything but an ASCII letter, a digit, "_" or "-".
// A name without such characters suits every provider and every file system.
func Unplain(r rune) bool {
	return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

// Plain puts _ for each [Unplain] character.
func Plain(name string) string {
	return strings.Map(func(r rune) rune {
		if Unplain(r) {
			return '_'
		}
		return r
	}, name)
}

// JSONEncoder returns an encoder that leaves <, > and & as they are, since people
// and models read its output. With an empty indent it writes each value on one line.
func JSONEncoder(w io.Writer, indent string) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder
}

// Among reports whether word is in a list of words that spaces separate.
func Among(word, list string) bool {
	return word != "" && !strings.Contains(word, " ") && strings.Contains(" "+list+" ", " "+word+" ")
}

// List names the first of some items, and counts the rest: "a, b and 3 more".
func List(items []string, shown int) string {
	return ListOf(items[:min(len(items), shown)], len(items))
}

// ListOf is [List] for a caller that has only the first items, and the number of all.
func ListOf(first []string, total int) string {
	if total <= len(first) {
		return strings.Join(first, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(first, ", "), total-len(first))
}

// Mentions reports whether s contains any of the phrases.
func Mentions(s string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(s, phrase) })
}

// Pattern returns a regular expression that matches any of the alternatives.
// It is compiled on first use, so that one in a package's variables costs start-up nothing.
func Pattern(alternatives ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(alternatives, "|")) })
}
