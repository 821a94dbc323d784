package config

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
)

// ParseData lays JSON with comments, or YAML, over what into points to. Package
// bind describes the struct tags. An unknown key is a warning.
func ParseData(file, text string, into any) (warnings []string, err error) {
	var root *syntax.Node
	ext, start := strings.ToLower(filepath.Ext(file)), strings.TrimSpace(text)
	looksJSON := strings.HasPrefix(start, "{") || strings.HasPrefix(start, "/")
	if ext == ".json" || ext == ".jsonc" || looksJSON && ext != ".yaml" && ext != ".yml" {
		root, err = syntax.ParseJSON(file, text)
	} else {
		root, err = syntax.ParseYAML(Pos{File: file, Line: 1}, text)
	}
	if err != nil {
		return nil, err
	}
	var d bind.Decoder
	warnRepeats(&d, root)
	err = d.Decode(root, into)
	return d.Warnings(), err
}

func warnRepeats(d *bind.Decoder, root *syntax.Node) {
	warned := false
	root.Walk(func(n *syntax.Node) {
		if n.Repeat && !warned {
			d.Warnf(n, "the key %q is written twice, and only this one counts", n.Key)
			warned = true
		}
	})
}

// ParseMarkdown lays a file's frontmatter, if it has any, over what front points
// to, and returns the trimmed body. Unknown keys are ignored.
//
// People write frontmatter that is not quite YAML, so a value that does not
// parse is taken as text. Restrictions get no such benefit: if they cannot be
// read, the error says so and the file must not be used.
func ParseMarkdown(file, content string, front any) (body string, warnings []string, err error) {
	content = text.Shown([]byte(content))
	lines, first, body, err := splitFrontmatter(file, content)
	if err != nil {
		return "", nil, err
	}
	root, err := parseFrontmatter(Pos{File: file, Line: first}, lines)
	if err != nil {
		return "", nil, err
	}
	d := bind.Decoder{IgnoreUnknown: true}
	err = d.Decode(root, front)
	switch front := front.(type) {
	case *Agent:
		err = cmp.Or(err, restrictionInBody(Pos{File: file, Line: 1 + strings.Count(content[:len(content)-len(body)], "\n")}, body, lines != nil))
	case *Command:
		err = cmp.Or(err, decodeLimits(&d, root, &front.Hooks))
	case *Skill:
		err = cmp.Or(err, decodeLimits(&d, root, &front.Hooks))
	}
	if err != nil {
		return "", d.Warnings(), err
	}
	return strings.TrimSpace(body), d.Warnings(), nil
}

// The limits on frontmatter. Real files are far below both. The marks are the
// characters that can start a value, each of which costs a parser far more than text does.
const (
	maxFrontmatter      = 128 << 10
	maxFrontmatterMarks = 10_000
)

// markdownHead is more than frontmatter within the limit can take, in any encoding.
const markdownHead = 4 * maxFrontmatter

// frontmatterOf returns as much of a file as can hold its frontmatter, or nothing if it cannot be read.
func frontmatterOf(path string) string {
	text, _, _ := readHead(path, markdownHead) // whoever uses the file reports that
	return text
}

// ReadMarkdown is [ReadText], but refuses frontmatter that is past the limit without reading all of it.
func ReadMarkdown(path string) (string, error) {
	text, whole, err := readHead(path, markdownHead)
	if whole || err != nil {
		return text, err
	}
	if _, _, _, err := splitFrontmatter(path, text); pastLimit(err) {
		return "", err
	}
	return ReadText(path)
}

// skipComments drops the space and the HTML comments, such as a licence, that a file starts with.
func skipComments(text string) string {
	for {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
		if !strings.HasPrefix(text, "<!--") {
			return text
		}
		_, rest, closed := strings.Cut(text, "-->")
		if !closed {
			return text
		}
		text = rest
	}
}

// splitFrontmatter returns the lines between the fences and the first one's number.
func splitFrontmatter(file, text string) (lines []string, first int, body string, err error) {
	rest := skipComments(text)
	fence := 1 + strings.Count(text[:len(text)-len(rest)], "\n")
	line, rest, _ := strings.Cut(rest, "\n")
	if !isFence(strings.TrimSuffix(line, "yaml")) {
		return nil, 1, text, nil
	}
	for size, marks := 0, 0; rest != ""; {
		if line, rest, _ = strings.Cut(rest, "\n"); isFence(line) {
			return lines, fence + 1, rest, nil
		}
		if size += len(line) + 1; size <= maxFrontmatter {
			marks += syntax.Marks(line) + 1
		}
		if size > maxFrontmatter || marks > maxFrontmatterMarks {
			fault := Pos{File: file, Line: fence}.Errorf("end it with a line of ---, and move long text to the body",
				"the frontmatter is larger than the limit of %d KiB or 10,000 values", maxFrontmatter>>10)
			fault.Limit = true
			return nil, 0, "", fault
		}
		lines = append(lines, plainSpaces(line))
	}
	return nil, 0, "", Pos{File: file, Line: fence}.Errorf("end it with a line of ---", "the frontmatter is never closed")
}

// plainSpaces mends the no-break spaces that text pasted from a web page has
// where YAML needs real ones: in the indentation, and around the first colon.
func plainSpaces(line string) string {
	const noBreak = "\u00a0"
	if !strings.Contains(line, noBreak) {
		return line
	}
	rest := strings.TrimLeft(line, noBreak+" -")
	if _, value, found := strings.Cut(rest, ":"); found {
		rest = strings.TrimLeft(value, noBreak+" ")
	}
	return strings.ReplaceAll(line[:len(line)-len(rest)], noBreak, " ") + rest
}

