package setup

import (
	"os"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
)

// Strings returns the items of a list of strings. One string is a list of one.
func Strings(n *syntax.Node) ([]*syntax.Node, error) {
	switch {
	case n == nil || n.Kind == syntax.Null:
		return nil, nil
	case n.Kind == syntax.String:
		return []*syntax.Node{n}, nil
	case n.Kind != syntax.Array:
		return nil, n.Errorf(`write it as ["...", "..."]`, "%s is not a list", n.Key)
	}
	for _, item := range n.Items {
		if item.Kind != syntax.String {
			return nil, item.Errorf("put it in quotes", "an entry of %s is not text", n.Key)
		}
	}
	return n.Items, nil
}

// Texts returns the content of string nodes.
func Texts(nodes []*syntax.Node) []string {
	return lists.Map(nodes, func(n *syntax.Node) string { return n.Text })
}

// List returns a list of strings that counts as written where at is.
func List(at *syntax.Node, texts ...string) *syntax.Node {
	list := at.Scalar(syntax.Array, "")
	for _, text := range texts {
		list.Items = append(list.Items, at.Scalar(syntax.String, text))
	}
	return list
}

// Slip returns an error if an unknown key looks like a slip for one of the keys
// that restrict, whose rules would then be lost.
func Slip(n *syntax.Node, restricting ...string) error {
	for _, key := range restricting {
		if n.Key != key && bind.Resembles(n.Key, key) {
			return n.Errorf("write "+key, "the unknown key %q would restrict nothing", n.Key)
		}
	}
	return nil
}

// Reasons maps a reason to the names, separated by spaces, that it is given for.
type Reasons [][2]string

// For returns the reason for a name, or else the fallback. A listed name that
// ends in * stands for all that start so.
func (r Reasons) For(name, fallback string) string {
	for _, entry := range r {
		listed := slices.ContainsFunc(strings.Fields(entry[1]), func(known string) bool {
			prefix, open := strings.CutSuffix(known, "*")
			return known == name || open && strings.HasPrefix(name, prefix)
		})
		if listed {
			return entry[0]
		}
	}
	return fallback
}

// Inventory notes each entry of a program's folder that has no note yet: as used
// if used has a reason for it, and otherwise as ignored.
func (s *Setup) Inventory(dir string, used, ignored Reasons) (notes []Note) {
	entries, _ := os.ReadDir(dir) // what cannot be listed was not read either
	for _, entry := range entries {
		path := dir + "/" + entry.Name()
		if slices.ContainsFunc(s.Notes, func(n Note) bool { return n.File == path }) {
			continue
		}
		note := Note{Pos: syntax.Pos{File: path}, Why: used.For(entry.Name(), "")}
		if note.Used = note.Why != ""; !note.Used {
			note.Why = ignored.For(entry.Name(), "not a file that reeve reads by itself")
		}
		notes = append(notes, note)
	}
	return notes
}

// ToolKey returns the key of the rules for an MCP server's tool. Either name may hold a *.
func ToolKey(server, tool string) string {
	return strings.Join(lists.Map(strings.Split(server+"_"+tool, "*"), text.Plain), "*")
}

// Present notes as used those of the named files in dir that exist.
func Present(dir, how string, names ...string) (notes []Note) {
	for _, name := range names {
		if _, err := os.Stat(dir + "/" + name); err == nil {
			notes = append(notes, Note{Pos: syntax.Pos{File: dir + "/" + name}, Used: true, Why: how})
		}
	}
	return notes
}
