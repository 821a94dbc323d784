// Package syntax reads JSON with comments, and YAML, into one kind of tree.
//
// The tree keeps what a Go map loses and settings need: the order of keys,
// which decides between permission rules, and the file and line of every
// value, which every error names. Time and memory are linear in the input.
package syntax

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/reeve/reeve/internal/sys/text"
)

// MaxDepth is how deeply a file may nest.
const MaxDepth = 64

// Kind is the JSON type of a [Node].
type Kind uint8

// The kinds of node.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// Pos is a place in a file. Line counts from 1, and is 0 if unknown.
type Pos struct {
	File string
	Line int
}

// String returns "file:line".
func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Errorf returns an error at p.
func (p Pos) Errorf(remedy, format string, args ...any) *Error {
	return &Error{File: p.File, Line: p.Line, Problem: fmt.Sprintf(format, args...), Remedy: remedy}
}

// Error is a fault in a file that the user can mend.
type Error struct {
	File    string
	Line    int
	Problem string
	Remedy  string
	Limit   bool // the file is too deep or expands too far, however it was meant
}

func (e *Error) Error() string {
	msg := e.Problem
	if e.File != "" {
		msg = Pos{e.File, e.Line}.String() + ": " + msg
	}
	if e.Remedy != "" {
		msg += "; " + e.Remedy
	}
	return msg
}

// Node is one value. The methods that only read accept a nil Node.
type Node struct {
	Pos
	Kind   Kind
	Key    string  // the name under which the parent object holds it
	Text   string  // a string's content, or a number or boolean in JSON's spelling
	Plain  string  // an unquoted YAML scalar as written, which may be meant as text
	Items  []*Node // an array's elements or an object's members, in written order
	Repeat bool    // an earlier member with the same key was lost
	Secret bool    // Text holds something from the environment or another file
}

// Is reports whether n exists and is of the kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// True reports whether n is the boolean true.
func (n *Node) True() bool { return n.Is(Bool) && n.Text == "true" }

// False reports whether n is the boolean false.
func (n *Node) False() bool { return n.Is(Bool) && n.Text == "false" }

// Str returns a string's content, and "" for anything else.
func (n *Node) Str() string {
	if n.Is(String) {
		return n.Text
	}
	return ""
}

// Members returns an object's members, and nothing for anything else.
func (n *Node) Members() []*Node {
	if n.Is(Object) {
		return n.Items
	}
	return nil
}

// Elements returns an array's elements, and nothing for anything else.
func (n *Node) Elements() []*Node {
	if n.Is(Array) {
		return n.Items
	}
	return nil
}

// Get follows a path of keys. It returns nil if one is missing.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		i := n.index(key)
		if i < 0 {
			return nil
		}
		n = n.Items[i]
	}
	return n
}

// ByKey returns an object's members by key, for many look-ups in a large one.
func (n *Node) ByKey() map[string]*Node {
	members := make(map[string]*Node, len(n.Members()))
	for _, m := range n.Members() {
		members[m.Key] = m
	}
	return members
}

func (n *Node) index(key string) int {
	return slices.IndexFunc(n.Members(), func(m *Node) bool { return m.Key == key })
}

// Take removes a member and returns it, or nil if there is none.
func (n *Node) Take(key string) *Node {
	i := n.index(key)
	if i < 0 {
		return nil
	}
	member := n.Items[i]
	n.Items = slices.Delete(n.Items, i, i+1)
	return member
}

// Filter removes the members or elements for which keep is false.
func (n *Node) Filter(keep func(*Node) bool) {
	if n != nil {
		n.Items = slices.DeleteFunc(n.Items, func(m *Node) bool { return !keep(m) })
	}
}

// Set puts value under key in an object; a key that exists keeps its place.
// A nil value changes nothing.
func (n *Node) Set(key string, value *Node) {
	if value == nil || !n.Is(Object) {
		return
	}
	value.Key = key
	if i := n.index(key); i >= 0 {
		n.Items[i] = value
	} else {
		n.Items = append(n.Items, value)
	}
}

// Default is [Node.Set] for a key that is missing.
func (n *Node) Default(key string, value *Node) {
	if n.Get(key) == nil {
		n.Set(key, value)
	}
}

// Ensure returns the member under key, adding an empty object if there is none.
func (n *Node) Ensure(key string) *Node {
	if member := n.Get(key); member == nil || member.Kind == Null {
		n.Set(key, &Node{Pos: n.Pos, Kind: Object})
	}
	return n.Get(key)
}

// Scalar returns a new value that counts as written where n is.
func (n *Node) Scalar(kind Kind, text string) *Node {
	return &Node{Pos: n.Pos, Kind: kind, Text: text}
}

// Walk calls visit for n and everything below it, parents first.
func (n *Node) Walk(visit func(*Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, item := range n.Items {
		item.Walk(visit)
	}
}

// Clone returns a copy that shares nothing with n.
func (n *Node) Clone() *Node {
	if n == nil {
		return nil
	}
	clone := *n
	clone.Items = make([]*Node, len(n.Items))
	for i, item := range n.Items {
		clone.Items[i] = item.Clone()
	}
	return &clone
}

// Merge lays over on base and changes neither. Objects merge, a key keeping its
// first place; anything else is replaced. The result shares nodes with both.
func Merge(base, over *Node) *Node {
	if over == nil || (over.Kind == Null && base != nil) {
		return base
	}
	if !base.Is(Object) || !over.Is(Object) {
		return over
	}
	merged := *over
	merged.Items = unique(slices.Concat(base.Items, over.Items), Merge)
	return &merged
}

func repeated(_, later *Node) *Node {
	later.Repeat = true
	return later
}

// unique leaves one member per key, in the first one's place.
func unique(members []*Node, combine func(first, later *Node) *Node) []*Node {
	if len(members) < 2 {
		return members
	}
	place := make(map[string]int, len(members))
	kept := members[:0]
	for _, m := range members {
		if i, ok := place[m.Key]; ok {
			kept[i] = combine(kept[i], m)
			continue
		}
		place[m.Key] = len(kept)
		kept = append(kept, m)
	}
	return kept
}

// Value returns n as encoding/json would decode it into an empty interface.
func (n *Node) Value() any {
	switch n.Kind {
	case Bool:
		return n.True()
	case Number:
		f, _ := strconv.ParseFloat(n.Text, 64) // the parsers let only finite numbers through
		return f
	case String:
		return n.Text
	case Array:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.Value()
		}
		return list
	case Object:
		object := make(map[string]any, len(n.Items))
		for _, m := range n.Items {
			object[m.Key] = m.Value()
		}
		return object
	default:
		return nil
	}
}

// JSON returns n as compact JSON, keys in order.
func (n *Node) JSON() []byte {
	var out bytes.Buffer
	enc := text.JSONEncoder(&out, "")
	n.write(&out, func(s string) {
		_ = enc.Encode(s) // a string always encodes
		out.Truncate(out.Len() - 1)
	})
	return out.Bytes()
}

func (n *Node) write(out *bytes.Buffer, quote func(string)) {
	switch n.Kind {
	case Null:
		out.WriteString("null")
	case Bool, Number:
		out.WriteString(n.Text)
	case String:
		quote(n.Text)
	case Array, Object:
		brackets := "[]"
		if n.Kind == Object {
			brackets = "{}"
		}
		out.WriteByte(brackets[0])
		for i, item := range n.Items {
			if i > 0 {
				out.WriteByte(',')
			}
			if n.Kind == Object {
				quote(item.Key)
				out.WriteByte(':')
			}
			item.write(out, quote)
		}
		out.WriteByte(brackets[1])
	}
}
