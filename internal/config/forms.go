package config

import (
	"cmp"
	"strings"

	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// List is a list of strings that may also be written as one string, separated
// by commas. A comma inside brackets, as in "*.{ts,tsx}", does not separate.
type List []string

// Hint is text that YAML may have mistaken for a list, such as "[file]".
type Hint string

// Names are the names of a command's words: one string, or a list of strings or of objects with a name.
type Names []string

// DecodeNode implements [bind.Custom].
func (names *Names) DecodeNode(_ *bind.Decoder, n *syntax.Node) error {
	*names = strings.Fields(strings.ReplaceAll(n.Str(), ",", " "))
	for _, item := range n.Items {
		*names = append(*names, cmp.Or(item.Key, item.Get("name").Str(), item.Str()))
	}
	return nil
}

// Forms implements [bind.Custom].
func (*Names) Forms() []any { return []any{bind.Literal("{}")} }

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

// DecodeNode implements [bind.Custom].
func (h *Hint) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	if n.Kind != syntax.Array {
		return d.Decode(n, (*string)(h))
	}
	var words []string
	err := d.Decode(n, &words)
	*h = Hint("[" + strings.Join(words, ", ") + "]")
	return err
}

// Forms implements [bind.Custom].
func (*Hint) Forms() []any { return []any{"", []string{}} }

// DecodeNode implements [bind.Custom].
func (k *Keys) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	if n.False() || n.Str() == "none" {
		*k = Keys{}
		return nil
	}
	return d.Decode(n, (*List)(k))
}

// Forms implements [bind.Custom].
func (*Keys) Forms() []any { return []any{List{}, onlyFalse} }

const (
	onlyFalse bind.Literal = `{"const": false}`
	anAction  bind.Literal = `{"enum": ["allow", "ask", "deny"]}`
)

// modelObject is the next major version's spelling of a model.
type modelObject struct {
	Provider string `json:"providerID" required:"true"`
	Model    string `json:"model" required:"true"`
	Variant  string `json:"variant"`
}

// DecodeNode implements [bind.Custom].
func (m *ModelName) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	if n.Kind != syntax.Object {
		return d.Decode(n, (*string)(m))
	}
	var o modelObject
	err := d.Decode(n, &o)
	*m = ModelName(strings.TrimSuffix(o.Provider+"/"+o.Model+"#"+o.Variant, "#"))
	return err
}

// Forms implements [bind.Custom].
func (*ModelName) Forms() []any { return []any{"", modelObject{}} }

// DecodeNode implements [bind.Custom].
func (f *Fallbacks) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	if n.Kind == syntax.String {
		*f = Fallbacks{{Model: ModelName(n.Text)}}
		return nil
	}
	return d.Decode(n, (*[]Fallback)(f))
}

// Forms implements [bind.Custom].
func (*Fallbacks) Forms() []any { return []any{"", []Fallback{}} }

// DecodeNode implements [bind.Custom].
func (t *Timeout) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	if n.False() {
		*t = -1
		return nil
	}
	return d.Decode(n, (*int)(t))
}

// Forms implements [bind.Custom].
func (*Timeout) Forms() []any { return []any{0, onlyFalse} }

type interleavedObject struct {
	Field string `json:"field" short:"true"`
}

// DecodeNode implements [bind.Custom].
func (i *Interleaved) DecodeNode(d *bind.Decoder, n *syntax.Node) (err error) {
	var o interleavedObject
	if n.Kind != syntax.Bool {
		err = d.Decode(n, &o)
	}
	*i = Interleaved{On: !n.False(), Field: o.Field}
	return err
}

// Forms implements [bind.Custom].
func (*Interleaved) Forms() []any { return []any{false, interleavedObject{}} }
