package agent

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reeve/reeve/internal/sys/text"
)

// dialect names the program that a template was written for.
type dialect int

const (
	openCode dialect = iota
	claudeCode
	codexPrompt
)

// piece is a part of a template: prose, or a shell command whose output takes its place.
type piece struct {
	text  string
	shell bool
}

// pieces splits a template at its shell commands. An exclamation mark inside
// inline code, or at the end of a word, starts none. This is not Markdown's grammar: one inside a fence does.
func (c *Command) pieces() (pieces []piece) {
	t, from := c.Template, 0
	add := func(start, end int, command string) {
		pieces, from = append(pieces, piece{text: t[from:start]}, piece{text: command, shell: true}), end
	}
	unclosed := map[int]int{} // for a length of backticks, the end of the line on which none closes
	for i := 0; i < len(t) && c.dialect != codexPrompt; {
		switch {
		case strings.HasPrefix(t[i:], "```!") && (i == 0 || t[i-1] == '\n') && strings.Contains(t[i:], "\n```"):
			command, _, _ := strings.Cut(t[i+len("```!"):], "\n```")
			add(i, i+len("```!")+len(command)+len("\n```"), strings.TrimSpace(command))
			i = from
		case t[i] == '`':
			i = pastCode(t, i, unclosed)
		case strings.HasPrefix(t[i:], "!`") && c.mayRunAfter(t[:i]):
			command, _, closed := strings.Cut(t[i+2:], "`")
			if i++; closed && command != "" {
				add(i-1, i+len(command)+2, command)
				i = from
			}
		default:
			i++
		}
	}
	return append(pieces, piece{text: t[from:]})
}

// pastCode returns the end of the inline code that opens at start, or of the backticks there if nothing on their line closes them.
func pastCode(t string, start int, unclosed map[int]int) int {
	run := func(i int) int { return len(t) - i - len(strings.TrimLeft(t[i:], "`")) }
	length := run(start)
	i := start + length
	for start >= unclosed[length] && i < len(t) && t[i] != '\n' {
		n := run(i)
		if i += max(n, 1); n == length {
			return i
		}
	}
	unclosed[length] = max(unclosed[length], i)
	return start + length
}

// mayRunAfter reports whether a shell command can follow this text.
func (c *Command) mayRunAfter(text string) bool {
	last, size := utf8.DecodeLastRuneInString(text)
	if c.dialect == claudeCode || c.Source == "skill" {
		return size == 0 || unicode.IsSpace(last)
	}
	return !unicode.IsLetter(last) && !unicode.IsDigit(last) && last != '\\' && last != '!'
}

var (
	dollar = text.Pattern(`\$(?:\$|ARGUMENTS(?:\[[0-9]+\])?|[0-9]+(?:[.,][0-9]+|[kKMB]\b)?|[A-Za-z_][A-Za-z0-9_]*)`)
	word   = text.Pattern(`"[^"]*"|'[^']*'|\S+`)
	pair   = text.Pattern(`"[A-Z][A-Z0-9_]*=[^"]*"|\b[A-Z][A-Z0-9_]*=(?:"[^"]*"|'[^']*'|\S+)`)
)

const allArguments = "$ARGUMENTS"

// Words splits a command's arguments at white space. A quoted run is one word.
func Words(text string) []string {
	words := word().FindAllString(text, -1)
	for i, w := range words {
		if quote := w[0]; len(w) > 1 && (quote == '"' || quote == '\'') && w[len(w)-1] == quote {
			words[i] = w[1 : len(w)-1]
		}
	}
	return words
}

// arguments is what the user typed after a command's name.
type arguments struct {
	raw string
	// values has the words for each placeholder of the template. A dollar sign
	// with anything else after it is text, such as a price.
	values map[string][]string
	// keeps says that a numbered placeholder with no word stays as written.
	keeps bool
	// unused says that some of what was typed has no place in the template.
	unused  bool
	doubled bool // $$ is one dollar sign
}

