// Package commonmark reads a model's Markdown into a small tree, which the terminal
// and the web page both draw.
//
// It is CommonMark with GitHub's tables, task lists and strikethrough, less what
// would garble a programmer's text. HTML and link definitions stay text, a line of
// dashes is always a rule, an image is only a link, and the stars and underscores
// of 2*3*4, **/*.go and __init__ are not emphasis.
package commonmark

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

const (
	// maxSource is the most bytes that are parsed. A longer text is one plain block.
	maxSource = 256 << 10
	// maxDepth is how deeply nodes nest. What lies deeper is one text.
	maxDepth = 24
)

// Kind says what a [Node] is.
type Kind string

// The kinds of block.
const (
	Paragraph Kind = "paragraph"
	Heading   Kind = "heading"
	Rule      Kind = "rule"
	CodeBlock Kind = "codeblock"
	Quote     Kind = "quote"
	List      Kind = "list" // of items
	Item      Kind = "item"
	Table     Kind = "table" // of rows, the first of which is the heading
	Row       Kind = "row"   // of cells
	Cell      Kind = "cell"
)

// The kinds of node within a paragraph, a heading or a cell.
const (
	Text     Kind = "text"
	Break    Kind = "break" // where the writer ended a line
	Code     Kind = "code"
	Emphasis Kind = "emphasis"
	Strong   Kind = "strong"
	Struck   Kind = "struck"
	Link     Kind = "link"
)

// Node is a block, or a piece of a line.
type Node struct {
	Kind     Kind   `json:"kind"`
	Children []Node `json:"children,omitempty"`
	// Text is the content of a Text, a Code or a CodeBlock.
	Text string `json:"text,omitempty"`

	Level   int    `json:"level,omitempty"`   // of a heading, from 1
	Info    string `json:"info,omitempty"`    // what follows a code block's fence
	Address string `json:"address,omitempty"` // of a link, as written: it may be unsafe
	Number  string `json:"number,omitempty"`  // an item's, as written, such as "2."
	Task    string `json:"task,omitempty"`    // of an item with a box: "active" or "completed"
	Right   bool   `json:"right,omitempty"`   // a cell is aligned to the right

	// Line is the offset in the source of the line on which a block starts.
	Line int `json:"-"`
	// Gap says that a blank line comes before a block.
	Gap bool `json:"-"`
	// Fenced says that a code block starts with a fence.
	Fenced bool `json:"-"`
}

// Parser reads Markdown.
type Parser struct{ goldmark parser.Parser }

// NewParser returns a parser, which is worth keeping for many texts.
func NewParser() *Parser {
	return &Parser{parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized[parser.InlineParser](linksBetweenWords{parser.NewLinkParser().(linkParser)}, 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized[parser.InlineParser](plainMarks{}, 400),
			util.Prioritized(parser.NewEmphasisParser(), 500),
		),
		parser.WithExtensions(
			extension.NewTableParser(), extension.NewTaskListItemParser(),
			extension.NewStrikethroughParser(),
		),
	)}
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// plainMarks leaves as text the marks that are more likely part of a name, a glob or a sum.
type plainMarks struct{}

func (plainMarks) Trigger() []byte { return []byte("*_~") }

func (plainMarks) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, _ := block.PeekLine()
	rest := bytes.TrimLeft(line, string(line[:1]))
	mark, before := string(line[:len(line)-len(rest)]), block.PrecedingCharacter()
	after, size := utf8.DecodeRune(rest)
	next, _ := utf8.DecodeRune(rest[size:])
	glob := !inWord(before) && (after == '/' || mark == "*" && after == '.' && inWord(next))
	if mark == "__" || mark == "~" || glob || mark == "*" && inWord(before) && inWord(after) {
		block.Advance(len(mark))
		return ast.NewText(text.NewSingleLineValueFromString(mark, nil))
	}
	return nil
}

type linkParser interface {
	parser.InlineParser
	parser.CloseBlocker
}