func isFence(line string) bool {
	line = strings.TrimRightFunc(line, unicode.IsSpace)
	return len(line) >= 3 && strings.Trim(line, "-") == ""
}

// entry is a top-level key of frontmatter with the lines of its value.
type entry struct {
	Pos
	key      string
	lines    []string
	examples bool // a description that has begun to give examples
	dialogue bool // some of its lines look like keys, and are not
}

func parseFrontmatter(start Pos, lines []string) (*syntax.Node, error) {
	if len(lines) == 0 {
		return &syntax.Node{Pos: start, Kind: syntax.Object}, nil
	}
	entries := splitEntries(start, lines)
	if !slices.ContainsFunc(entries, func(e entry) bool { return e.dialogue }) {
		if root, err := syntax.ParseYAML(start, strings.Join(lines, "\n")); err == nil || pastLimit(err) {
			return root, err
		}
	}
	root := &syntax.Node{Pos: start, Kind: syntax.Object}
	seen := map[string]bool{}
	for _, e := range entries {
		members, err := e.parse()
		if err != nil {
			return nil, err
		}
		for _, m := range members {
			if seen[m.Key] {
				return nil, m.Errorf("join the two, or remove one", "the key %q is written twice", m.Key)
			}
			seen[m.Key] = true
			root.Items = append(root.Items, m)
		}
	}
	return root, nil
}

func pastLimit(err error) bool {
	fault, ok := errors.AsType[*Error](err)
	return ok && fault.Limit
}

// splitEntries groups lines by key. The first entry holds what precedes any key.
func splitEntries(start Pos, lines []string) []entry {
	entries := []entry{{Pos: start}}
	for i, line := range lines {
		key, last := keyOf(line), &entries[len(entries)-1]
		switch {
		case key == "":
		case last.examples && isSpeaker(key):
			last.dialogue = true
		default:
			entries = append(entries, entry{Pos: Pos{File: start.File, Line: start.Line + i}, key: key})
			last = &entries[len(entries)-1]
		}
		last.lines = append(last.lines, line)
		last.examples = last.examples || last.key == "description" && strings.Contains(strings.ToLower(line), "example")
	}
	return entries
}

// keyOf returns the key that an unindented "key: value" line starts with.
func keyOf(line string) string {
	key, value, found := strings.Cut(line, ":")
	odd := func(r rune) bool { return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if !found || strings.ContainsFunc(key, odd) || value != "" && value[0] != ' ' && value[0] != '\t' {
		return ""
	}
	return key
}

// isSpeaker reports whether key opens a line of the sample dialogues that
// Claude Code's agents carry, unindented, in their descriptions.
func isSpeaker(key string) bool {
	return key == "user" || key == "assistant" || unicode.IsUpper(rune(key[0])) && restrictionLike(key) == ""
}

func (e entry) parse() ([]*syntax.Node, error) {
	text := strings.Join(e.lines, "\n")
	root, err := syntax.ParseYAML(e.Pos, text)
	if err == nil && root.Is(syntax.Object) && !e.dialogue {
		return root.Items, nil
	}
	if err == nil {
		err = e.Errorf("write it as key: value", "this line of the frontmatter has no key")
	}
	value := strings.TrimSpace(strings.TrimPrefix(text, e.key+":"))
	// A value that starts on its own line was meant as a list or a map.
	if pastLimit(err) || e.key == "" || strings.TrimSpace(e.lines[0]) == e.key+":" && e.key != "description" {
		return nil, err
	}
	if restrictionLike(e.key) != "" && strings.ContainsAny(value, `{["'`) {
		return nil, err
	}
	for i, line := range e.lines[1:] {
		key, _, found := strings.Cut(line, ":")
		if key = strings.Trim(key, " \t\"'"); found && steers(key) {
			at := Pos{File: e.File, Line: e.Line + 1 + i}
			return nil, at.Errorf("start the line with the key, and put a space after its colon", "%s would be read as part of %s", key, e.key)
		}
	}
	if !slices.Contains([]string{"description", "when_to_use", "prompt", "prompt_append"}, e.key) {
		isContent := func(line string) bool { line = strings.TrimSpace(line); return line != "" && line[0] != '#' }
		if slices.ContainsFunc(e.lines[1:], isContent) {
			return nil, err // only prose goes on over several lines
		}
		value = strings.TrimSpace(strings.TrimPrefix(e.lines[0], e.key+":"))
	}
	return []*syntax.Node{{Pos: e.Pos, Kind: syntax.String, Key: e.key, Text: unquote(value)}}, nil
}

// steers reports whether a key changes what an agent, command, skill or rule
// does, and so must not be lost in the text before it.
func steers(key string) bool {
	return restrictionLike(key) != "" ||
		slices.Contains([]string{"mode", "model", "disable", "steps", "subtask", "disable-model-invocation", "paths", "globs"}, key)
}

// unquote drops a block marker, or quotes around the whole of a value.
func unquote(value string) string {
	if marker, rest, ok := strings.Cut(value, "\n"); ok && strings.Trim(marker, "|>+- ") == "" {
		return strings.TrimSpace(rest)
	}
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		return value[1:last]
	}
	return value
}
