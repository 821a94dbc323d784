package web

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
)

// The converter's time grows with the product of a page's size and depth, so
// a page past either limit is given as plain text.
const (
	maxNodes = 200_000
	maxDepth = 100
)

// convert turns HTML into Markdown or text, without what a reader would not see.
func convert(ctx context.Context, source, address, format string) (string, error) {
	root, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return "", fmt.Errorf("cannot read the page (%w); ask for the format html", err)
	}
	if nodes, depth := prune(root); format == "text" || nodes > maxNodes || depth > maxDepth {
		return plainText(root), nil
	}
	c := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithNewlineBehavior(table.NewlineBehaviorPreserve)),
	))
	markdown, err := c.ConvertNode(root, converter.WithContext(ctx), converter.WithDomain(address))
	return string(markdown), err
}

// prune removes what is unseen from a tree, and measures what is left.
func prune(n *html.Node) (nodes, depth int) {
	// The converter makes a cell for each that is spanned.
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return (a.Key == "colspan" || a.Key == "rowspan") && len(a.Val) > 1 })
	for _, child := range dom.AllChildNodes(n) {
		if unseen(child) {
			n.RemoveChild(child)
			continue
		}
		below, deep := prune(child)
		nodes, depth = nodes+below, max(depth, deep)
	}
	return nodes + 1, depth + 1
}

func unseen(n *html.Node) bool {
	if n.Type != html.ElementNode {
		return n.Type == html.CommentNode
	}
	switch n.Data {
	case "head", "script", "style", "noscript", "template", "svg", "iframe", "object":
		return true
	}
	return n.Data == "img" && strings.HasPrefix(dom.GetAttributeOr(n, "src", ""), "data:")
}

// plainText gives each block its own lines.
func plainText(root *html.Node) string {
	var out, line strings.Builder
	endLine := func() {
		if words := strings.Fields(line.String()); len(words) > 0 {
			out.WriteString(strings.Join(words, " ") + "\n")
		}
		line.Reset()
	}
	var walk func(*html.Node)
	walk = func(n *html.Node) {
		switch name := dom.NodeName(n); {
		case n.Type == html.TextNode:
			line.WriteString(n.Data)
		case name == "pre":
			endLine()
			out.WriteString(strings.TrimRight(dom.CollectText(n), "\n") + "\n")
			return
		case name == "td" || name == "th":
			line.WriteString(" ")
		case name == "br" || name == "tr" || dom.NameIsBlockNode(name):
			endLine()
			defer endLine()
		}
		for child := range n.ChildNodes() {
			walk(child)
		}
	}
	walk(root)
	endLine()
	return strings.TrimSuffix(out.String(), "\n")
}
