package syntax

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// ParseTOML reads a TOML document. A date is text, and a repeated key is an error.
func ParseTOML(file, text string) (*Node, error) {
	r := &tomlReader{file: file, members: map[tomlKey]*Node{}}
	for i := range len(text) {
		if text[i] == '\n' {
			r.breaks = append(r.breaks, i)
		}
	}
	r.parser.Reset([]byte(text))
	root := &Node{Pos: Pos{file, 1}, Kind: Object}
	table, depth := root, 0
	for r.err == nil && r.parser.NextExpression() {
		switch e := r.parser.Expression(); e.Kind {
		case unstable.KeyValue:
			r.assign(table, e, depth)
		case unstable.Table, unstable.ArrayTable:
			table, depth = r.header(root, e)
		default:
		}
	}
	if fault, ok := errors.AsType[*unstable.ParserError](r.parser.Error()); ok && r.err == nil {
		offset := cap(r.parser.Data()) - cap(fault.Highlight) // the highlight is a part of the input
		r.err = r.at(offset).Errorf("put text in straight quotes, and each key = value on a line of its own", "not valid TOML: %s", fault.Message)
	}
	if r.err != nil {
		return nil, r.err
	}
	return root, r.parser.Error()
}

// tomlReader keeps its first error.
type tomlReader struct {
	file    string
	parser  unstable.Parser
	breaks  []int // the offsets of line breaks
	members map[tomlKey]*Node
	err     *Error
}

type tomlKey struct {
	table *Node
	name  string
}

func (r *tomlReader) at(offset int) Pos {
	line, _ := slices.BinarySearch(r.breaks, offset)
	return Pos{r.file, line + 1}
}

func (r *tomlReader) fail(err *Error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *tomlReader) twice(at Pos, key string) {
	r.fail(at.Errorf("join the two, or remove one", "the key %q is written twice", key))
}

// member follows a dotted key from a table, making what is missing. It reports
// whether the last part is new, and how deep that lies.
func (r *tomlReader) member(table *Node, e *unstable.Node, depth int) (n *Node, fresh bool, _ int) {
	n = table
	for keys := e.Key(); keys.Next() && r.err == nil; {
		name, at := string(keys.Node().Data), r.at(int(keys.Node().Raw.Offset))
		if tables := n.Elements(); len(tables) > 0 {
			n = tables[len(tables)-1]
		}
		if depth++; depth > MaxDepth {
			r.fail(tooDeep(at))
		}
		if n.Kind != Object {
			r.twice(at, n.Key)
		}
		next := r.members[tomlKey{n, name}]
		if fresh = next == nil; fresh {
			next = &Node{Pos: at, Kind: Object, Key: name}
			r.members[tomlKey{n, name}], n.Items = next, append(n.Items, next)
		} else if keys.IsLast() && e.Kind == unstable.KeyValue {
			r.twice(at, name)
		}
		n = next
	}
	return n, fresh, depth
}

// header returns the table that a [header] or [[header]] opens.
func (r *tomlReader) header(root *Node, e *unstable.Node) (*Node, int) {
	n, fresh, depth := r.member(root, e, 0)
	keys := e.Key()
	keys.Next()
	at := r.at(int(keys.Node().Raw.Offset))
	if e.Kind == unstable.ArrayTable && (fresh || n.Kind == Array) {
		n.Kind, n.Items = Array, append(n.Items, &Node{Pos: at, Kind: Object})
		return n.Items[len(n.Items)-1], depth + 1
	}
	if e.Kind == unstable.ArrayTable || n.Kind != Object {
		r.twice(at, n.Key)
	}
	return n, depth
}

func (r *tomlReader) assign(table *Node, e *unstable.Node, depth int) {
	if n, _, depth := r.member(table, e, depth); r.err == nil {
		r.value(n, e.Value(), depth)
	}
}

func (r *tomlReader) value(n *Node, v *unstable.Node, depth int) {
	if depth > MaxDepth {
		r.fail(tooDeep(n.Pos))
		return
	}
	switch v.Kind {
	case unstable.Array:
		n.Kind = Array
		for items := v.Children(); items.Next() && r.err == nil; {
			item := &Node{Pos: n.Pos, Kind: Object}
			if raw := items.Node().Raw; raw.Length > 0 {
				item.Pos = r.at(int(raw.Offset))
			}
			r.value(item, items.Node(), depth+1)
			n.Items = append(n.Items, item)
		}
	case unstable.InlineTable:
		for items := v.Children(); items.Next() && r.err == nil; {
			r.assign(n, items.Node(), depth)
		}
	case unstable.Bool:
		n.Kind, n.Text = Bool, string(v.Data)
	default:
		n.Kind, n.Text = String, string(v.Data)
		if v.Kind != unstable.Integer && v.Kind != unstable.Float {
			return
		}
		digits := string(bytes.ReplaceAll(v.Data, []byte("_"), nil))
		if whole, err := strconv.ParseInt(strings.TrimPrefix(digits, "+"), 0, 64); err == nil {
			n.Kind, n.Text = Number, strconv.FormatInt(whole, 10)
		} else if f, err := strconv.ParseFloat(digits, 64); err == nil && !math.IsInf(f, 0) && !math.IsNaN(f) {
			n.Kind, n.Text = Number, strconv.FormatFloat(f, 'f', -1, 64)
		}
	}
}
