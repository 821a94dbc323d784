package syntax

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ParseJSON reads JSON with comments and trailing commas. Text with no value in
// it is an empty object. Of two equal keys, the later one's value takes the
// earlier one's place, as in JavaScript.
//
// The parser is our own so that it can stop at [MaxDepth] before it recurses,
// say how to mend each fault, and never quote a value, which could be a key.
func ParseJSON(file, text string) (*Node, error) {
	p := &jsonParser{rest: text, Pos: Pos{file, 1}}
	if p.skip(); p.rest == "" && p.err == nil {
		return &Node{Pos: Pos{file, 1}, Kind: Object}, nil
	}
	root := p.value(1)
	if p.skip(); p.rest != "" {
		p.fail("remove it, or check the brackets above", "%s after the end of the value", p.next())
	}
	if p.err != nil {
		return nil, p.err
	}
	return root, nil
}

// jsonParser keeps its first error, and from then on sees the end of the input.
type jsonParser struct {
	Pos
	rest string
	err  *Error
}

func (p *jsonParser) fail(remedy, format string, args ...any) {
	if p.err == nil {
		p.err = p.Errorf(remedy, format, args...)
	}
	p.rest = ""
}

// next describes the coming character. It never quotes more, which could be a key.
func (p *jsonParser) next() string {
	if p.rest == "" {
		return "the end of the file"
	}
	r, _ := utf8.DecodeRuneInString(p.rest)
	return strconv.QuoteRune(r)
}

func (p *jsonParser) advance(n int) {
	p.Line += strings.Count(p.rest[:n], "\n")
	p.rest = p.rest[n:]
}

// skip passes white space and comments.
func (p *jsonParser) skip() {
	for {
		trimmed := strings.TrimLeftFunc(p.rest, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
		p.advance(len(p.rest) - len(trimmed))
		switch {
		case strings.HasPrefix(p.rest, "//"):
			comment, _, _ := strings.Cut(p.rest, "\n")
			p.advance(len(comment))
		case strings.HasPrefix(p.rest, "/*"):
			end := strings.Index(p.rest[2:], "*/")
			if end < 0 {
				p.fail("end it with */", "this comment is never closed")
				return
			}
			p.advance(end + 4)
		default:
			return
		}
	}
}

func (p *jsonParser) accept(token string) (ok bool) {
	p.skip()
	p.rest, ok = strings.CutPrefix(p.rest, token)
	return ok
}

func (p *jsonParser) value(depth int) *Node {
	p.skip()
	n := &Node{Pos: p.Pos}
	switch {
	case p.accept("{"):
		n.Kind = Object
		p.items(n, "}", depth)
		n.Items = unique(n.Items, repeated)
	case p.accept("["):
		n.Kind = Array
		p.items(n, "]", depth)
	case strings.HasPrefix(p.rest, `"`):
		n.Kind, n.Text = String, p.string()
	default:
		p.literal(n)
	}
	return n
}

func (p *jsonParser) items(n *Node, closer string, depth int) {
	if depth > MaxDepth {
		p.err, p.rest = tooDeep(p.Pos), ""
	}
	for p.err == nil && !p.accept(closer) {
		if n.Kind == Object {
			n.Items = append(n.Items, p.member(depth))
		} else {
			n.Items = append(n.Items, p.value(depth+1))
		}
		ended := p.Line
		switch {
		case p.accept(",") || strings.HasPrefix(p.rest, closer):
		case p.rest == "":
			p.Line = n.Line
			p.fail("add the missing "+closer, "the bracket opened here is never closed")
		default:
			p.Line = ended
			p.fail("add a comma or "+closer, "found %s after this value", p.next())
		}
	}
}

func (p *jsonParser) member(depth int) *Node {
	line := p.Line
	if !strings.HasPrefix(p.rest, `"`) {
		p.fail("put each key in double quotes, and close the object with }", "expected a key, found %s", p.next())
		return &Node{}
	}
	key := p.string()
	if !p.accept(":") {
		p.fail("add a colon", "found %s after a key", p.next())
	}
	member := p.value(depth + 1)
	member.Key, member.Line = key, line
	return member
}

func (p *jsonParser) string() string {
	escaped := false
	for i := 1; i < len(p.rest) && p.rest[i] != '\n'; i++ {
		switch p.rest[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			quoted, s := p.rest[:i+1], p.rest[1:i]
			p.rest = p.rest[i+1:]
			if !utf8.ValidString(s) { // a rule with such a pattern would silently match nothing
				p.fail("save the file as UTF-8", "this string has bytes that are not UTF-8")
			}
			if escaped && json.Unmarshal([]byte(strings.ReplaceAll(quoted, "\t", `\t`)), &s) != nil {
				p.fail(`write a backslash as \\`, "this string has an invalid escape")
			}
			return s
		}
	}
	p.fail(`add the closing quote, and write a line break as \n`, "this string is not closed on its line")
	return ""
}

func (p *jsonParser) literal(n *Node) {
	end := strings.IndexFunc(p.rest, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,]}/"[{`, r) })
	if end < 0 {
		end = len(p.rest)
	}
	switch word := p.rest[:end]; {
	case word == "null":
	case word == "true" || word == "false":
		n.Kind, n.Text = Bool, word
	case isNumber(word):
		n.Kind, n.Text = Number, word
	default:
		p.fail("put text in straight double quotes", "expected a value, found %s", p.next())
		return
	}
	p.rest = p.rest[end:]
}

func isNumber(word string) bool {
	_, err := strconv.ParseFloat(word, 64)
	return err == nil && json.Valid([]byte(word))
}

// ParseObject is [ParseJSON] for a text that must be an object.
func ParseObject(file, text string) (*Node, error) {
	root, err := ParseJSON(file, text)
	if err == nil && !root.Is(Object) {
		return nil, root.Errorf(`write it as {"key": value}`, "this is not a JSON object")
	}
	return root, err
}