func parseArguments(text string, c *Command, pieces []piece) arguments {
	a := arguments{raw: text, values: map[string][]string{}, keeps: c.Source == "skill", doubled: c.dialect == codexPrompt}
	words := Words(text)
	taken := make([]bool, len(words))
	take := func(name string, from, to int) {
		from, to = min(from, len(words)), min(to, len(words))
		a.values[name] = words[from:to]
		for i := from; i < to; i++ {
			taken[i] = true
		}
	}
	var numbers []int
	written := map[string]bool{}
	for _, p := range pieces {
		for _, at := range dollar().FindAllStringIndex(p.text, -1) {
			name := p.text[at[0]:at[1]]
			if escaped(p.text[:at[0]]) || name == "$0" && p.shell && strings.Contains(p.text, "awk ") || written[name] {
				continue
			}
			written[name] = true
			index, indexed := strings.CutPrefix(strings.TrimSuffix(name, "]"), allArguments+"[")
			if n, err := strconv.Atoi(name[1:]); err == nil && strconv.Itoa(n) == name[1:] {
				numbers = append(numbers, n)
			} else if n, err := strconv.Atoi(index); err == nil && indexed && n < 1000 {
				take(name, n, n+1)
			} else if n := slices.Index(c.named, name[1:]); n >= 0 {
				take(name, n, n+1)
			} else if name == allArguments {
				take(name, 0, len(words))
			}
		}
	}
	first, numbers := c.positions(numbers)
	for i, n := range numbers {
		end := n - first + 1
		if i == len(numbers)-1 { // the highest takes all the rest
			end = len(words)
		}
		take("$"+strconv.Itoa(n), n-first, max(end, n-first))
	}
	a.unused = slices.Contains(taken, false)
	if c.dialect == codexPrompt && a.takePairs(written) {
		a.unused = false
	}
	return a
}

// positions returns the number of the first word, and those of a template's numbers
// that are placeholders. Those count up from the start, where a price such as $40 stands alone.
func (c *Command) positions(numbers []int) (first int, placeholders []int) {
	slices.Sort(numbers)
	if first = 1; c.dialect == claudeCode && slices.Contains(numbers, 0) {
		first = 0
	}
	last, step := first-1, 2 // a command may pass over one word
	if c.Source == "skill" {
		step = 1
	}
	for _, n := range numbers {
		if n >= first && n <= last+step {
			last, placeholders = n, append(placeholders, n)
		}
	}
	return first, placeholders
}

// takePairs gives each $NAME of a Codex prompt what was typed as NAME=value, and
// reports whether that was all.
func (a *arguments) takePairs(written map[string]bool) bool {
	rest := pair().ReplaceAllStringFunc(a.raw, func(typed string) string {
		name, value, _ := strings.Cut(typed, "=")
		if unquoted, whole := strings.CutPrefix(name, `"`); whole { // as the command line quotes an argument
			name, value = unquoted, `"`+value
		}
		if !written["$"+name] {
			return typed
		}
		a.values["$"+name] = Words(value)
		return ""
	})
	return strings.TrimSpace(rest) == ""
}

// escaped reports whether a text ends in one backslash, which makes a dollar sign after it plain.
func escaped(before string) bool {
	return strings.HasSuffix(before, `\`) && !strings.HasSuffix(before, `\\`)
}

// places returns where the placeholders in a text are.
func (a arguments) places(text string) [][]int {
	return slices.DeleteFunc(dollar().FindAllStringIndex(text, -1), func(at []int) bool {
		_, known := a.values[text[at[0]:at[1]]]
		return !known || escaped(text[:at[0]])
	})
}

// fill puts the arguments into prose.
func (a arguments) fill(prose string) string {
	var out strings.Builder
	from := 0
	for _, at := range dollar().FindAllStringIndex(prose, -1) {
		before, name := prose[from:at[0]], prose[at[0]:at[1]]
		_, known := a.values[name]
		switch {
		case escaped(before) && (known || unicode.IsDigit(rune(name[1])) || strings.HasPrefix(name, allArguments)):
			before = strings.TrimSuffix(before, `\`)
		case known:
			name = a.text(name)
		case name == "$$" && a.doubled:
			name = "$"
		}
		out.WriteString(before + name)
		from = at[1]
	}
	return out.String() + prose[from:]
}

// text returns what a placeholder stands for in prose.
func (a arguments) text(name string) string {
	switch words := a.values[name]; {
	case name == allArguments:
		return a.raw
	case len(words) == 0 && (a.keeps && unicode.IsDigit(rune(name[1])) || strings.HasSuffix(name, "]")):
		return name
	default:
		return strings.Join(words, " ")
	}
}