// linksBetweenWords leaves handlers[0](event) as it is.
type linksBetweenWords struct{ linkParser }

func (p linksBetweenWords) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	if block.Peek() == '[' && inWord(block.PrecedingCharacter()) {
		return nil
	}
	return p.linkParser.Parse(parent, block, pc)
}

// Parse returns the blocks of a text.
func (p *Parser) Parse(markdown string) []Node {
	if len(markdown) > maxSource {
		return []Node{{Kind: CodeBlock, Text: markdown}}
	}
	s := source(markdown)
	return s.children(p.goldmark.Parse(s), 0)
}

type source []byte

func (s source) children(parent ast.Node, depth int) (nodes []Node) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		if _, wrapper := child.(*gfm.TableBody); wrapper || depth >= maxDepth && child.HasChildren() {
			nodes = append(nodes, s.children(child, depth)...)
			continue
		}
		n := s.convert(child)
		n.Children = append(n.Children, s.children(child, depth+1)...)
		nodes = append(nodes, n)
		if t, ok := child.(*ast.Text); ok && (t.SoftLineBreak() || t.HardLineBreak()) {
			nodes = append(nodes, Node{Kind: Break})
		}
	}
	return nodes
}

func (s source) convert(from ast.Node) Node {
	switch from := from.(type) {
	case *ast.Text:
		return Node{Kind: Text, Text: from.Value.Value(s)}
	case *ast.CodeSpan:
		return Node{Kind: Code, Text: from.Value.Value(s)}
	case *ast.Emphasis:
		return Node{Kind: Emphasis}
	case *ast.Strong:
		return Node{Kind: Strong}
	case *gfm.Strikethrough:
		return Node{Kind: Struck}
	case *ast.Link:
		return Node{Kind: Link, Address: from.Destination.Value(s)}
	case *ast.Image:
		return Node{Kind: Link, Address: from.Destination.Value(s)}
	case *ast.AutoLink:
		return Node{Kind: Link, Address: from.Destination.Value(s), Children: []Node{{Kind: Text, Text: from.Label.Value(s)}}}
	case *gfm.TableHeader, *gfm.TableRow:
		return Node{Kind: Row}
	case *gfm.TableCell:
		return Node{Kind: Cell, Right: from.Alignment == gfm.AlignRight}
	}
	return s.block(from)
}

func (s source) block(from ast.Node) Node {
	start := from.Pos()
	if p, ok := from.(*ast.Paragraph); ok {
		start = p.BaseNode.Pos() // its own method forgets, once its lines have been parsed
	}
	start = min(max(start, 0), len(s))
	n := Node{Kind: Paragraph, Line: bytes.LastIndexByte(s[:start], '\n') + 1}
	if n.Line > 0 {
		above := s[bytes.LastIndexByte(s[:n.Line-1], '\n')+1 : n.Line]
		n.Gap = len(bytes.Trim(above, "> \t\r\n")) == 0
	}
	switch from := from.(type) {
	case *ast.Heading:
		n.Kind, n.Level = Heading, from.Level
	case *ast.ThematicBreak:
		n.Kind = Rule
	case *ast.CodeBlock:
		n.Kind, n.Text, n.Info = CodeBlock, from.Value.Str(s), from.Info.Value(s)
		n.Fenced = from.CodeBlockKind == ast.CodeBlockKindFenced
	case *ast.Blockquote:
		n.Kind = Quote
	case *ast.List:
		n.Kind = List
	case *gfm.Table:
		n.Kind = Table
	case *ast.ListItem:
		status, _ := extension.TaskStatusOf(from)
		n.Kind, n.Task = Item, string(status)
		marker := bytes.TrimLeft(s[start:], " \t")
		if digits := len(marker) - len(bytes.TrimLeft(marker, "0123456789")); digits > 0 && digits < len(marker) {
			n.Number = string(marker[:digits+1])
		}
	}
	return n
}
