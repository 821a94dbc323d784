package config

import (
	"strings"

	"github.com/reeve/reeve/internal/config/bind"
	"github.com/reeve/reeve/internal/config/syntax"
)

// List is a list of strings that may also be written as one string, separated
// by commas. A comma inside brackets, as in "*.{ts,tsx}", does not separate.
type List []string

// Hint is text that YAML may have mistaken for a list, such as "[file]".
type Hint string

// Keys are the key presses bound to an action; empty if it is unbound.
type Keys []string

// DecodeNode implements [bind.Custom].
func (l *List) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	if n.Kind == syntax.String {
		*l = splitOutsideBrackets(n.Text, ",\n")
		return nil
	}
	return d.Decode(n, (*[]string)(l))
}

// Forms implements [bind.Custom].
func (*List) Forms() []any { return []any{"", []string{}} }

func splitOutsideBrackets(s, separators string) []string {
	depth := 0
	parts := []string{}
	start := 0
	for i, r := range s + separators[:1] {
		switch {
		case r == '(' || r == '{':
			depth++
		case r == ')' || r == '}':
			depth = max(depth-1, 0)
		case i == len(s) || depth == 0 && strings.ContainsRune(separators, r):
			if part := strings.TrimSpace(s[start:i]); part != "" {
				parts = append(parts, part)
			}
			start = i + 1
		}
	}
	return parts
}
